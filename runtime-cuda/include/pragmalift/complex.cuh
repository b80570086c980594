// Complex numbers in device code, with the layout of C's _Complex, Fortran's complex and std::complex.
#pragma once

#include <math.h>

#include <type_traits>

namespace pl {

// The functions are found through their arguments, so that they hide no real function from code in namespace pl.
namespace complex_math {

#define PL_CONSTEXPR __host__ __device__ constexpr

template <class T> using IfReal = std::enable_if_t<std::is_arithmetic<T>::value || std::is_enum<T>::value, int>;

template <class T> struct Complex {
  T re, im;

  Complex() = default;
  template <class R, IfReal<R> = 0> PL_CONSTEXPR Complex(R real) : re(T(real)), im(0) {}
  template <class R, class S> PL_CONSTEXPR Complex(R real, S imaginary) : re(T(real)), im(T(imaginary)) {}
  template <class U> PL_CONSTEXPR Complex(const Complex<U> &z) : re(T(z.re)), im(T(z.im)) {}

  template <class R, IfReal<R> = 0> PL_CONSTEXPR explicit operator R() const { return R(re); }
  PL_CONSTEXPR explicit operator bool() const { return re != 0 || im != 0; }

  PL_CONSTEXPR T real() const { return re; }
  PL_CONSTEXPR T imag() const { return im; }

  template <class U> PL_CONSTEXPR Complex &operator+=(const U &other) { return *this = *this + other; }
  template <class U> PL_CONSTEXPR Complex &operator-=(const U &other) { return *this = *this - other; }
  template <class U> PL_CONSTEXPR Complex &operator*=(const U &other) { return *this = *this * other; }
  template <class U> PL_CONSTEXPR Complex &operator/=(const U &other) { return *this = *this / other; }
};

// The result of mixed arithmetic, by the rule that C and Fortran share.
template <class T, class U> using Wider = Complex<decltype(T() * U())>;

template <class T> PL_CONSTEXPR Complex<T> operator+(Complex<T> z) { return z; }
template <class T> PL_CONSTEXPR Complex<T> operator-(Complex<T> z) { return {-z.re, -z.im}; }

template <class T, class U> PL_CONSTEXPR Wider<T, U> operator+(Complex<T> a, Complex<U> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class T, class U> PL_CONSTEXPR Wider<T, U> operator-(Complex<T> a, Complex<U> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class T, class U> PL_CONSTEXPR Wider<T, U> operator*(Complex<T> a, Complex<U> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
// Dividing through by the larger part of b keeps its square from overflowing.
template <class T, class U> PL_CONSTEXPR Wider<T, U> operator/(Complex<T> a, Complex<U> divisor) {
  const Wider<T, U> b = divisor;
  if (b.re == 0 && b.im == 0) return {a.re / b.re, a.im / b.re};
  if ((b.re < 0 ? -b.re : b.re) < (b.im < 0 ? -b.im : b.im)) {
    const auto ratio = b.re / b.im, scale = b.re * ratio + b.im;
    return {(a.re * ratio + a.im) / scale, (a.im * ratio - a.re) / scale};
  }
  const auto ratio = b.im / b.re, scale = b.im * ratio + b.re;
  return {(a.im * ratio + a.re) / scale, (a.im - a.re * ratio) / scale};
}
template <class T, class U> PL_CONSTEXPR bool operator==(Complex<T> a, Complex<U> b) {
  return a.re == b.re && a.im == b.im;
}
template <class T, class U> PL_CONSTEXPR bool operator!=(Complex<T> a, Complex<U> b) { return !(a == b); }

#define PL_WITH_REAL template <class T, class R, IfReal<R> = 0> PL_CONSTEXPR
PL_WITH_REAL Wider<T, R> operator+(Complex<T> z, R x) { return {z.re + x, z.im}; }
PL_WITH_REAL Wider<T, R> operator+(R x, Complex<T> z) { return {x + z.re, z.im}; }
PL_WITH_REAL Wider<T, R> operator-(Complex<T> z, R x) { return {z.re - x, z.im}; }
PL_WITH_REAL Wider<T, R> operator-(R x, Complex<T> z) { return {x - z.re, -z.im}; }
PL_WITH_REAL Wider<T, R> operator*(Complex<T> z, R x) { return {z.re * x, z.im * x}; }
PL_WITH_REAL Wider<T, R> operator*(R x, Complex<T> z) { return {x * z.re, x * z.im}; }
PL_WITH_REAL Wider<T, R> operator/(Complex<T> z, R x) { return {z.re / x, z.im / x}; }
PL_WITH_REAL Wider<T, R> operator/(R x, Complex<T> z) { return Wider<T, R>(x) / z; }
PL_WITH_REAL bool operator==(Complex<T> z, R x) { return z.re == x && z.im == 0; }
PL_WITH_REAL bool operator==(R x, Complex<T> z) { return z == x; }
PL_WITH_REAL bool operator!=(Complex<T> z, R x) { return !(z == x); }
PL_WITH_REAL bool operator!=(R x, Complex<T> z) { return !(z == x); }
#undef PL_WITH_REAL
#undef PL_CONSTEXPR

#define PL_FUNCTION template <class T> __host__ __device__
PL_FUNCTION constexpr T real(Complex<T> z) { return z.re; }
PL_FUNCTION constexpr T imag(Complex<T> z) { return z.im; }
PL_FUNCTION constexpr T norm(Complex<T> z) { return z.re * z.re + z.im * z.im; }
PL_FUNCTION constexpr Complex<T> conj(Complex<T> z) { return {z.re, -z.im}; }
PL_FUNCTION constexpr Complex<T> times_i(Complex<T> z) { return {-z.im, z.re}; }
PL_FUNCTION constexpr Complex<T> over_i(Complex<T> z) { return {z.im, -z.re}; }
PL_FUNCTION T abs(Complex<T> z) { return ::hypot(z.re, z.im); }
PL_FUNCTION T arg(Complex<T> z) { return ::atan2(z.im, z.re); }

PL_FUNCTION Complex<T> proj(Complex<T> z) {
  const bool infinite = ::fabs(z.re) == T(INFINITY) || ::fabs(z.im) == T(INFINITY);
  return infinite ? Complex<T>(INFINITY, ::copysign(T(0), z.im)) : z;
}

PL_FUNCTION Complex<T> sqrt(Complex<T> z) {
  if (z == 0) return {0, z.im};
  const T larger = ::sqrt(::fabs(z.re) / 2 + abs(z) / 2), smaller = ::fabs(z.im) / (2 * larger);
  if (z.re < 0) return {smaller, ::copysign(larger, z.im)};
  return {larger, ::copysign(smaller, z.im)};
}

PL_FUNCTION Complex<T> exp(Complex<T> z) {
  const T length = ::exp(z.re);
  if (z.im == 0) return {length, z.im};
  return {length * ::cos(z.im), length * ::sin(z.im)};
}
PL_FUNCTION Complex<T> log(Complex<T> z) { return {::log(abs(z)), arg(z)}; }
PL_FUNCTION Complex<T> log10(Complex<T> z) { return log(z) / ::log(T(10)); }

PL_FUNCTION Complex<T> sinh(Complex<T> z) { return {::sinh(z.re) * ::cos(z.im), ::cosh(z.re) * ::sin(z.im)}; }
PL_FUNCTION Complex<T> cosh(Complex<T> z) { return {::cosh(z.re) * ::cos(z.im), ::sinh(z.re) * ::sin(z.im)}; }
PL_FUNCTION Complex<T> tanh(Complex<T> z) {
  const T sine = ::sin(z.im), cosine = ::cos(z.im);
  // Beyond this the real part is 1 to the last bit, and the general form would overflow.
  if (::fabs(z.re) > 23) return {::copysign(T(1), z.re), 4 * sine * cosine * ::exp(-2 * ::fabs(z.re))};
  const T growth = ::sinh(z.re);
  return Complex<T>(growth * ::cosh(z.re), sine * cosine) / (growth * growth + cosine * cosine);
}
PL_FUNCTION Complex<T> sin(Complex<T> z) { return over_i(sinh(times_i(z))); }
PL_FUNCTION Complex<T> cos(Complex<T> z) { return cosh(times_i(z)); }
PL_FUNCTION Complex<T> tan(Complex<T> z) { return over_i(tanh(times_i(z))); }

// Kahan's forms of the inverses, which keep the side of each branch cut.
PL_FUNCTION Complex<T> asin(Complex<T> z) {
  const Complex<T> a = sqrt(1 - z), b = sqrt(1 + z);
  return {::atan2(z.re, (a * b).re), ::asinh((conj(a) * b).im)};
}
PL_FUNCTION Complex<T> acos(Complex<T> z) {
  const Complex<T> a = sqrt(1 - z), b = sqrt(1 + z);
  return {2 * ::atan2(a.re, b.re), ::asinh((conj(b) * a).im)};
}
PL_FUNCTION Complex<T> acosh(Complex<T> z) {
  const Complex<T> a = sqrt(z - 1), b = sqrt(z + 1);
  return {::asinh((conj(a) * b).re), 2 * ::atan2(a.im, b.re)};
}
PL_FUNCTION Complex<T> atanh(Complex<T> z) {
  return {::log1p(4 * z.re / norm(1 - z)) / 4, ::atan2(2 * z.im, (1 - z.re) * (1 + z.re) - z.im * z.im) / 2};
}
PL_FUNCTION Complex<T> asinh(Complex<T> z) { return over_i(asin(times_i(z))); }
PL_FUNCTION Complex<T> atan(Complex<T> z) { return over_i(atanh(times_i(z))); }
#undef PL_FUNCTION

template <class T, class U> __host__ __device__ Wider<T, U> pow(Complex<T> base, Complex<U> exponent) {
  if (base == 0) return exponent == 0 ? 1 : 0;
  return exp(exponent * log(Wider<T, U>(base)));
}
template <class R, class T, IfReal<R> = 0> __host__ __device__ Wider<T, R> pow(R base, Complex<T> exponent) {
  return pow(Wider<T, R>(base), exponent);
}
template <class T, class R, std::enable_if_t<std::is_floating_point<R>::value, int> = 0>
__host__ __device__ Wider<T, R> pow(Complex<T> base, R exponent) {
  return pow(base, Complex<R>(exponent));
}
// A whole power is a product, and so exact wherever its factors are.
template <class T, class Integer, std::enable_if_t<std::is_integral<Integer>::value, int> = 0>
__host__ __device__ Complex<T> pow(Complex<T> base, Integer exponent) {
  Complex<T> product = 1;
  for (Integer rest = exponent; rest != 0; rest /= 2, base *= base) {
    if (rest % 2 != 0) product *= base;
  }
  return static_cast<long long>(exponent) < 0 ? 1 / product : product;
}

}  // namespace complex_math

using complex_math::Complex;

}  // namespace pl

// C's names convert their arguments as C's prototypes do.
#define PL_C_FUNCTION(c_name, name) \
  __host__ __device__ inline auto c_name(pl::Complex<double> z) { return pl::complex_math::name(z); } \
  __host__ __device__ inline auto c_name##f(pl::Complex<float> z) { return pl::complex_math::name(z); }
PL_C_FUNCTION(creal, real) PL_C_FUNCTION(cimag, imag) PL_C_FUNCTION(cabs, abs) PL_C_FUNCTION(carg, arg)
PL_C_FUNCTION(conj, conj) PL_C_FUNCTION(cproj, proj) PL_C_FUNCTION(csqrt, sqrt)
PL_C_FUNCTION(cexp, exp) PL_C_FUNCTION(clog, log)
PL_C_FUNCTION(csin, sin) PL_C_FUNCTION(ccos, cos) PL_C_FUNCTION(ctan, tan)
PL_C_FUNCTION(csinh, sinh) PL_C_FUNCTION(ccosh, cosh) PL_C_FUNCTION(ctanh, tanh)
PL_C_FUNCTION(casin, asin) PL_C_FUNCTION(cacos, acos) PL_C_FUNCTION(catan, atan)
PL_C_FUNCTION(casinh, asinh) PL_C_FUNCTION(cacosh, acosh) PL_C_FUNCTION(catanh, atanh)
#undef PL_C_FUNCTION

__host__ __device__ inline auto cpow(pl::Complex<double> base, pl::Complex<double> exponent) {
  return pow(base, exponent);
}
__host__ __device__ inline auto cpowf(pl::Complex<float> base, pl::Complex<float> exponent) {
  return pow(base, exponent);
}
