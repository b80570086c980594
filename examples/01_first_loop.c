// One directive makes one kernel. The data clauses copy x in, and y in and out.
#include <stdio.h>

enum { N = 100000 };
static float x[N], y[N];

static void saxpy(int n, float a, const float *x, float *y) {
#pragma acc parallel loop copyin(x[0:n]) copy(y[0:n])
  for (int i = 0; i < n; i++) y[i] = a * x[i] + y[i];
}

int main(void) {
  for (int i = 0; i < N; i++) x[i] = i, y[i] = 1;
  saxpy(N, 2, x, y);
  printf("y[%d] = %g\n", N - 1, y[N - 1]);
  return y[N - 1] != 2 * (N - 1) + 1;
}
