// Neither `cache` nor tuning changes a result: at edges, past a window, after a write, or where two pointers meet.
#include <string.h>

#include "check.h"

enum { NX = 77, NY = 45, NZ = 22, SIZE = NX * NY * NZ };
static double in[SIZE], out[SIZE], expected[SIZE];

static void settle(int line) {
  if (memcmp(out, expected, sizeof out)) printf("line %d differs\n", line), failures++;
  memset(out, 0, sizeof out), memset(expected, 0, sizeof expected);
}

// Runs the statements as they stand into `expected`, then under the directive into `out`.
#define BOTH(directive, ...) \
  do { \
    const double *a = in; \
    double *c = expected; \
    { __VA_ARGS__ } \
    c = out; \
    _Pragma("acc data copyin(a[0:SIZE]) copy(c[0:SIZE])") _Pragma(directive) __VA_ARGS__ \
    settle(__LINE__); \
  } while (0)

static void stencils(int nx, int ny, int nz) {
  BOTH("acc parallel loop collapse(2)",
       for (int j = 1; j < ny - 1; j++) for (int i = 1; i < nx - 1; i++) {
         if (i == 9) continue;
         c[j * nx + i] = a[(j - 1) * nx + i] + 2 * a[j * nx + i + 1] + 3 * a[(j + 1) * nx + i];
       });
  BOTH("acc parallel loop",
       for (int k = 2; k <= nz - 3; k++) for (int j = 0; j < ny; j++) for (int i = 0; i < nx; i++) {
         const int p = (k * ny + j) * nx + i;
         for (int r = 1; r <= 2; r++) c[p] += r * (a[p - r * nx * ny] + a[p + r * nx * ny]);
       });
}

// Each iteration reads under one name what it has written under the other.
static void same_array_twice(int nx, int ny, const double *a, const double *again, double *c) {
#pragma acc parallel loop collapse(2) copyin(a[0 : SIZE]) copy(c[0 : SIZE])
  for (int j = 1; j < ny; j++)
    for (int i = 0; i < nx; i++) {
#pragma acc cache(again[j * nx + i : 1])
      c[j * nx + i] = a[j * nx + i] + a[(j - 1) * nx + i];
      c[j * nx + i] += again[j * nx + i];
    }
}

static void windows(int nx, int ny, const double (*a)[nx], double (*c)[nx], const double *weights, int taps) {
  double sum = 0, wanted = 0;
#pragma acc data copyin(a[0 : ny], weights[0 : taps]) copy(c[0 : ny])
  {
#pragma acc parallel loop collapse(2) reduction(+ : sum)
    for (int j = 0; j < ny; j++)
      for (int i = 0; i < nx; i++) {
#pragma acc cache(a[j - 1 : 2][i - 1 : 3], weights[0 : taps])
        if (i == 0 || j == 0 || i + 2 >= nx) continue;
        double value = a[j - 1][i - 1] + a[j][i + 2];
        for (int x = -1; x <= 1; x++) value += a[j][i + x] * weights[(i * j + x + 1) % taps];
        sum += c[j][i] = value;
      }
#pragma acc parallel loop gang
    for (int j = 0; j < ny; j++) {
#pragma acc cache(a[j][0 : nx])
#pragma acc loop vector
      for (int i = 1; i < nx; i++) c[j][i] += a[j][i - 1] - a[j][nx - i];
    }
  }
  for (int j = 0; j < ny; j++)
    for (int i = 1; i < nx; i++) {
      double value = 0;
      if (j > 0 && i + 2 < nx) {
        value = a[j - 1][i - 1] + a[j][i + 2];
        for (int x = -1; x <= 1; x++) value += a[j][i + x] * weights[(i * j + x + 1) % taps];
      }
      wanted += value;
      expected[j * nx + i] = value + a[j][i - 1] - a[j][nx - i];
    }
  EXPECT(sum == wanted);
  settle(__LINE__);
}

int main(void) {
  for (int at = 0; at < SIZE; at++) in[at] = at * 7 % 31;
  stencils(NX, NY, NZ);
  stencils(3, 4, 5);
  same_array_twice(NX, NY, in, out, out);
  for (int at = NX; at < NX * NY; at++) expected[at] = 2 * (in[at] + in[at - NX]);
  settle(__LINE__);
  windows(NX, NY, (const double (*)[NX])in, (double (*)[NX])out, in + SIZE / 2, 5);
  windows(301, 13, (const double (*)[301])in, (double (*)[301])out, in + SIZE / 2, 3000);
  return verdict();
}
