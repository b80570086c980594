// Memory for private and automatic arrays whose size is known only at run time. The launcher takes one pooled allocation
// and each thread, worker and gang uses its part as a stack; device malloc would be hundreds of times slower.
#pragma once

#include "group.cuh"

namespace pl {

// An interleaved array belongs to a thread too, but has its elements between those of the warp's other lanes, so that the
// warp's accesses coalesce.
enum Owner { interleaved, per_thread, per_worker, per_gang };

struct Scratch {
  char *memory;
  size_t bytes[4];  // for each owner

  static constexpr size_t alignment = 16, slot = 8;
  // Each thread's part begins with how much of each stack it has taken.
  static constexpr size_t header = 32, line = slot * warp_size;

  __host__ __device__ static size_t aligned(size_t bytes) { return (bytes + alignment - 1) / alignment * alignment; }

  __host__ __device__ size_t block_bytes(dim3 block) const {
    const size_t threads = block.x * block.y * block.z, warps = (threads + warp_size - 1) / warp_size;
    const size_t all = (header + bytes[per_thread] + bytes[interleaved]) * warps * warp_size + bytes[per_worker] * block.y + bytes[per_gang];
    return (all + line - 1) / line * line;
  }

  // Routines find the kernel's scratch here, and so need no extra parameter.
  __device__ static Scratch &current() {
    __shared__ Scratch shared;
    return shared;
  }

  __device__ char *of_block() const {
    return memory + ((size_t(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * block_bytes(blockDim);
  }

  __device__ size_t &taken(Owner owner) const { return reinterpret_cast<size_t *>(stack(per_thread) - header)[owner]; }

  __device__ char *stack(Owner owner) const {
    const unsigned rank = Block().rank(), warps = (Block().size() + warp_size - 1) / warp_size;
    if (owner == interleaved) return of_block() + rank / warp_size * warp_size * bytes[interleaved] + rank % warp_size * slot;
    char *const gang = of_block() + warps * warp_size * bytes[interleaved];
    if (owner == per_gang) return gang;
    char *const workers = gang + bytes[per_gang];
    if (owner == per_worker) return workers + threadIdx.y * bytes[per_worker];
    return workers + blockDim.y * bytes[per_worker] + rank * (header + bytes[per_thread]) + header;
  }

  // Every thread calls this first.
  __device__ void open() const {
    if (Block().rank() == 0) current() = *this;
    if (memory) taken(interleaved) = taken(per_thread) = taken(per_worker) = taken(per_gang) = 0;
    __syncthreads();
  }
};

template <class Element> __host__ __device__ size_t scratch_bytes(Owner owner, long long count) {
  return count > 0 ? Scratch::aligned(count * (owner == interleaved ? Scratch::slot : sizeof(Element))) : 0;
}

// Holds `count` elements until the end of its scope.
template <class Element> class Allocation {
  size_t *taken_, before_;
  Element *first_;

 public:
  __device__ Allocation(Owner owner, long long count) {
    const Scratch &scratch = Scratch::current();
    taken_ = &scratch.taken(owner);
    before_ = *taken_;
    *taken_ += scratch_bytes<Element>(owner, count);
    if (*taken_ > scratch.bytes[owner]) stop_kernel("an automatic array is too large; raise PRAGMALIFT_SCRATCH (bytes for each thread)");
    first_ = reinterpret_cast<Element *>(scratch.stack(owner) + before_ * (owner == interleaved ? warp_size : 1));
  }
  __device__ ~Allocation() { *taken_ = before_; }
  Allocation(const Allocation &) = delete;

  __device__ Element *data() const { return first_; }
};

// Set before main by each file that has a routine with an automatic array that other files can call.
inline bool routines_use_scratch = false;

}  // namespace pl
