// C++ that a GPU cannot run, in a region, in a function that it calls and in a lambda that it is given.
#include <algorithm>
#include <array>
#include <iostream>
#include <stdexcept>
#include <vector>

struct Shape {
  virtual double area() const { return 1; }
};

struct Table {
  std::vector<double> rows;
  double at(int i) const { return rows[i]; }  // expect: `rows`, whose type is `std::vector`
};

double checked(double v) {
  if (v < 0) throw std::domain_error("negative");  // expect: `throw` in device code
  return v;
}

void plain(int) {}

template <class Body> void for_each_index(int n, Body body) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) body(i);
}

template <class... Terms> void packs(double *x, Terms... terms) {
  for_each_index(9, [&](int i) { x[i] = (terms + ...); });  // expect: the parameter pack `terms` by reference
#pragma acc serial copy(x[0:1])
  x[0] = sizeof...(Terms);  // expect: the pack `Terms`
}

void run(double *x, int n, std::vector<double> &values, const Table &table, const Shape *shape) {
#pragma acc parallel loop copy(x[0:n])
  for (int i = 0; i < n; i++) {
    x[i] = values[i];  // expect: `values`, whose type is `std::vector`
    x[i] += checked(table.at(i));
    x[i] += shape->area();  // expect: the virtual call of `area`
    std::sort(x, x + n);    // expect: `std::sort` in device code
    std::array<int, 2> pair;
    pair.fill(0);  // expect: member function `fill`
  }
  for_each_index(n, [](int i) { std::cout << i; });  // expect: `std::cout` in device code
  for_each_index(n, plain);                          // expect: passing a function to a kernel
}
