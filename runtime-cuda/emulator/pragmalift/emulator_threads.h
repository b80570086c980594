// What the threads of a kernel do together: barriers, warp operations and atomic operations.
#ifndef PRAGMALIFT_EMULATOR_THREADS_H
#define PRAGMALIFT_EMULATOR_THREADS_H

#include "emulator_launch.h"

namespace pl {
namespace emulator {

enum class Meeting { block, lanes, converged, pause };

struct Outcome {
  unsigned lanes;
  unsigned long long values[32];
  unsigned arrived, votes;
};

// As a default argument, this is the place of the call.
struct Line {
  const char *file;
  int number;
  Line(const char *file = __builtin_FILE(), int number = __builtin_LINE()) : file(file), number(number) {}
};

extern "C" const Outcome *pl_emulator_meet(Meeting, unsigned mask, unsigned long long value, const char *, int line);
extern "C" [[noreturn]] void pl_emulator_trap(const char *file, int line);

inline const Outcome &meet(Meeting meeting, unsigned mask, unsigned long long value, Line line) {
  const uint3 thread = threadIdx;
  const Outcome *outcome = pl_emulator_meet(meeting, mask, value, line.file, line.number);
  threadIdx = thread;
  return *outcome;
}

inline int lane() { return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32; }

template <class T> const Outcome &exchange(unsigned mask, T value, Line line) {
  static_assert(sizeof value <= 8, "a warp exchanges at most eight bytes at a time");
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return meet(Meeting::lanes, mask, bits, line);
}

// A lane that takes no part gives poison, as its value is undefined on a GPU.
template <class T> T shuffle(unsigned mask, T value, int source, Line line) {
  const Outcome &outcome = exchange(mask, value, line);
  const unsigned long long bits = outcome.lanes >> source & 1 ? outcome.values[source] : 0x5A5A5A5A5A5A5A5A;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

inline unsigned lanes_with(const Outcome &outcome, unsigned long long value) {
  unsigned lanes = 0;
  for (int other = 0; other < 32; ++other) lanes |= unsigned(outcome.values[other] == value) << other;
  return lanes & outcome.lanes;
}

template <class T, class Combine> T reduce(unsigned mask, T value, Line line, Combine combine) {
  const Outcome &outcome = exchange(mask, value, line);
  for (int other = 0; other < 32; ++other)
    if (outcome.lanes >> other & 1 && other != lane()) value = combine(value, T(outcome.values[other]));
  return value;
}

// Atomic operations are often given a cast pointer, which must not mislead the host compiler about aliasing.
template <class T> T load(const T *address) {
  T value;
  __builtin_memcpy(&value, address, sizeof value);
  return value;
}
template <class T> void store(T *address, T value) { __builtin_memcpy(address, &value, sizeof value); }

}  // namespace emulator
}  // namespace pl

#define PL_HERE pl::emulator::Line line = pl::emulator::Line()

inline void __syncthreads(PL_HERE) { pl::emulator::meet(pl::emulator::Meeting::block, 0, 0, line); }
inline int __syncthreads_count(int vote, PL_HERE) {
  return pl::emulator::meet(pl::emulator::Meeting::block, 0, vote != 0, line).votes;
}
inline int __syncthreads_or(int vote, PL_HERE) { return __syncthreads_count(vote, line) != 0; }
inline int __syncthreads_and(int vote, PL_HERE) { return !__syncthreads_or(!vote, line); }
inline void __syncwarp(unsigned mask = ~0u, PL_HERE) { pl::emulator::exchange(mask, 0, line); }
inline unsigned __activemask(PL_HERE) { return pl::emulator::meet(pl::emulator::Meeting::converged, 0, 0, line).lanes; }
inline void __nanosleep(unsigned, PL_HERE) { pl::emulator::meet(pl::emulator::Meeting::pause, 0, 0, line); }
[[noreturn]] inline void __trap(PL_HERE) { pl::emulator::pl_emulator_trap(line.file, line.number); }
inline void __threadfence_block() {}
inline void __threadfence() {}
inline void __threadfence_system() {}

inline unsigned __ballot_sync(unsigned mask, int vote, PL_HERE) {
  return pl::emulator::lanes_with(pl::emulator::exchange(mask, vote != 0, line), 1);
}
inline int __any_sync(unsigned mask, int vote, PL_HERE) { return __ballot_sync(mask, vote, line) != 0; }
inline int __all_sync(unsigned mask, int vote, PL_HERE) { return !__any_sync(mask, !vote, line); }
template <class T> unsigned __match_any_sync(unsigned mask, T value, PL_HERE) {
  const pl::emulator::Outcome &outcome = pl::emulator::exchange(mask, +value, line);
  return pl::emulator::lanes_with(outcome, outcome.values[pl::emulator::lane()]);
}

// The unary plus gives narrow types the promotion that CUDA's overloads give them.
template <class T> auto __shfl_sync(unsigned mask, T value, int source, int width = 32, PL_HERE) {
  return pl::emulator::shuffle(mask, +value, (pl::emulator::lane() & -width) | (source & (width - 1)), line);
}
template <class T> auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32, PL_HERE) {
  const int lane = pl::emulator::lane();
  return pl::emulator::shuffle(mask, +value, unsigned(lane % width) >= delta ? lane - delta : lane, line);
}
template <class T> auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32, PL_HERE) {
  const int lane = pl::emulator::lane();
  return pl::emulator::shuffle(mask, +value, delta < unsigned(width - lane % width) ? lane + delta : lane, line);
}
template <class T> auto __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32, PL_HERE) {
  const int lane = pl::emulator::lane(), source = lane ^ (bits & 31);
  return pl::emulator::shuffle(mask, +value, source <= (lane | (width - 1)) ? source : lane, line);
}

#define PL_REDUCE(name, T, combined)                                  \
  inline T __reduce_##name##_sync(unsigned mask, T value, PL_HERE) { \
    return pl::emulator::reduce(mask, value, line, [](T a, T b) { return T(combined); }); \
  }
PL_REDUCE(add, int, unsigned(a) + b) PL_REDUCE(min, int, b < a ? b : a) PL_REDUCE(max, int, b > a ? b : a)
PL_REDUCE(add, unsigned, a + b) PL_REDUCE(min, unsigned, b < a ? b : a) PL_REDUCE(max, unsigned, b > a ? b : a)
PL_REDUCE(and, unsigned, a & b) PL_REDUCE(or, unsigned, a | b) PL_REDUCE(xor, unsigned, a ^ b)

// Exactly the types that CUDA has, so that what builds here builds there.
#define PL_ATOMIC(name, T, updated)                                                            \
  inline T atomic##name(T *address, T value) {                                                 \
    const T old = pl::emulator::load(address);                                                 \
    return pl::emulator::store<T>(address, updated), old;                                      \
  }                                                                                            \
  inline T atomic##name##_block(T *address, T value) { return atomic##name(address, value); } \
  inline T atomic##name##_system(T *address, T value) { return atomic##name(address, value); }
#define PL_INTEGER_ATOMIC(name, updated) \
  PL_ATOMIC(name, int, updated) PL_ATOMIC(name, unsigned, updated) PL_ATOMIC(name, unsigned long long, updated)

PL_INTEGER_ATOMIC(Add, 0ull + old + value) PL_ATOMIC(Add, float, old + value) PL_ATOMIC(Add, double, old + value)
PL_ATOMIC(Sub, int, 0u + old - value) PL_ATOMIC(Sub, unsigned, old - value)
PL_INTEGER_ATOMIC(Exch, value) PL_ATOMIC(Exch, float, value)
PL_INTEGER_ATOMIC(Min, value < old ? value : old) PL_ATOMIC(Min, long long, value < old ? value : old)
PL_INTEGER_ATOMIC(Max, value > old ? value : old) PL_ATOMIC(Max, long long, value > old ? value : old)
PL_INTEGER_ATOMIC(And, old & value) PL_ATOMIC(And, long long, old & value)
PL_INTEGER_ATOMIC(Or, old | value) PL_ATOMIC(Or, long long, old | value)
PL_INTEGER_ATOMIC(Xor, old ^ value) PL_ATOMIC(Xor, long long, old ^ value)
PL_ATOMIC(Inc, unsigned, old >= value ? 0 : old + 1) PL_ATOMIC(Dec, unsigned, old == 0 || old > value ? value : old - 1)

// A thread that fails may be spinning on a lock, so the holder gets a turn.
#define PL_COMPARE_AND_SWAP(name, T)                                       \
  inline T name(T *address, T expected, T value, PL_HERE) {                \
    const T old = pl::emulator::load(address);                             \
    if (old == expected) pl::emulator::store(address, value);              \
    else __nanosleep(0, line);                                             \
    return old;                                                            \
  }
#define PL_SCOPED_COMPARE_AND_SWAP(T) \
  PL_COMPARE_AND_SWAP(atomicCAS, T) PL_COMPARE_AND_SWAP(atomicCAS_block, T) PL_COMPARE_AND_SWAP(atomicCAS_system, T)
PL_SCOPED_COMPARE_AND_SWAP(int) PL_SCOPED_COMPARE_AND_SWAP(unsigned) PL_SCOPED_COMPARE_AND_SWAP(unsigned long long)
PL_COMPARE_AND_SWAP(atomicCAS, unsigned short)

#undef PL_SCOPED_COMPARE_AND_SWAP
#undef PL_COMPARE_AND_SWAP
#undef PL_INTEGER_ATOMIC
#undef PL_ATOMIC
#undef PL_REDUCE
#undef PL_HERE

#endif
