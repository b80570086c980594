// Each group of the standard library that device code may use, against the host's results.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <limits>
#include <sstream>
#include <tuple>
#include <utility>
#include <vector>

using namespace std::complex_literals;
using Z = std::complex<double>;

constexpr int results = 9;

struct Wave {
  Z amplitude;
  Z at(double phase) const { return amplitude * std::polar(1.0, phase); }
};

static void order(double &low, double &high) {
  using std::swap;
  if (high < low) swap(low, high);
}

static std::array<Z, results> sample(int i) {
  const double t = 0.01 * i - 3;
  const Z z(t, 0.5 - t / 3);
  std::array<double, 3> sides = {{t, 1, -t}};
  order(sides[0], sides.back());
  double perimeter = 0;
  for (double side : sides) perimeter += std::abs(side) * sides.size();
  const auto [low, high] = std::make_pair(std::min(t, 0.5), std::max({t, 0.25, -t}));
  const std::tuple<int, double> both(i, t);
  Z product = z;
  product *= z + 2.0;
  product /= Z(std::complex<float>(1, 2));
  return {Z(perimeter, std::clamp(t, low, high) + std::get<1>(both)),
          Z(std::hypot(t, 2.0) + std::pow(t, 2) + std::erf(t), std::floor(t) + std::isnan(t) + std::sqrt(i)),
          Z(std::numeric_limits<float>::epsilon(), std::plus<std::int64_t>()(i, std::numeric_limits<short>::max())),
          Z(*std::max_element(std::begin(sides), std::end(sides)) + std::minmax(t, low).first + std::size(sides),
            std::apply([](int a, double b) { return a * b; }, both)),
          product + std::conj(z) * 2.0i - 1.0 / z,
          std::exp(z) + std::log(z) + std::sqrt(z) + std::pow(z, 3) + std::pow(z, z) + std::pow(2.0, z),
          std::sin(z) + std::cos(z) + std::tan(z) + std::sinh(z) + std::cosh(z) + std::tanh(z),
          std::asin(z) + 2.0 * std::acos(z) + std::atan(z) + std::asinh(z) + std::acosh(z) + std::atanh(z),
          Wave{z}.at(t) + Z(std::abs(z) + std::arg(z), std::norm(z) + z.imag())};
}

int main() {
  const int n = 601;
  std::vector<std::array<Z, results>> store(n);
  auto *got = store.data();
  Z total = 1.0;
#pragma acc parallel loop copyout(got[0:n]) reduction(+: total)
  for (int i = 0; i < n; i++) {
    got[i] = sample(i);
    std::swap(got[i][0], got[i][1]);
    total += Z(i, 1) * Z(0, 1);
  }
  for (int i = 0; i < n; i++) {
    auto want = sample(i);
    std::swap(want[0], want[1]);
    for (int k = 0; k < results; k++)
      if (!(std::abs(got[i][k] - want[k]) <= 1e-12 * std::abs(want[k]))) return std::printf("%d: result %d\n", i, k), 1;
  }
  std::ostringstream text;
  text << total;
  if (text.str() != "(-600,180300)") return std::puts(text.str().c_str()), 1;
  std::puts("ok");
}
