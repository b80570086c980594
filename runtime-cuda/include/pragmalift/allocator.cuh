// OpenMP's allocators in device code. All of them draw on the device's heap, and alignment is the one trait with an effect.
#pragma once

#include <stdlib.h>

#include "base.cuh"

namespace pl {

// Predefined allocators are small numbers. Any other is its alignment, shifted clear of them.
constexpr unsigned allocator_shift = 8;

__device__ inline void *heap_allocate(size_t bytes) {
#ifdef PL_EMULATOR
  void *memory = nullptr;
  return cudaMalloc(&memory, bytes) == cudaSuccess ? memory : nullptr;
#else
  return malloc(bytes);
#endif
}

__device__ inline void heap_free(void *memory) {
#ifdef PL_EMULATOR
  cudaFree(memory);
#else
  free(memory);
#endif
}

// Converts to whichever type the program's omp.h gives a handle.
struct Allocator {
  size_t handle;
  template <class Handle> __device__ operator Handle() const { return Handle(handle); }
};

template <class Space, class Trait> __device__ Allocator init_allocator(Space, int count, const Trait *traits) {
  constexpr int alignment_key = 2;
  size_t alignment = 1;
  for (int at = 0; at < count; at++)
    if (int(traits[at].key) == alignment_key) alignment = traits[at].value;
  return {alignment << allocator_shift};
}

// The address that the heap gave is kept just before the aligned one.
template <class Handle> __device__ void *aligned_allocate(size_t alignment, size_t bytes, Handle allocator) {
  const size_t of_allocator = size_t(allocator) >> allocator_shift;
  if (alignment < of_allocator) alignment = of_allocator;
  if (alignment < 16) alignment = 16;
  void *const memory = bytes ? heap_allocate(bytes + alignment) : nullptr;
  if (!memory) return nullptr;
  void **const aligned = reinterpret_cast<void **>((reinterpret_cast<size_t>(memory) / alignment + 1) * alignment);
  aligned[-1] = memory;
  return aligned;
}

template <class Handle> __device__ void *aligned_zeroed(size_t alignment, size_t count, size_t size, Handle allocator) {
  void *const memory = size && count > ~size_t(0) / size ? nullptr : aligned_allocate(alignment, count * size, allocator);
  return memory ? memset(memory, 0, count * size) : nullptr;
}

template <class Handle> __device__ void deallocate(void *memory, Handle) {
  if (memory) heap_free(static_cast<void **>(memory)[-1]);
}

}  // namespace pl
