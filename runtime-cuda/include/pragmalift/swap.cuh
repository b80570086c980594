// std::swap for device code, which cannot call the library's before C++20.
#pragma once

#include <cstddef>
#include <utility>

namespace pl {

// The second type makes a user's own swap the better match, as it is against std::swap.
template <class T, class Same> __host__ __device__ void swap(T &a, Same &b) {
  T old = std::move(a);
  a = std::move(b);
  b = std::move(old);
}

template <class T, std::size_t length> __host__ __device__ void swap(T (&a)[length], T (&b)[length]) {
  for (std::size_t index = 0; index < length; index++) swap(a[index], b[index]);
}

}  // namespace pl
