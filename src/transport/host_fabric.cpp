// What a host thread cannot do with a load or a store.
#include "transport/host_fabric.hpp"

#include <atomic>
#include <string_view>
#include <vector>

#include "network/network.hpp"
#include "transport/proxy.hpp"
#include "transport/tiles.hpp"

namespace symheap::core {
namespace {

using Remote = HostFabric::Remote;
using Way = GpuAccess::Way;

// Moves GPU memory through the host, where no one copier reaches both ends.
template <class Read, class Write>
void bounce(const Strides& strides, const Read& read, const Write& write) {
  std::vector<char> buffer(std::min(strides.bytes * strides.blocks, 2 * kMiB));
  for_each_tile(strides, buffer.size(), [&](const Tile& tile) {
    read(buffer.data(), tile.from, tile.packing);
    write(tile.to, buffer.data(), tile.unpacking);
  });
}

void copy_mapped(const HostView& view, char* to, bool to_gpu, const char* from, bool from_gpu,
                 const Strides& strides) {
  if (!to_gpu && !from_gpu) {
    copy_blocks(to, from, strides);
  } else if (!view.serves_kernels()) {
    view.gpu->copy(to, from, strides,
                   !from_gpu ? Way::kUpload
                   : !to_gpu ? Way::kDownload
                             : Way::kWithinGpu);
  } else if (to_gpu != from_gpu) {
    view.network->copy_here(to_gpu, to, from, strides);
  } else {
    bounce(
        strides,
        [&](char* buffer, std::size_t at, const Strides& part) {
          view.network->copy_here(false, buffer, from + at, part);
        },
        [&](std::size_t at, char* buffer, const Strides& part) {
          view.network->copy_here(true, to + at, buffer, part);
        });
  }
}

bool is_gpu_memory(const HostFabric& fabric, const void* local) {
  return fabric.view.serves_kernels() ? fabric.buffer_at(local).on_gpu
                                      : fabric.view.gpu->gpu().holds(local);
}

// The network's own way into the GPU reaches only heaps.
bool is_beyond_network(const HostFabric& fabric, const void* local) {
  return fabric.view.gpu != nullptr && !fabric.buffer_at(local).on_gpu &&
         fabric.view.gpu->gpu().is_on_any_gpu(local);
}

void finish_copies(const HostView& view, const char* routine) {
  note_routine(routine);
  if (view.gpu != nullptr) view.gpu->finish();
}

Remote moved_on(Remote remote, std::size_t bytes) {
  remote.address += bytes;
  return remote;
}

}  // namespace

Place place_of(const Remote& far) {
  const Segment& segment = *far.indirect;
  return {far.pe, segment.key, address_of(far.address) - kFarPeer - address_of(segment.base),
          segment.gpu != nullptr};
}

// Scrambled, so that callers who take turns do not each see every nth number.
std::uint32_t HostFabric::arbitrary() {
  static std::atomic<std::uint32_t> calls = 0;
  std::uint32_t bits = calls.fetch_add(1, std::memory_order_relaxed) * 0x9e3779b1U % (1U << 31);
  return bits ^ bits >> 15;
}

bool HostFabric::is_only_read(const char* argument) {
  return std::string_view(argument) == "source" || std::string_view(argument) == "send_counts";
}

LocalBuffer HostFabric::buffer_at(const void* local) const {
  const Segment* segment = view.has_gpu() ? find(Word{"", local, 1}) : nullptr;
  return {static_cast<char*>(const_cast<void*>(local)),
          segment != nullptr && segment->gpu != nullptr};
}

void HostFabric::put_indirectly(const HostView& view, const char* routine, const Remote& to,
                                const void* source, const Strides& strides, bool more_follows) {
  note_routine(routine);
  const HostFabric fabric{view};
  const auto* from = static_cast<const char*>(source);
  if (strides.bytes == 0 || strides.blocks == 0) return;
  if (!to.is_far())
    return copy_mapped(view, to.address, to.on_gpu(), from, is_gpu_memory(fabric, from), strides);
  const Haste haste = more_follows ? Haste::kMoreFollows : Haste::kIfAlone;
  if (!is_beyond_network(fabric, from))
    return view.network->put(place_of(to), fabric.buffer_at(from), strides, haste);
  bounce(
      strides,
      [&](char* buffer, std::size_t at, const Strides& part) {
        view.gpu->copy(buffer, from + at, part,
                       view.gpu->gpu().holds(from) ? Way::kDownload : Way::kAny);
        view.gpu->finish();
      },
      [&](std::size_t at, char* buffer, const Strides& part) {
        view.network->put(place_of(moved_on(to, at)), {buffer}, part, haste);
        view.network->settle();
      });
}

void HostFabric::get_indirectly(const HostView& view, const char* routine, void* dest,
                                const Remote& from, const Strides& strides) {
  note_routine(routine);
  const HostFabric fabric{view};
  auto* to = static_cast<char*>(dest);
  if (strides.bytes == 0 || strides.blocks == 0) return;
  if (!from.is_far())
    return copy_mapped(view, to, is_gpu_memory(fabric, to), from.address, from.on_gpu(), strides);
  if (!is_beyond_network(fabric, to))
    return view.network->get(fabric.buffer_at(to), place_of(from), strides, Haste::kIfAlone);
  bounce(
      strides,
      [&](char* buffer, std::size_t at, const Strides& part) {
        view.network->get({buffer}, place_of(moved_on(from, at)), part, Haste::kIfAlone);
        view.network->settle();
      },
      [&](std::size_t at, char* buffer, const Strides& part) {
        view.gpu->copy(to + at, buffer, part, view.gpu->gpu().holds(to) ? Way::kUpload : Way::kAny);
        view.gpu->finish();
      });
}

std::uint64_t HostFabric::load_indirectly(const HostView& view, const char* routine, Remote from,
                                          std::size_t bytes) {
  note_routine(routine);
  std::uint64_t value = 0;
  auto* to = reinterpret_cast<char*>(&value);
  if (from.is_far()) {
    std::uint64_t done = 0;
    view.network->get({to}, place_of(from), {bytes}, Haste::kIfAlone, {&done, 1});
    view.network->await(Stamp{&done, 1});
  } else if (view.serves_kernels()) {
    view.network->copy_here(false, to, from.address, {bytes});
  } else {
    value = view.gpu->load(from.address, bytes);
  }
  return value;
}

void HostFabric::store_indirectly(const HostView& view, const char* routine, Remote to,
                                  std::uint64_t value, std::size_t bytes) {
  note_routine(routine);
  auto* from = reinterpret_cast<char*>(&value);
  if (to.is_far()) return view.network->put(place_of(to), {from}, {bytes}, Haste::kIfAlone);
  if (view.serves_kernels()) return view.network->copy_here(true, to.address, from, {bytes});
  view.gpu->store(to.address, value, bytes);
}

std::uint64_t HostFabric::fetch_indirectly(const HostView& view, const char* routine, Remote word,
                                           const AtomicRequest& a) {
  note_routine(routine);
  if (!word.is_far()) return view.gpu->atomic(a.op, word.address, a.operand, a.expected, a.bytes);
  std::uint64_t old = 0;
  std::uint64_t done = 0;
  view.network->fetch({reinterpret_cast<char*>(&old)}, place_of(word), a, Haste::kIfAlone,
                      {&done, 1});
  view.network->await(Stamp{&done, 1});
  return old;
}

void HostFabric::update_indirectly(const HostView& view, const char* routine, Remote word,
                                   const AtomicRequest& a) {
  note_routine(routine);
  if (word.is_far()) return view.network->update(place_of(word), a, Haste::kIfAlone);
  fetch_indirectly(view, nullptr, word, a);
}

void HostFabric::fetch_later(const HostView& view, const char* routine, void* local, Remote word,
                             const AtomicRequest& a) {
  note_routine(routine);
  const HostFabric fabric{view};
  if (word.is_far() && !is_beyond_network(fabric, local))
    return view.network->fetch(fabric.buffer_at(local), place_of(word), a, Haste::kIfAlone);
  const std::uint64_t old = word.indirect != nullptr
                                ? fetch_indirectly(view, nullptr, word, a)
                                : apply_atomic(a.op, word.address, a.bytes, a.operand, a.expected);
  if (is_gpu_memory(fabric, local)) return view.gpu->store(static_cast<char*>(local), old, a.bytes);
  copy_bytes(local, &old, a.bytes);
}

void HostFabric::settle_queues(const HostView& view, const char* routine) {
  finish_copies(view, routine);
  if (view.network != nullptr) view.network->settle();
}

// A PE that is near for one kind of memory and far for another has no one order.
void HostFabric::fence_queues(const HostView& view, const char* routine) {
  if (view.has_two_ways) return quiet_queues(view, routine);
  finish_copies(view, routine);
  if (view.proxy != nullptr) view.proxy->drain();
  if (view.network != nullptr) view.network->fence();
}

void HostFabric::quiet_queues(const HostView& view, const char* routine) {
  finish_copies(view, routine);
  if (view.proxy != nullptr) view.proxy->drain();
  if (view.network != nullptr) view.network->await(view.network->begin_quiet());
}

void HostFabric::poll_network(const HostView& view) { view.network->poll(); }

}  // namespace symheap::core
