// Hand-written kernels with sound barriers, which call functions, members and closures that carry no mark.
// test-no-launch
#include <cstdio>
#include <cuda_runtime.h>

constexpr int threads = 64, blocks = 5;

struct Tally {
  int value;
  Tally(int value = 0) : value(value) {}
  Tally operator+(Tally other) const { return value + other.value; }
};

static int weight(int i);

__device__ int block_sum(int value) {
  __shared__ int parts[threads];
  parts[threadIdx.x] = value;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) parts[threadIdx.x] = (Tally(parts[threadIdx.x]) + parts[threadIdx.x + half]).value;
  }
  __syncthreads();
  const int sum = parts[0];
  __syncthreads();
  return sum;
}

template <class Term> __global__ void sum_terms(int *sums, Term term) {
  if (blockIdx.x >= blocks) return;
  int sum = block_sum(term(threadIdx.x));
  while (sum > 1000) sum = block_sum(threadIdx.x == 0 ? sum / 2 : 0);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

static int weight(int i) { return 2 * i + 1; }

int main() {
  int *sums = nullptr, got[blocks] = {}, wrong = 0;
  cudaMalloc(&sums, sizeof got);
  for (int scale : {1, 3}) {
    const auto term = [scale](auto i) { return scale * weight(i) + blockIdx.x; };
    sum_terms<<<blocks + 2, threads>>>(sums, term);
    cudaMemcpy(got, sums, sizeof got, cudaMemcpyDeviceToHost);
    for (int block = 0; block < blocks; block++) {
      int want = scale * threads * threads + block * threads;
      while (want > 1000) want /= 2;
      wrong += got[block] != want;
    }
  }
  cudaFree(sums);
  if (wrong || weight(2) != 5) return std::printf("%d wrong\n", wrong), 1;
  std::puts("ok");
}
