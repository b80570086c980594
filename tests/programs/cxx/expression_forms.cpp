// Types that are asked for or deduced, unusual bounds and names, commas in parentheses, and sections of computed pointers.
// test-flags: -fopenacc -fopenmp
#include <cstdio>
#include <vector>

constexpr int n = 40;

struct Point {
  double x, y;
};
#pragma omp declare reduction(both: Point: omp_out.x += omp_in.x, omp_out.y += omp_in.y) initializer(omp_priv = {0, 0})

template <class Index> int queried(Index count) {
  int out[n], limit = 3, unused = 0;
  auto point = Point{1, 2};
  double *nowhere = nullptr;
#pragma acc parallel loop copyout(out)
  for (auto i = Index(0); i < count; i++) {
    decltype(point) own = point;
    decltype(limit) left = limit;
    decltype(unused) sum = 0;
    decltype(nowhere) first = &own.x, second = &own.y;
    using Step = decltype(i);
    for (decltype(i) j = 0; j < i; ++j) sum += j;
    for (Step j = 0; j < 2; ++j) left--, *first += *second;
    out[i] = sum + left + own.x;
  }
  return out[4] + point.x + unused + (nowhere != nullptr);
}

struct Grid {
  enum { ghost = 1 };
  static int inner() {
    int count = 0;
#pragma acc parallel loop reduction(+: count)
    for (int i = ghost; i < n - ghost; i++) count++;
    return count;
  }
};

int sections() {
  std::vector<double> values(n, 1);
  double *cells = values.data();
  void *raw = cells;
#pragma omp target enter data map(to: values.data()[0:n])
#pragma acc parallel loop present(values.data()[0:n], (cells + 1)[0:n - 1], static_cast<double *>(raw)[0:n], ((double *)raw)[0:n], (&cells[2])[0:2])
  for (int i = 0; i < n; i++) cells[i] += i;
#pragma acc update self(values.data()[0:2])
#pragma omp target exit data map(from: values.data()[0:n])
  return values[5];
}

template <class T> double stated(void *memory) {
  auto cast = static_cast<T *>(memory);
  const auto old = (const T *)memory;
  auto *fresh = new T[n];
  auto rows = new double[n][2];
  auto same = fresh;
#pragma acc parallel loop copyin(cast[0:n]) copyout(fresh[0:n], rows[0:n])
  for (int i = 0; i < n; i++) rows[i][0] = rows[i][1] = same[i] = cast[i] + old[i];
  const double sum = fresh[1] + rows[2][1];
  delete[] fresh, delete[] rows;
  return sum;
}

template <class T> struct Traits {
  using Number = T;
};
double scale = 5;
double rescaled(double scale) { return scale * ::scale; }
#pragma acc declare copyin(scale)

template <class Kind> struct Samples {
  std::vector<double> values = std::vector<double>(n, 1);

  double weigh(const std::vector<int> &others, const Samples &more) {
    double *cells = values.data(), scale = 2;
#pragma acc parallel loop copy(cells[0:values.size()])
    for (size_t i = 0; i < values.size(); i++) cells[i] = scale * ::scale + others.size() + rescaled(1);
#pragma acc kernels copy(cells[0:n])
    for (size_t i = 0; i < this->values.size(); i++) cells[i] += typename Kind::Number(2.5) + more.values.size();
#pragma omp target teams distribute parallel for map(cells[0:n])
    for (size_t i = 0; i < others.size(); i++) cells[i] = typename Traits<int>::Number{1} + cells[i];
    return cells[2];
  }
};

int main() {
  int wrong = queried(n) != 6 + 1 + 5 + 1 || Grid::inner() != n - 2 || sections() != 6;

  wrong += stated<float>(std::vector<float>(n, 2).data()) != 8;

  wrong += Samples<Traits<int>>().weigh({1, 2, 3}, {}) != 10 + 3 + 5 + 2 + n + 1;

  Point total{1, 1};
#pragma omp target teams distribute parallel for reduction(both: total)
  for (int i = 0; i < n; i++) {
    double a = 0, b = 0;
    (total.x += 2, total.y += 1);
    total.y += (a = 1, b += 2, a + b);
  }
  wrong += total.x != 1 + 2 * n || total.y != 1 + 4 * n;
  if (wrong) return std::printf("%d wrong\n", wrong), 1;
  std::puts("ok");
}
