// Checks OpenMP's maps on types that only the compiler knows, strided and iterated updates, device addresses, and
// deferred regions among host tasks.
#include <omp.h>

#include <cstdio>
#include <vector>

#define CHECK(condition) if (!(condition)) return std::printf("line %d: %s\n", __LINE__, #condition), 1
constexpr int rows = 5, columns = 523;

template <class Table> int fill(Table &table) {
#pragma omp target teams distribute parallel for collapse(2) map(from: table[0:rows][0:columns])
  for (int j = 0; j < rows; j++)
    for (int i = 0; i < columns; i++) table[j][i] = j * i;
  CHECK(table[4][522] == 2088);
  return 0;
}

class Series {
  int length;
  double *values;

 public:
  Series(double *values, int length) : length(length), values(values) {
#pragma omp target enter data map(to: this[0:1], this->values[0:length])
  }
  ~Series() {
#pragma omp target exit data map(from: values[0:length]) map(release: this[0:1])
  }
  void scale(double factor) {
#pragma omp target teams loop
    for (int i = 0; i < length; i++) values[i] *= factor;
  }
};

static int partial_updates() {
  int line[columns] = {};
#pragma omp target data map(to: line)
  {
#pragma omp target teams loop
    for (int i = 0; i < columns; i++) line[i] = 1;
#pragma omp target update from(line[1:100:3])
#pragma omp target update from(iterator(k = 0:4): line[500 + 2 * k])
    int *device = line;
#pragma omp target data use_device_ptr(device)
#pragma omp target is_device_ptr(device)
    device[0] = 7;
#pragma omp target update from(line[0])
  }
  for (int i = 1; i < columns; i++) CHECK(line[i] == ((i % 3 == 1 && i < 300) || (i >= 500 && i < 508 && i % 2 == 0)));
  CHECK(line[0] == 7);
  return 0;
}

static int dependences() {
  int value = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task depend(out: value) shared(value)
    value = 3;
#pragma omp target map(tofrom: value) depend(inout: value) nowait
    value *= 5;
#pragma omp task depend(inout: value) shared(value)
    value += 1;
#pragma omp target map(tofrom: value) depend(mutexinoutset: value) nowait
    value *= 2;
  }
  CHECK(value == 32);
  return 0;
}

static int restricted_rows(int *__restrict__ *table, const int *const __restrict__ *__restrict__ source) {
#pragma omp target teams distribute parallel for map(from: table[0][0:columns]) map(to: table[0:1], source[0:1], source[0][0:columns])
  for (int i = 0; i < columns; i++) table[0][i] = source[0][i] + i;
  CHECK(table[0][columns - 1] == source[0][columns - 1] + columns - 1);
  return 0;
}

int main() {
  static int block[rows][columns];
  std::vector<int> storage(rows * columns);
  int *pointers[rows];
  for (int j = 0; j < rows; j++) pointers[j] = &storage[j * columns];
  if (fill(block) || fill(pointers) || partial_updates() || dependences()) return 1;
  if (restricted_rows(pointers, pointers + 1)) return 1;
  std::vector<double> values(columns, 1.5);
  Series(values.data(), columns).scale(4);
  CHECK(values[columns - 1] == 6);
  std::puts("ok");
}
