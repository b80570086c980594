// Constructors, destructors, operators and conversions that regions use without naming them, beside members that only
// the host can run; private members and nested types; types local to a function.
#include <cstdio>
#include <iostream>
#include <stdexcept>
#include <vector>

namespace geometry {

struct Vec {
  double x, y;
  Vec();
  Vec(double x, double y) : x(x), y(y) {}
  Vec(const Vec &) = default;
  Vec &operator=(const Vec &) = default;
  explicit Vec(const std::vector<double> &parts) : x(parts.at(0)), y(parts.at(1)) {}
  Vec &operator+=(const Vec &other) { return x += other.x, y += other.y, *this; }
  explicit operator double() const { return x + y; }
  double operator[](int axis) const {
    if (axis > 1) throw std::out_of_range("axis");
    return axis ? y : x;
  }
  friend Vec operator*(double factor, const Vec &v);
};

Vec::Vec() : x(1), y(1) {}
Vec operator*(double factor, const Vec &v) { return {factor * v.x, factor * v.y}; }
inline Vec operator+(Vec a, const Vec &b) { return a += b; }
std::ostream &operator<<(std::ostream &stream, const Vec &v) { return stream << v.x << ' ' << v.y; }

}  // namespace geometry

struct AddOnExit {
  double &target;
  ~AddOnExit() { target += 1000; }
};

struct Span {
  const int *first, *last;
  const int *begin() const { return first; }
  const int *end() const { return last; }
};

template <class T> class Swarm {
  struct Particle {
    T mass;
    geometry::Vec position;
  };
  enum class Kind { light, heavy };
  typedef T Mass;
  std::vector<Particle> store;
  Mass unit = 2;

  static Kind kind_of(int i) { return i % 3 ? Kind::light : Kind::heavy; }
  Mass weigh(Kind kind) const { return kind == Kind::heavy ? 5 * unit : unit; }

 public:
  explicit Swarm(int count) : store(count) {}

  T total() {
    Particle *particles = store.data();
    const int count = store.size();
    T sum = 0;
#pragma acc parallel loop copy(particles[0:count]) reduction(+: sum)
    for (int i = 0; i < count; i++) {
      Particle &particle = particles[i];
      const Mass mass = weigh(kind_of(i));
      particle.mass = mass;
      sum += particle.mass * particle.position.x;
    }
    return sum;
  }
};

template <class T> int local_types(int n) {
  using Count = short;
  constexpr int width = 2;
  enum Sign { plus = 1, minus = -1 };
  struct Pair {
    T parts[width];
    Count uses;
    Sign sign;
    T difference() const { return sign * (parts[0] - parts[1]); }
  };
  std::vector<Pair> store(n, Pair{{5, 3}, 0, minus});
  Pair *pairs = store.data();
#pragma acc parallel loop copy(pairs[0:n])
  for (int i = 0; i < n; i++) {
    const Pair old = pairs[i];
    pairs[i] = Pair{{old.difference(), T(i)}, 1, plus};
  }
  int wrong = 0;
  for (int i = 0; i < n; i++) wrong += pairs[i].difference() != -2 - i || pairs[i].uses != 1;
  return wrong;
}

int main() {
  using geometry::Vec;
  const int n = 903;
  std::vector<Vec> store(n, Vec(std::vector<double>{2, 3}));
  std::vector<double> results(n);
  auto *v = store.data();
  double *out = results.data();
#pragma acc parallel loop copyin(v[0:n]) copyout(out[0:n])
  for (int i = 0; i < n; i++) {
    const int steps[] = {1, 2, 3};
    const AddOnExit guard{out[i]};
    Vec sum;
    for (int step : Span{steps, steps + 3}) sum = sum + (step * i) * v[i];
    out[i] = double(sum);
  }
  int wrong = store[0][1] != 3;
  for (int i = 0; i < n; i++) wrong += out[i] != 1002 + 30 * i;

  wrong += Swarm<float>(n).total() != 301 * 10 + 602 * 2;
  wrong += local_types<int>(n) + local_types<double>(n);
  if (wrong) return std::cout << wrong << " wrong; " << store[0] << '\n', 1;
  std::puts("ok");
}
