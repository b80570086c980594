// OpenMP's device routines beside the host's own OpenMP, and the runtime under many host threads.
// test-no-launch
// test-flags: -fopenmp -fopenacc
#include <cstdio>
#include <omp.h>
#include <openacc.h>

static int failures = 0;
#define CHECK(condition) \
  ((condition) ? 0 : (std::printf("line %d: %s\n", __LINE__, #condition), __sync_add_and_fetch(&failures, 1)))

static void default_device(int host) {
  CHECK(host >= 1 && omp_get_initial_device() == host && omp_get_device_num() == host && omp_is_initial_device());
  omp_set_default_device(host);
#pragma omp parallel num_threads(3)
  {
    CHECK(omp_get_default_device() == host);
    omp_set_default_device(0);
    CHECK(omp_get_default_device() == 0);
  }
  CHECK(omp_get_default_device() == host);
  omp_set_default_device(0);
}

static void rectangles(int host) {
  int whole[4][5][6], part[2][3][6] = {};
  for (int i = 0; i < 120; i++) whole[i / 30][i / 6 % 5][i % 6] = i;
  void *on_device = omp_target_alloc(sizeof whole, 0);
  const size_t whole_shape[] = {4, 5, 6}, part_shape[] = {2, 3, 6}, origin[] = {0, 0, 0};
  const size_t rows[] = {2, 2, 6}, rows_from[] = {1, 3, 0}, pairs[] = {2, 1, 2}, pairs_to[] = {0, 2, 4};
  const auto fetch = [&](const size_t *volume, const size_t *to, const size_t *from) {
    return omp_target_memcpy_rect(part, on_device, sizeof(int), 3, volume, to, from, part_shape, whole_shape, host, 0);
  };
  CHECK(!omp_target_memcpy(on_device, whole, sizeof whole, 0, 0, 0, host));
  CHECK(!fetch(rows, origin, rows_from) && !fetch(pairs, pairs_to, rows_from));
  CHECK(part[0][0][0] == 48 && part[1][1][5] == 89 && part[0][2][3] == 0 && part[1][2][5] == 79);
  CHECK(fetch(whole_shape, origin, origin) != 0);
  CHECK(omp_target_memcpy_rect(nullptr, nullptr, 0, 0, nullptr, nullptr, nullptr, nullptr, nullptr, 0, host) >= 3);
  CHECK(omp_target_memcpy(on_device, whole, 4, 0, 0, host + 1, host) != 0);

  CHECK(!omp_target_associate_ptr(part, on_device, sizeof part, 8, 0) && omp_target_is_present(part[1], 0));
  CHECK(!omp_target_associate_ptr(part, on_device, sizeof part, 8, 0));
  CHECK(omp_target_associate_ptr(part, on_device, sizeof part, 0, 0) != 0);
  CHECK(omp_get_mapped_ptr(part, 0) == (char *)on_device + 8 && omp_get_mapped_ptr(part, host) == part);
  CHECK(!omp_target_disassociate_ptr(part, 0) && omp_target_disassociate_ptr(part, 0) && !omp_get_mapped_ptr(part, 0));
  omp_target_free(on_device, 0);
}

static void dependences(int host) {
  int source = 0, seen = 0;
  void *on_device = omp_target_alloc(sizeof source, 0);
  omp_depend_t written;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp depobj(written) depend(in : source)
#pragma omp task depend(out : source) shared(source)
    source = 9;
    CHECK(!omp_target_memcpy_async(on_device, &source, sizeof source, 0, 0, 0, host, 1, &written));
#pragma omp taskwait
  }
  omp_target_memcpy(&seen, on_device, sizeof seen, 0, 0, host, 0);
  CHECK(seen == 9);
  omp_target_free(on_device, 0);
}

static void many_threads() {
  static int common[5003];
  common[5002] = 17;
#pragma omp parallel num_threads(16)
  for (int round = 0; round < 300; round++) {
    const int thread = omp_get_thread_num(), count = 1 + (round * 37 + thread) % 500, queue = thread % 5;
    int own[500], seen = 0;
    acc_memcpy_from_device(&seen, (int *)acc_copyin(common, sizeof common) + 5002, sizeof seen);
    own[count - 1] = round + thread;
    acc_copyin_async(own, count * sizeof(int), queue);
    own[count - 1] = -1;
    acc_copyout_async(own, count * sizeof(int), queue);
    acc_delete(common, sizeof common);
    acc_wait(queue);
    CHECK(seen == 17 && own[count - 1] == round + thread);
  }
  CHECK(!acc_is_present(common, sizeof common));
}

int main() {
  const int host = omp_get_num_devices();
  default_device(host);
  rectangles(host);
  dependences(host);
  many_threads();
  if (failures) return 1;
  std::puts("ok");
}
