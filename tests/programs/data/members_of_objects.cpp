// Clauses name some members of an object, and regions use others or the whole of it.
#include <cassert>
#include <openacc.h>

struct Line {
  float slope = 2, shift = 4, values[4] = {};
  int n = 2;
  double step = 3, *x = new double[2]{1, 2};
  ~Line() { delete[] x; }

  float at(int i) const { return slope * i + shift; }
  double time(int i) const { return step * i; }
  void scale(int i) { x[i] *= slope; }

  void tabulate() {
#pragma acc parallel loop copyin(slope, shift) copyout(values[:4])
    for (int i = 0; i < 4; i++) values[i] = at(i);
  }

  void scale_all() {
#pragma omp target teams distribute parallel for map(to : slope) map(x[:n])
    for (int i = 0; i < n; i++) scale(i);
  }

  void advance() {
#pragma acc enter data copyin(x[0:n], step)
    step = 100;
#pragma acc parallel loop present(x[0:n])
    for (int i = 0; i < n; i++) x[i] = time(i) + n;
#pragma acc exit data copyout(x[0:n]) delete(step)
  }

  void enter() {
#pragma omp target enter data map(to : x[0:n])
  }

  void leave() {
#pragma omp target exit data map(from : x[0:n])
  }
};

struct Plain { int n; double dt, c[4], d[4], *u; };

static void siblings(Plain *blocks) {
  Plain &s = blocks[0], *p = &blocks[1];
#pragma acc parallel loop copyin(s.c) copyout(s.d)
  for (int i = 0; i < 4; i++) s.d[i] = s.c[i]++ * s.dt;
#pragma acc data copy(p->d[0:4])
  for (p->dt = 1; p->dt < 3; p->dt++) {
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) p->d[i] += p->dt;
  }
  assert(s.c[1] == 1 && s.d[1] == 2 && p->d[1] == 3);

  // Each member has a count of its own.
#pragma acc enter data copyin(s.c)
#pragma acc enter data copyin(s.d)
#pragma acc serial present(s.c, s.d)
  s.c[0] = s.d[0] + 5;
#pragma acc exit data copyout(s.c)
  assert(s.c[0] == 7 && acc_is_present(s.d, sizeof s.d) && !acc_is_present(&s.dt, sizeof s.dt));
#pragma acc exit data delete(s)

  // Members that no region uses stay the host's.
#pragma acc enter data copyin(s.c)
#pragma acc parallel loop async
  for (int i = 0; i < 4; i++) s.c[i] = i;
  s.n = 9;
#pragma acc wait
#pragma acc enter data copyin(s)
  assert(s.n == 9 && acc_is_present(&s, sizeof s));
#pragma acc exit data delete(s) finalize

  for (int k = 0; k < 2; k++) {
#pragma acc enter data copyin(blocks[k].d)
  }
  for (int k = 1; k >= 0; k--) {
#pragma acc parallel loop present(blocks[k].d)
    for (int i = 0; i < 4; i++) blocks[k].d[i] = k + 10;
#pragma acc exit data copyout(blocks[k].d)
  }
#pragma acc parallel loop copyin(blocks[0].d) copy(blocks[1].d)
  for (int i = 0; i < 4; i++) blocks[1].d[i] += blocks[0].d[i];
  assert(s.d[3] == 10 && p->d[3] == 21);

  for (int k = 0; k < 2; k++) {
#pragma acc parallel loop copy(blocks[k].u[0:4])
    for (int i = 0; i < 4; i++) blocks[k].u[i] = k + i;
  }
  assert(p->u[3] == 4 && !acc_is_present(s.d, sizeof s.d));
}

int main() {
  Line line;
  line.tabulate(), line.scale_all();
  assert(line.values[3] == 10 && line.x[1] == 4);
  line.advance();
  assert(line.x[1] == 5);
  line.enter();
#pragma omp target teams loop
  for (int i = 0; i < 2; i++) line.scale(i);
  assert(!acc_is_present(&line.x, sizeof line.x));
  line.leave();
  assert(line.x[1] == 10);

  double first[4], second[4];
  Plain blocks[] = {{4, 2, {1, 1, 1, 1}, {}, first}, {4, 0, {}, {}, second}};
  siblings(blocks);
}
