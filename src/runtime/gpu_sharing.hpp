#pragma once

#include <span>
#include <string>
#include <vector>

#include "memory/gpu.hpp"

namespace symheap::core {

// What users should hear about PEs that share a GPU, given each PE's GPU in order.
std::vector<std::string> sharing_notices(std::span<const GpuIdentity> gpus);

}  // namespace symheap::core
