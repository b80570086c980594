/* `typeof` of variables that a kernel declares in its own way, and an enumerator as a loop's first value. */
#include <stdio.h>

#define SWAP(a, b) do { __typeof__(a) held = a; a = b; b = held; } while (0)
#define BELOW(a) ({ __typeof__(a) less = (a); --less; })

enum { first = 1, count = 40 };

int main(void) {
  double in[count], out[count], *source = in;
  int limit = 4;
  for (int i = 0; i < count; i++) in[i] = i;
#pragma acc parallel loop copyin(source[0:count]) copyout(out)
  for (int i = first; i < count; i++) {
    __typeof__(*source) sum = source[i], other = 0;
    __typeof__(&out[0]) left = &sum, right = &other;
    for (__typeof__(i) j = 0; j < i; ++j) *left += j;
    SWAP(*left, *right);
    out[i] = other + BELOW(i) + BELOW(limit) + BELOW(source[i]);
  }
  if (out[4] != 10 + 3 + 3 + 3) return printf("%g\n", out[4]), 1;
  puts("ok");
}
