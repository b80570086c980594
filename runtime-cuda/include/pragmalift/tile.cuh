// Tests for the shared-memory tiles that `cache` makes.
#pragma once

#include "base.cuh"

namespace pl {

// The memory around a device address that is safe to read. Where the runtime cannot tell, the program is trusted.
inline pl_extent loadable(const volatile void *address) {
  const pl_extent extent = pl_extent_of(address);
  return extent.begin || !address ? extent : pl_extent{nullptr, reinterpret_cast<const char *>(~size_t(0))};
}

// Whether a tile may load this element: a window at an array's edge reaches past it.
template <class Element> __device__ bool holds(pl_extent extent, const Element *element) {
  return extent.begin <= (const char *)element && (const char *)(element + 1) <= extent.end;
}

__device__ inline bool is_within(long long offset, long long length) { return 0 <= offset && offset < length; }

}  // namespace pl
