// Plain C++ keeps its meaning when it is compiled as CUDA: its own float3 and max, its #if branches and its lines.
#include <algorithm>
#include <cstdio>
#include <cstring>

#ifndef __CUDACC__
#define __host__
#define __device__
constexpr int branch = 1;
#else
constexpr int branch = 2;
#endif

struct float3 {
  double x, y, z;
};

float3 make_float3(float x, float y, float z) { return {2.0 * x, 2.0 * y, 2.0 * z}; }

// Neither computes what CUDA's does.
static double rsqrt(double value) { return value + 1; }
__host__ __device__ double max(double a, double b) { return a * a > b * b ? a : b; }

int main() {
  constexpr int n = N;
  static T result[n];
#pragma acc parallel loop copyout(result)
  for (int i = 0; i < n; i++) {
    const float3 point = make_float3(i, -2 * i, 0);
    result[i] = max(point.x, point.y) + std::max(branch, 0) * rsqrt(0);
  }
  const int line = __LINE__;

  for (int i = 0; i < n; i++)
    if (result[i] != 1 - 4.0 * i) return std::printf("result[%d] is %g\n", i, result[i]), 1;
  if (line != 32 || !std::strstr(__FILE__, "/names_that_cuda_takes.cpp")) return std::printf("%s:%d\n", __FILE__, line), 1;
  std::puts("ok");
}
// Macros from the command line may have the names of CUDA's template parameters, and of ours.
// test-flags: -fopenacc -DN=1009 -DT=double -DU -DR=2
