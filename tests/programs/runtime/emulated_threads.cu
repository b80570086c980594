// Hand-written CUDA whose results are the same on a GPU and in the emulator: launches, barriers, warps and atomics.
// test-no-launch
#include <cstdio>
#include <cuda_runtime.h>

static int failures = 0;
#define CHECK(condition) ((condition) ? 0 : (std::printf("line %d: %s\n", __LINE__, #condition), ++failures))

template <class T> T fetch(const T *on_device) {
  T value;
  cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

__device__ int errors;
__constant__ int weights[3];
#define EXPECT(condition) ((condition) ? 0 : (printf("line %d: %s\n", __LINE__, #condition), atomicAdd(&errors, 1)))

template <int threads, class T> __global__ void __launch_bounds__(threads) sum(const T *values, int count, T *total) {
  __shared__ T partial[threads / 32];
  T own = 0;
  for (int i = blockIdx.x * threads + threadIdx.x; i < count; i += gridDim.x * threads) own += __ldg(values + i);
  for (int offset = 16; offset > 0; offset /= 2) own += __shfl_down_sync(~0u, own, offset);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = own;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < threads / 32; ++warp) own += partial[warp];
  atomicAdd(total, own);
}

__global__ void fill(double *values, long count, double step, const double *unused, double first = 1) {
  const int in_block = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const long i = (blockIdx.x + gridDim.x * blockIdx.y) * (blockDim.x * blockDim.y * blockDim.z) + in_block;
  if (i < count && !unused) values[i] = first + step * i;
}

__global__ void warps() {
  const int thread = threadIdx.x + threadIdx.y * blockDim.x, lane = thread % 32;
  if (thread >= 72) return;
  const unsigned members = thread < 64 ? ~0u : 0xFF;
  EXPECT(__shfl_sync(members, thread, 3) == thread - lane + 3);
  EXPECT(__shfl_sync(members, 0.5 * thread, 5, 4) == 0.5 * (thread / 4 * 4 + 1));
  EXPECT(__shfl_up_sync(members, thread, 2, 8) == (lane % 8 < 2 ? thread : thread - 2));
  EXPECT(__shfl_down_sync(members, thread, 3, 8) == (lane % 8 > 4 ? thread : thread + 3));
  EXPECT(__shfl_xor_sync(members, 1ll << 40 | thread, 1) == (1ll << 40 | (thread ^ 1)));
  const unsigned odd = __ballot_sync(members, lane & 1);
  EXPECT(odd == (0xAAAAAAAA & members));
  if (lane & 1) EXPECT(__shfl_sync(odd, thread, 1) == thread - lane + 1);
  EXPECT(__all_sync(members, thread < 72) && __any_sync(members, lane == 7) && !__all_sync(members, lane));
  EXPECT(__match_any_sync(members, lane / 4) == 0xFu << lane / 4 * 4);
  EXPECT(__activemask() >> lane & 1);
  EXPECT(thread == int(threadIdx.x + threadIdx.y * blockDim.x));
}

__global__ void reverse() {
  extern __shared__ int cells[];
  cells[threadIdx.x] = threadIdx.x * weights[2];
  EXPECT(__syncthreads_count(threadIdx.x % 3 == 0) == 34);
  EXPECT(cells[100 - threadIdx.x] == int(100 - threadIdx.x) * 7);
  EXPECT(__syncthreads_or(threadIdx.x == 100) && !__syncthreads_and(threadIdx.x != 100));
}

__global__ void hand_over(int *flag) {
  if (threadIdx.x == 32) atomicExch(flag, 1);
  if (threadIdx.x == 0)
    while (atomicCAS(flag, 1, 2) != 1) __nanosleep(10);
}

__global__ void own_heap(int *result) {
  int *one = new int(3), *several = new int[4]{0, 0, 0, 4}, *raw = (int *)malloc(2 * sizeof(int));
  for (int i = 0; i < 2; i++) raw[i] = several[*result + i];
  *result = *one + raw[1];
  delete one;
  delete[] several;
  free(raw);
}

int main() {
  const int count = 10007;
  double *values, *total;
  int *flag;
  CHECK(cudaMalloc(&values, count * sizeof *values) == cudaSuccess);
  cudaMalloc(&total, sizeof *total);
  cudaMalloc(&flag, sizeof *flag);

  cudaStream_t first, second;
  cudaEvent_t filled;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreate(&second);
  cudaEventCreate(&filled);
  int step = 2;
  fill<<<dim3(13, 8), dim3(7, 5, 3), 0, first>>>(values, count, step, NULL, 1);
  step = 0;
  cudaEventRecord(filled, first);
  cudaStreamWaitEvent(second, filled);
  cudaMemsetAsync(total, 0, sizeof *total, second);
  sum<128><<<5, 128, 0, second>>>(values, count, total);
  CHECK(fetch(total) == double(count) * count);
  fill<<<1, 4>>>(values, 4, step, nullptr);
  CHECK(fetch(values + 3) == 1 && fetch(values + 4) == 9);

  const int chosen[] = {5, 6, 7};
  cudaMemcpyToSymbol(weights, chosen, sizeof chosen);
  warps<<<3, dim3(20, 5)>>>();
  reverse<<<2, 101, 101 * sizeof(int)>>>();
  cudaMemset(flag, 0, sizeof *flag);
  hand_over<<<1, 64>>>(flag);
  CHECK(fetch(flag) == 2);
  own_heap<<<1, 1>>>(flag);
  CHECK(fetch(flag) == 7);

  CHECK(cudaGetLastError() == cudaSuccess);
  warps<<<1, 1025>>>();
  CHECK(cudaGetLastError() != cudaSuccess);
  warps<<<dim3(1, 65536), 1>>>();
  CHECK(cudaGetLastError() != cudaSuccess);
  CHECK(cudaEventDestroy(filled) == cudaSuccess && cudaStreamDestroy(first) == cudaSuccess);
  CHECK(cudaFree(values) == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess);

  int on_device = -1;
  cudaMemcpyFromSymbol(&on_device, errors, sizeof on_device);
  if (failures || on_device) return 1;
  std::puts("ok");
}
