#include <cooperative_groups.h>
namespace cg = cooperative_groups;
#define FULL 0xffffffffu

__device__ float warp_sum(float value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_down_sync(FULL, value, offset);
  return value;
}

__global__ void warps(float *data, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32;
  constexpr unsigned all = ~0u;
  if (lane < 16) data[i] = __shfl_xor_sync(all, data[i], 16);  // error: divergent-warp
  if (threadIdx.x & 1) data[i] = __ballot_sync(-1, data[i] > 0);  // error: divergent-warp
  if (lane == 0) __syncwarp();  // error: divergent-warp
  if (i < n) data[i] = warp_sum(data[i]);  // warning: divergent-warp
  for (int k = lane; k < n; k += 32) data[k] = __shfl_sync(FULL, data[k], 0);  // warning: divergent-warp
  if (data[i] < 0) return;
  data[i] = __shfl_up_sync(FULL, data[i], 1);  // warning: divergent-warp
}

__global__ void sound_warps(float *data, int n) {
  const int tid = threadIdx.x, i = blockIdx.x * blockDim.x + tid, row = i / warpSize;
  if (row < n) data[i] = warp_sum(data[i]);
  if (tid < 32) data[i] = warp_sum(data[i]);
  if (tid >> 5 == 0) data[i] = warp_sum(data[i]);
  if (threadIdx.y < n) data[i] = warp_sum(data[i]);
  const unsigned mask = __ballot_sync(FULL, i < n);
  if (i < n) data[i] = __shfl_down_sync(mask, data[i], 1);
  if (tid < 16) data[i] = __shfl_down_sync(0xffff, data[i], 1);
  while (__any_sync(FULL, data[i] > 1)) data[i] = __shfl_up_sync(FULL, data[i], 1) / 2;
  if (tid % 2) data[i] = __shfl_sync(FULL, 1.f, 0);
  else data[i] = __shfl_sync(FULL, 2.f, 0);
}

__device__ void meet(const cg::thread_block &block) { block.sync(); }

__global__ void groups(float *data, int n) {
  auto block = cg::this_thread_block();
  if (block.thread_rank() < n) block.sync();  // error: divergent-barrier
  if (threadIdx.x > 3) cg::sync(block);  // error: divergent-barrier
  if (data[threadIdx.x] > 0) meet(block);  // error: divergent-barrier
  if (block.group_index().x < n) block.sync();
}

__global__ void fitted(float *data, int n, int width) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, padded = (n + blockDim.x - 1) / blockDim.x * blockDim.x;
  for (int k = threadIdx.x; k < padded; k += blockDim.x) __syncthreads();
  for (int k = threadIdx.x; k < 4096; k += blockDim.x) __syncthreads();  // warning: divergent-barrier
  if (i / width < n) __syncthreads();  // warning: divergent-barrier
  if (i < n) __syncthreads();  // error: divergent-barrier
}

__device__ void for_other_files(float *data) {
  if (threadIdx.x < 8) __syncthreads();  // error: divergent-barrier
}

struct Tile {
  int own = threadIdx.x;
  __device__ void wait() const { __syncthreads(); }
  __device__ int lane() const { return threadIdx.x & 31; }
};

template <int Size> __device__ void fold(float *shared) {
  if constexpr (Size > 1) __syncthreads();
}

__global__ void indirect(float *data, int n) {
  Tile tile;
  if (tile.lane() == 0) tile.wait();  // error: divergent-barrier
  if (threadIdx.x < n) fold<4>(data);  // error: divergent-barrier
  auto wait = [&] { __syncthreads(); };
  if (threadIdx.z) wait();  // error: divergent-barrier
  const dim3 own = threadIdx;
  if (own.x > 2) __syncthreads();  // error: divergent-barrier
  const int2 at = make_int2(threadIdx.x, 0);
  if (at.x > 2) __syncthreads();  // error: divergent-barrier
  threadIdx.x > 2 ? __syncthreads() : void();  // error: divergent-barrier
  if (threadIdx.x > 3) sizeof(long) > 8 ? __syncthreads() : __syncwarp(1);  // warning: divergent-barrier
  if (threadIdx.x > 4) asm volatile("bar.sync 0;");  // error: divergent-barrier
  const int index = threadIdx.x;
  auto is_low = [&] { return index < n; };
  if (is_low()) __syncthreads();  // error: divergent-barrier
}

template <class T> __global__ void in_a_template(T *a) {
  extern __shared__ int counts[];
  counts[threadIdx.x] = 1;
  if (threadIdx.x < 4) __syncthreads();  // error: divergent-barrier
  a[threadIdx.x] = counts[0];
}
