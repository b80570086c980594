// Each queue is a CUDA stream, so one half can be copied while the other is computed. Delete the `wait` and the emulator
// gives a wrong answer every time, since it runs queued work as late as it may.
#include <stdio.h>

enum { HALF = 50000 };
static int values[2 * HALF];

int main(void) {
  for (int i = 0; i < 2 * HALF; i++) values[i] = i;

#pragma acc enter data create(values)
  for (int half = 0; half < 2; half++) {
    const int first = half * HALF;
#pragma acc update device(values[first:HALF]) async(half)
#pragma acc parallel loop present(values) async(half)
    for (int i = first; i < first + HALF; i++) values[i] *= 3;
#pragma acc update self(values[first:HALF]) async(half)
  }
#pragma acc wait

  printf("the last value is %d\n", values[2 * HALF - 1]);
  return values[2 * HALF - 1] != 3 * (2 * HALF - 1);
}
