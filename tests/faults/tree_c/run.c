#include "grid.h"

void not_given(void);

double faulty(struct grid *g) {
  put_on_device(g);
  set_source(1);
  advance_twice(g);  // warning: stale-copy
  tick();
  double sum = total(g);  // warning: stale-copy
  start_fetch(g, 1);
  tick();
  return sum + g->u[0];  // error: pending-work
}

double sound(struct grid *g) {
  put_on_device(g);
  set_source(1);
  send_source();
  advance_twice(g);
  start_fetch(g, 1);
  finish();
  double sum = total(g);
  advance(g);
  not_given();
  return sum + total(g);
}
