// A data region keeps arrays on the device across many kernels. Run with PRAGMALIFT_NOTIFY=3 to see two transfers in all,
// then delete the `target data` line to see two for every kernel.
#include <stdio.h>

enum { N = 1000, STEPS = 10 };

int main(void) {
  static double position[N], speed[N];
  for (int i = 0; i < N; i++) speed[i] = i;

#pragma omp target data map(to: speed) map(from: position)
  {
#pragma omp target teams loop
    for (int i = 0; i < N; i++) position[i] = 0;
    for (int step = 0; step < STEPS; step++) {
#pragma omp target teams loop
      for (int i = 0; i < N; i++) position[i] += 0.5 * speed[i];
    }
  }
  printf("the last particle is at %g\n", position[N - 1]);
  return position[N - 1] != 0.5 * STEPS * (N - 1);
}
