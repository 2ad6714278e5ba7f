#include <symheap/port/group.hpp>

#include "memory/fill.hpp"

namespace symheap::core {
namespace {

__global__ void fill(const SYMHEAP_IN_PLACE Fill job) {
  for (std::size_t i = Grid::rank(); i < job.count * job.width; i += Grid::size()) {
    job.to[i / job.width * job.pitch + i % job.width] = job.bytes[i % job.width];
  }
}

}  // namespace

const void* fill_kernel() { return reinterpret_cast<const void*>(fill); }

}  // namespace symheap::core
