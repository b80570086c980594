// What a GPU cannot run, and names that nothing declares, are each refused at their line.
#include <stdlib.h>

static int counted(void) {
  static int calls;  // expect: the `static` variable `calls`
  return ++calls;
}

static _Atomic int visits;

int run(int n, int *cells, long double wide, int (*choose)(int)) {
#pragma acc parallel loop copy(cells[0:n])
  for (int i = 0; i < n; i++) {
    visits++;                // expect: the `_Atomic` variable `visits`
    cells[i] = rand();       // expect: `rand` in device code
    cells[i] += wide;        // expect: `long double`
    cells[i] += choose(i);   // expect: a call through a pointer to a function
    cells[i] += cell[i];     // expect: `cell` is not declared
    if (counted()) return i; // expect: `return` cannot leave
  }
#pragma acc parallel loop
  for (int i = 1; i < n; i *= 2) cells[i] = 0;  // expect: needs a `for` loop whose number of iterations is known
  return 0;
}
