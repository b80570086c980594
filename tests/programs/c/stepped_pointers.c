// What a routine writes through `*p++` or `*(p += n)` comes back to the host.
#include <stdio.h>

static void fill(double *row) {
  for (int k = 0; k < 4; k++) *row++ = 7;
}

static void mark(double *row) { *(row += 3) = 9; }

int main(void) {
  double a[8] = {0}, b[8] = {0};
#pragma acc parallel loop
  for (int i = 0; i < 2; i++) fill(a + 4 * i);
#pragma acc parallel loop
  for (int i = 0; i < 2; i++) mark(b + 4 * i);
  if (a[5] != 7 || b[7] != 9) return printf("%g and %g, not 7 and 9\n", a[5], b[7]), 1;
  puts("ok");
}
