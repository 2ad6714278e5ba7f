// The library's side of CachingDeviceAllocator, with no vendor type in it.
#pragma once

#include <symheap/base/export.h>

#include <cstddef>
#include <memory>

namespace symheap {

// In bytes, after rounding.
struct CacheUsage {
  std::size_t live;
  std::size_t cached;
};

namespace core {

struct CacheOptions {
  unsigned bin_growth;
  unsigned min_bin;
  unsigned max_bin;
  std::size_t cap;
  bool skip_cleanup = false;
  bool debug = false;
};

class BlockCache;

// Each int is a hipError_t or a cudaError_t.
class SYMHEAP_EXPORT Cache {
 public:
  explicit Cache(const CacheOptions& options);
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  ~Cache();

  int allocate(int gpu, void** block, std::size_t bytes, void* stream) noexcept;
  int free(void* block) noexcept;
  int set_cap(std::size_t bytes) noexcept;
  int flush() noexcept;
  [[nodiscard]] CacheUsage usage(int gpu) const;

 private:
  std::unique_ptr<BlockCache> blocks_;
};

}  // namespace core
}  // namespace symheap
