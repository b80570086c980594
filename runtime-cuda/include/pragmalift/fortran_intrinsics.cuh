// Fortran's numeric and bit intrinsics, where C has none with the same rules. Arguments of one call have one type.
#pragma once

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fortran_arrays.cuh"

namespace pl {

// gfortran holds .true. as 1 in an integer of the kind's size.
using Logical1 = signed char;
using Logical2 = short;
using Logical = int;
using Logical8 = long long;

template <class T> PL_FORTRAN T square(T x) { return x * x; }

template <class T> PL_FORTRAN T power(T base, long long exponent) {
  if constexpr (std::is_integral<T>::value) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
  }
  T result = T(1);
  for (unsigned long long left = exponent < 0 ? 0ull - exponent : exponent; left; left >>= 1) {
    if (left & 1) result = result * base;
    if (left > 1) base = base * base;
  }
  return exponent < 0 ? T(T(1) / result) : result;
}

// The remainder with the sign of the divisor.
template <class T> PL_FORTRAN T modulo(T a, T p) {
  T remainder;
  if constexpr (std::is_integral<T>::value) remainder = a % p;
  else if ((remainder = fmod(a, p)) == 0) return copysign(T(0), p);
  return remainder != 0 && (remainder < 0) != (p < 0) ? remainder + p : remainder;
}

template <class T> PL_FORTRAN T sign(T magnitude, T direction) { return (magnitude < 0) == (direction < 0) ? magnitude : -magnitude; }
template <class T> PL_FORTRAN T dim(T x, T y) { return x > y ? x - y : T(0); }

template <class T> PL_FORTRAN int exponent(T x) {
  int power_of_two;
  frexp(x, &power_of_two);
  return power_of_two;
}

template <class T> PL_FORTRAN T fraction(T x) {
  int power_of_two;
  return frexp(x, &power_of_two);
}

template <class T> PL_FORTRAN T set_exponent(T x, int power_of_two) { return scalbn(fraction(x), power_of_two); }
template <class T> PL_FORTRAN T nearest(T x, double direction) { return nextafter(x, T(copysign(HUGE_VAL, direction))); }

template <class T> PL_FORTRAN T spacing(T x) {
  constexpr int digits = sizeof(T) == 4 ? 24 : 53, lowest = sizeof(T) == 4 ? -126 : -1022;
  const int power_of_two = exponent(x) - digits;
  return scalbn(T(1), x == 0 || power_of_two < lowest ? lowest : power_of_two);
}

// The classes have gfortran's numbers. A GPU has no signalling NaN.
template <class T> PL_FORTRAN T ieee_value(T, int kind) {
  return kind == 3 ? -T(INFINITY) : kind == 6 ? -T(0) : kind == 7 ? T(0) : kind == 10 ? T(INFINITY) : T(NAN);
}
template <class T> PL_FORTRAN T rrspacing(T x) { return scalbn(fabs(fraction(x)), sizeof(T) == 4 ? 24 : 53); }

template <class To, class From> PL_FORTRAN To transfer(From source) {
  To result{};
  memcpy(&result, &source, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return result;
}

// ---- Bits. Fortran defines a shift by the whole width, and C does not. ----

template <class T> PL_FORTRAN unsigned long long bits_of(T i) { return std::make_unsigned_t<T>(i); }
template <class T> PL_FORTRAN T shiftl(T i, int shift) { return shift < 64 ? T(bits_of(i) << shift) : T(0); }
template <class T> PL_FORTRAN T shiftr(T i, int shift) { return shift < 64 ? T(bits_of(i) >> shift) : T(0); }
template <class T> PL_FORTRAN T shifta(T i, int shift) { return T(Index(i) >> (shift < 63 ? shift : 63)); }
template <class T> PL_FORTRAN T ishft(T i, int shift) { return shift < 0 ? shiftr(i, -shift) : shiftl(i, shift); }
template <class T> PL_FORTRAN T maskr(int count) { return T(~shiftl(T(-1), count)); }
template <class T> PL_FORTRAN T maskl(int count) { return T(~shiftr(T(-1), count)); }
template <class T> PL_FORTRAN bool btest(T i, int position) { return bits_of(i) >> position & 1; }
template <class T> PL_FORTRAN T ibset(T i, int position) { return T(i | shiftl(T(1), position)); }
template <class T> PL_FORTRAN T ibclr(T i, int position) { return T(i & ~shiftl(T(1), position)); }
template <class T> PL_FORTRAN T ibits(T i, int position, int length) { return T(shiftr(i, position) & maskr<T>(length)); }
template <class T> PL_FORTRAN T merge_bits(T i, T j, T mask) { return T((i & mask) | (j & ~mask)); }
template <class T> PL_FORTRAN T dshiftl(T i, T j, int shift) { return T(shiftl(i, shift) | shiftr(j, 8 * sizeof(T) - shift)); }
template <class T> PL_FORTRAN T dshiftr(T i, T j, int shift) { return dshiftl(i, j, 8 * sizeof(T) - shift); }

template <class T> PL_FORTRAN T ishftc(T i, int shift, int size = 8 * sizeof(T)) {
  const T mask = maskr<T>(size), field = T(i & mask);
  const int left = shift < 0 ? shift + size : shift;
  return merge_bits(T(shiftl(field, left) | shiftr(field, size - left)), i, mask);
}

// Gives the new value of `to`.
template <class T> PL_FORTRAN T mvbits(T from, int from_position, int length, T to, int to_position) {
  return merge_bits(shiftl(shiftr(from, from_position), to_position), to, shiftl(maskr<T>(length), to_position));
}

template <class T> PL_FORTRAN int popcnt(T i) {
#ifdef __CUDA_ARCH__
  return __popcll(bits_of(i));
#else
  return __builtin_popcountll(bits_of(i));
#endif
}

template <class T> PL_FORTRAN int leadz(T i) {
#ifdef __CUDA_ARCH__
  return __clzll(bits_of(i)) - (64 - 8 * int(sizeof(T)));
#else
  return (i ? __builtin_clzll(bits_of(i)) : 64) - (64 - 8 * int(sizeof(T)));
#endif
}

template <class T> PL_FORTRAN int poppar(T i) { return popcnt(i) & 1; }
template <class T> PL_FORTRAN int trailz(T i) { return popcnt(T(~bits_of(i) & (bits_of(i) - 1))); }

}  // namespace pl
