// Two reductions at two levels: each block sums a row, and the whole grid finds the largest sum.
#include <stdio.h>

enum { ROWS = 60, COLUMNS = 700 };

int main(void) {
  static double matrix[ROWS][COLUMNS];
  for (int r = 0; r < ROWS; r++)
    for (int c = 0; c < COLUMNS; c++) matrix[r][c] = r % 7;

  double largest = 0;
#pragma acc parallel loop gang reduction(max: largest)
  for (int r = 0; r < ROWS; r++) {
    double sum = 0;
#pragma acc loop vector reduction(+: sum)
    for (int c = 0; c < COLUMNS; c++) sum += matrix[r][c];
    if (sum > largest) largest = sum;
  }
  printf("the largest row sum is %g\n", largest);
  return largest != 6 * COLUMNS;
}
