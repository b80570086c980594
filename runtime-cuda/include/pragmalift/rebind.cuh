// What a name stands for in the body of `host_data` or `target data`.
#pragma once

#include "closure.cuh"

namespace pl {

// The device copy of a variable. Host code may take its address and do no more.
template <class Type> Type &device_object(int flags, const char *name, Type &variable) {
  return *static_cast<Type *>(pl_device_address(flags, name, bytes_of(variable)));
}

// The same, but that a pointer stays on the host and takes its target's device address.
template <class Type> decltype(auto) device_target(int flags, const char *name, Type &variable) {
  if constexpr (is_data_pointer<Type>) return static_cast<DataPointer<Type>>(pl_device_address(flags, name, variable));
  else return device_object(flags, name, variable);
}

}  // namespace pl
