// Directives in headers and in macros, macros that change their meaning, and a routine from another file.
#include <stdio.h>

#include "grid.h"

#define PRAGMA(text) _Pragma(#text)
#define FOR_EACH_CELL(cells, ...)                            \
  PRAGMA(acc parallel loop collapse(2) present(cells[0:1]))  \
  for (int r = 0; r < ROWS; r++)                             \
    for (int c = 0; c < COLUMNS; c++) { __VA_ARGS__ }
#define TWO_STEPS(x) x += 1; x *= 2
#define max(a, b) ((a) > (b) ? (a) : (b))
#define SUM 1 + 2

#define STEP 3
static int early(int x) { return x + STEP; }
#undef STEP
#define STEP 5

int main(void) {
  static real storage[ROWS * COLUMNS];
  real *cells = storage;
#pragma acc data copyout(cells[0:ROWS * COLUMNS])
  {
    fill(cells, 0.5);
    FOR_EACH_CELL(cells,
                  cells[AT(r, c)] += r;
                  cells[AT(r, c)] += weight(c % 3);)
#pragma acc parallel loop
    for (int k = 0; k < ROWS * COLUMNS; k++) {
      UNUSED_ON_PURPOSE real x = cells[k];  // a trailing comment
#if ROWS > 100
      x = this is never compiled;
#else
      if (k % 2) TWO_STEPS(x);
#endif

      /* Macros are text, so this is 1 + 2 * 2. */
      cells[k] = max(x, 9) + SUM * 2 + early(STEP) + __LINE__;
    }
  }

  for (int r = 0; r < ROWS; r++)
    for (int c = 0; c < COLUMNS; c++) {
      real x = (0.5 + r + weight(c % 3) + AT(r, c) % 2) * 2, want = max(x, 9) + 5 + 8 + 39;
      if (cells[AT(r, c)] != want) return printf("(%d, %d) is %g, not %g\n", r, c, cells[AT(r, c)], want), 1;
    }
  puts("ok");
}
