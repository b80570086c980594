// Closures in member functions: `this`, `*this`, private members, and definitions outside the class.
#include <cstdio>
#include <vector>

template <class Body> void for_each_index(int count, Body body) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++) body(i);
}

struct Sized {
  int size;
  int last() const { return size - 1; }
};

class Ramp : protected Sized {
  using Real = double;
  static constexpr int period = 7;
  std::vector<Real> store;
  Real *cells;
  Real slope = 2;

  Real height(int i) const { return slope * (i % period); }

 public:
  explicit Ramp(int count) : Sized{count}, store(count), cells(store.data()) {
#pragma omp target enter data map(alloc: cells[0:size])
  }
  ~Ramp() {
#pragma omp target exit data map(delete: cells[0:size])
  }

  void fill() {
    for_each_index(size, [this](int i) { cells[i] = height(i) + Real(last()); });
  }
  void add(const Ramp &other);

  Real at(int i) const {
#pragma omp target update from(cells[i:1])
    return cells[i];
  }
};

void Ramp::add(const Ramp &other) {
  const Real *theirs = other.cells;
  slope = 3;
  for_each_index(size, [=](int i) { this->cells[i] += [&] { return theirs[i] * slope; }(); });
}

template <class T> class Affine {
  T gain, bias;

 public:
  Affine(T gain, T bias) : gain(gain), bias(bias) {}
  auto snapshot() const {
    return [*this](T v) { return gain * v + bias; };
  }
  template <int times> void apply(T *x, int count);
  void reset() { gain = 0; }
};

template <class T> template <int times> void Affine<T>::apply(T *x, int count) {
  const auto map = snapshot();
  reset();
  for_each_index(count, [=](int i) {
    for (int k = 0; k < times; k++) x[i] = map(x[i]) + gain;
  });
}

int main() {
  const int n = 1013;
  int wrong = 0;
  Ramp a(n), b(n);
  a.fill(), b.fill(), a.add(b);
  for (int i : {0, 5, 700, n - 1}) wrong += a.at(i) != 4 * (2 * (i % 7) + n - 1);

  std::vector<long> values(n, 1);
  long *x = values.data();
#pragma omp target data map(x[0:n])
  Affine<long>(3, 1).apply<2>(x, n);
  for (long value : values) wrong += value != 13;

  if (wrong) return std::printf("%d wrong\n", wrong), 1;
  std::puts("ok");
}
