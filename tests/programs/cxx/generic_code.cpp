// Templates that host and device share, parameter packs, lambdas inside and around regions, and virtual calls on
// objects that device code makes.
#include <algorithm>
#include <array>
#include <cstdio>
#include <string>
#include <vector>

constexpr int n = 701;
static int failures = 0;

template <class Want> void expect(const char *what, const double *got, Want want) {
#pragma omp target update from(got[0:n])
  for (int i = 0; i < n; i++)
    if (got[i] != want(i)) return std::printf("%s: [%d] is %g\n", what, i, got[i]), void(failures++);
}

template <class Body, class... Arguments> void launch(Body body, Arguments... arguments) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) body(i, arguments...);
}

template <class... Terms> void add_all(double *x, Terms... terms) {
  launch([=](int i) { x[i] = (terms + ... + i); });
}

namespace physics {
double gravity = 9;
constexpr double weights[3] = {1, 2, 3};
const int ceiling = 50;
inline int limited(int v) { return std::min(v, ceiling); }
void fall(double *x);
}  // namespace physics

void physics::fall(double *x) {
  launch([=](int i) { x[i] = gravity + weights[i % 3] + limited(i); });
}

extern "C" {
void halve(double *x) {
  const auto factor = x ? 0.5 : 0;
  launch([=](auto i) { x[i] *= factor; });
}
}

template <class Container> double first(const Container &container) { return container[0]; }

template <class T> struct Box {
  using Item = T;
  T item;
  explicit Box(const T &item) : item(item) {}
  const T &get() const { return item; }
};

struct Shape {
  virtual double area() const = 0;
  virtual ~Shape() {}
};
struct Square : Shape {
  double side;
  explicit Square(double side) : side(side) {}
  double area() const override { return side * side; }
};
double area_of(const Shape &shape) { return shape.area(); }

template <class F> void apply_to(double *x, F f, double argument) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) x[i] = f(argument) + i;
}

void lambdas_and_regions(double *x, int step) {
  launch([=](int i) {
    auto next = [step]() mutable { return ++step; };
    next();
    x[i] = next() + [=] { return step * i; }();
  });
  expect("copies in copies", x, [=](int i) { return step + 2 + step * i; });

  const auto holder = [&](auto term) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) {
      double a = term(i), b = step;
      [&] { std::swap(a, b); }();
      x[i] = a - b;
    }
  };
  holder([](int i) { return 2 * i; });
  expect("a region in a lambda", x, [=](int i) { return step - 2 * i; });

  const auto row = [&](int r) {
#pragma omp parallel for
    for (int i = r * 100; i < std::min(r * 100 + 100, n); i++) x[i] = step * r;
  };
#pragma omp target teams distribute
  for (int r = 0; r < 8; r++) row(r);
  expect("a parallel loop in a lambda", x, [=](int i) { return step * (i / 100); });

  apply_to(x, [](auto &&v) { return 2 * v; }, step);
  expect("a scalar by reference", x, [=](int i) { return 2 * step + i; });
}

int main() {
  std::vector<double> values(n, 6);
  double *x = values.data();
  const Box<std::string> name("box");
  failures += first(values) != 6 || name.get() != "box";
#pragma omp target data map(alloc: x[0:n])
  {
    launch([](int i, double *out, int a, double b) { out[i] = a * b + i; }, x, 2, 3.5);
    expect("forwarded pack", x, [](int i) { return 7 + i; });
    add_all(x, 1, 2.0, 3L);
    halve(x);
    expect("captured pack", x, [](int i) { return 3 + i / 2.0; });
    physics::fall(x);
    expect("globals", x, [](int i) { return 10 + i % 3 + std::min(i, 50); });

    typedef struct {
      double a, b;
    } Point;
    const Point origin{1, 2};
    launch([=](int i) {
      const Point point = origin;
      x[i] = first(std::array<Box<double>::Item, 1>{point.b}) + Box<int>(i).get() + area_of(Square(i));
    });
    expect("shared templates", x, [](int i) { return 2 + i + i * i; });
    lambdas_and_regions(x, 3);
  }
  if (failures) return std::printf("%d failures\n", failures), 1;
  std::puts("ok");
}
