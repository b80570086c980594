// The OpenACC and OpenMP routines as device code sees them. Those about threads are translated where they stand.
#pragma once

#include <time.h>

#include "team.cuh"

namespace pl {

// The types `acc_device_not_host` and `acc_device_nvidia`.
__device__ inline int on_device_type(int type) { return type == 3 || type == 4; }

__device__ inline double wall_time() {
#ifdef __CUDA_ARCH__
  unsigned long long nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds * 1e-9;
#else
  return double(clock()) / CLOCKS_PER_SEC;
#endif
}

}  // namespace pl
