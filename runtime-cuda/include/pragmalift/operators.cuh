// Reduction operators. Each gives a private copy its first value, and combines its second argument into its first.
#pragma once

#include <math.h>

#include "base.cuh"

namespace pl {

namespace detail {
template <class Type> __device__ Type highest() {
  if constexpr (std::is_floating_point_v<Type>) return Type(INFINITY);
  else if constexpr (std::is_signed_v<Type>) return Type(~0ull >> (65 - 8 * sizeof(Type)));
  else return Type(~0ull);
}

template <class Type> __device__ Type lowest() {
  if constexpr (std::is_floating_point_v<Type>) return Type(-INFINITY);
  else if constexpr (std::is_signed_v<Type>) return Type(-highest<Type>() - 1);
  else return Type(0);
}
}  // namespace detail

#define PL_OPERATOR(Name, first_value, combined)                                                             \
  struct Name {                                                                                              \
    template <class Type> __device__ static Type identity() { return first_value; }                          \
    template <class Type> __device__ void start(Type &mine, const Type &) const { mine = identity<Type>(); } \
    template <class Type> __device__ void operator()(Type &a, const Type &b) const { a = combined; }         \
  }

PL_OPERATOR(Sum, Type(0), a + b);
PL_OPERATOR(Product, Type(1), static_cast<Type>(a * b));
PL_OPERATOR(Max, detail::lowest<Type>(), b > a ? b : a);
PL_OPERATOR(Min, detail::highest<Type>(), b < a ? b : a);
PL_OPERATOR(BitAnd, Type(~0ull), a & b);
PL_OPERATOR(BitOr, Type(0), a | b);
PL_OPERATOR(BitXor, Type(0), a ^ b);
PL_OPERATOR(And, Type(1), a && b);
PL_OPERATOR(Or, Type(0), a || b);
PL_OPERATOR(Equivalent, Type(1), !a == !b);
PL_OPERATOR(NotEquivalent, Type(0), !a != !b);

#undef PL_OPERATOR

// `declare reduction`, and a built-in operator on each member of a struct.
template <class Combine, class Start> struct Declared {
  Combine combine;
  Start initialise;
  template <class Type> __device__ void start(Type &mine, const Type &original) const {
    mine = Type();
    initialise(mine, const_cast<Type &>(original));
  }
  template <class Type> __device__ void operator()(Type &a, const Type &b) const { combine(a, const_cast<Type &>(b)); }
};

template <class Combine, class Start> __device__ Declared<Combine, Start> declared(Combine combine, Start start) {
  return {combine, start};
}

template <class Operator, class Element> __device__ void start(Operator op, Span<Element> mine, Span<Element> original) {
  for (long long at = 0; at < mine.count; at++) op.start(mine[at], original[at]);
}

template <class Operator, class Element> __device__ void combine(Operator op, Span<Element> into, Span<Element> from) {
  for (long long at = 0; at < into.count; at++) op(into[at], from[at]);
}

}  // namespace pl
