#include "grid.h"

double source[64];
#pragma acc declare create(source)

void put_on_device(struct grid *g) {
#pragma acc enter data copyin(g[0:1], g->u[0:g->n])
}

void advance(struct grid *g) {
#pragma acc parallel loop present(g)
  for (int i = 0; i < g->n; i++) g->u[i] += source[0];
}

void start_fetch(struct grid *g, int queue) {
#pragma acc update self(g->u[0:g->n]) async(queue)
}

void finish(void) {
#pragma acc wait
}

void send_source(void) {
#pragma acc update device(source)
}
