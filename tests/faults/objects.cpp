#include <algorithm>
#include <iostream>
#include <numeric>
#include <vector>

struct Solver {
  int n;
  double *u;

  void step() {
#pragma omp target teams loop
    for (int i = 0; i < n; i++) u[i] += 1;
  }
  void fetch() {
#pragma omp target update from(u[:n])
  }
  virtual void finish();
  double first() { return u[0]; }  // warning: stale-copy
  double last() { return u[n - 1]; }

  double run() {
    step();
    double sum = first();
    step();
    finish();
    return sum + last();
  }
};

void objects(Solver &one, Solver *other) {
  one.step();
  other->step();
  other->fetch();
  std::cout << other->u[1];
  std::cout << one.u[1];  // warning: stale-copy
}

double algorithms(int n) {
  std::vector<double> values(n);
  double *v = values.data(), sum = 0;
#pragma omp target data map(v[:n])
  {
    std::fill(values.begin(), values.end(), 1);
#pragma omp target teams loop
    for (int i = 0; i < n; i++) v[i] *= 2;  // warning: stale-copy
    sum = std::accumulate(v, v + n, 0.0);  // warning: stale-copy
  }
  return sum + *std::max_element(values.begin(), values.end());
}

static void add(double &sum, double x) { sum += x; }

static double &element(double *row, int k) { return row[k]; }

void references(int n, double *a) {
  double row[2];
#pragma omp target teams distribute parallel for map(a[:n]) private(row)
  for (int i = 0; i < n; i++) {
    element(row, 0) = a[i];
    a[i] = 2 * row[0];
  }
}

template <class T> void scale(int n, T *a, T factor, double sum) {
#pragma omp target teams distribute parallel for map(a[:n]) private(factor)
  for (int i = 0; i < n; i++) a[i] *= factor;  // warning: unset-private
#pragma omp target teams distribute parallel for map(a[:n], sum)
  for (int i = 0; i < n; i++) add(sum, a[i]);  // error: missing-reduction
#pragma omp target teams distribute parallel for map(a[:n]) reduction(+ : sum)
  for (int i = 0; i < n; i++) add(sum, a[i]);
}
