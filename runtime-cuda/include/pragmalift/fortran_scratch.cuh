// Automatic arrays in interleaved scratch memory, where a thread's elements lie a warp's worth of slots apart.
#pragma once

#include "fortran_arrays.cuh"
#include "scratch.cuh"

namespace pl {

template <class T, class... Each> __device__ Strided<T, sizeof...(Each)> interleaved_view(T *first_element, Each... each) {
  const Bounds bounds[] = {each...};
  Strided<T, sizeof...(Each)> array = {};
  array.first = first_element;
  for (int d = 0; d < array.rank; d++) {
    array.shape(d, bounds[d].lower, bounds[d].extent(), d ? array.packed_stride(d) : Index(Scratch::line));
  }
  return array;
}

}  // namespace pl
