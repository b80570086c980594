// A parameter pack that a closure captures by value. It is apart from closure.cuh because <tuple> is slow to compile.
#pragma once

#include <tuple>

#include "closure.cuh"

namespace pl {

template <class... T> struct Pack {
  std::tuple<T...> values;

  Pack pl_on_device() const {
    return std::apply([](const T &...each) { return Pack{{on_device(each, "a parameter pack")...}}; }, values);
  }
};

// A launcher takes its variables by reference, which can be bound to the result only if that is const.
template <class... T> __host__ __device__ const Pack<T...> pack(const T &...values) { return {{values...}}; }

}  // namespace pl
