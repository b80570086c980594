// Data that belongs to one gang or one iteration, where a missing copy or barrier lets another thread overwrite it.
#include "check.h"

enum { ROWS = 7, N = 300 };
static int grid[ROWS][N];

static void expect_reversed_rows(int line) {
  for (int j = 0; j < ROWS; j++)
    for (int i = 0; i < N; i++) {
      if (grid[j][i] != j + N - 1 - i && failures++ < 5) printf("line %d: %d at %d, %d\n", line, grid[j][i], j, i);
      grid[j][i] = -1;
    }
}

static void section_in_successive_iterations(int n, int *row) {
#pragma acc parallel loop gang num_gangs(2) private(row[0:n])
  for (int j = 0; j < ROWS; j++) {
#pragma acc loop vector
    for (int i = 0; i < n; i++) row[i] = j + i;
#pragma acc loop vector
    for (int i = 0; i < n; i++) grid[j][i] = row[n - 1 - i];
  }
  expect_reversed_rows(__LINE__);
}

#pragma acc routine vector
static void reverse(int j, int *to) {
  int row[N];
#pragma acc loop vector
  for (int i = 0; i < N; i++) row[i] = j + i;
#pragma acc loop vector
  for (int i = 0; i < N; i++) to[i] = row[N - 1 - i];
}

static void routine_in_successive_iterations(void) {
#pragma acc parallel loop gang num_gangs(2)
  for (int j = 0; j < ROWS; j++) reverse(j, grid[j]);
  expect_reversed_rows(__LINE__);
}

// Each gang counts its own iterations, so its loop may not be spread over threads.
static void scalar_of_a_gang(void) {
  int seen = 0, total = 0;
#pragma acc parallel num_gangs(3) firstprivate(seen) reduction(+:total)
  {
#pragma acc loop gang
    for (int i = 0; i < N; i++) seen = seen * (i >= 0) + 1, grid[0][i] = seen;
    total += seen;
  }
  EXPECT(total == N);
}

// `value` is set and read under the same condition. The barriers of the inner loop would show a shared copy.
static void scalar_set_under_a_condition(int n) {
  int value, sum;
#pragma acc kernels loop independent gang worker
  for (int j = 0; j < ROWS; j++) {
    if (n > 0) value = j;
    sum = 0;
#pragma acc loop independent vector reduction(+:sum)
    for (int i = 0; i < n; i++) sum += i;
    if (n > 0) grid[j][0] = value + sum;
  }
  for (int j = 0; j < ROWS; j++) EXPECT(grid[j][0] == j + n * (n - 1) / 2);
}

// One iteration sets `found` for the whole gang, and the next loop's assignment never runs.
static void scalar_set_by_one_lane(int n) {
#pragma acc parallel loop gang
  for (int j = 0; j < ROWS; j++) {
    int found = -1;
#pragma acc loop vector
    for (int i = 0; i < n; i++) if (i == 200 + j) found = i;
#pragma acc loop vector
    for (int i = 0; i < n; i++) {
      if (n < 0) found = 0;
      grid[j][i] = found;
    }
  }
  for (int j = 0; j < ROWS; j++) EXPECT(grid[j][3] == 200 + j);
}

// What the lanes wrote to a gang's array, or to the host's, is the same for all, so a barrier may depend on it.
static void conditions_on_arrays(int n, int *row) {
  int marks[ROWS][N];
#pragma acc parallel loop gang private(row[0:n]) copyout(marks)
  for (int j = 0; j < ROWS; j++) {
#pragma acc loop vector
    for (int i = 0; i < n; i++) row[i] = marks[j][i] = j + i;
    if (row[n - 1] < 0 || marks[j][n - 1] < 0) continue;
#pragma acc loop vector
    for (int i = 0; i < n; i++) grid[j][i] = row[n - 1 - i];
  }
  expect_reversed_rows(__LINE__);
}

static void window_that_only_the_directive_bounds(int first, int length) {
  for (int i = 0; i < N; i++) grid[0][i] = i;
  const int *table = grid[0];
  int copy[N];
#pragma acc parallel loop copyin(table[0:N])
  for (int i = 0; i < N; i++) {
#pragma acc cache(table[first:length])
    copy[i] = table[i % 7];
  }
  for (int i = 0; i < N; i++) EXPECT(copy[i] == i % 7);
}

int main(void) {
  int row[N];
  section_in_successive_iterations(N, row);
  routine_in_successive_iterations();
  scalar_of_a_gang();
  scalar_set_under_a_condition(N);
  scalar_set_by_one_lane(N);
  conditions_on_arrays(N, row);
  window_that_only_the_directive_bounds(2, 3);
  return verdict();
}
