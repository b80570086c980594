// Loops with more iterations than 32 bits can count.
// test-gpu-only
#include "check.h"

int main(int argc, char **argv) {
  const long n = (1L << 32) + 77 * argc;
  long sum = 0, nested = 0;
  unsigned char *marks = calloc(n >> 20, 2);
#pragma acc parallel loop reduction(+ : sum)
  for (long i = 0; i < n; i++) sum += i % 2;
  EXPECT(sum == n / 2);
#pragma acc parallel loop copy(marks[0 : 2 * (n >> 20)])
  for (long i = n - 1; i >= 0; i--)
    if (i % (1 << 20) == 5) marks[i >> 20]++;
  for (long at = 0; at <= n >> 20; at++) EXPECT(marks[at] == 1);
#pragma omp target teams distribute parallel for collapse(2) num_teams(999) reduction(+ : nested)
  for (int j = 0; j < 70001; j++)
    for (int i = 0; i < 70001; i++) nested += i == j ? 2 : 1;
  EXPECT(nested == 70001L * 70002);
  free(marks);
  (void)argv;
  return verdict();
}
