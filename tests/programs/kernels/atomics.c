// Each form of atomic update loses nothing, on types that have an instruction and types that have none.
#include <complex.h>

#include "check.h"

enum { N = 3001 };

static int are_distinct(const int *values, int first) {
  static char seen[N];
  int distinct = 1;
  for (int i = 0; i < N; i++) seen[i] = 0;
  for (int i = 0; i < N; i++) distinct &= values[i] >= first && values[i] < first + N && !seen[values[i] - first]++;
  return distinct;
}

#pragma omp declare target
static int counted(int *calls) {
#pragma omp atomic
  ++*calls;
  return 2;
}
#pragma omp end declare target

int main(void) {
  struct { unsigned char bytes[3]; short half; int flipped, calls, largest, owner, copy; unsigned long down; float scaled; double halved, most; double complex z; } s = {
      .flipped = 3, .owner = -1, .down = 1ul << 40, .scaled = 1, .halved = 1024};
  int counters[4] = {0, 0, N, N}, before[N], after[N], swapped[N], retried[N], winners = 0;
#pragma omp target teams distribute parallel for map(s, counters, winners)
  for (int i = 0; i < N; i++) {
    int own = 0, won;
#pragma omp atomic
    own += i;
#pragma omp atomic
    s.bytes[1] += 1;
#pragma omp atomic
    s.half = s.half - 2;
#pragma omp atomic
    s.flipped = 10 - s.flipped;
#pragma omp atomic
    s.down -= (unsigned)own;
#pragma omp atomic
    s.scaled *= i % 1000 == 1 ? counted(&s.calls) : 1;
#pragma omp atomic seq_cst
    s.halved /= i < 4 ? 2 : 1;
#pragma omp atomic
    s.z += 1 + 2 * I;
#pragma omp atomic capture
    before[i] = counters[0]++;
#pragma omp atomic capture
    { counters[1] = 1 + counters[1]; after[i] = counters[1]; }
#pragma omp atomic capture
    { swapped[i] = counters[2]; counters[2] = i; }
#pragma omp atomic capture
    retried[i] = counters[3] += -1.0;
#pragma omp atomic compare
    if (s.largest < i) { s.largest = i; }
#pragma omp atomic compare
    s.most = s.most < 0.5 * i ? 0.5 * i : s.most;
#pragma omp atomic compare capture
    { won = s.owner == -1; if (won) { s.owner = i; } }
#pragma omp atomic
    winners += won;
#pragma omp atomic write
    s.copy = 8;
#pragma omp atomic read
    own = s.copy;
    if (own != 8) before[i] = -1;
  }
  EXPECT(s.bytes[0] == 0 && s.bytes[1] == N % 256 && s.bytes[2] == 0 && s.half == -2 * N && s.flipped == 7);
  EXPECT(s.down == (1ul << 40) - (long)N * (N - 1) / 2 && s.scaled == 8 && s.calls == 3 && s.halved == 64);
  EXPECT(s.z == N + 2 * N * I && s.largest == N - 1 && s.most == 0.5 * (N - 1) && winners == 1 && s.owner >= 0);
  EXPECT(are_distinct(before, 0) && are_distinct(after, 1) && are_distinct(retried, 0));
  for (int i = 0; i < N; i++) swapped[i] = swapped[i] == N ? counters[2] : swapped[i];
  EXPECT(are_distinct(swapped, 0));
  return verdict();
}
