#include "grid.h"

static int ticks;

void tick(void) { ticks++; }

void advance_twice(struct grid *g) {
  advance(g);
  advance(g);
}

double total(const struct grid *g) {
  double sum = 0;
  for (int i = 0; i < g->n; i++) sum += g->u[i];
  return sum;
}

void set_source(double value) {
  for (int i = 0; i < 64; i++) source[i] = value;
}
