// CUDA's vector types, intrinsics and additions to the C library. nvcc includes these C headers in every file too.
#ifndef PRAGMALIFT_EMULATOR_MATH_H
#define PRAGMALIFT_EMULATOR_MATH_H

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "emulator_launch.h"

#define PL_EVEN_VECTORS(name, T)                                                            \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                        \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };             \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                                \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                        \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define PL_VECTORS(name, T) \
  struct name##3 { T x, y, z; }; \
  PL_EVEN_VECTORS(name, T)
PL_VECTORS(char, signed char) PL_VECTORS(uchar, unsigned char) PL_VECTORS(short, short)
PL_VECTORS(ushort, unsigned short) PL_VECTORS(int, int) PL_EVEN_VECTORS(uint, unsigned) PL_VECTORS(longlong, long long)
PL_VECTORS(ulonglong, unsigned long long) PL_VECTORS(float, float) PL_VECTORS(double, double)

#define PL_MIN_MAX(Result, A, B)                                       \
  inline Result min(A a, B b) { return (Result)b < (Result)a ? b : a; } \
  inline Result max(A a, B b) { return (Result)b > (Result)a ? b : a; }
#define PL_INTEGER_MIN_MAX(T)                                        \
  PL_MIN_MAX(T, T, T) PL_MIN_MAX(unsigned T, unsigned T, unsigned T) \
  PL_MIN_MAX(unsigned T, T, unsigned T) PL_MIN_MAX(unsigned T, unsigned T, T)
#define PL_REAL_MIN_MAX(Result, A, B)                                \
  inline Result min(A a, B b) { return fmin(Result(a), Result(b)); } \
  inline Result max(A a, B b) { return fmax(Result(a), Result(b)); }
PL_INTEGER_MIN_MAX(int) PL_INTEGER_MIN_MAX(long) PL_INTEGER_MIN_MAX(long long)
PL_REAL_MIN_MAX(float, float, float) PL_REAL_MIN_MAX(double, double, double)
PL_REAL_MIN_MAX(double, float, double) PL_REAL_MIN_MAX(double, double, float)

#define PL_BIT_CAST(name, To, From)                            \
  inline To name(From value) {                                 \
    To result;                                                 \
    return memcpy(&result, &value, sizeof result), result;     \
  }
PL_BIT_CAST(__float_as_int, int, float) PL_BIT_CAST(__int_as_float, float, int)
PL_BIT_CAST(__float_as_uint, unsigned, float) PL_BIT_CAST(__uint_as_float, float, unsigned)
PL_BIT_CAST(__double_as_longlong, long long, double) PL_BIT_CAST(__longlong_as_double, double, long long)
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline double __hiloint2double(int high, int low) { return __longlong_as_double((0ull + high) << 32 | unsigned(low)); }

template <class T> T __ldg(const T *address) { return *address; }
template <class T> T __ldcg(const T *address) { return *address; }
template <class T> T __ldcv(const T *address) { return *address; }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed = reversed << 1 | (x >> bit & 1);
  return reversed;
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline int __mulhi(int a, int b) { return 1ll * a * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return 1ull * a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return __uint128_t(a) * b >> 64; }

inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rcbrt(double x) { return 1 / cbrt(x); }
inline float rcbrtf(float x) { return 1 / cbrtf(x); }
inline double erfcx(double x) {
  // Beyond this, erfc underflows even in extended precision, and the asymptotic series is exact to rounding.
  const double t = 0.5 / (x * x);
  return x < 100 ? double(expl(1.0L * x * x) * erfcl(x)) : (1 - t * (1 - 3 * t * (1 - 5 * t))) / (x * sqrt(M_PI));
}
inline float erfcxf(float x) { return float(erfcx(x)); }
inline double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }
inline float normcdff(float x) { return float(normcdf(x)); }
// The C library has these from glibc 2.41 on.
#if !__GLIBC_PREREQ(2, 41)
inline double sinpi(double x) { return double(sinl(M_PIl * remainder(x, 2.0))); }
inline double cospi(double x) { return double(cosl(M_PIl * remainder(x, 2.0))); }
inline float sinpif(float x) { return float(sinpi(x)); }
inline float cospif(float x) { return float(cospi(x)); }
#endif

// glibc declares these names for its own use and does not define them.
#define __expf(x) expf(x)
#define __logf(x) logf(x)
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)
#define __powf(x, y) powf(x, y)
inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }

#undef PL_BIT_CAST
#undef PL_REAL_MIN_MAX
#undef PL_INTEGER_MIN_MAX
#undef PL_MIN_MAX
#undef PL_VECTORS
#undef PL_EVEN_VECTORS

#endif
