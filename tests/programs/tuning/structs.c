// A struct that only its own name reaches goes by value, and arrays of structs are read in wide loads where they are aligned.
#include <assert.h>
#include <stdlib.h>

enum { N = 700, TERMS = 20 };
typedef struct { int n; struct { double scale, shift; } line; } Settings;
typedef struct { int n; double *in, *out; } Problem;
typedef struct { float x, y, z, mass; } Body;

static void by_value(Settings settings, double *a) {
  for (int step = 0; step < 40; step++) {
    settings.line.shift = step;
#pragma acc parallel loop present(a[0:N])
    for (int i = 0; i < settings.n; i++) a[i] = settings.line.scale * i + settings.line.shift;
  }
}

static void with_attached_members(Problem problem) {
#pragma acc parallel loop copyin(problem, problem.in[0:problem.n]) copyout(problem.out[0:problem.n])
  for (int i = 0; i < problem.n; i++) problem.out[i] = 2 * problem.in[i];
}

static void with_members_alone(Problem problem) {
#pragma acc parallel loop copyin(problem.in[0:problem.n]) copy(problem.out[0:problem.n])
  for (int i = 0; i < problem.n; i++) problem.out[i] += problem.in[i];
}

static int written_under_another_name(void) {
  Settings settings = {1};
  int seen = 0, *count = &settings.n;
#pragma acc serial copy(settings, seen)
  {
    *count = 7;
    seen = settings.n;
  }
  return seen;
}

static void weigh(const Body *bodies, int terms, double *a) {
#pragma acc parallel loop present(bodies[0:terms]) copyout(a[0:N])
  for (int i = 0; i < N; i++) {
    a[i] = 0;
    for (int j = 0; j < terms; j++) {
      const Body body = bodies[j];
      a[i] += body.mass * (body.x + body.y * i + body.z);
    }
  }
}

int main(void) {
  static double a[N], b[N];
#pragma acc data copy(a)
  by_value((Settings){N - 1, {3, 0}}, a);
  assert(a[N - 2] == 3 * (N - 2) + 39 && a[N - 1] == 0);
  with_attached_members((Problem){N, a, b});
  with_members_alone((Problem){N, a, b});
  assert(b[5] == 3 * a[5]);
  assert(written_under_another_name() == 7);

  for (int offset = 0; offset < 4; offset++) {
    float *storage = malloc((4 * TERMS + offset) * sizeof(float));
    Body *bodies = (Body *)(storage + offset);
    for (int j = 0; j < TERMS; j++) bodies[j] = (Body){j, 1, 2, 3};
#pragma acc data copyin(storage[0:4 * TERMS + offset])
    weigh(bodies, TERMS, a);
    for (int i = 0; i < N; i++) assert(a[i] == 3 * (TERMS * (TERMS - 1) / 2 + TERMS * (i + 2)));
    free(storage);
  }
}
