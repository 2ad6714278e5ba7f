// A symmetric heap: a team, a mapped region, and a strategy that gives every PE the same offsets.
// All bookkeeping is on the host, where no stray put can reach it.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <symheap/placement/strategy.hpp>

#include "base/settings.hpp"
#include "runtime/host_team.hpp"
#include "transport/mapped_region.hpp"

namespace symheap::core {

struct HeapUsage {
  void* base;
  std::size_t size;
  std::size_t used;
  std::size_t committed;
  std::size_t peak;
  std::size_t largest_gap;
};

// The methods that change it are collective. A request that cannot be met returns null on every
// PE, after one of them has said why.
class Heap {
 public:
  struct Options {
    Chosen<std::size_t> capacity;
    std::size_t granule;
    GpuAccess* gpu;
    bool debug;
    std::function<void(std::size_t)> on_growth;  // Told the bytes that are now addressable.
  };

  // Covers the first small allocations, which then need no round of mapping.
  static constexpr std::size_t kInitialBytes = 4 * kMiB;

  Heap(HostTeam& team, MappedRegion& region, Options options);

  void* allocate(const char* routine, std::size_t size, std::size_t alignment, bool zeroed);
  void* reallocate(const char* routine, void* block, std::size_t size);
  void release(void* block);

  [[nodiscard]] HeapUsage usage() const;
  [[nodiscard]] Segment segment() const;

 private:
  [[nodiscard]] std::size_t offset_of(const void* block) const;
  [[nodiscard]] std::size_t addressable() const;
  bool grow_to_hold(std::size_t offset, std::size_t size);
  std::optional<std::size_t> grow_and_place(std::size_t size, std::size_t alignment);
  void explain_failure(const char* routine, std::size_t size) const;

  HostTeam& team_;
  MappedRegion& region_;
  Options options_;
  std::size_t capacity_;
  std::unique_ptr<Strategy> strategy_;
  std::size_t peak_ = 0;
  std::string obstacle_;  // Why the last attempt to grow failed.
};

}  // namespace symheap::core
