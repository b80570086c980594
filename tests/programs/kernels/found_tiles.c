// Contractions, transpositions and contended sums give exactly what their loops give in order, at sizes that leave every
// tile part empty, and at sizes too small for tiles.
#include <string.h>

#include "check.h"

enum { MOST = 600 * 600 };
static double a[MOST], b[MOST], c[MOST], expected[MOST];

static void start(void) {
  for (int at = 0; at < MOST; at++) a[at] = at * 7 % 13 - 6, b[at] = at % 11 - 3, c[at] = expected[at] = at % 5;
}

// Runs the statements on the host and as a region, each with `out` as its result.
#define BOTH(directive, ...) \
  do { \
    start(); \
    double *out = expected; \
    { __VA_ARGS__ } \
    out = c; \
    _Pragma("acc data copy(out[0:MOST])") _Pragma(directive) __VA_ARGS__ \
    EXPECT(!memcmp(c, expected, sizeof c)); \
  } while (0)

static void products(int rows, int columns, int depth) {
  BOTH("acc parallel loop collapse(2)",
       for (int i = 1; i < rows; i++) for (int j = 0; j < columns; j++) {
         const int row = i * depth;
         double sum = j, largest = -100;
         for (int k = 0; k < depth; k++) {
           if (k == 3) continue;
           const double term = a[row + k] * b[k * columns + j] + a[j * depth + k];
           sum += term;
           if (term > largest) largest = term;
         }
         if (i != j) out[i * columns + j] = sum + largest;
       });
  BOTH("acc kernels",
       for (int i = 0; i < rows; i++) for (int j = 0; j < columns; j++) {
         out[i * columns + j] *= 3;
         for (int k = 2; k <= depth; k++) out[i * columns + j] += a[k * rows + i] * (b[j * depth + k] - b[j * depth + k - 1]);
       });
}

static void transpositions(int nx, int ny, int nz) {
  BOTH("acc parallel loop collapse(3)",
       for (int k = 0; k < nz; k++) for (int j = 0; j < ny; j++) for (int i = 1; i < nx; i++)
         if ((i + k) % 7) out[(k * ny + j) * nx + i] = a[(i * ny + j) * nz + k] + b[(k * ny + j) * nx + i];);
}

static void sums(int n, int bins) {
  long total = 5, wanted = 5;
  start();
  for (int i = 0; i < n; i++) expected[i * 37L % bins] += a[i], expected[(int)b[i] + 3] -= 2, wanted += i;
#pragma acc parallel loop copy(total)
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    c[i * 37L % bins] += a[i];
#pragma acc atomic
    c[(int)b[i] + 3] -= 2;
#pragma acc atomic
    total += i;
  }
  EXPECT(!memcmp(c, expected, sizeof c) && total == wanted);
}

int main(void) {
  products(523, 541, 37);
  products(70, 9, 5);
  transpositions(131, 21, 99);
  transpositions(5, 3, 4);
  sums(20011, 17);
  sums(20011, 5000);
  return verdict();
}
