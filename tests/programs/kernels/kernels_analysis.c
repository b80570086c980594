// `kernels` runs in parallel only what it can prove, so each region gives what its statements give in order.
#include <string.h>

#include "check.h"

enum { N = 97, SIZE = N * N };

// Defines `name` as a region and `name##_in_order` as the same statements on the host.
#define BOTH(name, ...) \
  static double name(int n, double *a, double *b) { \
    double result = 1; \
    _Pragma("acc kernels") { __VA_ARGS__ } \
    return result; \
  } \
  static double name##_in_order(int n, double *a, double *b) { \
    double result = 1; \
    __VA_ARGS__ \
    return result; \
  }

BOTH(shifted_copy, for (int i = 0; i < n * n - 9; i++) a[i] = b[i] + 1;)
BOTH(recurrence, for (int i = 1; i < n * n - 9; i++) a[i] = a[i - 1] + b[i];)
BOTH(wavefront, for (int j = 1; j < n - 1; j++) for (int i = 0; i < n; i++) a[j * n + i] = a[(j - 1) * n + i] + b[j * n + i];)
BOTH(interleaved, for (int i = 0; i < n; i++) a[2 * i] = a[2 * i + 1] + b[0];)
BOTH(overlong_rows, for (int j = 0; j < n - 2; j++) for (int i = 0; i <= n; i++) a[j * n + i] += j;)
BOTH(found_reductions, double most = 0; for (int i = 0; i < n * n - 9; i++) { result += a[i]; if (b[i] > most) most = b[i]; } result += most;)
BOTH(last_value, for (int j = 0; j < n - 1; j++) for (int i = 0; i < n; i++) { result = b[j * n + i]; a[j * n + i] = 2 * result; })
BOTH(conditional_value, for (int i = 0; i < n * n - 9; i++) if (a[i] == 3) result = i;)
BOTH(early_exit, int i; for (i = 0; i < n * n - 9; i++) { if (b[i] == 12) break; a[i] = -1; } result = i;)
BOTH(time_loop, for (int step = 0; step < 3; step++) {
  const int inner = n * n - 10 - step;
  double scale = a[step];
  for (int i = 4; i < inner; i++) b[i] = a[i] + scale;
  for (int i = 4; i < inner; i++) a[i] = b[i + 1] - step;
  result += scale;
})
BOTH(until_small, while (result < 40) { for (int i = 0; i < n; i++) a[i] += 1; result += a[n - 1] + 1; })
BOTH(index_after_empty_loop, int j; for (j = 5; j < n - N; j++) a[j] = 1; result = j;)
BOTH(index_after_empty_nest, int i, j; for (i = 0; i < n; i++) for (j = 0; j < n - N; j++) a[i * (n - N) + j] = 1; result = i;)
BOTH(first_from_private, int k = n - 90; for (int i = k; i < 1000; i++) { k = 2 * i; a[i] = k; })
BOTH(first_from_memory, for (int i = (int)a[0]; i < 1000; i++) a[i] = 5;)
BOTH(first_from_index, int i = n; for (i = i - 90; i < 1000; i++) a[i] = 5;)
BOTH(carried_index, int t; for (t = 0; t < 3; t++) { for (int i = 0; i < n; i++) a[i] += 1; } for (int i = 0; i < n; i++) a[i] += t;)
BOTH(hidden_names, { for (int i = 0; i < n; i++) a[i] = 1; double t = a[0]; b[0] += t; }
                   { double t = a[1]; b[1] += t; for (int i = 0; i < n; i++) { const int n = 2 * i; a[i] = n; } })
BOTH(gangs_of_inner_loop, for (int j = 0; j < 3; j++) {
  double sum = j;
  _Pragma("acc loop independent gang reduction(+:sum)")
  for (int i = 0; i < 2000; i++) sum += i % 5;
  a[j] = sum;
})
BOTH(local_behind_pointer, double scale = a[1], *at = &scale; for (int i = 0; i < 999; i++) b[i + 9] = 0; a[0] = *at; *at += 1; for (int i = 1; i < n; i++) a[i] = *at;)
BOTH(narrow_maximum, unsigned char most = 0; for (int i = 0; i < 1000; i++) if (i > most) most = i; result = most;)
BOTH(bound_of_loop_never_reached, for (int j = 0; j < n - N; j++) for (int i = 0; i < N / (n - N); i++) a[j * (N / (n - N)) + i] = 1;)

typedef double Work(int, double *, double *);

// `apart` is how far the second array starts from the first.
static void compare(Work *region, Work *in_order, int apart, int line) {
  static double got[2 * SIZE], expected[2 * SIZE];
  for (int i = 0; i < 2 * SIZE; i++) got[i] = expected[i] = i * 31 % 13;
  double result;
  const int is_split = apart == SIZE;
#pragma acc data copy(got[0 : is_split ? SIZE : 2 * SIZE]) copy(got[SIZE : is_split ? SIZE : 0])
  result = region(N, got + (apart < 0 ? -apart : 0), got + (apart > 0 ? apart : 0));
  const double wanted = in_order(N, expected + (apart < 0 ? -apart : 0), expected + (apart > 0 ? apart : 0));
  if (result != wanted || memcmp(got, expected, sizeof got)) printf("line %d differs with arrays %d apart\n", line, apart), failures++;
}

#define COMPARE(name) for (int at = 0; at < 3; at++) compare(name, name##_in_order, (int[]){SIZE, 3, -3}[at], __LINE__)

static void bounds_from_subscripts(int n, const double *from, double *to) {
#pragma acc kernels
  for (int i = 1; i < n - 1; i++) to[i] = from[i - 1] + from[i + 1];
}

static void scalars_of_the_host(int n) {
  int a[N], passed_on, found = -1, index = -1, steps = 0;
#pragma acc kernels
  passed_on = 5;
#pragma acc kernels
  for (int i = 0; i < n; i++) a[i] = passed_on + i;
  EXPECT(a[7] == 12);
#pragma acc kernels
  for (found = 0; found < n; found++) if (a[found] == 12) break;
  EXPECT(found == 7);
#pragma acc kernels
  { for (index = 0; index < n; index++) a[index] = 0; a[0] = index; }
  EXPECT(a[0] == n);
#pragma acc kernels loop independent
  for (int i = 1; i < n; i++) if (i == 9) { found = 2 * i; a[i] = found - 18; }
  EXPECT(found == 18);
#pragma acc kernels copy(steps)
  for (steps = 0; steps < 3; steps++) for (int i = 0; i < n; i++) a[i] += 1;
  EXPECT(steps == 3 && a[1] == 3 && a[n - 1] == 3);
}

static void hidden_overlaps(int *restrict data) {
  const int *next = data + 1;
#pragma acc kernels copy(data[0:N * N])
  for (int j = N - 2; j >= 0; j--) for (int i = 0; i < N; i++) data[i * N + j] = next[i * N + j] + 1;
  EXPECT(data[0] == N - 1 && data[N * N - N] == N - 1);

  union { int whole; unsigned bits; } cells[N][N] = {0};
#pragma acc kernels
  for (int j = 1; j < N; j++) for (int i = 0; i < N - 1; i++) cells[j][i].whole = cells[j - 1][i + 1].bits + 1;
  EXPECT(cells[N - 1][0].whole == N - 1);
}

int main(void) {
  COMPARE(shifted_copy);
  COMPARE(recurrence);
  COMPARE(wavefront);
  COMPARE(interleaved);
  COMPARE(overlong_rows);
  COMPARE(found_reductions);
  COMPARE(last_value);
  COMPARE(conditional_value);
  COMPARE(early_exit);
  COMPARE(time_loop);
  COMPARE(until_small);
  COMPARE(index_after_empty_loop);
  COMPARE(index_after_empty_nest);
  COMPARE(first_from_private);
  COMPARE(first_from_memory);
  COMPARE(first_from_index);
  COMPARE(carried_index);
  COMPARE(hidden_names);
  COMPARE(gangs_of_inner_loop);
  COMPARE(local_behind_pointer);
  COMPARE(narrow_maximum);
  COMPARE(bound_of_loop_never_reached);
  scalars_of_the_host(N);
  static int zeros[N * N];
  hidden_overlaps(zeros);

  double from[N], to[N] = {0};
  for (int i = 0; i < N; i++) from[i] = i;
  bounds_from_subscripts(N, from, to);
  for (int i = 0; i < N; i++) EXPECT(to[i] == (i == 0 || i == N - 1 ? 0 : 2 * i));
  return verdict();
}
