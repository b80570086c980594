#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

double gravity, table[8];
#pragma acc declare create(gravity, table)

static double weight(double mass) { return mass * gravity; }  // warning: stale-copy
static double mass(double weight) { return weight / gravity; }
static void store(int i) { table[i] = i; }

void globals(int n, double *a) {
  gravity = 9.8;
#pragma acc parallel loop present(a)
  for (int i = 0; i < n; i++) a[i] = weight(a[i]);
  gravity = 1.6;
#pragma acc update device(gravity)
#pragma acc parallel loop present(a)
  for (int i = 0; i < n; i++) a[i] = mass(a[i]);
}

void results(void) {
#pragma acc parallel loop
  for (int i = 0; i < 8; i++) store(i);
  for (int i = 0; i < 8; i++) printf("%g\n", table[i]);  // warning: stale-copy
}

void conditions(int n, int on_device, double *a) {
#pragma acc data copy(a[0:n]) if(on_device)
  {
#pragma acc parallel loop if(on_device)
    for (int i = 0; i < n; i++) a[i] = i;
    printf("%g\n", a[0]);  // warning: stale-copy
#pragma acc parallel loop if(on_device)
    for (int i = 0; i < n; i++) a[i] = i;
    if (!on_device) printf("%g\n", a[0]);
#pragma acc update self(a[0:n]) if(on_device)
    printf("%g\n", a[0]);
    if (!on_device) a[0] = 1;
#pragma acc parallel loop if(on_device)
    for (int i = 0; i < n; i++) a[i] *= 2;
  }
#pragma acc parallel loop copy(a[0:n]) async if(n > 1000)
  for (int i = 0; i < n; i++) a[i] = i;
  printf("%g\n", a[0]);  // warning: pending-work
#pragma acc parallel loop copy(a[0:n]) async if(0)
  for (int i = 0; i < n; i++) a[i] = i;
  printf("%g\n", a[0]);
}

void routines(int n, double *a) {
  acc_copyin(a, n * sizeof *a);
#pragma acc parallel loop async(1)
  for (int i = 0; i < n; i++) a[i] = i;
  acc_update_self_async(a, n * sizeof *a, 1);
  acc_wait(2);
  printf("%g\n", a[0]);  // error: pending-work
  acc_copyout_async(a, n * sizeof *a, 1);
  acc_wait(1);
  printf("%g\n", a[0]);
}

void borders(int n, const double *a, double *b) {
#pragma acc parallel loop copyin(a[0:n]) copyout(b[0:n])
  for (int i = 1; i < n - 1; i++) b[i] = a[i - 1] + a[i + 1];
  for (int i = 1; i < n - 1; i++) printf("%g\n", b[i]);
  for (int i = 0; i < n; i++)
    if (i > 0 && i < n - 1) printf("%g\n", b[i]);
  for (int i = 0; i < n; i++) printf("%g\n", b[i]);  // warning: stale-copy
#pragma acc data copyin(a[0:n]) copyout(b[0:n])
  {
#pragma acc parallel loop
    for (int i = 1; i < n - 1; i++) b[i] = a[i - 1] + a[i + 1];
#pragma acc serial
    b[0] = b[n - 1] = 0;
  }
  for (int i = 0; i < n; i++) printf("%g\n", b[i]);
}

void guarded(int n, int restarts, double *out) {
  double old[64] = {0};
#pragma acc parallel loop create(old) present(out)
  for (int i = 0; i < 64; i++)
    if (i < n) out[i] = old[i];  // warning: stale-copy
#pragma acc parallel loop create(old) present(out)
  for (int i = 0; i < 64; i++)
    if (i < n && restarts) out[i] = old[i];
}

double overwritten(int n, double *a) {
#pragma acc data copy(a[0:n])
  a[0] = 1;
  double first = a[0];  // warning: stale-copy
#pragma acc data copyin(a[0:n])
  a[0] = 1;
  return first + a[0];
}

struct point { double x, y; };

double scattered(int n, const int *to) {
  struct point *p = malloc(n * sizeof *p), origin = {0, 0};
  double sum = 0;
  for (int i = 0; i < n; i++) p[i] = origin;
#pragma acc parallel loop create(p[0:n]) reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += p[i].x;  // warning: stale-copy
#pragma acc parallel loop copyin(p[0:n], to[0:n])
  for (int i = 0; i < n; i++) p[to[i]].y = i;
  sum += p[0].y;
  for (int i = 0; i < n; i++) sum += p[i].y;  // warning: stale-copy
  return sum;
}

int flags(int n, const double *a) {
  int found = 0, kept = 0;
  double t = 0;
#pragma acc parallel loop present(a) copy(kept)
  for (int i = 0; i < n; i++) {
    t = a[i];
    if (t < 0) found = 1;  // warning: lost-write
    if (t > 0) kept = 1;
  }
  return found + kept + t;
}
