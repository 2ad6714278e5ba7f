#include "runtime/heap.hpp"

#include <algorithm>
#include <cstring>
#include <symheap/placement/buddy.hpp>
#include <symheap/placement/bump.hpp>
#include <symheap/placement/tlsf.hpp>
#include <utility>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/log.hpp"
#include "runtime/parked.hpp"

namespace symheap::core {
namespace {

// A cache line on the host; on a GPU, what the vendors' own allocators give.
constexpr std::size_t kHostGranule = 64;
constexpr std::size_t kGpuGranule = 512;

// Growing by half keeps the mappings few, and the cap keeps the unused part small.
constexpr std::size_t kLargestSpare = 256 * kMiB;

std::unique_ptr<Strategy> make_strategy(StrategyKind kind, std::size_t granule) {
  constexpr std::array kMakers{make_tlsf, make_buddy, make_bump};
  return kMakers.at(std::to_underlying(kind))(granule);
}

std::size_t total_of(std::span<const Heap::Request> requests) {
  std::size_t total = 0;
  for (const Heap::Request& request : requests) total += std::min(request.size, ~total);
  return total;
}

}  // namespace

Heap::Heap(HostTeam& team, MappedRegion& region, Options options)
    : team_(team),
      region_(region),
      options_(std::move(options)),
      granule_(options_.gpu == nullptr ? kHostGranule : kGpuGranule),
      capacity_(round_up(options_.capacity.value, granule_)),
      strategy_(options_.strategy ? std::move(options_.strategy)
                                  : make_strategy(options_.strategy_kind, granule_)),
      committed_(addressable()) {
  strategy_->grow(capacity_);
  if (options_.debug && team_.rank() == 0) {
    log(formatted("a {} heap of {} starts at {} on PE {}; {}",
                  options_.gpu == nullptr ? "host" : "GPU", format_size(capacity_),
                  fmt::ptr(region_.base()), team_.pe_of(0), options_.capacity.origin));
  }
}

// The usual call places its blocks at once, and takes one barrier to learn that that was right.
bool Heap::allocate(const char* routine, std::span<Request> requests, bool zeroed) {
  const bool ready = place(requests) && std::ranges::all_of(requests, [&](const Request& request) {
                       return region_.holds(range_of(request.block));
                     });
  const std::vector<std::uint64_t> agreed = releases_.agree(team_, signature_of(requests));
  if (!ready || !agreed.empty()) {
    unplace(requests);
    reclaim(agreed);
    const bool placed = place(requests);
    team_.barrier(signature_of(requests));  // PEs must agree on the place before they map it.
    if (!placed || !back(requests)) {
      unplace(requests);
      explain_failure(routine, requests);
      return false;
    }
  }
  note_size();
  for (const Request& request : requests) {
    if (options_.check && request.block != nullptr) live_.add(request.block, request.size, routine);
  }
  if (!zeroed) return true;
  for (const Request& request : requests) {
    if (options_.gpu != nullptr) {
      options_.gpu->zero(request.block, round_up(request.size, granule_));
    } else {
      std::memset(request.block, 0, request.size);
    }
  }
  team_.barrier(signature_of(requests));
  return true;
}

std::size_t Heap::largest_of_all(std::size_t size) {
  using Sizes = std::array<std::uint64_t, 2>;
  for (const HostTeam::Cargo& cargo : team_.barrier({.kind = Meeting::kLargest, .heap = number()},
                                                    bit_cast<HostTeam::Cargo>(Sizes{size}))) {
    size = std::max(size, bit_cast<Sizes>(cargo)[0]);
  }
  return size;
}

void* Heap::reallocate(const char* routine, void* block, std::size_t size, BadBlock bad) {
  Signature signature{.kind = Meeting::kReallocate,
                      .heap = number(),
                      .size = size,
                      .offset = offset_or_complain(routine, block, bad)};
  reclaim(releases_.agree(team_, signature));  // Puts into the block complete before it is copied.
  if (signature.offset == Signature::kNowhere) return nullptr;

  const Strategy::Block old = strategy_->find(signature.offset).value_or(Strategy::Block{});
  Request request{size, old.alignment, static_cast<char*>(block)};
  const bool resized = resize(block, size);
  if (!resized || !back({&request, 1})) {
    if (resized) resize(block, old.size);
    request.block = nullptr;
    if (!place({&request, 1}) || !back({&request, 1})) {
      unplace({&request, 1});
      explain_failure(routine, {&request, 1});
      return nullptr;
    }
  }
  note_size();
  if (options_.check) live_.add(request.block, size, routine);
  if (request.block != block) {
    const std::size_t kept = std::min(old.size, round_up(size, granule_));
    if (options_.gpu != nullptr) {
      options_.gpu->copy(request.block, block, {kept}, GpuAccess::Way::kWithinGpu);
    } else {
      std::memcpy(request.block, block, kept);
    }
    reclaim({&signature.offset, 1});
  }
  signature.offset = offset_in_region(request.block);
  team_.barrier(signature);
  return request.block;
}

bool Heap::release(const char* routine, void* block, BadBlock bad) {
  const std::uint64_t offset = offset_or_complain(routine, block, bad);
  team_.barrier({.kind = Meeting::kFree, .heap = number(), .offset = offset});
  if (offset == Signature::kNowhere) return false;
  if (options_.check) retire(offset);
  const std::scoped_lock lock(mutex_);
  strategy_->release(offset);
  return true;
}

void Heap::release_later(void* block) {
  if (!releases_.add(offset_of(block)))
    throw Error(formatted("ptr = {} has been released already", block));
}

std::size_t Heap::trim() {
  const Signature signature{.kind = Meeting::kTrim, .heap = number()};
  quiesce();
  reclaim(releases_.agree(team_, signature));
  std::vector<MappedRegion::Range> used;
  strategy_->for_each_block(
      [&](std::uint64_t offset, std::uint64_t size) { used.push_back({offset, offset + size}); });
  const std::size_t before = region_.committed();
  region_.keep_only(used);
  options_.on_resize(addressable());
  note_size();
  team_.barrier(signature);  // Memory is back only when no member maps it.
  return before - region_.committed();
}

// Other PEs' kernels may be waiting for puts that this host has queued.
void Heap::quiesce() const {
  if (options_.gpu == nullptr) return;
  options_.gpu->finish();
  options_.gpu->gpu().wait_for_all_streams();
  free_parked();
}

std::size_t Heap::offset_of(const void* block) const {
  const std::size_t offset = offset_in_region(block);
  const std::scoped_lock lock(mutex_);
  if (strategy_->find(offset) && !releases_.contains(offset)) return offset;
  throw Error(formatted("ptr = {} {}", block,
                        offset < capacity_
                            ? "is not the start of a live block; was it freed already?"
                        : number() == 0 ? "is not in the default symmetric heap"
                                        : "is not in this heap"));
}

HeapUsage Heap::usage() const {
  const std::scoped_lock lock(mutex_);
  return {.base = region_.base(),
          .size = capacity_,
          .used = strategy_->used(),
          .committed = load_relaxed(&committed_),
          .peak = load_relaxed(&peak_),
          .largest_gap = strategy_->largest_gap()};
}

Segment Heap::segment() const {
  return {region_.base(), addressable(), region_.to_peer().data(),
          options_.gpu,   options_.key,  options_.check ? &live_ : nullptr};
}

std::size_t Heap::addressable() const { return std::min(region_.end(), capacity_); }

std::size_t Heap::offset_in_region(const void* block) const {
  return address_of(block) - address_of(region_.base());
}

MappedRegion::Range Heap::range_of(const void* block) const {
  if (block == nullptr) return {};
  const std::size_t offset = offset_in_region(block);
  return {offset, offset + strategy_->find(offset).value_or(Strategy::Block{}).size};
}

Signature Heap::signature_of(std::span<const Request> requests) const {
  const auto offset = [&](const Request& request) {
    return request.block == nullptr ? Signature::kNowhere : offset_in_region(request.block);
  };
  if (requests.size() == 1) {
    return {.kind = Meeting::kAllocate,
            .heap = number(),
            .alignment = Signature::narrow(requests[0].alignment),
            .size = requests[0].size,
            .offset = offset(requests[0])};
  }
  std::uint64_t digest = 0;
  for (const Request& request : requests) {
    digest = ((digest ^ request.size) * 0x9e3779b97f4a7c15 ^ offset(request)) * 0x100000001b3;
    digest ^= digest >> 32;
  }
  return {.kind = Meeting::kAllocateMany,
          .heap = number(),
          .alignment = Signature::narrow(requests.size()),
          .size = total_of(requests),
          .offset = digest};
}

std::size_t Heap::offset_or_complain(const char* routine, const void* block, BadBlock bad) const {
  try {
    return offset_of(block);
  } catch (const Error& error) {
    if (bad == BadBlock::kThrows) throw;
    log(formatted("PE {}: {}: {}", team_.pe_of(team_.rank()), routine, error.what()));
    return Signature::kNowhere;
  }
}

// What has been placed stays so even if a later request fails.
bool Heap::place(std::span<Request> requests) {
  obstacle_.clear();
  const std::scoped_lock lock(mutex_);
  for (Request& request : requests) {
    if (request.size == 0) continue;
    if (request.alignment > region_.alignment()) {
      obstacle_ = formatted("alignment = {} is above this heap's limit of {}", request.alignment,
                            format_size(region_.alignment()));
      return false;
    }
    if (request.size > capacity_) return false;
    const std::size_t size = round_up(request.size, granule_);
    const std::size_t alignment = std::max(request.alignment, granule_);
    const std::optional<std::uint64_t> offset = strategy_->allocate(size, alignment);
    if (!offset) return false;
    if (*offset > capacity_ - size || (*offset & (alignment - 1)) != 0) {
      throw Error(
          formatted("the strategy put {} bytes, aligned to {}, at offset {} of a heap of {} bytes",
                    size, alignment, *offset, capacity_));
    }
    request.block = region_.base() + *offset;
  }
  return true;
}

void Heap::unplace(std::span<Request> requests) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = requests.size(); i-- > 0;) {
    if (requests[i].block == nullptr) continue;
    strategy_->release(offset_in_region(std::exchange(requests[i].block, nullptr)));
  }
}

// Commits memory behind placed blocks, with some to spare if that can be had.
bool Heap::back(std::span<const Request> requests) {
  std::vector<MappedRegion::Range> missing;
  for (const Request& request : requests) {
    if (const auto range = range_of(request.block); !region_.holds(range)) missing.push_back(range);
  }
  if (missing.empty()) return true;
  for (std::size_t ample = std::min(region_.committed() / 2, kLargestSpare);; ample = 0) {
    try {
      region_.commit(team_, missing, ample);
      break;
    } catch (const SharedError& error) {
      obstacle_ = error.what();
      if (ample == 0 || total_of(requests) >= ample) return false;
    }
  }
  options_.on_resize(addressable());
  if (options_.debug && team_.rank() == 0)
    log("the heap grew to " + format_size(std::min(region_.committed(), capacity_)));
  team_.meet();  // No member hands an address to a peer's kernel that would still refuse it.
  return true;
}

bool Heap::resize(void* block, std::size_t size) {
  const std::scoped_lock lock(mutex_);
  return size <= capacity_ && strategy_->resize(offset_in_region(block), round_up(size, granule_));
}

void Heap::reclaim(std::span<const std::uint64_t> offsets) {
  for (const std::uint64_t offset : offsets) {
    if (options_.check) retire(offset);
  }
  const std::scoped_lock lock(mutex_);
  for (const std::uint64_t offset : offsets) {
    strategy_->release(offset);
    releases_.forget(offset);
  }
}

// All ones are a NaN in every floating type. Peers write here again only after a later barrier.
void Heap::retire(std::uint64_t offset) {
  char* block = region_.base() + offset;
  const std::size_t bytes = range_of(block).end - offset;
  live_.remove(block);
  if (options_.gpu == nullptr) {
    std::memset(block, 0xff, bytes);
    return;
  }
  const std::vector<char> poison(std::min(bytes, 4 * kMiB), '\xff');
  for (std::size_t at = 0; at < bytes; at += poison.size())
    options_.gpu->copy(block + at, poison.data(), {std::min(bytes - at, poison.size())},
                       GpuAccess::Way::kUpload);
  options_.gpu->finish();
}

void Heap::list_leaks() const {
  if (!options_.check || team_.rank() != 0) return;
  const std::string leaks = live_.list_leaks(
      [&](const void* block) { return releases_.contains(offset_in_region(block)); });
  if (!leaks.empty())
    log(formatted("SYMHEAP_CHECK: in {}, {}", number() == 0 ? "the default heap" : "a team's heap",
                  leaks));
}

void Heap::note_size() {
  store_relaxed(&peak_, std::max(peak_, strategy_->used()));
  store_relaxed(&committed_, std::min(region_.committed(), capacity_));
}

void Heap::explain_failure(const char* routine, std::span<const Request> requests) const {
  if (team_.rank() != 0) return;
  const HeapUsage now = usage();
  log(formatted(
      "{}: cannot allocate {}, and returns null on every PE{}. The heap has {} free, and its "
      "largest gap is {}. Its capacity is {}: {}",
      routine, format_size(total_of(requests)), obstacle_.empty() ? "" : ": " + obstacle_,
      format_size(now.size - now.used), format_size(now.largest_gap), format_size(now.size),
      options_.capacity.origin));
}

}  // namespace symheap::core
