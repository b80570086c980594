// Threads that work together. Every thread of a group must make each of these calls.
//
// A gang is a block and a vector lane is threadIdx.x. A kernel with workers gives each one a warp: blockDim.x is then 32
// and the worker is threadIdx.y.
#pragma once

#include "base.cuh"

namespace pl {

constexpr unsigned warp_size = 32, max_workers = 8;
// Few enough that a thread's number in the grid fits 32 bits.
constexpr int max_gangs = 1 << 21;

// All threads of the block.
struct Block {
  __device__ unsigned rank() const { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
  __device__ unsigned size() const { return blockDim.x * blockDim.y * blockDim.z; }
  __device__ bool is_warp() const { return size() <= warp_size; }
  __device__ void sync() const { __syncthreads(); }
};

// The vector lanes of one worker.
struct Lanes {
  __device__ unsigned rank() const { return threadIdx.x; }
  __device__ unsigned size() const { return blockDim.x; }
  __device__ bool is_warp() const { return size() <= warp_size; }
  __device__ void sync() const {
    if (blockDim.y > 1) __syncwarp();
    else __syncthreads();
  }
};

namespace detail {

// The lanes of this warp that belong to the group.
template <class Group> __device__ unsigned warp_mask(Group group) {
  const unsigned left = group.size() - (group.rank() & ~(warp_size - 1));
  return left >= warp_size ? ~0u : (1u << left) - 1;
}

// Moves a value of any type between lanes, a word at a time.
template <class Type, class Shuffle> __device__ Type shuffled(const Type &value, Shuffle shuffle) {
  unsigned words[(sizeof(Type) + 3) / 4] = {};
  memcpy(words, (const void *)&value, sizeof(Type));
  for (unsigned &word : words) word = shuffle(word);
  Storage<Type> moved;
  memcpy(moved.bytes, words, sizeof(Type));
  return moved.get();
}

}  // namespace detail

// The first thread's value. It is a barrier too.
template <class Group, class Type> __device__ Type broadcast(Group group, const Type &value) {
  if (group.is_warp()) {
    const unsigned mask = detail::warp_mask(group);
    __syncwarp(mask);
    return detail::shuffled(value, [=](unsigned word) { return __shfl_sync(mask, word, 0); });
  }
  __shared__ Storage<Type> slot;
  if (group.rank() == 0) memcpy(slot.bytes, (const void *)&value, sizeof(Type));
  __syncthreads();
  const Type result = slot.get();
  __syncthreads();
  return result;
}

// Runs `work` on the first thread and gives every thread its result.
template <class Group, class Work> __device__ auto once(Group group, Work work) {
  Storage<decltype(work())> result{};
  if (group.rank() == 0) {
    const auto value = work();
    memcpy(result.bytes, (const void *)&value, sizeof value);
  }
  return broadcast(group, result).get();
}

}  // namespace pl
