// A region of equal size on every PE, each mapped into all. Its methods are collective, and they
// succeed on every PE or throw SharedError on every PE.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "bootstrap/exchange.hpp"
#include "memory/source.hpp"

namespace symheap::core {

class MappedRegion {
 public:
  using MakeSource = std::function<std::unique_ptr<Source>(const RegionShape&)>;

  // Commits the header and at least `initial` bytes after it.
  MappedRegion(Exchange& exchange, const MakeSource& make_source, std::size_t header,
               std::size_t capacity, std::size_t initial);

  // Commits until committed() is at least `bytes`. A failure changes nothing.
  void grow(Exchange& exchange, std::size_t bytes);

  // Unmaps the peers' memory everywhere, which must happen before an owner frees its own.
  void detach(Exchange& exchange);

  [[nodiscard]] char* header() const { return source_->base(shape_.rank); }
  [[nodiscard]] char* base() const { return header() + shape_.header; }
  [[nodiscard]] std::size_t committed() const { return mapped_ - shape_.header; }

  // base() is a multiple of this on every PE.
  [[nodiscard]] std::size_t alignment() const { return alignment_; }

  // Added to a local address, each gives the same place in that PE's region.
  [[nodiscard]] const std::vector<std::ptrdiff_t>& to_peer() const { return to_peer_; }

 private:
  RegionShape shape_;
  std::unique_ptr<Source> source_;
  std::vector<Undo> own_;
  std::vector<Undo> peers_;
  std::size_t mapped_ = 0;
  std::size_t alignment_ = 0;
  std::vector<std::ptrdiff_t> to_peer_;
};

}  // namespace symheap::core
