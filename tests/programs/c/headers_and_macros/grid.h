#pragma once

#define ROWS 53
#define COLUMNS (2 * ROWS + 1)
#define AT(r, c) ((r) * COLUMNS + (c))
#define UNUSED_ON_PURPOSE

typedef double real;

#pragma acc routine seq
real weight(int distance);

static inline void fill(real *cells, real value) {
#pragma acc parallel loop present(cells[0:ROWS * COLUMNS])
  for (int k = 0; k < ROWS * COLUMNS; k++) cells[k] = value;
}
