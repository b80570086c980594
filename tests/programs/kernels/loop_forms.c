// Every form of counted loop visits each of its iterations once: up and down, strided, empty, at the ends of the index's
// range, and in nests of each depth.
#include <limits.h>
#include <stddef.h>
#include <string.h>

#include "check.h"

enum { N = 1031 };
static int hits[N];

static void expect_hits(int first, int last, int step) {
  for (int i = 0; i < N; i++) EXPECT(hits[i] == (i >= first && i <= last && (i - first) % step == 0));
  memset(hits, 0, sizeof hits);
}

static void single_loops(int n, int step, unsigned unsigned_step) {
#pragma acc parallel loop
  for (int i = 3; i < n; i++) hits[i]++;
  expect_hits(3, n - 1, 1);
#pragma acc parallel loop
  for (int i = n - 1; i >= 2; i--) hits[i]++;
  expect_hits(2, n - 1, 1);
#pragma acc parallel loop
  for (long i = 5; i <= n - 1; i += 7) hits[i]++;
  expect_hits(5, n - 1, 7);
#pragma acc parallel loop
  for (size_t i = n; i > 0; i--) hits[i - 1]++;
  expect_hits(0, n - 1, 1);
#pragma acc parallel loop
  for (short i = 1; n > i; i = i + step) hits[i]++;
  expect_hits(1, n - 1, step);
#pragma acc parallel loop
  for (int i = 900; i > N - n; i -= unsigned_step) hits[i]++;
  expect_hits(N - n < 900 ? 900 - (900 - (N - n) - 1) / 3 * 3 : N, 900, 3);
#pragma omp target teams distribute parallel for
  for (int i = 0; i != n; ++i) hits[i]++;
  expect_hits(0, n - 1, 1);
}

static void ends_of_the_range(int top, int bottom) {
  long count = 0;
#pragma acc parallel loop
  for (int i = top - 700; i < top; i++) hits[top - i]++;
  expect_hits(1, 700, 1);
#pragma acc parallel loop
  for (int i = bottom + 700; i > bottom; i--) hits[i - bottom]++;
  expect_hits(1, 700, 1);
#pragma acc parallel loop gang reduction(+ : count)
  for (int gang = 0; gang < 3; gang++) {
    hits[gang] = 1;
#pragma acc loop vector reduction(+ : count)
    for (int i = top - 300; i < top; i++) count++;
  }
  EXPECT(count == 900);
  expect_hits(0, 2, 1);
}

static void nests(int a, int b, int c, int d) {
  const long total = (long)a * b * c * d;
  int *cells = calloc(total + 1, sizeof *cells);
  long sum = 0;
#pragma acc data copy(cells[0 : total])
  {
#pragma acc parallel loop collapse(4)
    for (int l = 0; l < d; l++)
      for (int k = c - 1; k >= 0; k--)
        for (int j = 0; j < b; j++)
          for (int i = 0; i < a; i++) cells[((l * c + k) * b + j) * a + i] += 1;
#pragma acc parallel loop collapse(3) reduction(+ : sum)
    for (int i = 0; i < a; i++)
      for (int j = 0; j < b; j++)
        for (int k = 0; k < c * d; k++) {
          if (j == 1) continue;
          sum += cells[(k * b + j) * a + i] += 2;
        }
#pragma acc parallel loop tile(8, 4)
    for (int j = 0; j < b * c * d; j++)
      for (int i = 0; i < a; i++) cells[j * a + i] += 4;
#pragma acc parallel loop gang num_gangs(5) vector_length(48)
    for (int j = 0; j < b * c * d; j++) {
      const int row = j * a;
#pragma acc loop vector
      for (int i = 0; i < a; i++) cells[row + i] += 8;
    }
  }
  for (long at = 0; at < total; at++) EXPECT(cells[at] == (at / a % b == 1 ? 13 : 15));
  EXPECT(sum == 3L * a * (b > 1 ? b - 1 : b) * c * d);
  free(cells);
}

// More rows than a grid can have blocks along y.
static void tall(int rows) {
  char *cells = calloc(rows, 2);
#pragma acc parallel loop tile(2, 1) copy(cells[0 : 2 * rows])
  for (int j = 0; j < rows; j++)
    for (int i = 0; i < 2; i++) cells[2 * j + i]++;
  for (int at = 0; at < 2 * rows; at++) EXPECT(cells[at] == 1);
  free(cells);
}

int main(void) {
  single_loops(N, 4, 3);
  single_loops(0, 1, 3);
  ends_of_the_range(INT_MAX, INT_MIN);
  nests(67, 5, 3, 7);
  nests(1, 301, 2, 3);
  nests(3, 2, 1, 130);
  nests(9, 0, 4, 2);
  tall(140001);
  return verdict();
}
