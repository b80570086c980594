// Launches.
// `kernel<<<grid, block>>>(arguments)` reaches the host compiler as `PL_LAUNCH(kernel)(grid, block)(arguments)`.
#ifndef PRAGMALIFT_EMULATOR_LAUNCH_H
#define PRAGMALIFT_EMULATOR_LAUNCH_H

#include "emulator_api.h"

struct uint3 { unsigned x, y, z; };

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 other) : x(other.x), y(other.y), z(other.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};

// Weak, so that all files share them: a kernel may call a device function in another.
__attribute__((weak)) uint3 threadIdx, blockIdx;
__attribute__((weak)) dim3 blockDim, gridDim;
constexpr int warpSize = 32;

namespace pl {
namespace emulator {

struct Cursor {
  const uint3 *threads;
  unsigned next, count;
  uint3 block, block_extents, grid_extents;
};

struct Kernel {
  uint3 grid, block;
  size_t shared_bytes;
  void *closure;
  size_t closure_bytes;
  void (*run)(void *closure, Cursor *cursor);
  void (*destroy)(void *closure);
};

extern "C" void pl_emulator_launch(Kernel kernel, cudaStream_t stream);
extern "C" void *pl_emulator_dynamic_shared();
bool in_kernel() __asm__("pl_emulator_in_kernel");

// Initialises the reference that stands for an `extern __shared__` array.
struct DynamicShared {
  template <class Array> operator Array &() const { return *static_cast<Array *>(pl_emulator_dynamic_shared()); }
};

// How many more of the running block's accesses are checked, in files that are built for it. The optimiser does not
// see the checks that read it.
__attribute__((weak)) volatile size_t checks_left;

// Stops a kernel that is about to reach `element` through the array's pointer, if that is still the host's.
extern "C" void pl_emulator_follow(const void *place, const void *element);
__attribute__((weak)) const void *followed[64];

template <class Array> void follow(const Array &array, const void *element) {
#ifndef PL_NO_MEMORY_CHECKS
  const void *&known = followed[size_t(array.first) * 0x9e3779b97f4a7c15 >> 58];
  if (__builtin_expect(known == array.first, true)) return;
  if (array.first && array.size() > 0) pl_emulator_follow(&array.first, element);
  known = array.first;
#endif
}

template <class Body> void run_threads(void *body, Cursor *cursor) {
#ifdef PL_FLUSH_TO_ZERO
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);  // both results and operands
#endif
#ifdef PL_SAMPLE_MEMORY
  checks_left = cursor->block.x | cursor->block.y | cursor->block.z ? 256 : 1 << 16;
#else
  checks_left = ~size_t(0);
#endif
  blockIdx = cursor->block, blockDim = cursor->block_extents, gridDim = cursor->grid_extents;
  while (cursor->next < cursor->count) {
    threadIdx = cursor->threads[cursor->next++];
    (*static_cast<const Body *>(body))();
  }
#ifdef PL_SAMPLE_MEMORY
  checks_left = 0;
#endif
}

template <class Body> void destroy(void *body) { delete static_cast<Body *>(body); }

template <bool> struct Provided {};
template <> struct Provided<true> { using type = void; };

// A configured launch. Arguments are copied now, and converted now too where the kernel's `Parameters` are known.
template <class Call, class... Parameters> struct Launch {
  Call call;
  Kernel kernel;
  cudaStream_t stream;

  void operator()(Parameters... arguments) { enqueue<Parameters...>(arguments...); }

  template <class... Arguments>
  typename Provided<sizeof...(Arguments) != sizeof...(Parameters)>::type operator()(Arguments... arguments) {
    enqueue<Arguments...>(arguments...);
  }

  template <class... Arguments> void enqueue(const Arguments &...arguments) {
    auto body = [call = call, arguments...] { call(arguments...); };
    using Body = decltype(body);
    static_assert(sizeof(Body) <= 32764, "a kernel's arguments must fit in 32,764 bytes");
    kernel.closure = new Body(body), kernel.closure_bytes = sizeof body;
    kernel.run = run_threads<Body>, kernel.destroy = destroy<Body>;
    pl_emulator_launch(kernel, stream);
  }
};

template <class Call, class... Parameters> struct Launcher {
  Call call;

  Launch<Call, Parameters...> operator()(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = 0) {
    return {call, {grid, block, shared_bytes, nullptr, 0, nullptr, nullptr}, stream};
  }
};

// Its call is well formed only for a name that stands for one function, and not for a template or an overload set.
template <class Call> struct Probe {
  template <class... Parameters> Launcher<Call, Parameters...> operator()(void (*)(Parameters...)) const;
};

template <class Inspect, class Call>
auto launcher(Inspect inspect, Call call, int) -> decltype(inspect(Probe<Call>())) { return {call}; }
template <class Inspect, class Call> Launcher<Call> launcher(Inspect, Call call, long) { return {call}; }

}  // namespace emulator
}  // namespace pl

#define PL_LAUNCH(...)                                                                           \
  ::pl::emulator::launcher([](auto pl_probe) -> decltype(pl_probe(__VA_ARGS__)) { __builtin_trap(); }, \
                           [=](const auto &...pl_arguments) { __VA_ARGS__(pl_arguments...); }, 0)

#endif
