// Grids and blocks for a kernel's iterations.
#pragma once

#include <stdlib.h>

#include "iterations.cuh"
#include "reduce.cuh"
#include "scratch.cuh"

namespace pl {

struct Counts {
  Count x = 1, y = 1, z = 1;
};

// Stands for a trip count that only the device can work out.
constexpr Count unknown_count = 1 << 16;

// A size that the user asked for, within what a GPU allows.
inline unsigned at_most(long long wanted, unsigned most) { return wanted < 1 ? 1 : wanted > most ? most : unsigned(wanted); }

// A block of about `threads` threads that is no wider than the iterations along x, so that thin nests fill their warps.
inline dim3 fitted_block(Counts counts, unsigned threads) {
  unsigned width = threads;
  while (width % 2 == 0 && width / 2 >= counts.x) width /= 2;
  // A narrower block wastes fewer threads at the end of each row.
  while (width > 2 * warp_size && width % 2 == 0 && (width - counts.x % width) % width > counts.x / 8) width /= 2;
  return dim3(width, threads / width);
}

// Use as `while (launch.next()) kernel<<<launch.grid, launch.block, 0, launch.stream>>>(...)`. An empty range takes no
// launch, and a grid past CUDA's limits takes several, each starting at block `first`.
class Launch {
  static constexpr Count max_x = 0x7fffffff, max_yz = 0xffff;
  static constexpr size_t scratch_budget = size_t(1) << 30;

  int line_;
  Counts blocks_;
  bool started_ = false;
  unsigned reductions_ = 0;

  static Count least(Count a, Count b) { return a < b ? a : b; }
  static Count blocks_for(Count count, unsigned width) { return (count + width - 1) / width; }

  Launch(int line, Counts blocks, dim3 block) : line_(line), blocks_(blocks), block(block) {}

  // Moves to the next part of the grid, if there is one.
  bool advance() {
    if (!started_) return started_ = true, blocks_.x && blocks_.y && blocks_.z;
    if (const cudaError_t error = cudaGetLastError()) pl_fail(cudaGetErrorString(error));
    if ((first.y += max_yz) < blocks_.y) return true;
    first.y = 0;
    return (first.z += max_yz) < blocks_.z;
  }

 public:
  dim3 grid, block;
  uint3 first = {0, 0, 0};
  cudaStream_t stream = nullptr;

  // One thread for each iteration.
  static Launch covering(int line, Counts counts, dim3 block) {
    const Counts blocks = {blocks_for(counts.x, block.x), blocks_for(counts.y, block.y), counts.z};
    if (blocks.x > max_x || blocks.y > max_x || blocks.z > max_x) pl_fail("this loop has more iterations than a GPU can run");
    return Launch(line, blocks, block);
  }

  // For a kernel whose threads loop over their shares, and so are right on a grid of any size.
  static Launch sharing(int line, Counts counts, dim3 block) {
    return gangs(line, {blocks_for(counts.x, block.x), blocks_for(counts.y, block.y), counts.z}, block);
  }

  static Launch gangs(int line, Counts gangs, dim3 block) {
    return Launch(line, {at_most(least(gangs.x, max_x), max_x), at_most(least(gangs.y, max_yz), max_yz), at_most(least(gangs.z, max_yz), max_yz)}, block);
  }

  void limit_blocks(Count most) {
    if (most < 1) most = 1;
    blocks_.x = least(blocks_.x, most);
    blocks_.y = least(blocks_.y, most / blocks_.x);
    blocks_.z = least(blocks_.z, most / (blocks_.x * blocks_.y));
  }

  // Keeps to the blocks that the GPU holds at once: more would only add partial results or scratch memory.
  void limit_to_resident() {
    const unsigned threads = block.x * block.y;
    limit_blocks(Count(pl_multiprocessors()) * at_most(2048 / threads, 32));
  }

  // `fixed` keeps the number of gangs that the user asked for, whatever memory they need.
  Scratch scratch(size_t thread_bytes, size_t worker_bytes, size_t gang_bytes, bool fixed = false) {
    Scratch scratch = {nullptr, {thread_bytes, worker_bytes, gang_bytes}};
    if (!fixed) limit_to_resident(), limit_blocks(scratch_budget / scratch.block_bytes(block));
    scratch.memory = static_cast<char *>(pl_scratch(nullptr, blocks_.x * blocks_.y * blocks_.z * scratch.block_bytes(block)));
    return scratch;
  }

  // For a kernel whose routines are in other files, and may or may not have automatic arrays.
  Scratch scratch_if_used(bool fixed = false);

  // Call this once the grid is settled.
  template <class Element> Reduction<Element> reduction(const char *name, Span<Element> variable) {
    if (reductions_ == PL_COUNTERS) pl_fail("this region has too many reductions");
    const Span<Element> result = {static_cast<Element *>(pl_result(name, variable.first, variable.bytes())), variable.count};
    void *const partial = pl_scratch(nullptr, blocks_.x * blocks_.y * blocks_.z * variable.bytes());
    return {result, static_cast<Element *>(partial), pl_counters() + reductions_++};
  }

  bool next() {
    if (!advance()) return false;
    grid = dim3(unsigned(blocks_.x), unsigned(least(blocks_.y - first.y, max_yz)), unsigned(least(blocks_.z - first.z, max_yz)));
    const unsigned grid_shape[] = {grid.x, grid.y, grid.z}, block_shape[] = {block.x, block.y, block.z};
    stream = static_cast<cudaStream_t>(pl_launch(line_, grid_shape, block_shape));
    return true;
  }
};

// Room for automatic arrays whose sizes only the device can work out.
inline size_t spare_scratch(Owner owner) {
  static const size_t for_thread = [] {
    const char *const setting = getenv("PRAGMALIFT_SCRATCH");
    return Scratch::aligned(setting ? strtoull(setting, nullptr, 10) : 16 << 10);
  }();
  return owner == per_thread ? for_thread : owner == per_worker ? for_thread * 32 : for_thread * 128;
}

inline Scratch Launch::scratch_if_used(bool fixed) {
  if (!routines_use_scratch) return {};
  return scratch(spare_scratch(per_thread), spare_scratch(per_worker), spare_scratch(per_gang), fixed);
}

}  // namespace pl
