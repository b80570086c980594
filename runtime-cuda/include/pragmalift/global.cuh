// Globals that device routines name. Each has a `__device__` pointer, which the runtime keeps at its device copy.
#pragma once

#include "base.cuh"

// Sets a `__device__` variable on the current device.
#define PL_SET(variable, value)                                                     \
  do {                                                                              \
    const decltype(variable) pl_value = value;                                      \
    pl::check(cudaMemcpyToSymbol(variable, &pl_value, sizeof pl_value));            \
  } while (false)

// Defines `pointer` for the global that pl_declare calls `key`.
#define PL_GLOBAL(pointer, key)      \
  static __device__ void *pointer; \
  [[maybe_unused]] static const bool pointer##_is_linked = (pl_link(key, [](void *address) { PL_SET(pointer, address); }), true)

namespace pl {

template <class Type> __device__ Type &global(void *pointer) { return *static_cast<Type *>(pointer); }

}  // namespace pl
