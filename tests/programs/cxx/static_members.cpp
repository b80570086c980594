// Static members that depend on a template's arguments, as the tables of a lattice do.
#include <algorithm>
#include <array>
#include <cstdio>

struct Direction {
  int x, y;
};

struct D1Q3 {
  static constexpr int count = 3;
  static constexpr int speed[3] = {-1, 0, 1};
  static constexpr std::array<double, 3> weight{1, 4, 1};
  static double rate;
};
double D1Q3::rate = 0;

template <int last> class Lattice {
  static constexpr int hidden[2][2] = {{1, 2}, {3, last}};

 public:
  static constexpr int count = 3;
  static constexpr int speed[3] = {-1, 0, last};
  static constexpr std::array<double, 3> weight{2, 2, last};
  static constexpr Direction direction[2] = {{1, 0}, {0, last}};
  static constexpr Direction rest{7, last};
  static const double measured[3];
  static double rate;

  static constexpr int sides[2] = {2, 3};
  static int side(int i) { return sides[i]; }
  static constexpr int corner(int i) { return hidden[i][1]; }
  static int sum() {
    int total = 0;
    for (const int each : speed) total += each;
    return total;
  }
  static void fill(double *out) {
#pragma acc parallel loop copyout(out[0:3])
    for (int i = 0; i < 3; i++) out[i] = speed[i] + measured[i] + sum() - (last - 1) + side(i % 2) - 2 - i % 2;
  }
};
template <int last> const double Lattice<last>::measured[3] = {0.5, 1.5, last};
template <int last> double Lattice<last>::rate = 0;
static_assert(Lattice<4>::corner(1) == 4);

constexpr int opposites[3] = {2, 1, 0};
constexpr int opposite(int i) { return opposites[i]; }
static_assert(opposite(0) == 2);

template <class T> constexpr T halves[2] = {T(0.5), T(1.5)};

template <int dimensions> struct Stencil;
template <> struct Stencil<1> {
  static constexpr int points = 3;
  enum { reach = 1 };
};
template <> struct Stencil<2> {
  static constexpr int points = 5;
  enum { reach = 2 };
};
struct Plane : Stencil<2> {
  static int count() {
    int total = 0;
#pragma acc parallel loop reduction(+: total)
    for (int i = 0; i < points; i++) total += reach;
    return total;
  }
};

template <class L> double moment(int i) { return L::speed[i] * L::weight[i]; }
template <class L> int speed_of(const L &lattice, int i) { return lattice.speed[std::min(i, L::count)]; }

template <class L> double collide() {
  double out[L::count];
  const L lattice{};
  L::rate = 10;
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < L::count; i++) {
    const auto twice = [](int k) { return 2 * L::speed[k]; };
    out[i] = L::speed[i] + moment<L>(i) + twice(i) + lattice.speed[i] + speed_of(lattice, i) + L::rate;
  }
  return out[2];
}

template <class L> struct Model : L {
  int fastest() const {
    int most = 0;
#pragma acc parallel loop reduction(max: most)
    for (int i = 0; i < 3; i++) most = this->speed[i] > most ? this->speed[i] : most;
    return most;
  }
};

int main() {
  int wrong = collide<D1Q3>() != 16 || collide<Lattice<2>>() != 24 || Model<Lattice<6>>().fastest() != 6;

  using Five = Lattice<5>;
  double out[2], filled[3];
#pragma acc parallel loop copyout(out) copyin(Lattice<3>::measured)
  for (int i = 0; i < 2; i++) {
    const Direction rest = Five::rest;
    out[i] = Lattice<2>::speed[i + 1] + Five::direction[i].y + rest.y + Five::corner(i) + Five::sum() + halves<double>[i];
    out[i] += Lattice<3>::measured[i + 1] * Lattice<4>::measured[opposite(1 - i)];
  }
  Five::fill(filled);
  wrong += out[1] != 2 + 5 + 5 + 5 + 4 + 1.5 + 12 || filled[2] != 10;

  int points = 0;
#pragma acc parallel loop reduction(+: points)
  for (int i = 0; i < Stencil<2>::points; i++) points += Stencil<2>::reach;
  wrong += points != 10 || Plane::count() != 10;
  if (wrong) return std::printf("%d wrong\n", wrong), 1;
  std::puts("ok");
}
