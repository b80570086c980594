// Every form of capture and of lambda, on the device and, unchanged, on the host.
#include <cstdio>
#include <memory>
#include <utility>
#include <vector>

constexpr int n = 1237;
static int failures = 0;
double drift = 0.25;

template <class Want> void expect(const char *what, const double *got, Want want) {
#pragma acc update self(got[0:n])
  for (int i = 0; i < n; i++)
    if (got[i] != want(i)) return std::printf("%s: [%d] is %g\n", what, i, got[i]), void(failures++);
}

template <class Body> void for_each_index(int count, Body &&body) {
#pragma acc parallel loop
  for (int i = 0; i < count; i++) body(i);
}

template <class F> auto twice(F f) {
  return [f](int i) { f(i), f(i); };
}

auto adder(double *x, double amount) {
  return [=](int i) { x[i] += amount; };
}

template <class T, int width> void local_names(T *x) {
  using Wide = long long;
  typedef T Cell;
  constexpr int half = width / 2;
  const int cells = half + 1;
  enum { bias = 2 };
  for_each_index(n, [x](Wide i) {
    Cell window[cells];
    for (int k = 0; k < cells; k++) window[k] = i + k;
    x[i] = window[half] + bias;
  });
}

template <class... Terms> void packs(double *x, Terms... terms) {
  const auto total = [](auto... parts) { return (parts + ...); };
  const double sum = total(terms...);
  for_each_index(n, [=](auto &&i) { x[i] = total(sum, i, 1); });
}

void by_reference(double *x) {
  double scale = 1;
  long hits = 0;
  const auto body = [&](int i) {
    x[i] = scale * i;
#pragma acc atomic update
    hits += i % 3 == 0;
  };
  scale = 4;
  for_each_index(n, body);
  expect("by reference", x, [](int i) { return 4.0 * i; });
  failures += hits != (n + 2) / 3;
}

void arrays_and_statics(double *x) {
  double weights[2][3] = {{1, 2, 3}, {4, 5, 6}};
  static int offset = 9;
  const auto copied = [=](int i) { x[i] = weights[i % 2][i % 3] + sizeof weights + offset + drift; };
  weights[0][0] = -100;
  for_each_index(n, copied);
  expect("array by value", x, [](int i) { return i % 2 * 3 + i % 3 + 1 + 48 + 9.25; });
  for_each_index(n, [&weights, out = x](int i) { out[i] = weights[0][i % 3]; });
  expect("array by reference", x, [&](int i) { return weights[0][i % 3]; });
}

void state(double *x) {
  auto next = [count = 10]() mutable noexcept -> int { return count++; };
  failures += next() != 10;
#pragma acc serial present(x[0:n])
  for (int i = 0; i < n; i++) x[i] = next();
  expect("mutable", x, [](int i) { return 11 + i; });
  failures += next() != 11;
}

int main() {
  std::vector<double> values(n);
  double *x = values.data();
#pragma acc data create(x[0:n])
  {
    local_names<double, 6>(x);
    expect("local names", x, [](int i) { return i + 5; });
    for_each_index(n, twice(twice(adder(x, 0.5))));
    expect("closures in closures", x, [](int i) { return i + 7; });

    const auto square = [](double v) { return v * v; };
    auto shifted = [&square, &cell = x](int i) { cell[i] = square(i) + 1; };
    for_each_index(n, std::move(shifted));
    expect("closure by reference", x, [&](int i) { return square(i) + 1; });

    packs(x, 1, 2.5, 3L);
    expect("packs", x, [](int i) { return i + 7.5; });
    by_reference(x);
    arrays_and_statics(x);
    state(x);

    const auto on_host = [&, owned = std::make_unique<int>(3)](auto factor) {
      const int base = *owned;
      for_each_index(n, [=](int i) { x[i] = factor * i + base; });
    };
    on_host(2.0f);
    expect("inside a host closure", x, [](int i) { return 2 * i + 3; });
  }
  if (failures) return std::printf("%d failures\n", failures), 1;
  std::puts("ok");
}
