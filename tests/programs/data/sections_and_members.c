// Checks OpenACC sections of every shape: rows of an array, a block with gaps, rows behind pointers, and members
// with and without the structure that holds them.
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) if (!(condition)) return printf("line %d: %s\n", __LINE__, #condition), 1
enum { ROWS = 37, COLUMNS = 301 };

struct field { int count; double *values; double scale[3]; };
struct model { struct field *inner; int unused; };

static int grid[ROWS][COLUMNS];
static const int weights[3] = {2, 3, 5};

static int blocks_with_gaps(int rows, int columns) {
#pragma acc data copy(grid, weights)
  {
#pragma acc parallel loop collapse(2)
    for (int j = 0; j < ROWS; j++)
      for (int i = 0; i < COLUMNS; i++) grid[j][i] = weights[2];
#pragma acc update self(grid[1:rows][2:columns], grid[ROWS - 1][290:])
    for (int j = 0; j < ROWS; j++)
      for (int i = 0; i < COLUMNS; i++) {
        const int copied = (j >= 1 && j <= rows && i >= 2 && i < 2 + columns) || (j == ROWS - 1 && i >= 290);
        CHECK(grid[j][i] == (copied ? 5 : 0));
      }
  }
#pragma acc parallel loop copyout(grid[3:rows][:])
  for (int j = 3; j < 3 + rows; j++)
    for (int i = 0; i < COLUMNS; i++) grid[j][i] = j;
  CHECK(grid[2][300] == 5 && grid[3][0] == 3 && grid[2 + rows][300] == 2 + rows && grid[3 + rows][0] == 5);
  return 0;
}

static int rows_behind_pointers(void) {
  long **table = malloc(ROWS * sizeof *table);
  for (int j = 0; j < ROWS; j++) table[j] = calloc(COLUMNS, sizeof **table);
  long *const first_row = table[1];
#pragma acc enter data copyin(table[1:ROWS - 1][0:COLUMNS])
#pragma acc parallel loop collapse(2) present(table)
  for (int j = 1; j < ROWS; j++)
    for (int i = 0; i < COLUMNS; i++) table[j][i] += 1000 * j + i;
#pragma acc update self(table[2][5:1])
  CHECK(table[2][5] == 2005 && table[2][6] == 0);
#pragma acc exit data copyout(table[1:ROWS - 1][0:COLUMNS])
  CHECK(table[1] == first_row && table[36][300] == 36300 && !acc_is_present(first_row, sizeof(long)));
  for (int j = 0; j < ROWS; j++) free(table[j]);
  free(table);
  return 0;
}

static int members(void) {
  double values[COLUMNS] = {0};
  struct field field = {COLUMNS, values, {1, 2, 3}};
  struct model model = {&field, 0};
#pragma acc parallel loop copy(field.values[0:field.count])
  for (int i = 0; i < field.count; i++) field.values[i] = i * field.scale[1];
  CHECK(field.values == values && values[300] == 600);

#pragma acc data copy(model.inner->values[0:COLUMNS], model, model.inner[0:1])
#pragma acc parallel loop
  for (int i = 0; i < COLUMNS; i++) model.inner->values[i] += model.inner->scale[2];
  CHECK(model.inner == &field && values[300] == 603);

#pragma acc enter data copyin(field.count, field.scale[0:2])
#pragma acc serial present(field.count)
  field.scale[1] = field.count;
#pragma acc exit data copyout(field.scale[0:2]) delete(field.count)
  CHECK(field.scale[1] == COLUMNS && field.scale[2] == 3 && !acc_is_present(&field.count, sizeof(int)));
  return 0;
}

static int unbraced_bodies(int offload) {
  int value = 1;
#pragma acc enter data copyin(value)
  for (int pass = 0; pass < 3; pass++)
    if (pass == 1) // Only this pass counts;
#pragma acc serial present(value) if(offload)
      value += 10;
    else
#pragma acc serial present(value)
      value *= 2;
#ifdef _OPENACC
#pragma acc serial present(value)
#endif
  value += 100;
  CHECK(value == (offload ? 1 : 11));
#pragma acc exit data copyout(value)
  CHECK(value == (offload ? 124 : 104));
  return 0;
}

int main(void) {
  if (blocks_with_gaps(7, 11) || rows_behind_pointers() || members() || unbraced_bodies(1) || unbraced_bodies(0)) return 1;
  puts("ok");
}
