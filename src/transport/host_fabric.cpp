#include "transport/host_fabric.hpp"

#include <atomic>
#include <string_view>

namespace symheap::core {

// Scrambled, so that callers who take turns do not each see every nth number.
std::uint32_t HostFabric::arbitrary() {
  static std::atomic<std::uint32_t> calls = 0;
  std::uint32_t bits = calls.fetch_add(1, std::memory_order_relaxed) * 0x9e3779b1U % (1U << 31);
  return bits ^ bits >> 15;
}

bool HostFabric::is_only_read(const char* argument) {
  return std::string_view(argument) == "source" || std::string_view(argument) == "send_counts";
}

void HostFabric::transfer(GpuAccess* gpu, void* to, const void* from, const Strides& strides,
                          const void* local, bool remote_on_gpu) {
  if (strides.bytes == 0 || strides.blocks == 0) return;
  const bool local_on_gpu = gpu != nullptr && gpu->gpu().holds(local);
  if (gpu != nullptr && (local_on_gpu || remote_on_gpu)) {
    return gpu->copy(to, from, strides, local_on_gpu && remote_on_gpu);
  }
  for (std::size_t i = 0; i < strides.blocks; ++i) {
    copy_bytes(static_cast<char*>(to) + i * strides.to,
               static_cast<const char*>(from) + i * strides.from, strides.bytes);
  }
}

}  // namespace symheap::core
