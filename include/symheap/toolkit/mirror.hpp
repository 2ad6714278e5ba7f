// The untyped mirror behind MirroredBuffer and shmemx_mirror_*.
#pragma once

#include <symheap/base/export.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

struct symheap_heap;

namespace symheap::core {

class SYMHEAP_EXPORT Mirror {
 public:
  static constexpr std::size_t kToTheEnd = ~std::size_t{0};
  static constexpr int kOnHost = -1;

  // Zeroed memory of the mirror's size.
  struct DeviceSide {
    std::shared_ptr<void> memory;
    int gpu = kOnHost;
    std::function<bool()> is_mapped = nullptr;  // For memory that can end before the mirror does.
  };

  // Elements, and the stream to queue on. With none the call blocks.
  struct Part {
    std::size_t first;
    std::size_t count;
    std::optional<void*> stream;
  };

  Mirror() = default;
  Mirror(std::size_t count, std::size_t element);  // On the current GPU.

  // `retire` takes the host's copy when the mirror ends. Without it, that is freed at once.
  Mirror(std::size_t count, std::size_t element, DeviceSide device,
         std::function<void(std::shared_ptr<void>)> retire = nullptr);

  void fill(const void* value, Part part) const;
  void upload(Part part) const;
  void download(Part part) const;

  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] void* host() const { return host_.get(); }
  [[nodiscard]] void* device() const { return device_.memory.get(); }

 private:
  [[nodiscard]] Part checked(Part part) const;
  void copy(void* to, const void* from, const Part& part) const;

  std::size_t count_ = 0;
  std::size_t element_ = 0;
  DeviceSide device_;
  std::shared_ptr<void> host_;
};

// Collective over the heap's team. Throws OutOfMemory on every PE if the heap has no room.
SYMHEAP_EXPORT Mirror make_symmetric_mirror(symheap_heap* heap, std::size_t count,
                                            std::size_t element);

}  // namespace symheap::core
