// The GPU solver. The halos are exchanged from inside the kernel, so the host only queues steps.
#include <shmemx.h>

#include "../gpu.hpp"
#include "heat.hpp"

namespace heat {
namespace {

using example::check;

constexpr int kRowsPerBlock = 16;

// A neighbour cannot overwrite a halo too early: it first waits for the strip that this block
// sends once it has read that halo.
__device__ __forceinline__ void take_step(const Slab& slab, int step) {
  const int strip = static_cast<int>(blockIdx.x);
  const int left = strip * kStripWidth;
  const int columns = min(kStripWidth, slab.width - left);
  const int top = 1 + static_cast<int>(blockIdx.y) * kRowsPerBlock;
  const int bottom = min(top + kRowsPerBlock - 1, slab.rows);
  const bool meets_above = top == 1 && slab.above != kNoNeighbour;
  const bool meets_below = bottom == slab.rows && slab.below != kNoNeighbour;
  std::uint64_t* from_above = slab.steps_received + 2 * static_cast<std::size_t>(strip);
  std::uint64_t* from_below = from_above + 1;

  if (meets_above) shmemx_signal_wait_until_block(from_above, SHMEM_CMP_GE, step);
  if (meets_below) shmemx_signal_wait_until_block(from_below, SHMEM_CMP_GE, step);

  if (const int column = left + static_cast<int>(threadIdx.x); column < slab.width) {
    for (int row = top; row <= bottom; ++row) {
      slab.row(step + 1, row)[column] = relaxed(slab.row(step, row), column, slab.width);
    }
  }

  if (meets_above) {
    shmemx_float_put_signal_block(slab.row(step + 1, slab.rows_above + 1) + left,
                                  slab.row(step + 1, 1) + left, columns, from_below, step + 1,
                                  SHMEM_SIGNAL_SET, slab.above);
  }
  if (meets_below) {
    shmemx_float_put_signal_block(slab.row(step + 1, 0) + left,
                                  slab.row(step + 1, slab.rows) + left, columns, from_above,
                                  step + 1, SHMEM_SIGNAL_SET, slab.below);
  }
}

__global__ void relax(Slab slab, int step) { take_step(slab, step); }

// Blocks meet only where a kernel ends, but a lone one can go straight on to the next step.
__global__ void relax_in_one_block(Slab slab, int first_step, int last_step) {
  for (int step = first_step; step < last_step; ++step) {
    take_step(slab, step);
    __syncthreads();
  }
}

}  // namespace

const char* const kSolverName = "GPU";

void choose_device() { example::choose_gpu(); }

float* allocate_private(std::size_t floats) {
  float* memory = nullptr;
  check(hipMalloc(&memory, floats * sizeof(float)));
  return memory;
}

void free_private(float* memory) { check(hipFree(memory)); }

void copy_floats(float* to, const float* from, std::size_t floats) {
  check(hipMemcpy(to, from, floats * sizeof(float), hipMemcpyDefault));
  check(hipDeviceSynchronize());
}

void advance(const Slab& slab, int first_step, int last_step) {
  const dim3 blocks((slab.width + kStripWidth - 1) / kStripWidth,
                    (slab.rows + kRowsPerBlock - 1) / kRowsPerBlock);
  if (blocks.x * blocks.y == 1) {
    relax_in_one_block<<<1, kStripWidth>>>(slab, first_step, last_step);
  } else {
    for (int step = first_step; step < last_step; ++step)
      relax<<<blocks, kStripWidth>>>(slab, step);
  }
  check(hipGetLastError());
  check(hipDeviceSynchronize());
}

}  // namespace heat
