// Globals that device routines name. Each has a `__device__` pointer, which the runtime keeps at its device copy.
#pragma once

#include "base.cuh"

// Defines `pointer` for the global that pl_declare calls `key`.
#define PL_GLOBAL(pointer, key)                                                                                  \
  static __device__ void *pointer;                                                                               \
  [[maybe_unused]] static const bool pointer##_linked = (pl_link(key, [](void *address) {                        \
    if (const cudaError_t error = cudaMemcpyToSymbol(pointer, &address, sizeof address)) pl_fail(cudaGetErrorString(error)); \
  }), true)

namespace pl {

template <class Type> __device__ Type &global(void *pointer) { return *static_cast<Type *>(pointer); }

}  // namespace pl
