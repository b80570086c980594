// test-flags: -w
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY(name) @ARRAY@

#pragma omp declare target
#pragma acc routine seq
static long mix(long x, long y) { return x > y ? x - 2 * y : y + 7; }

#pragma acc routine seq
static void put(long *target, long value) { *target = value + 1; }
#pragma omp end declare target

#pragma acc routine vector
static long folded(long seed) {
  long row[50], sum = 0;
#pragma acc loop vector
  for (int at = 0; at < 50; at++) row[at] = seed * at % 11;
#pragma acc loop vector reduction(+:sum)
  for (int at = 0; at < 50; at++) sum += row[49 - at] * (at % 3);
  return sum + row[seed * seed % 50];
}

@PROCEDURES@
typedef void Work(int, int, int, int, int, void *, void *, void *, long *);

// The trip counts n, m, l and p. The last row is for the region that is tiled only when it is large.
static const int sizes[][4] = {{37, 21, 3, 5}, {1, 150, 2, 18}, {270, 3, 1, 2}, {0, 4, 2, 3}, {5, 0, 0, 1}, {6, 7, 2, 0}, {523, 517, 1, 19}};
static int failures;

static void compare_once(int number, Work *region, Work *in_order, const int *size, int overlaps) {
  const int n = size[0], m = size[1], l = size[2], p = size[3], w = (n > m ? n : m) + 7, count = w * w * (n > 500 ? 1 : 7) + 1;
  long *data[6], got[9], expected[9];
  for (int array = 0; array < 6; array++) {
    data[array] = malloc(count * sizeof(long));
    for (int at = 0; at < count; at++) data[array][at] = (at * 31 + array % 3 * 17) % 101 - 30;
  }
  long *a = data[0], *b = data[1], *c = data[2];
#pragma acc data copy(a[0:count], b[0:count], c[0:count])
#pragma omp target data map(a[0:count], b[0:count], c[0:count])
  region(n, m, l, p, w, a, overlaps ? a + 1 : b, c, got);
  in_order(n, m, l, p, w, data[3], overlaps ? data[3] + 1 : data[4], data[5], expected);
  int differs = memcmp(got, expected, sizeof got);
  for (int array = 0; array < 3; array++) differs |= memcmp(data[array], data[array + 3], count * sizeof(long));
  if (differs) printf("region_%d differs for %d %d %d %d%s\n", number, n, m, l, p, overlaps ? ", overlapping" : ""), failures++;
  for (int array = 0; array < 6; array++) free(data[array]);
}

static void compare(int number, Work *region, Work *in_order, int is_large, int may_overlap) {
  for (int row = 0; row < 6 + is_large; row++) compare_once(number, region, in_order, sizes[row], 0);
  if (may_overlap) compare_once(number, region, in_order, sizes[0], 1);
}

int main(void) {
@COMPARISONS@
  if (!failures) puts("ok");
  return failures != 0;
}
