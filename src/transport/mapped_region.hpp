// A region of equal size on every PE, each mapped into all. The methods that take an Exchange are
// collective, and succeed on every PE or throw SharedError on every PE.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "bootstrap/exchange.hpp"
#include "memory/source.hpp"

namespace symheap::core {

class MappedRegion {
 public:
  using MakeSource = std::function<std::unique_ptr<Source>(const RegionShape&)>;

  // Offsets from base().
  struct Range {
    std::size_t begin;
    std::size_t end;
  };

  // Commits the header and at least `initial` bytes after it. They stay until the end.
  MappedRegion(Exchange& exchange, const MakeSource& make_source, std::size_t header,
               std::size_t capacity, std::size_t initial);

  // Commits what is missing of `ranges`, and more after the last if that is less than `at_least`.
  // A failure changes nothing.
  void commit(Exchange& exchange, std::vector<Range> ranges, std::size_t at_least = 0);

  [[nodiscard]] bool holds(const Range& range) const {
    return (mapped_ == shape_.header + end_ && range.end <= end_) || missing_of(range).empty();
  }

  // Unmaps each piece that none of `used` touches. All PEs must do the same, with no access to
  // those pieces outstanding.
  void keep_only(const std::vector<Range>& used);

  // Unmaps the peers' memory, which must happen everywhere before an owner frees its own.
  void drop_peers();
  void detach(Exchange& exchange);

  [[nodiscard]] char* header() const { return source_->base(shape_.rank); }
  [[nodiscard]] char* base() const { return header() + shape_.header; }
  [[nodiscard]] std::size_t committed() const { return mapped_ - shape_.header; }
  [[nodiscard]] std::size_t end() const { return end_; }  // Of the highest piece.

  // base() is a multiple of this on every PE.
  [[nodiscard]] std::size_t alignment() const { return alignment_; }

  // Added to a local address, each gives the same place in that PE's region.
  [[nodiscard]] const std::vector<std::ptrdiff_t>& to_peer() const { return to_peer_; }

 private:
  struct Mapping {
    std::size_t begin;
    Undo own;
    std::vector<Undo> peers;
  };

  [[nodiscard]] std::vector<Range> missing_of(const Range& range) const;
  [[nodiscard]] std::vector<Range> plan_pieces(std::vector<Range> ranges,
                                               std::size_t at_least) const;
  Mapping map_piece(Exchange& exchange, std::size_t offset, std::size_t bytes);

  RegionShape shape_;
  std::unique_ptr<Source> source_;
  std::map<std::size_t, Mapping> pieces_;  // By their ends.
  std::size_t mapped_ = 0;
  std::size_t end_ = 0;
  std::size_t alignment_ = 0;
  std::vector<std::ptrdiff_t> to_peer_;
};

}  // namespace symheap::core
