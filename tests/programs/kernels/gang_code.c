// Code between parallel loops runs once for each gang or worker, and what it sets reaches every lane.
#include "check.h"

enum { ROWS = 19, COLUMNS = 211, LAYERS = 5 };
static int in[ROWS][COLUMNS], out[ROWS][COLUMNS], tickets[ROWS], flags[ROWS];
static long sums[LAYERS][ROWS];

#pragma acc routine seq
static int take(int *counter) { return ++*counter; }

#pragma acc routine vector
static long row_sum(const int *row, int *scale) {
  long sum = 0;
  *scale += 1;
#pragma acc loop vector reduction(+ : sum)
  for (int c = 0; c < COLUMNS; c++) sum += (long)row[c] * *scale;
  return sum;
}

#pragma acc routine worker
static void all_rows(int rows[][COLUMNS], long *results, int layer) {
#pragma acc loop worker
  for (int r = 0; r < ROWS; r++) {
    int scale = layer;
    results[r] = row_sum(rows[r], &scale) + scale;
  }
}

static long expected_sum(int r) {
  long sum = 0;
  for (int c = 0; c < COLUMNS; c++) sum += in[r][c];
  return sum;
}

static void single_statements(int width) {
#pragma acc parallel loop gang
  for (int r = 0; r < ROWS; r++) {
    int reversed[COLUMNS], run_time_sized[width], found = 0, weights[2] = {r, 2};
    const int ticket = take(&tickets[r]);
#pragma acc loop vector
    for (int c = 0; c < COLUMNS; c++) {
      reversed[COLUMNS - 1 - c] = in[r][c];
      if (c < width) run_time_sized[c] = c * ticket;
      if (in[r][c] == 100 + r) found = 1;
    }
    weights[1] += found;
    int rounds = 0;
    while (rounds < 3) {
      if (take(&tickets[r]) % 2) flags[r] += found;
#pragma acc loop vector
      for (int c = 0; c < COLUMNS; c++) out[r][c] += reversed[c] * weights[1] + run_time_sized[(c + 1) % width] + weights[0];
      if (++rounds == 2 && r % 2) break;
    }
  }
  for (int r = 0; r < ROWS; r++) {
    const int rounds = r % 2 ? 2 : 3, found = r % 3 == 0;
    EXPECT(tickets[r] == 1 + rounds && flags[r] == found);
    for (int c = 0; c < COLUMNS; c++) EXPECT(out[r][c] == rounds * (in[r][COLUMNS - 1 - c] * (2 + found) + (c + 1) % width + r));
  }
}

static void three_levels(void) {
  long totals[LAYERS], grand = 7;
#pragma acc parallel loop gang num_workers(3) reduction(+ : grand)
  for (int layer = 0; layer < LAYERS; layer++) {
    long total = layer;
#pragma acc loop worker reduction(+ : total)
    for (int r = 0; r < ROWS; r++) {
      int copy[COLUMNS];
      long sum = 1;
#pragma acc loop vector
      for (int c = 0; c < COLUMNS; c++) copy[c] = in[r][c];
#pragma acc loop vector reduction(+ : sum)
      for (int c = 0; c < COLUMNS; c++) sum += copy[COLUMNS - 1 - c];
      sums[layer][r] = sum;
      total += sum;
    }
    int scale = 1;
    totals[layer] = total + row_sum(in[0], &scale) + scale;
    grand += total;
  }
  long all = 0;
  for (int r = 0; r < ROWS; r++) all += 1 + expected_sum(r);
  for (int layer = 0; layer < LAYERS; layer++) {
    EXPECT(totals[layer] == layer + all + 2 * expected_sum(0) + 2);
    for (int r = 0; r < ROWS; r++) EXPECT(sums[layer][r] == 1 + expected_sum(r));
  }
  EXPECT(grand == 7 + LAYERS * all + LAYERS * (LAYERS - 1) / 2);

#pragma acc parallel loop gang
  for (int layer = 0; layer < LAYERS; layer++) all_rows(in, sums[layer], layer);
  for (int layer = 0; layer < LAYERS; layer++)
    for (int r = 0; r < ROWS; r++) EXPECT(sums[layer][r] == (expected_sum(r) + 1) * (layer + 1));
}

static void gang_copies(int *seeds, int n) {
  int gangs = 0, scalar = 5;
#pragma acc parallel num_gangs(6) reduction(+ : gangs) firstprivate(seeds[1 : n], scalar)
  {
    seeds[n] += scalar++;
    gangs += seeds[n] + scalar;
  }
  EXPECT(gangs == 6 * (n + 5 + 6) && scalar == 5 && seeds[n] == n);

#pragma acc parallel num_gangs(3, 2)
#pragma acc loop gang(dim : 2)
  for (int layer = 0; layer < LAYERS; layer++)
#pragma acc loop gang(dim : 1)
    for (int r = 0; r < ROWS; r++) sums[layer][r] = -layer * r;
  for (int layer = 0; layer < LAYERS; layer++)
    for (int r = 0; r < ROWS; r++) EXPECT(sums[layer][r] == -layer * r);
}

#pragma acc routine gang
static long total_by_parts(int rows[][COLUMNS], long *parts) {
#pragma acc loop gang
  for (int r = 0; r < ROWS; r++) {
    parts[r] = 0;
    for (int c = 0; c < COLUMNS; c++) parts[r] += rows[r][c];
  }
  long total = 0;
#pragma acc loop seq
  for (int r = 0; r < ROWS; r++) total += parts[ROWS - 1 - r];
  return total;
}

static void visible_gang_counts(void) {
  long parts[ROWS], total = 0, expected = 0;
#pragma acc parallel create(parts) reduction(+ : total)
  total += total_by_parts(in, parts);
  for (int r = 0; r < ROWS; r++) expected += expected_sum(r);
  EXPECT(total == expected);

  int copies = 0;
#pragma acc parallel loop gang num_gangs(5) reduction(+ : copies)
  for (int c = 0; c < 5 * COLUMNS; c++) copies = 1;
  EXPECT(copies == 5);
}

static void short_contended_loop(void) {
  int products[COLUMNS];
  for (int c = 0; c < COLUMNS; c++) products[c] = c;
#pragma acc parallel loop
  for (int c = 0; c < COLUMNS; c++)
#pragma acc loop
    for (int factor = 1; factor <= LAYERS; factor++) {
#pragma acc atomic
      products[c] *= factor;
    }
  for (int c = 0; c < COLUMNS; c++) EXPECT(products[c] == 120 * c);
}

int main(void) {
  for (int r = 0; r < ROWS; r++)
    for (int c = 0; c < COLUMNS; c++) in[r][c] = r % 3 == 0 && c == 150 + r ? 100 + r : (r * 7 + c * c) % 23;
  int seeds[] = {0, 1, 2, 3, 4};
  single_statements(37);
  three_levels();
  gang_copies(seeds, 4);
  visible_gang_counts();
  short_contended_loop();
  return verdict();
}
