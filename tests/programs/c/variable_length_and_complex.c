// Variable-length arrays as parameters, locals and pointers to rows, and complex arithmetic.
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#pragma acc routine seq
static double trace(int n, double block[n][n]) {
  double sum = 0;
  for (int k = 0; k < n; k++) sum += block[k][k];
  return sum;
}

static void transpose(int rows, int columns, const double from[rows][columns], double to[restrict columns][rows]) {
#pragma acc parallel loop collapse(2) copyin(from[0:rows]) copyout(to[0:columns][0:rows])
  for (int r = 0; r < rows; r++)
    for (int c = 0; c < columns; c++) to[c][r] = from[r][c];
}

static int arrays(int rows, int columns, int edge) {
  typedef double row[columns];
  row *from = malloc(sizeof(row) * rows);
  double to[columns][rows], traces[rows];
  for (int r = 0; r < rows; r++)
    for (int c = 0; c < columns; c++) from[r][c] = r * 1000 + c;
  transpose(rows, columns, from, to);

#pragma acc parallel loop copyin(from[0:rows])
  for (int r = 0; r < rows; r++) {
    double block[edge][edge];
    for (int k = 0; k < edge; k++) block[k][k] = from[r][k] + to[k][r];
    traces[r] = trace(edge, block) + sizeof block;
  }

  int wrong = 0;
  for (int r = 0; r < rows; r++) {
    for (int c = 0; c < columns; c++) wrong += to[c][r] != from[r][c];
    wrong += traces[r] != 2000.0 * r * edge + edge * (edge - 1) + sizeof(double) * edge * edge;
  }
  free(from);
  return wrong;
}

enum { N = 701 };
struct wave { float _Complex amplitude; double phase; };

static double complex turned(struct wave wave) { return wave.amplitude * cexp(I * wave.phase) + CMPLX(1, -2); }

static int numbers(void) {
  static struct wave waves[N];
  static double complex out[N];
  static double parts[N];
  double complex total = 1 + 2 * I, want = total;
  for (int i = 0; i < N; i++) waves[i] = (struct wave){i % 5 + I * (i % 3), i * 0.01};

#pragma acc parallel loop reduction(+: total)
  for (int i = 0; i < N; i++) {
    double complex z = i % 2 ? turned(waves[i]) : 2.0;
    double real = z;
    out[i] = conj(z) / 2;
    parts[i] = real + cimag(z) + cabs(z) + __imag__ z;
    total += z * z;
  }

  int wrong = 0;
  for (int i = 0; i < N; i++) {
    double complex z = i % 2 ? turned(waves[i]) : 2.0;
    wrong += cabs(out[i] - conj(z) / 2) > 1e-9 || fabs(parts[i] - (creal(z) + 2 * cimag(z) + cabs(z))) > 1e-9;
    want += z * z;
  }
  return wrong + (cabs(total - want) > 1e-6);
}

int main(void) {
  if (arrays(131, 67, 3)) return puts("wrong arrays"), 1;
  if (numbers()) return puts("wrong complex numbers"), 1;
  puts("ok");
}
