// Functions that device code reaches without a name that is in sight: friends, operators, initialisers and defaults.
#include <cmath>
#include <cstdio>
#include <cstdlib>

constexpr int n = 100;

template <class T> struct Small {
  using Number = T;
  T x;
  friend Small operator*(T scale, Small a) { return {scale * a.x}; }
  template <class U> friend Small operator+(Small a, U b) { return {Number(a.x + b)}; }
  friend T length(const Small &a) { return std::abs(a.x); }
};

namespace units {
struct Metres {
  double value;
};
enum class Sign { minus = -1 };
inline double value_of(Metres length) { return length.value; }
inline int factor(Sign sign) { return int(sign); }
inline Metres sqrt(Metres area) { return {std::sqrt(area.value)}; }
template <class Quantity> double doubled(Quantity quantity) { return 2 * quantity.value; }
template <class Quantity> Quantity operator-(Quantity a, Quantity b) { return {a.value - b.value}; }
}  // namespace units

struct Ratio {
  double value;
  double operator/(units::Metres length) const { return value / value_of(length); }
};

inline double start() { return 4; }
inline double fallback() { return 5; }
inline double given(double value = fallback());
inline double given(double value) { return value; }
struct Counter {
  double count = start();
};
// Only the host makes one.
struct Seeded {
  int seed = std::atoi("3");
  Seeded() {}
};

template <class T> struct Ramp {
  T slope;
  T operator[](int i) const { return slope * i; }
};
template <class T> Ramp<T> ramp(T slope) { return {slope}; }
struct Level {
  double operator[](int) const { return 1; }
};
struct Square {
  double operator[](int i) const { return i * i; }
};
template <class Left, class Right> struct Product {
  Left left;
  Right right;
  double operator[](int i) const { return left[i] * right[i]; }
};
template <class T, class Right> Product<Ramp<T>, Right> operator%(Ramp<T> left, Right right) { return {left, right}; }

struct Vector {
  double cells[n];
  template <class Expression> Vector(const Expression &expression) {
#pragma acc parallel loop copyout(cells)
    for (int i = 0; i < n; i++) cells[i] = expression[i];
  }
  template <class Expression> Vector &operator+=(const Expression &expression) {
#pragma acc parallel loop copy(cells)
    for (int i = 0; i < n; i++) cells[i] += expression[i];
    return *this;
  }
};

int main() {
  double out[n];
  const units::Metres area{9};
  const Seeded seeded;
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < n; i++) {
    const Counter counter;
    out[i] = length(0.5 * Small<double>{-8} + 1) + counter.count + given() + seeded.seed;
    out[i] += value_of(sqrt(area) - area) + doubled(area) * factor(units::Sign::minus) + Ratio{18} / area;
  }
  int wrong = out[3] != 3 + 4 + 5 + 3 - 6 - 18 + 2;

  Vector vector = Level{};
  vector += ramp(2.0) % Square{};
  wrong += vector.cells[3] != 1 + 6 * 9;
  if (wrong) return std::printf("%d wrong\n", wrong), 1;
  std::puts("ok");
}
