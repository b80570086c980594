// Every operator, on narrow, complex, array and struct types, across gangs and within one.
#include <complex.h>
#include <stdbool.h>
#include <string.h>

#include "check.h"

enum { N = 5003, BINS = 41 };
static int values[N];

struct moments { long count; double sums[2]; };

#define REDUCE(Type, operator, start, step) \
  do { \
    Type x = start, y = start, z = start; \
    for (int i = 0; i < N; i++) step; \
    const Type expected = x; \
    x = start; \
    PRAGMA(acc parallel loop reduction(operator : x)) \
    for (int i = 0; i < N; i++) step; \
    y = x, x = start; \
    PRAGMA(acc parallel num_gangs(1) vector_length(40) copy(z)) \
    { \
      PRAGMA(acc loop vector reduction(operator : z)) \
      for (int i = 0; i < N; i++) { Type x = z; step; z = x; } \
    } \
    EXPECT(y == expected && z == expected); \
  } while (0)
#define PRAGMA(...) _Pragma(#__VA_ARGS__)

static void operators(void) {
  REDUCE(unsigned char, +, 9, x += values[i]);
  REDUCE(float, *, 3, x *= i % 1000 == 7 ? -2 : 1);
  REDUCE(short, max, -30000, x = x > -values[i] - 1 ? x : -values[i] - 1);
  REDUCE(double, min, 1e9, x = x < values[i] + 3 ? x : values[i] + 3);
  REDUCE(unsigned long, &, ~0ul, x &= ~(1ul << values[i] % 50));
  REDUCE(int, |, 1 << 30, x |= 1 << values[i] % 9);
  REDUCE(long long, ^, 77, x ^= (long long)values[i] << i % 40);
  REDUCE(bool, &&, true, x = x && values[i] < 96);
  REDUCE(char, ||, 0, x = x || i == N - 1);
  REDUCE(double complex, +, 2 * I, x += values[i] + i % 3 * I);
}

static void aggregates(int *bins, int count) {
  int table[3][BINS] = {{5}}, expected[3][BINS] = {{5}};
  struct moments moments = {1, {2, 3}};
  long sum = 0;
  for (int i = 0; i < N; i++) expected[i % 3][values[i] % BINS]++, sum += values[i];
#pragma acc parallel loop reduction(+ : table, bins[2 : count], moments)
  for (int i = 0; i < N; i++) {
    table[i % 3][values[i] % BINS]++;
    bins[2 + i % count]++;
    moments.count++, moments.sums[1] += values[i];
  }
  EXPECT(!memcmp(table, expected, sizeof table));
  for (int bin = 0; bin < count + 3; bin++) EXPECT(bins[bin] == (bin < 2 || bin == count + 2 ? 0 : (N - (bin - 2) + count - 1) / count));
  EXPECT(moments.count == N + 1 && moments.sums[0] == 2 && moments.sums[1] == 3 + sum);

  memset(table, 0, sizeof table);
#pragma acc parallel loop gang
  for (int row = 0; row < 3; row++) {
    int own[BINS] = {row == 0 ? 5 : 0};
#pragma acc loop vector reduction(+ : own)
    for (int i = row; i < N; i += 3) own[values[i] % BINS]++;
#pragma acc loop vector
    for (int bin = 0; bin < BINS; bin++) table[row][bin] = own[bin];
  }
  EXPECT(!memcmp(table, expected, sizeof table));
}

static void short_arrays(void) {
  int counts[5] = {1}, most[3] = {0, 0, 1000}, expected[5] = {1};
  for (int i = 0; i < N; i++) expected[values[i] % 5] += 2;
#pragma acc parallel loop reduction(+ : counts) reduction(max : most)
  for (int i = 0; i < N; i++) {
    counts[values[i] % 5] += 2;
    if (i > most[i % 3]) most[i % 3] = i;
  }
  EXPECT(!memcmp(counts, expected, sizeof counts) && most[(N - 1) % 3] == N - 1 && most[(N - 3) % 3] == N - 3);
}

static void several_kernels(int n) {
  long sum = 1, twice = 0;
#pragma acc parallel
  {
#pragma acc loop reduction(+ : sum)
    for (int i = 0; i < n; i++) sum += 2;
#pragma acc loop reduction(+ : sum, twice)
    for (int i = 0; i < n; i++) sum += 3, twice += 2;
  }
  EXPECT(sum == 1 + 5 * n && twice == 2 * n);
}

// Other compilers find these reductions, but not one into a variable that the user made firstprivate.
static void without_clauses(int n) {
  int sum = 3, largest = -1, own = 4;
#pragma acc parallel loop firstprivate(own)
  for (int i = 0; i < n; i++) {
    sum += 2;
    own += 1;
  }
  EXPECT(own == 4 && sum == 3 + 2 * n);
  sum = 3;
#pragma acc parallel num_workers(4) vector_length(32)
  {
#pragma acc loop gang worker
    for (int j = 0; j < 37; j++) {
#pragma acc loop vector
      for (int i = 0; i < n; i++) {
        sum += 2;
        if (i + j > largest) largest = i + j;
      }
    }
  }
  EXPECT(sum == 3 + 74 * n && largest == n + 35);
}

static void same_bits_every_run(void) {
  float first = 0;
  for (int run = 0; run < 4; run++) {
    float sum = 0;
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < 20 * N; i++) sum += 1.0f / (1 + values[i % N]);
    if (run == 0) first = sum;
    EXPECT(sum == first);
  }
}

int main(void) {
  int bins[10] = {0};
  for (int i = 0; i < N; i++) values[i] = i * 7919 % 97;
  operators();
  aggregates(bins, 7);
  short_arrays();
  several_kernels(N);
  several_kernels(0);
  without_clauses(1013);
  same_bits_every_run();
  return verdict();
}
