// Checks OpenMP's declare mapper: by default and by name, nested, on a section, and through enter, update and exit.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) if (!(condition)) return printf("line %d: %s\n", __LINE__, #condition), 1

typedef struct { int length; long *values; } vector;
struct pair { vector input, output; };
#pragma omp declare mapper(vector v) map(v, v.values[0:v.length])
#pragma omp declare mapper(transform: struct pair p) map(alloc: p) map(to: p.input) map(p.output)

static vector counting(int length) {
  vector made = {length, malloc(length * sizeof(long))};
  for (int i = 0; i < length; i++) made.values[i] = i;
  return made;
}

int main(void) {
  vector one = counting(1009);
#pragma omp target teams loop
  for (int i = 0; i < one.length; i++) one.values[i] *= 2;
  CHECK(one.values[1008] == 2016);

  struct pair pair = {one, counting(1009)};
#pragma omp target teams loop map(mapper(transform), tofrom: pair)
  for (int i = 0; i < 1009; i++) pair.output.values[i] += pair.input.values[i]++;
  CHECK(pair.output.values[1008] == 3024 && one.values[1008] == 2016);

  vector many[3] = {counting(5), counting(301), counting(17)};
#pragma omp target enter data map(to: many[1:2])
#pragma omp target teams loop map(many[1:2])
  for (int k = 1; k < 3; k++)
    for (int i = 0; i < many[k].length; i++) many[k].values[i] += 1000 * k;
#pragma omp target update from(many[2])
  CHECK(many[2].values[16] == 2016 && many[1].values[300] == 300);
#pragma omp target exit data map(from: many[1:2])
  CHECK(many[1].values[300] == 1300 && !omp_target_is_present(many[1].values, omp_get_default_device()));
  puts("ok");
}
