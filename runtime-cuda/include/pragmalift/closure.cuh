// The kernel's copy of a closure.
//
// A lambda that reaches device code is rewritten as an aggregate whose member `pl_on_device()` builds that copy, from
// one of the functions below for each capture. The closure itself is never mapped, so nothing is written back to it.
#pragma once

#include <pragmalift.h>

#include <new>
#include <type_traits>
#include <utility>

namespace pl {

template <class T, class = void> struct is_closure : std::false_type {};
template <class T>
struct is_closure<T, decltype(void(std::declval<const T &>().pl_on_device()))> : std::true_type {};

// `Self` only puts the test off until the member that has it is called.
template <class Self, class... T> using IfAnyClosure = std::enable_if_t<sizeof(Self) && (is_closure<T>::value || ...), int>;

// Compilers take `__restrict__` for a qualifier that no cast between pointers may add or drop.
template <class To, class From> To *pointer_to(From *address) {
  return reinterpret_cast<To *>(reinterpret_cast<size_t>(address));
}

// The address of an object, whatever its class does with operator&.
template <class T> void *bytes_of(const T &object) { return pointer_to<void>(__builtin_addressof(object)); }

// The standard traits do not see through `__restrict__`, which deducing a parameter by value does.
template <class T, std::enable_if_t<!std::is_function_v<T>, int> = 0> T *as_data_pointer(T *);
template <class T> using DataPointer = decltype(as_data_pointer(std::declval<T>()));

template <class T, class = void> constexpr bool is_data_pointer = false;
template <class T> constexpr bool is_data_pointer<T, std::void_t<DataPointer<T>>> = !std::is_array_v<T>;

template <class Pointee> constexpr int object_flag = std::is_class_v<Pointee> ? PL_TO_OBJECT : 0;

// Under --verify, gives a capture's data its name and type.
#ifdef PL_VERIFY
namespace verify {
template <class Type> void describe(const char *name, int line, bool is_fortran, const char *layout, Type *variable);
}
template <class T> void note_capture(const char *name, T &variable) {
  if constexpr (!std::is_class_v<T>) verify::describe(name, 0, false, nullptr, &variable);
}
#else
template <class T> void note_capture(const char *, T &) {}
#endif

// A value as a kernel needs it: a pointer takes its target's device address where there is one, and a closure has all
// of its captures treated so. Call it between pl_begin and pl_end.
template <class T> decltype(auto) on_device(const T &value, const char *name) {
  if constexpr (is_closure<T>::value) {
    return value.pl_on_device();
  } else if constexpr (is_data_pointer<T>) {
    note_capture(name, value);
    return static_cast<DataPointer<T>>(pl_device_address(PL_MAY_BE_END | object_flag<std::remove_pointer_t<DataPointer<T>>>, name, value));
  } else {
    return value;
  }
}

// What a capture by reference is bound to on the device. A pointer or a closure holds host addresses, so the kernel
// gets a translated copy of it; anything else follows the implicit data rule.
template <class T> T &bound_on_device(T &variable, const char *name, int flags) {
  if constexpr (is_closure<T>::value || is_data_pointer<T>) {
    const auto copy = on_device(variable, name);
    return *pointer_to<T>(pl_scratch(bytes_of(copy), sizeof copy));
  } else {
    note_capture(name, variable);
    const int allowed = std::is_const_v<T> ? PL_TO : flags;
    return *pointer_to<T>(pl_map_implicitly(allowed, name, bytes_of(variable), sizeof(T)));
  }
}

// Maps the object that `this` points to, and attaches those of its `members` that are pointers to present data.
template <class T, class... Members> T *attaching(T *self, const Members &...members) {
  bound_on_device(*self, "this", PL_TO_FROM);
  ((is_data_pointer<Members> ? pl_attach("this", bytes_of(members), sizeof(void *)) : void()), ...);
  return self;
}

template <class T, class... Members> T *object_on_device(T *self, const Members &...members) {
  return __builtin_addressof(bound_on_device(*attaching(self, members...), "this", PL_TO_FROM));
}

// A closure cannot be assigned to, so its copy is made again in place.
template <class T> void move_to_device(const T &member) {
  if constexpr (is_closure<T>::value) {
    const T copy = member.pl_on_device();
    member.~T();
    new (bytes_of(member)) T(copy);
  }
}

template <class T, class... Members> T with_closures_on_device(T object, Members T::*...members) {
  (move_to_device(object.*members), ...);
  return object;
}

// What a capture by value holds, given `decltype` of its variable.
template <class T>
using Copied = std::conditional_t<std::is_function_v<std::remove_reference_t<T>>, T, std::remove_reference_t<T>>;

// An array captured by value, which only a class can be initialised with.
template <class Variable> struct ArrayCopy {
  using Array = std::remove_cv_t<std::remove_reference_t<Variable>>;
  Array elements;

  __host__ __device__ ArrayCopy(const Array &source) { copy(elements, source); }

 private:
  template <class T> __host__ __device__ static void copy(T &target, const T &source) { target = source; }
  template <class T, size_t length>
  __host__ __device__ static void copy(T (&target)[length], const T (&source)[length]) {
    for (size_t index = 0; index < length; index++) copy(target[index], source[index]);
  }
};

}  // namespace pl

#ifdef PL_VERIFY
#include "verify.cuh"
#endif
