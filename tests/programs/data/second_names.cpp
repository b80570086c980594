// Data that a region reaches under two names, or through a member that a clause names without a section.
#include <cassert>

struct Clock {
  double dt = 1, seen = 0;
  void advance() { dt *= 2; }

  void step() {
#pragma acc serial copy(this[0:1])
    {
      advance();
      seen = dt;
    }
  }

  double after(int steps) const {
    double time = 0;
#pragma acc parallel loop copyin(dt) reduction(+ : time)
    for (int step = 0; step < steps; step++) time += dt;
    return time;
  }
};

struct Vector { int n; double *values; };

static void twice(Vector *vector) {
#pragma acc parallel loop present(vector->values)
  for (int i = 0; i < vector->n; i++) vector->values[i] *= 2;
}

static void add_ends(const double *all, double *middle) {
#pragma acc serial
  for (int i = 0; i < 2; i++) middle[i] += all[5 * i];
}

int main() {
  Clock clock;
  clock.step();
  assert(clock.dt == 2 && clock.seen == 2 && clock.after(3) == 6);

  double values[] = {1, 2, 3, 4, 5, 6};
  Vector vector = {6, values};
#pragma acc data copy(vector.values[0:6])
  twice(&vector);
  add_ends(values, values + 2);
  assert(values[2] == 8 && values[3] == 20);
}
