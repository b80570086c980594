// Atomic operations on any type, and locks.
#pragma once

#include "group.cuh"
#include "operators.cuh"

namespace pl {

// Holds a lock, a zeroed `__device__ unsigned`, for its own lifetime.
class Locked {
  unsigned &lock_;

 public:
  __device__ explicit Locked(unsigned &lock) : lock_(lock) {
    for (unsigned pause = 32; atomicCAS(&lock_, 0u, 1u) != 0u; pause = pause < 8192 ? 2 * pause : pause) __nanosleep(pause);
    __threadfence();
  }
  __device__ ~Locked() {
    __threadfence();
    atomicExch(&lock_, 0u);
  }
  Locked(const Locked &) = delete;
};

namespace detail {

// Atomic instructions fault on a thread's own variables, which no other thread can see anyway.
__device__ inline bool is_private([[maybe_unused]] const volatile void *address) {
#ifdef __CUDA_ARCH__
  return __isLocal(const_cast<const void *>(address));
#else
  return false;
#endif
}

template <class Type> constexpr bool fits_word = sizeof(Type) <= 8 && alignof(Type) == sizeof(Type);

constexpr unsigned lock_count = 251;
[[maybe_unused]] static __device__ unsigned locks[lock_count];

}  // namespace detail

// Runs `change` on the value of `x` and stores what it leaves there, as one step. It may run more than once.
template <class Target, class Change> __device__ void atomically(Target &x, Change change) {
  using Type = std::remove_cv_t<Target>;
  Type &plain = const_cast<Type &>(x);
  if (detail::is_private(&x)) {
    change(plain);
  } else if constexpr (detail::fits_word<Type>) {
    using Word = std::conditional_t<sizeof(Type) == 8, unsigned long long, unsigned>;
    const size_t offset = reinterpret_cast<size_t>(&x) % sizeof(Word);
    Word *const word = reinterpret_cast<Word *>(reinterpret_cast<char *>(&plain) - offset);
    for (Word seen = *const_cast<volatile Word *>(word);;) {
      Storage<Type> value;
      memcpy(value.bytes, reinterpret_cast<char *>(&seen) + offset, sizeof(Type));
      change(value.get());
      Word wanted = seen;
      memcpy(reinterpret_cast<char *>(&wanted) + offset, value.bytes, sizeof(Type));
      const Word found = atomicCAS(word, seen, wanted);
      if (found == seen) return;
      seen = found;
    }
  } else {
    const Locked locked(detail::locks[reinterpret_cast<size_t>(&x) / sizeof(Type) % detail::lock_count]);
    change(plain);
  }
}

template <class Target> __device__ std::remove_cv_t<Target> atomic_load(Target &x) {
  if constexpr (std::is_scalar_v<Target>) {
    return *const_cast<const volatile Target *>(&x);
  } else {
    std::remove_cv_t<Target> value;
    atomically(x, [&](auto &now) { value = now; });
    return value;
  }
}

template <class Target, class Value> __device__ void atomic_store(Target &x, const Value &value) {
  if constexpr (std::is_scalar_v<Target>) *const_cast<volatile Target *>(&x) = value;
  else atomically(x, [&](auto &now) { now = value; });
}

template <class Type> struct Update { Type before, after; };

namespace detail {

template <class Type> using word_t = std::conditional_t<
    std::is_floating_point_v<Type>, Type,
    std::conditional_t<sizeof(Type) == 8, unsigned long long, unsigned>>;

template <class Type> using ordered_word_t = std::conditional_t<
    std::is_signed_v<Type>, std::conditional_t<sizeof(Type) == 8, long long, int>, word_t<Type>>;

// Whether the GPU has an instruction for this update, with the operand converted first.
template <class Operator, class Type, class Value> __device__ constexpr bool has_instruction() {
  constexpr bool is_order = std::is_same_v<Operator, Max> || std::is_same_v<Operator, Min>;
  if constexpr (!std::is_arithmetic_v<Type> || !std::is_arithmetic_v<Value>) return false;
  else if constexpr (sizeof(Type) != 4 && sizeof(Type) != 8) return false;
  // The float instruction flushes subnormal numbers to zero, as it does under every CUDA compiler.
  else if constexpr (std::is_floating_point_v<Type>)
    return std::is_same_v<Operator, Sum> && std::is_same_v<std::common_type_t<Type, Value>, Type>;
  else return std::is_integral_v<Value> && (!is_order || std::is_same_v<std::common_type_t<Type, Value>, Type>);
}

template <class Type> __device__ Type instruction(Sum, Type *x, Type value) { return atomicAdd((word_t<Type> *)x, word_t<Type>(value)); }
template <class Type> __device__ Type instruction(BitAnd, Type *x, Type value) { return atomicAnd((word_t<Type> *)x, word_t<Type>(value)); }
template <class Type> __device__ Type instruction(BitOr, Type *x, Type value) { return atomicOr((word_t<Type> *)x, word_t<Type>(value)); }
template <class Type> __device__ Type instruction(BitXor, Type *x, Type value) { return atomicXor((word_t<Type> *)x, word_t<Type>(value)); }
template <class Type> __device__ Type instruction(Max, Type *x, Type value) { return atomicMax((ordered_word_t<Type> *)x, ordered_word_t<Type>(value)); }
template <class Type> __device__ Type instruction(Min, Type *x, Type value) { return atomicMin((ordered_word_t<Type> *)x, ordered_word_t<Type>(value)); }

template <class Operator, class Type, class Value> __device__ Type updated(Operator op, Type x, Value value) {
  if constexpr (std::is_arithmetic_v<Type> && std::is_arithmetic_v<Value>) {
    std::common_type_t<Type, Value> wide = x;
    op(wide, decltype(wide)(value));
    return Type(wide);
  } else {
    static_assert(std::is_same_v<Operator, Sum>);
    return x + value;
  }
}

}  // namespace detail

// `x = x op value` for Sum, the bit operators, Max and Min: one instruction where the GPU has it.
template <class Operator, class Target, class Value> __device__ auto atomic(Operator op, Target &x, Value value) {
  using Type = std::remove_cv_t<Target>;
  Type before;
  if constexpr (detail::has_instruction<Operator, Type, Value>()) {
    if (!detail::is_private(&x)) {
      before = detail::instruction(op, const_cast<Type *>(&x), Type(value));
      return Update<Type>{before, detail::updated(op, before, value)};
    }
  }
  atomically(x, [&](Type &now) { before = now, now = detail::updated(op, now, value); });
  return Update<Type>{before, detail::updated(op, before, value)};
}

// A block's own sums for the first elements of an array that many threads add to, so that they contend in shared memory and
// not across the GPU. Every thread calls clear() and flush().
template <class Element> struct BlockSums {
  static constexpr unsigned count = 8192 / sizeof(Element);
  Element sums[count];

  __device__ void clear() {
    for (unsigned at = Block().rank(); at < count; at += Block().size()) sums[at] = 0;
    __syncthreads();
  }

  template <class Value> __device__ void add(Element *first, Element &x, Value value) {
    if (size_t(&x - first) < count) atomic(Sum(), sums[&x - first], value);
    else atomic(Sum(), x, value);
  }

  __device__ void flush(Element *first) {
    __syncthreads();
    for (unsigned at = Block().rank(); at < count; at += Block().size())
      if (sums[at] != 0) atomic(Sum(), first[at], sums[at]);
  }
};

}  // namespace pl
