/* OpenACC's routines on their own. The device's bytes are read back with acc_memcpy_from_device.
 * test-no-launch
 * test-flags: -fopenacc */
#include <omp.h>
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int failures;
#define CHECK(condition) ((condition) ? 0 : (printf("line %d: %s\n", __LINE__, #condition), ++failures))

enum { N = 1009 };
static int a[N], b[N];

static int on_device(const int *host) {
  int value;
  acc_memcpy_from_device(&value, acc_deviceptr(host), sizeof value);
  return value;
}

static void devices(void) {
  CHECK(acc_get_device_type() == acc_device_nvidia && acc_get_num_devices(acc_device_not_host) >= 1);
  CHECK(acc_get_num_devices(acc_device_host) == 1 && acc_get_num_devices(acc_device_radeon) == 0);
  CHECK(acc_on_device(acc_device_host) && !acc_on_device(acc_device_not_host));
  acc_init(acc_device_nvidia);
  CHECK(strlen(acc_get_property_string(0, acc_device_nvidia, acc_property_name)) > 0);
  CHECK(!acc_get_property_string(0, acc_device_nvidia, acc_property_memory));
  CHECK(!acc_get_property(999, acc_device_nvidia, acc_property_memory));
  CHECK(acc_get_property(0, acc_device_current, acc_property_free_memory) > 0);
  CHECK(!acc_malloc(acc_get_property(0, acc_device_nvidia, acc_property_memory) + 1) && !acc_malloc((size_t)-1));

  acc_set_device_type(acc_device_host);
  CHECK(acc_copyin(a, sizeof a) == a && acc_is_present(b, sizeof b) && acc_deviceptr(b) == b);
  acc_set_device_type(acc_device_nvidia);
  CHECK(!acc_is_present(a, sizeof a));

  acc_create(a, sizeof a);
  acc_shutdown(acc_device_nvidia);
  CHECK(!acc_is_present(a, sizeof a));
}

static void counts(void) {
  a[7] = 1;
  int *copy = acc_copyin(a, sizeof a);
  a[7] = 2;
  CHECK(acc_copyin(a + 5, 40) == copy + 5 && on_device(a + 7) == 1 && acc_hostptr(copy + 9) == a + 9);
  CHECK(acc_is_present(a + N - 1, 0) && !acc_is_present(a + N - 1, 8) && !acc_deviceptr(b) && !acc_hostptr(b));
  acc_copyout(a, sizeof a);
  CHECK(a[7] == 2 && acc_is_present(a, sizeof a));
  acc_pcreate(a, sizeof a);
  acc_copyout_finalize(a, sizeof a);
  CHECK(a[7] == 1 && !acc_is_present(a, 4));
  acc_delete(a, sizeof a);
}

static void own_memory(void) {
  int *memory = acc_malloc(2 * sizeof a);
  a[3] = 33;
  acc_memcpy_to_device(memory, a, sizeof a);
  acc_memcpy_device(memory + N, memory, sizeof a);
  acc_map_data(b, memory + N, sizeof b);
  acc_copyin(b, sizeof b);
  acc_delete(b, sizeof b);
  acc_update_self(b + 3, 4);
  CHECK(b[3] == 33);
  acc_unmap_data(b);
  CHECK(!acc_is_present(b, 4));
  acc_free(memory);
  acc_free(NULL);
}

static void attachments(void) {
  struct holder { int before, *data, after; } host = {1, a, 2}, seen;
  void *copy = acc_copyin(&host, sizeof host), *data = acc_copyin(a, sizeof a);
  acc_attach((void **)&host.data);
  acc_attach((void **)&host.data);
  host.before = 3;
  acc_update_device(&host, sizeof host);
  acc_detach((void **)&host.data);
  acc_memcpy_from_device(&seen, copy, sizeof seen);
  CHECK(seen.before == 3 && seen.data == data && seen.after == 2);
  host.after = 0;
  acc_update_self_async(&host, sizeof host, 1);
  acc_wait(1);
  CHECK(host.data == a && host.after == 2);
  acc_detach((void **)&host.data);
  acc_memcpy_from_device(&seen, copy, sizeof seen);
  CHECK(seen.data == a);
  acc_delete(a, sizeof a);
  acc_delete(&host, sizeof host);
}

static void queues(void) {
  CHECK(acc_async_test(77) && acc_async_test_all());
  a[0] = 5;
  acc_copyin_async(a, sizeof a, 1);
  a[0] = 6;
  acc_wait_async(1, 2);
  acc_copyout_async(a, sizeof a, 2);
  /* This upload must bring what the download before it has yet to deliver. */
  acc_copyin_async(a, sizeof a, 2);
  acc_wait_all_async(3);
  acc_memcpy_from_device_async(b, acc_deviceptr(a), 4, 3);
  int waited[] = {acc_async_sync, 3};
  CHECK(acc_wait_any(2, waited) == 1 && acc_wait_any(1, waited) == -1 && b[0] == 5);

  acc_set_default_async(4);
  CHECK(acc_get_default_async() == 4 && acc_get_cuda_stream(acc_async_noval) == acc_get_cuda_stream(4));
  a[0] = 0;
  acc_copyout_async(a, sizeof a, acc_async_noval);
  while (!acc_async_test(4)) {}
  CHECK(a[0] == 5);
  acc_set_default_async(acc_async_default);
  CHECK(acc_get_default_async() != 4);

  /* More queues than streams, and more downloads in flight than the runtime keeps track of. */
  for (int i = 0; i < N; i++) a[i] = i;
  int *copy = acc_copyin(a, sizeof a);
  for (int i = 0; i < 2 * N; i++) acc_memcpy_from_device_async(b + i % N, copy + i % N, 4, i % 300);
  acc_wait_all();
  CHECK(!memcmp(a, b, sizeof a));
  acc_delete(a, sizeof a);
}

static void large_transfer(size_t bytes, int queue) {
  unsigned char *data = malloc(bytes);
  for (size_t i = 0; i < bytes; i++) data[i] = i % 251;
  acc_copyin_async(data + 1, bytes - 2, queue);
  memset(data, 255, bytes);
  acc_copyout_async(data + 1, bytes - 2, queue);
  acc_wait(queue);
  size_t wrong = 0;
  for (size_t i = 1; i < bytes - 1; i++) wrong += data[i] != i % 251;
  CHECK(!wrong && data[0] == 255 && data[bytes - 1] == 255);
  free(data);
}

int main(void) {
  devices();
  counts();
  own_memory();
  attachments();
  queues();
  large_transfer(21000017, acc_async_sync);
  large_transfer(9000011, 1);
  CHECK(omp_get_wtick() > 0 && omp_get_thread_num() == 0); /* these link without -fopenmp */
  if (failures) return 1;
  puts("ok");
}
