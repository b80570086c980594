// A std::complex that device code can use. It takes the place of libstdc++'s <complex>, whose arithmetic rests on a
// built-in type that nvcc miscompiles, and keeps that header's names, layout, calling convention and host results.
#pragma once

#ifdef _GLIBCXX_COMPLEX
#error "<pragmalift/std_complex.cuh> must be included before <complex>"
#endif
#define _GLIBCXX_COMPLEX 1

#include <cmath>
#include <sstream>

#include "complex.cuh"

#undef complex

namespace std {

#define PL_CONSTEXPR __host__ __device__ constexpr

template <class T> class complex {
  T re, im;

 public:
  using value_type = T;

  PL_CONSTEXPR complex(const T &real = T(), const T &imaginary = T()) : re(real), im(imaginary) {}
  template <class U, enable_if_t<(sizeof(U) <= sizeof(T)), int> = 0>
  PL_CONSTEXPR complex(const complex<U> &z) : re(z.real()), im(z.imag()) {}
  template <class U, enable_if_t<(sizeof(U) > sizeof(T)), int> = 0>
  PL_CONSTEXPR explicit complex(const complex<U> &z) : re(T(z.real())), im(T(z.imag())) {}

  PL_CONSTEXPR T real() const { return re; }
  PL_CONSTEXPR T imag() const { return im; }
  PL_CONSTEXPR void real(T value) { re = value; }
  PL_CONSTEXPR void imag(T value) { im = value; }

  PL_CONSTEXPR complex &operator=(const T &x) { return *this = complex(x); }
  PL_CONSTEXPR complex &operator+=(const T &x) { return *this = {re + x, im}; }
  PL_CONSTEXPR complex &operator-=(const T &x) { return *this = {re - x, im}; }
  PL_CONSTEXPR complex &operator*=(const T &x) { return *this = {re * x, im * x}; }
  PL_CONSTEXPR complex &operator/=(const T &x) { return *this = {re / x, im / x}; }

  template <class U> PL_CONSTEXPR complex &operator=(const complex<U> &z) { return *this = complex(z); }
  template <class U> PL_CONSTEXPR complex &operator+=(const complex<U> &z) { return *this = *this + complex(z); }
  template <class U> PL_CONSTEXPR complex &operator-=(const complex<U> &z) { return *this = *this - complex(z); }
  template <class U> PL_CONSTEXPR complex &operator*=(const complex<U> &z) { return *this = *this * complex(z); }
  template <class U> PL_CONSTEXPR complex &operator/=(const complex<U> &z) { return *this = *this / complex(z); }
};

}  // namespace std

// Each side computes in a type of its own: the device in pl::Complex, and the host in its compiler's, as libstdc++ does.
namespace pl::standard {

template <class T> PL_CONSTEXPR Complex<T> native(const std::complex<T> &z) { return {z.real(), z.imag()}; }
template <class T> PL_CONSTEXPR std::complex<T> wrap(Complex<T> z) { return {z.re, z.im}; }
template <class T, complex_math::IfReal<T> = 0> PL_CONSTEXPR T wrap(T x) { return x; }

#ifdef __CUDA_ARCH__
#define PL_CALL(T, name, ...) pl::standard::wrap(pl::complex_math::name(__VA_ARGS__))
#else
#define PL_BUILT_IN(T) \
  constexpr __complex__ T native(const std::complex<T> &z) { \
    __complex__ T parts = {z.real(), z.imag()}; \
    return parts; \
  } \
  constexpr std::complex<T> wrap(__complex__ T z) { return {__real__ z, __imag__ z}; }
PL_BUILT_IN(float) PL_BUILT_IN(double) PL_BUILT_IN(long double)
#undef PL_BUILT_IN
#define PL_CALL(T, name, ...) \
  [&] { \
    if constexpr (is_same_v<T, float>) return pl::standard::wrap(__builtin_c##name##f(__VA_ARGS__)); \
    else if constexpr (is_same_v<T, double>) return pl::standard::wrap(__builtin_c##name(__VA_ARGS__)); \
    else return pl::standard::wrap(__builtin_c##name##l(__VA_ARGS__)); \
  }()
#endif

template <class... T> using Promoted = decltype((std::conditional_t<std::is_integral_v<T>, double, T>() + ...));

}  // namespace pl::standard

namespace std {

#define PL_INLINE template <class T> PL_CONSTEXPR
#define PL_OPERATOR(op) \
  PL_INLINE complex<T> operator op(const complex<T> &a, const complex<T> &b) { \
    return pl::standard::wrap(pl::standard::native(a) op pl::standard::native(b)); \
  } \
  PL_INLINE complex<T> operator op(const complex<T> &z, const T &x) { return complex<T>(z) op##= x; }
PL_OPERATOR(+) PL_OPERATOR(-) PL_OPERATOR(*) PL_OPERATOR(/)
#undef PL_OPERATOR

PL_INLINE complex<T> operator+(const complex<T> &z) { return z; }
PL_INLINE complex<T> operator-(const complex<T> &z) { return {-z.real(), -z.imag()}; }
PL_INLINE complex<T> operator+(const T &x, const complex<T> &z) { return z + x; }
PL_INLINE complex<T> operator-(const T &x, const complex<T> &z) { return -z + x; }
PL_INLINE complex<T> operator*(const T &x, const complex<T> &z) { return z * x; }
PL_INLINE complex<T> operator/(const T &x, const complex<T> &z) { return complex<T>(x) / z; }
PL_INLINE bool operator==(const complex<T> &a, const complex<T> &b) { return a.real() == b.real() && a.imag() == b.imag(); }
PL_INLINE bool operator==(const complex<T> &z, const T &x) { return z == complex<T>(x); }
PL_INLINE bool operator==(const T &x, const complex<T> &z) { return z == complex<T>(x); }
PL_INLINE bool operator!=(const complex<T> &a, const complex<T> &b) { return !(a == b); }
PL_INLINE bool operator!=(const complex<T> &z, const T &x) { return !(z == x); }
PL_INLINE bool operator!=(const T &x, const complex<T> &z) { return !(z == x); }
PL_INLINE T real(const complex<T> &z) { return z.real(); }
PL_INLINE T imag(const complex<T> &z) { return z.imag(); }
PL_INLINE T norm(const complex<T> &z) { return z.real() * z.real() + z.imag() * z.imag(); }
PL_INLINE complex<T> conj(const complex<T> &z) { return {z.real(), -z.imag()}; }
#undef PL_INLINE

#define PL_FUNCTION template <class T> __host__ __device__
#define PL_UNARY(Result, name) \
  PL_FUNCTION Result name(const complex<T> &z) { return PL_CALL(T, name, pl::standard::native(z)); }
PL_UNARY(T, abs) PL_UNARY(T, arg) PL_UNARY(complex<T>, proj) PL_UNARY(complex<T>, sqrt)
PL_UNARY(complex<T>, exp) PL_UNARY(complex<T>, log)
PL_UNARY(complex<T>, sin) PL_UNARY(complex<T>, cos) PL_UNARY(complex<T>, tan)
PL_UNARY(complex<T>, sinh) PL_UNARY(complex<T>, cosh) PL_UNARY(complex<T>, tanh)
PL_UNARY(complex<T>, asin) PL_UNARY(complex<T>, acos) PL_UNARY(complex<T>, atan)
PL_UNARY(complex<T>, asinh) PL_UNARY(complex<T>, acosh) PL_UNARY(complex<T>, atanh)
#undef PL_UNARY

PL_FUNCTION T fabs(const complex<T> &z) { return abs(z); }
PL_FUNCTION complex<T> log10(const complex<T> &z) { return log(z) / log(T(10)); }
PL_FUNCTION complex<T> polar(const T &length, const T &angle = T()) { return {length * cos(angle), length * sin(angle)}; }
PL_FUNCTION complex<T> pow(const complex<T> &base, int exponent) {
  return pl::standard::wrap(pow(pl::Complex<T>(base.real(), base.imag()), exponent));
}
PL_FUNCTION complex<T> pow(const complex<T> &base, const complex<T> &exponent) {
  return PL_CALL(T, pow, pl::standard::native(base), pl::standard::native(exponent));
}
PL_FUNCTION complex<T> pow(const complex<T> &base, const T &exponent) {
  if (base.imag() == 0 && base.real() > 0) return pow(base.real(), exponent);
  const complex<T> logarithm = log(base);
  return polar<T>(exp(exponent * logarithm.real()), exponent * logarithm.imag());
}
PL_FUNCTION complex<T> pow(const T &base, const complex<T> &exponent) {
  return base > 0 ? polar<T>(pow(base, exponent.real()), exponent.imag() * log(base)) : pow(complex<T>(base), exponent);
}
#undef PL_FUNCTION
#undef PL_CALL

#define PL_MIXED \
  template <class T, class U, pl::complex_math::IfReal<U> = 0, enable_if_t<!is_same_v<T, U>, int> = 0, \
            class P = pl::standard::Promoted<T, U>> \
  __host__ __device__ complex<P>
PL_MIXED pow(const complex<T> &base, const U &exponent) { return pow(complex<P>(base), P(exponent)); }
PL_MIXED pow(const U &base, const complex<T> &exponent) { return pow(P(base), complex<P>(exponent)); }
PL_MIXED pow(const complex<T> &base, const complex<U> &exponent) { return pow(complex<P>(base), complex<P>(exponent)); }
#undef PL_MIXED

#define PL_OF_REAL(name) \
  template <class T, pl::complex_math::IfReal<T> = 0> PL_CONSTEXPR auto name(T x) { \
    return name(complex<pl::standard::Promoted<T>>(x)); \
  }
PL_OF_REAL(real) PL_OF_REAL(imag) PL_OF_REAL(norm) PL_OF_REAL(conj) PL_OF_REAL(arg) PL_OF_REAL(proj)
#undef PL_OF_REAL
#undef PL_CONSTEXPR

template <class T, class Char, class Traits>
basic_ostream<Char, Traits> &operator<<(basic_ostream<Char, Traits> &stream, const complex<T> &z) {
  // The field width applies to the whole, so the parts go through a string.
  basic_ostringstream<Char, Traits> text;
  text.copyfmt(stream);
  text.width(0);
  text << '(' << z.real() << ',' << z.imag() << ')';
  return stream << text.str();
}

// Reads `x`, `(x)` or `(x,y)`.
template <class T, class Char, class Traits>
basic_istream<Char, Traits> &operator>>(basic_istream<Char, Traits> &stream, complex<T> &z) {
  const auto skip = [&](char mark) {
    return (stream >> ws).peek() == Traits::to_int_type(stream.widen(mark)) && stream.ignore();
  };
  T x = T(), y = T();
  const bool bracketed = skip('(');
  stream >> x;
  if (bracketed && skip(',')) stream >> y;
  if (bracketed && !skip(')')) stream.setstate(ios_base::failbit);
  if (stream) z = {x, y};
  return stream;
}

}  // namespace std

#include "std_complex_literals.cuh"
