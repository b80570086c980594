// How a launcher turns the host's variables into kernel arguments. `flags` say what is done with absent data.
#pragma once

#include "base.cuh"
#include "closure.cuh"
#include "rows.cuh"

namespace pl {

// A pointer's device address. An absent target is an error under PL_PRESENT; otherwise the pointer is unchanged.
template <class Pointee> Pointee *device_pointer(int flags, const char *name, Pointee *pointer) {
  return (Pointee *)pl_device_address(flags | PL_MAY_BE_END | object_flag<Pointee>, name, (const volatile void *)pointer);
}

// The same where the subscripts show that the region uses `first` to `last`, so that absent data can be copied.
template <class Pointee> Pointee *device_pointer(int flags, const char *name, Pointee *pointer, long long first, long long last) {
  Pointee *const found = (Pointee *)pl_device_address((flags & (PL_TO_FROM | PL_WHOLE)) | object_flag<Pointee>, name, pointer);
  if (!pointer || pl_extent_of(found).begin) return found;
  if (last < first) return (Pointee *)pl_device_address(PL_ALLOCATE, name, pointer);
  Pointee *const copy = static_cast<Pointee *>(pl_map_implicitly(flags, name, pointer + first, (last - first + 1) * sizeof(Pointee)));
  const pl_extent extent = pl_extent_of(copy);
  if (extent.begin && ((const char *)copy < extent.begin || (const char *)(copy + (last - first + 1)) > extent.end))
    pl_fail("only part of what a pointer's subscripts reach is present; map all of it with a data clause");
  return copy - first;
}

template <class Element, int rank> Rows<Element, rank> device_pointer(int flags, const char *name, Rows<Element, rank> rows) {
  return rows.at(device_pointer(flags, name, rows.data()));
}

template <class Element, int rank>
Rows<Element, rank> device_pointer(int flags, const char *name, Rows<Element, rank> rows, long long first, long long last) {
  return rows.at(device_pointer(flags, name, rows.data(), first * rows.strides[0], (last + 1) * rows.strides[0] - 1));
}

// The device copy of a whole variable, or null for an absent one.
template <class Type> Type *device_copy(int flags, const char *name, Type *variable) {
  return variable ? static_cast<Type *>(pl_map_implicitly(flags, name, variable, sizeof(Type))) : nullptr;
}

// The device address that matches the first element of an array whose shape is known at run time.
inline void *device_data(int flags, const char *name, const pl_array &array) {
  if (!array.first) return pl_map_implicitly(flags, name, nullptr, 0);
  long long lowest = 0, highest = 0;
  for (int at = 0; at < array.rank; at++) {
    const pl_dimension &dimension = array.dimensions[at];
    if (dimension.extent < 0) return pl_device_address(flags & PL_IF_PRESENT ? PL_ALLOCATE : PL_PRESENT, name, array.first);
    if (dimension.extent == 0) return array.first;
    (dimension.stride < 0 ? lowest : highest) += (dimension.extent - 1) * dimension.stride;
  }
  const char *const first = static_cast<const char *>(array.first);
  return static_cast<char *>(pl_map_implicitly(flags, name, first + lowest, highest - lowest + array.element_bytes)) - lowest;
}

struct Written {
  long long first, last;
  template <class First, class Last> Written(First first, Last last) : first(first), last(last) {}
};

// `flags` without the copy in, if the subscripts that the region is sure to write first cover an array that has no gaps.
template <size_t rank> int unless_overwritten(int flags, const pl_array &array, const Written (&written)[rank]) {
  long long stride = array.element_bytes;
  for (size_t at = 0; at < rank; at++) {
    if (!array.first) return flags;
    const pl_dimension &side = array.dimensions[at];
    if (side.stride != stride || written[at].first > side.lower || written[at].last < side.lower + side.extent - 1) return flags;
    stride *= side.extent;
  }
  return flags & ~PL_TO;
}

template <class View> View device_array(int flags, const char *name, const View &view, const pl_array &array) {
  return view.at(static_cast<decltype(view.data())>(device_data(flags, name, array)));
}

template <class Element> Element *device_array(int flags, const char *name, Element *, const pl_array &array) {
  return static_cast<Element *>(device_data(flags, name, array));
}

// A scalar or a struct that the region only reads: the device's value where it is present, and otherwise the host's.
template <class Type> std::remove_cv_t<Type> current(Type &variable) {
  Storage<std::remove_cv_t<Type>> value;
  pl_current(value.bytes, &variable, sizeof variable);
  return value.get();
}

// A reduced scalar that the host does not read before its quiet run ends: kernels carry its value on, or start from the host's.
template <class Type> void keep_adding_to(Type &variable) { pl_keep_result(&variable, sizeof variable, false); }
template <class Type> void keep_latest(Type &variable) { pl_keep_result(&variable, sizeof variable, true); }

// The device address for a firstprivate copy of `part`, which lies in the variable at `variable`.
template <class Type, class Element> Type *uploaded(Type *variable, Span<Element> part) {
  if (!variable) return nullptr;
  char *const copy = static_cast<char *>(pl_scratch(part.first, part.bytes()));
  return (Type *)(copy - ((const char *)part.first - (const char *)variable));
}

template <class View, class Element> View uploaded(const View &view, Span<Element> part) { return view.at(uploaded(view.data(), part)); }

// Device memory for an array that one kernel of a region leaves for another.
template <class Element> Element *temporary_array(long long count) {
  return static_cast<Element *>(pl_scratch(nullptr, count > 0 ? count * sizeof(Element) : 0));
}

// What a kernel takes for a variable whose type only the C++ compiler knows: its value, or this.
template <class Type> struct Mapped { Type *address; };

template <class Type> __device__ Type &use(Type &value) { return value; }
template <class Type> __device__ Type &use(Mapped<Type> &mapped) { return *mapped.address; }

template <bool map_scalar, class Type> auto capture(int flags, const char *name, Type &variable) {
  using Plain = std::remove_cv_t<Type>;
  if constexpr (is_closure<Plain>::value) return on_device(variable, name);
  else if constexpr (is_data_pointer<Plain>) return device_pointer(PL_ALLOCATE, name, variable);
  else if constexpr (std::is_empty_v<Plain> || (std::is_scalar_v<Plain> && !map_scalar)) return Plain(variable);
  else return Mapped<Type>{device_copy(std::is_const_v<Type> ? flags & ~PL_FROM : flags, name, &variable)};
}

// Tells the compiler that an array starts on a 16-byte boundary, so that it can read several members of a struct in one load.
__device__ inline void assume_aligned(const volatile void *data) { (void)__builtin_assume_aligned((const void *)data, 16); }

inline bool is_aligned(const volatile void *data) { return size_t(data) % 16 == 0; }

// Whether no data that the first `written` device addresses reach is reached by another of them.
template <size_t count> bool disjoint(size_t written, const void *const (&addresses)[count]) {
  pl_extent extents[count];
  for (size_t at = 0; at < count; at++) {
    extents[at] = pl_extent_of(addresses[at]);
    if (addresses[at] && !extents[at].begin) return false;
    for (size_t other = 0; other < at && other < written; other++)
      if (extents[at].begin < extents[other].end && extents[other].begin < extents[at].end) return false;
  }
  return true;
}

}  // namespace pl
