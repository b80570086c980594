#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void elsewhere(double *);
double seconds(void);

static void twice(double *x, int n) {
#pragma acc parallel loop present(x[0:n])
  for (int i = 0; i < n; i++) x[i] *= 2;
}

static void show(const double *x, int n) {
  for (int i = 0; i < n; i++) printf("%g\n", x[i]);  // warning: stale-copy
}

static void fetch(double *x, int n) {
#pragma acc update self(x[0:n])
}

void stale(int n, int verbose) {
  double *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b);
#pragma acc data copy(a[0:n]) copyin(b[0:n])
  {
    twice(a, n);
    seconds();
    show(a, n);
    twice(a, n);
    fetch(a, n);
    printf("%g\n", a[0]);
    twice(a, n);
    if (verbose) fetch(a, n);
    if (verbose) printf("%g\n", a[0]);
    twice(a, n);
    elsewhere(a);
    printf("%g\n", a[0]);

    memset(b, 0, n * sizeof *b);
#pragma acc parallel loop copyin(b[0:n])
    for (int i = 0; i < n; i++) a[i] = b[i];  // warning: stale-copy
    twice(b, n);
  }
  printf("%g\n", a[0]);
  printf("%g\n", b[n - 1]);  // warning: stale-copy
}

int MPI_Send(const void *, int, int, int, int, int), MPI_Recv(void *, int, int, int, int, int, void *), MPI_Barrier(int);

#pragma acc routine
static double pair(const double *x, int i) { return x[i] + x[i + 1]; }

void exchange(int n, double *out, double *in) {
#pragma acc data create(out[0:n], in[0:n])
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++) out[i] = i;
    MPI_Barrier(0);
    MPI_Send(out, n, 0, 1, 0, 0);  // warning: stale-copy
    MPI_Recv(in, n, 0, 1, 0, 0, NULL);
#pragma acc parallel loop
    for (int i = 0; i < n - 1; i++) out[i] = pair(in, i);  // warning: stale-copy
#pragma acc host_data use_device(out)
    MPI_Send(out, n, 0, 1, 0, 0);
  }
}

void borders(int n, double *u) {
#pragma acc data copy(u[0:n])
  for (int step = 0; step < 9; step++) {
#pragma acc parallel loop
    for (int i = 1; i < n - 1; i++) u[i] += 1;
    printf("%g %g\n", u[0], u[n - 1]);
    u[0] = step;
  }
}

void swapped(int n, double *u, double *v) {
#pragma acc enter data copyin(u[0:n], v[0:n])
  for (int step = 0; step < n; step++) {
#pragma acc parallel loop present(u, v)
    for (int i = 0; i < n; i++) v[i] = u[i] + 1;
    double *old = u;
    u = v, v = old;
  }
  printf("%g\n", u[1]);  // warning: stale-copy
}

struct grid { int n; double *u; };

void unset(struct grid *g) {
  double sum = 0, a[64] = {1};
#pragma acc parallel loop create(a) reduction(+ : sum)
  for (int i = 0; i < 64; i++) sum += a[i];  // warning: stale-copy
#pragma acc enter data copyin(g[0:1], g->u[0:g->n])
#pragma acc parallel loop present(g)
  for (int i = 0; i < g->n; i++) g->u[i] = i;
  printf("%d\n", g->n);
  printf("%g\n", g->u[3]);  // warning: stale-copy
}

void pending(int n, double *a, double *b) {
  double sum = 0;
#pragma acc parallel loop async(1) copy(a[0:n])
  for (int i = 0; i < n; i++) a[i] = i;
#pragma acc wait(2)
  printf("%g\n", a[0]);  // error: pending-work
#pragma acc parallel loop async reduction(+ : sum) present(b)
  for (int i = 0; i < n; i++) sum += b[i];
  if (sum > 0) return;  // error: pending-work
#pragma acc wait
#pragma acc update device(b[0:n]) async(3)
  b[0] = 1;  // error: pending-work
#pragma acc wait
#pragma acc parallel loop async(1) present(a)
  for (int i = 0; i < n; i++) a[i] = i;
#pragma acc update self(a[0:n])  // warning: pending-work
#pragma acc update self(a[0:n]) async(1)
#pragma acc wait(1) async(2)
#pragma acc wait(2)
  printf("%g\n", a[0]);
}

void pipeline(int blocks, int size, double *a) {
#pragma acc data create(a[0:blocks * size])
  {
    for (int block = 0; block < blocks; block++) {
      const int first = block * size;
      for (int i = first; i < first + size; i++) a[i] = i;
#pragma acc update device(a[first:size]) async(block % 2)
#pragma acc parallel loop async(block % 2)
      for (int i = first; i < first + size; i++) a[i] *= 2;
#pragma acc update self(a[first:size]) async(block % 2)
    }
#pragma acc wait
  }
  printf("%g\n", a[0]);
}

void dangling(int n, double *out) {
  double table[4] = {1, 2, 3, 4}, *heap = malloc(n * sizeof *heap);
#pragma acc parallel loop async copyout(heap[0:n])
  for (int i = 0; i < n; i++) heap[i] = i;
  free(heap);  // error: dangling-transfer
#pragma acc parallel loop async copyin(table) present(out)
  for (int i = 0; i < n; i++) out[i] = table[i % 4];
}  // error: dangling-transfer

void sections(int n, int m, double *a, double *b) {
#pragma acc parallel loop copyin(a[0:n]) copyout(b[0:n])
  for (int i = 0; i < n; i++) b[i] = a[i + 1];  // error: outside-section
#pragma acc parallel loop copyout(b[1:n])
  for (int i = 0; i < n; i++) b[i] = 0;  // error: outside-section
#pragma acc data copy(a[0:n])
#pragma acc parallel loop
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n; i++) a[j * n + i] = 0;  // warning: outside-section
  int size = n * m;
#pragma acc enter data create(b[0:size - 1])
#pragma acc parallel loop present(b)
  for (int i = 0; i < n * m; i++) b[i] = 0;  // error: outside-section

#pragma acc parallel loop copy(a[0:n])
  for (int i = 0; i <= n; i++)
    if (i < n) a[i] = i > 0 && i < m ? 1 : 0;
#pragma acc parallel loop copy(a[0:n])
  for (int i = 0; i < m; i++) a[i] = 0;
}

static void refresh_on(int queue, double *a) {
#pragma acc update self(a[0:8]) async(queue)
}

double on_no_queue(double *a) {
  refresh_on(acc_async_sync, a);
  return a[0];
}
