// Every canonical form of loop runs the iterations that C gives it, and other loops keep their meaning in a region.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define N 1031
#define EACH(i, n) for (int i = 0; i < (n); i++)
static int got[N], want[N];

// Runs one loop header on the device and on the host.
#define CHECK(header, subscript)                                        \
  do {                                                                  \
    memset(got, 0, sizeof got), memset(want, 0, sizeof want);           \
    _Pragma("acc parallel loop copy(got)")                              \
    for header got[subscript] += 1;                                     \
    for header want[subscript] += 1;                                    \
    if (memcmp(got, want, sizeof got)) return puts("wrong: " #header), 1; \
  } while (0)

static int irregular(int i) {
  int steps = 0, limit = i % 9;
  for (int k = 0; k < limit; k++) limit -= k % 2, steps++;
  for (int k = 1; k < i; k *= 3) steps++;
  for (int low = 0, high = i % 11; low < high; low++, high--) steps++;
  for (int k = 0; k < 8; k++) {
    if (k == i % 5) k += 2;
    if (k % 4 == 3) continue;
    steps += k;
  }
  do steps++; while (steps % 4);
  for (;;)
    if (++steps % 3 == 0) break;
  return steps;
}

int main(void) {
  int n = N, stride = 7, i;
  unsigned down = 5;
  double edge = 99.5;
  CHECK((i = 3; n > i; i = i + stride), i);
  CHECK((long k = n - 1; k >= 0; k = k - down), k);
  CHECK((size_t k = n; k > 0; --k), k - 1);
  CHECK((uint8_t k = 2; k <= 200; k = 3 + k), k);
  CHECK((int k = 10; k != n; k++), k);
  CHECK((int k = 0; k < edge; k++), k);
  CHECK((int k = n; k < 4; k++), k);

  memset(got, 0, sizeof got);
  int *cells = got;
#pragma acc parallel loop copy(cells[0:N])
  for (int *cell = cells + 1; cell < cells + N; cell += 2) *cell = (int)(cell - cells);
  EACH(k, N) if (got[k] != k % 2 * k) return printf("pointer loop: %d at %d\n", got[k], k), 1;

  if (n > 0)
#pragma acc parallel loop copyout(got)
    EACH(k, n) {
      const int n = irregular(k);
      got[k] = n;
    }
  else
    return 1;
  EACH(k, N) if (got[k] != irregular(k)) return printf("irregular loops: %d at %d\n", got[k], k), 1;
  puts("ok");
}
