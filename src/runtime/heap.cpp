#include "runtime/heap.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <symheap/placement/tlsf.hpp>
#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"

namespace symheap::core {
namespace {

// Growing by half keeps the mappings few, and the cap keeps the unused part small.
constexpr std::size_t kLargestSpare = 256 * kMiB;

}  // namespace

Heap::Heap(HostTeam& team, MappedRegion& region, Options options)
    : team_(team),
      region_(region),
      options_(std::move(options)),
      capacity_(round_up(options_.capacity.value, options_.granule)),
      strategy_(make_tlsf(options_.granule)) {
  strategy_->grow(addressable());
  if (options_.debug && team_.rank() == 0) {
    log(fmt::format("a {} heap of {} starts at {} on PE 0; {}",
                    options_.gpu == nullptr ? "host" : "GPU", format_size(capacity_),
                    fmt::ptr(region_.base()), options_.capacity.origin));
  }
}

void* Heap::allocate(const char* routine, std::size_t size, std::size_t alignment, bool zeroed) {
  Signature signature{.kind = Meeting::kAllocate, .size = size, .alignment = alignment};
  std::optional<std::size_t> offset;
  if (alignment <= region_.alignment()) offset = strategy_->allocate(size, alignment);
  if (!offset) {
    team_.barrier(signature);  // PEs must agree on the request before they grow for it.
    offset = grow_and_place(size, alignment);
  }
  if (!offset) {
    explain_failure(routine, size);
    return nullptr;
  }
  peak_ = std::max(peak_, strategy_->used());
  char* block = region_.base() + *offset;
  if (zeroed && options_.gpu != nullptr) {
    options_.gpu->zero(block, round_up(size, options_.granule));
  } else if (zeroed) {
    std::memset(block, 0, size);
  }
  signature.offset = *offset;
  team_.barrier(signature);
  return block;
}

void* Heap::reallocate(const char* routine, void* block, std::size_t size) {
  const std::size_t old_offset = offset_of(block);
  const Strategy::Block old = strategy_->find(old_offset).value_or(Strategy::Block{});
  const Signature signature{.kind = Meeting::kReallocate, .size = size, .offset = old_offset};
  team_.barrier(signature);  // Puts into the block complete before it is copied.

  const bool is_last = old_offset + old.size == strategy_->frontier();
  std::optional<std::size_t> offset = old_offset;
  if (!strategy_->resize(old_offset, size) &&
      !(is_last && grow_to_hold(old_offset, size) && strategy_->resize(old_offset, size))) {
    offset = strategy_->allocate(size, old.alignment);
    if (!offset) offset = grow_and_place(size, old.alignment);
  }
  if (!offset) {
    explain_failure(routine, size);
    return nullptr;
  }
  peak_ = std::max(peak_, strategy_->used());
  char* moved = region_.base() + *offset;
  if (moved != block) {
    if (options_.gpu != nullptr) {
      options_.gpu->copy(moved, block, {old.size}, true);
    } else {
      std::memcpy(moved, block, old.size);
    }
    strategy_->release(old_offset);
  }
  team_.barrier(signature);
  return moved;
}

void Heap::release(void* block) {
  const std::size_t offset = offset_of(block);
  team_.barrier({.kind = Meeting::kFree, .offset = offset});
  strategy_->release(offset);
}

HeapUsage Heap::usage() const {
  return {.base = region_.base(),
          .size = capacity_,
          .used = strategy_->used(),
          .committed = addressable(),
          .peak = peak_,
          .largest_gap = std::max(strategy_->largest_gap(), capacity_ - strategy_->frontier())};
}

Segment Heap::segment() const {
  return {region_.base(), addressable(), region_.to_peer().data(), options_.gpu};
}

std::size_t Heap::addressable() const { return std::min(region_.committed(), capacity_); }

std::size_t Heap::offset_of(const void* block) const {
  const std::size_t offset = address_of(block) - address_of(region_.base());
  if (strategy_->find(offset)) return offset;
  throw Error(fmt::format("ptr = {} {}", block,
                          offset < addressable()
                              ? "is not the start of a live block; was it freed already?"
                              : "is not in the symmetric heap"));
}

bool Heap::grow_to_hold(std::size_t offset, std::size_t size) {
  obstacle_.clear();
  if (offset > capacity_ || size > capacity_ - offset) return false;
  const std::size_t needed = round_up(offset + size, kCommitStep);
  const std::size_t now = region_.committed();
  const std::size_t ample = std::min(capacity_, now + std::min(now / 2, kLargestSpare));
  for (std::size_t target = std::max(needed, ample);; target = needed) {
    try {
      region_.grow(team_, target);
      break;
    } catch (const SharedError& error) {
      obstacle_ = error.what();
      if (target == needed) return false;
    }
  }
  strategy_->grow(addressable());
  options_.on_growth(addressable());
  if (options_.debug && team_.rank() == 0) log("the heap grew to " + format_size(addressable()));
  return true;
}

std::optional<std::size_t> Heap::grow_and_place(std::size_t size, std::size_t alignment) {
  if (alignment > region_.alignment()) {
    obstacle_ = fmt::format("alignment = {} is above this heap's limit of {}", alignment,
                            format_size(region_.alignment()));
    return std::nullopt;
  }
  if (!grow_to_hold(round_up(strategy_->frontier(), alignment), size)) return std::nullopt;
  return strategy_->allocate(size, alignment);
}

void Heap::explain_failure(const char* routine, std::size_t size) const {
  if (team_.rank() != 0) return;
  const HeapUsage now = usage();
  log(fmt::format(
      "{}: cannot allocate {}, and returns null on every PE{}. The heap has {} free, and its "
      "largest gap is {}. Its capacity is {}: {}",
      routine, format_size(size), obstacle_.empty() ? "" : ": " + obstacle_,
      format_size(now.size - now.used), format_size(now.largest_gap), format_size(now.size),
      options_.capacity.origin));
}

}  // namespace symheap::core
