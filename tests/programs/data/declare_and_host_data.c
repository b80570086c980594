// Checks OpenACC's declare at file and function scope, host_data, and init and set.
#include <openacc.h>
#include <stdio.h>

#define CHECK(condition) if (!(condition)) return printf("line %d: %s\n", __LINE__, #condition), 1
enum { N = 1013 };

static int offset = 4, *lookup;
#pragma acc declare copyin(offset) create(lookup)
static int linked[N];
#pragma acc declare link(linked)

#pragma acc routine seq
static int value_at(int i) { return lookup[i % 7] + linked[i] + offset; }

static int fill(int *out, int n) {
#pragma acc declare copyout(out[0:n])
#pragma acc parallel loop present(out[0:n]) copyin(linked)
  for (int i = 0; i < n; i++) out[i] = value_at(i);
  if (n < N) return 1;
  return 2;
}

static int device_addresses(int *pointer) {
  int array[5] = {0}, scalar = 0, *absent = array + 5;
  void *seen[5];
#pragma acc data copy(pointer[0:N], array[0:4], scalar)
  {
#pragma acc host_data use_device(pointer, array, scalar)
    seen[0] = pointer, seen[1] = array, seen[2] = &scalar;
#pragma acc host_data use_device(absent) if_present
    seen[3] = absent;
#pragma acc host_data use_device(pointer) if(scalar)
    seen[4] = pointer;
    CHECK(seen[0] == acc_deviceptr(pointer) && seen[1] == acc_deviceptr(array) && seen[2] == acc_deviceptr(&scalar));
    CHECK(seen[0] != pointer && seen[3] == absent && seen[4] == pointer);
  }
  return 0;
}

// An array parameter stands for its declared length, and a static local keeps its device copy.
static int accumulate(int rows, int table[rows][3]) {
  static int calls;
#pragma acc declare copyin(calls)
#pragma acc serial copy(table) present(calls)
  table[rows - 1][2] = ++calls;
  int *first = table[0];
#pragma acc enter data create(first[0:3])
#pragma acc exit data delete(first)
  return acc_is_present(first, sizeof(int)) ? -1 : table[rows - 1][2];
}

int main(void) {
#pragma acc init device_type(nvidia) device_num(0)
#pragma acc set default_async(3)
  CHECK(acc_get_default_async() == 3);
#pragma acc set device_type(host) if(offset == 0)
  CHECK(acc_get_device_type() == acc_device_nvidia);

  int squares[7] = {0, 1, 4, 9, 16, 25, 36}, out[N] = {0};
  for (int i = 0; i < N; i++) linked[i] = 100 * i;
  lookup = squares;
#pragma acc enter data copyin(lookup[0:7])
  offset = 9;
  CHECK(fill(out, 10) == 1 && out[9] == 4 + 900 + 4 && out[10] == 0 && !acc_is_present(out, sizeof(int)));
#pragma acc update device(offset) async
#pragma acc wait(3)
  CHECK(fill(out, N) == 2 && out[N - 1] == 16 + 101200 + 9);
#pragma acc exit data delete(lookup[0:7])
  int table[4][3] = {{0}};
  CHECK(accumulate(4, table) == 1 && accumulate(4, table) == 2);
  if (device_addresses(out)) return 1;
  puts("ok");
}
