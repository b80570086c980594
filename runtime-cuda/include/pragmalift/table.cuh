// A `constexpr` array or object that belongs to a class or a template, which nvcc keeps on the host alone.
#pragma once

#include "base.cuh"

namespace pl {

namespace detail {
template <class Type> constexpr size_t entry_count = sizeof(Type) / sizeof(std::remove_all_extents_t<Type>);

template <class Type> __host__ __device__ constexpr auto &entry(Type &table, size_t at) {
  if constexpr (std::is_array_v<Type>) {
    constexpr size_t row = entry_count<std::remove_extent_t<Type>>;
    return entry(table[at / row], at % row);
  } else {
    return table;
  }
}

// An array can be returned only inside a struct.
template <class Type> struct Table { Type entries; };

template <class Type, size_t... at> __host__ __device__ constexpr Table<Type> copied(Type &table, std::index_sequence<at...>) {
  return {entry(table, at)...};
}

template <auto *original, class Type = std::remove_pointer_t<decltype(original)>>
__device__ constexpr Table<Type> device_table = copied(*original, std::make_index_sequence<entry_count<Type>>());
}  // namespace detail

// The device's own copy is a constant too, so a constant subscript costs no load. GCC 12 fails on a reference as the argument.
template <auto *original> __host__ __device__ constexpr auto &table() {
#if defined(PL_EMULATOR)
  return !__builtin_is_constant_evaluated() && emulator::in_kernel() ? detail::device_table<original>.entries : *original;
#elif defined(__CUDA_ARCH__)
  return detail::device_table<original>.entries;
#else
  return *original;
#endif
}

}  // namespace pl
