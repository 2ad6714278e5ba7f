// Gives each of a kernel's calls to the fabric that reaches its PE. One test passes a right call on
// the default heap of a near PE, so that a job on one node pays nothing for the others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/atomics.hpp>
#include <symheap/algorithms/barrier.hpp>
#include <symheap/algorithms/rma.hpp>
#include <symheap/transport/ring_fabric.hpp>

namespace symheap::core {

template <class Group>
using DeviceCall = Call<Group, DeviceFabric>;

// A call on a near PE whose addresses have been translated. It numbers PEs as its fabric does.
template <class Group>
struct NearCall : DeviceCall<Group> {
  PeSet callers_pes;
  int callers_pe;
  int index;
  char* found_array = nullptr;
  char* found_word = nullptr;

  SYMHEAP_DEVICE_INLINE NearCall(const DeviceCall<Group>& call, int pe)
      : DeviceCall<Group>(among(call, {0, 1, static_cast<int>(call.fabric.state.near.count)})),
        callers_pes(call.pes),
        callers_pe(pe),
        index(call.pes.world_pe(pe) - call.fabric.state.plain_first) {}

  // These return false if the PE is far, or not valid.
  SYMHEAP_DEVICE_INLINE bool find_pe() {
    // Or the compiler would take the one test apart.
    const auto pe = static_cast<int>(unhoisted(callers_pe));
    index = static_cast<int>(this->fabric.state.near.index_of(callers_pes.world_pe(pe)));
    return both(static_cast<unsigned>(pe) < static_cast<unsigned>(callers_pes.size),
                this->has_pe(index));
  }

  // Both ways end in a distance, not in an address, which keeps the copy's arithmetic uniform.
  SYMHEAP_DEVICE_INLINE bool find(const Extent& remote, const char* argument, const void* local) {
    std::ptrdiff_t distance = this->fabric.early_distance(index);
    if (SYMHEAP_UNLIKELY(!both(is_plain_pe(), is_on_default_heap(remote, local)))) {
      if (!find_pe()) return false;
      distance = distance_further(remote, argument, local);
    }
    found_array = DeviceFabric::moved(remote.address, distance);
    return true;
  }

  SYMHEAP_DEVICE_INLINE bool find(Direction direction, const StridedCopy& c) {
    check_strides(*this, c);  // The extents are made of them.
    return direction == Direction::kPut ? find(c.dest_extent(), "source", c.source)
                                        : find(c.source_extent(), "dest", c.dest);
  }

  template <class T>
  SYMHEAP_DEVICE_INLINE bool find(const char* argument, const T* address) {
    if (!SYMHEAP_UNLIKELY(!find_plainly(address))) return true;
    if (!find_pe()) return false;
    address = reinterpret_cast<const T*>(unhoisted(address_of(address)));
    found_word = DeviceCall<Group>::word(argument, address, index);
    return true;
  }

  template <class T>
  SYMHEAP_DEVICE_INLINE bool find_for_atomics(const T* dest) {
    if (!SYMHEAP_UNLIKELY(!find_plainly_for_atomics(dest))) return true;
    if (!find("dest", dest)) return false;
    this->fabric.require_atomics(found_word, index);
    return true;
  }

  template <class T>
  SYMHEAP_DEVICE_INLINE bool find_plainly_for_atomics(const T* dest) {
    return both(find_plainly(dest), this->fabric.state.pes_without_atomics == 0);
  }

  // False too for a word outside the default heap.
  template <class T>
  SYMHEAP_DEVICE_INLINE bool find_plainly(const T* address) {
    static_assert(sizeof(T) <= sizeof(std::uint64_t));
    found_word = DeviceFabric::moved(address, this->fabric.early_distance(index));
    return both(is_plain_pe(), this->fabric.in_heap(Word{"", address, sizeof(T)}));
  }

  SYMHEAP_DEVICE_INLINE char* array(const Extent& /*remote*/, int /*pe*/, const char* /*argument*/,
                                    const void* /*local*/) const {
    return as_global(found_array);
  }

  SYMHEAP_DEVICE_INLINE char* array(const Extent& /*remote*/, int /*pe*/,
                                    const Extent& /*local*/) const {
    return as_global(found_array);
  }

  // find_for_atomics has seen to it.
  SYMHEAP_DEVICE_INLINE void require_atomics(const char* /*word*/, int /*pe*/) const {}

  SYMHEAP_DEVICE_INLINE char* word(const char* /*argument*/, const void* /*address*/,
                                   int /*pe*/) const {
    return as_global(found_word);
  }

 protected:
  SYMHEAP_DEVICE_INLINE bool is_on_default_heap(const Extent& remote, const void* local) const {
    return both(local != nullptr, this->fabric.in_heap(remote));
  }

  SYMHEAP_DEVICE_INLINE std::ptrdiff_t distance_further(const Extent& remote, const char* argument,
                                                        const void* local) const {
    const DeviceFabric& fabric = this->fabric;
    int row = 0;
    if (remote.count != 0) {
      row = fabric.look_further(remote, index).row;
      if (local == nullptr) fabric.fail({FaultKind::kNullBuffer, argument, 0, remote.count});
    }
    return fabric.state.to_peer[row + index];
  }

  [[nodiscard]] SYMHEAP_DEVICE_INLINE bool is_plain_pe() const {
    return both(static_cast<unsigned>(callers_pe) < static_cast<unsigned>(callers_pes.size),
                static_cast<unsigned>(index) < this->fabric.state.plain_count);
  }
};

// A block's copy to or from a near PE. Only the waves that move data check the arguments.
struct CrewCall : NearCall<Block> {
  using NearCall::NearCall;
  std::ptrdiff_t plain_distance = 0;

  SYMHEAP_DEVICE_INLINE bool is_near() {
    if (SYMHEAP_UNLIKELY(!is_plain_pe()) && !find_pe()) return false;
    plain_distance = fabric.early_distance(index);
    return true;
  }

  SYMHEAP_DEVICE_INLINE char* array(const Extent& remote, int /*pe*/, const char* argument,
                                    const void* local) const {
    return DeviceFabric::moved(remote.address, SYMHEAP_UNLIKELY(!is_on_default_heap(remote, local))
                                                   ? distance_further(remote, argument, local)
                                                   : plain_distance);
  }

  SYMHEAP_DEVICE_INLINE char* array(const Extent& remote, int pe, const Extent& local) const {
    return array(remote, pe, local.argument, local.address);
  }

  template <class T>
  SYMHEAP_DEVICE_INLINE char* word(const char* argument, const T* address, int /*pe*/) const {
    return fabric.locate(Word{argument, address, sizeof(T)}, index);
  }

  template <class Share>
  SYMHEAP_DEVICE_INLINE static void share_out(std::size_t bytes, const Share& share) {
    if (const Crew crew(bytes); Crew::rank() < crew.size()) share(crew);
  }
};

template <class Group>
SYMHEAP_DEVICE_INLINE Call<Group, RingFabric> by_ring(const DeviceCall<Group>& call) {
  return {call.group, {call.fabric}, call.pes};
}

// Has the host do a group's collective.
template <class Group, class Ask>
SYMHEAP_DEVICE_INLINE void delegate(const DeviceCall<Group>& call, shmem_team_t team,
                                    const Ask& ask) {
  live_team(call, team);
  call.group.sync_for_release();
  if (call.group.rank() == 0) {
    release_fence();  // Orders the group's accesses before the host's.
    ask();
  }
  call.group.sync();
}

template <class Group>
SYMHEAP_DEVICE_INLINE void delegate(const DeviceCall<Group>& call, shmem_team_t team) {
  delegate(call, team, [&] {
    submit(call.fabric.state, {RequestKind::kBarrier, team_handle(team), 0, 0, place_in_grid()});
  });
}

template <class Group>
SYMHEAP_DEVICE_INLINE void delegate(const DeviceCall<Group>& call, shmem_team_t team,
                                    const Collective& c, Arithmetic arithmetic) {
  delegate(call, team, [&] {
    submit_collective(call.fabric.state, call.fabric.routine, team_handle(team), c, arithmetic);
  });
}

// A team's barrier, which also completes what has gone to PEs outside the team.
template <class Group>
SYMHEAP_DEVICE_INLINE void meet(const DeviceCall<Group>& call, shmem_team_t handle,
                                std::uint64_t digest = kAlone) {
  Team team;
  if (SYMHEAP_UNLIKELY(!call.fabric.find_near_team(team_handle(handle), team)))
    return delegate(call, handle);
  if (SYMHEAP_UNLIKELY(team_handle(handle) != kWorldHandle && call.fabric.state.ring != nullptr))
    quiet(call);
  barrier(call, team, digest);
}

// A PE that is not valid fails the check on the far side. What that derives from it is not worth
// a register in the caller's loop.
#define SYMHEAP_ROUTE_AS(Near, found, routine, ...) \
  Near near(call, pe);                              \
  if (!(found)) {                                   \
    pe = static_cast<int>(unhoisted(pe));           \
    return routine(by_ring(call), __VA_ARGS__);     \
  }                                                 \
  pe = near.index;                                  \
  return routine<Near>(near, __VA_ARGS__)

#define SYMHEAP_ROUTE(...) SYMHEAP_ROUTE_AS(NearCall<Group>, __VA_ARGS__)

#define SYMHEAP_ROUTE_COPY(found, ...)                       \
  if constexpr (std::is_same_v<Group, Block>) {              \
    SYMHEAP_ROUTE_AS(CrewCall, near.is_near(), __VA_ARGS__); \
  } else {                                                   \
    SYMHEAP_ROUTE(found, __VA_ARGS__);                       \
  }

template <class Group>
SYMHEAP_DEVICE_INLINE void put(const DeviceCall<Group>& call, Completion completion, void* dest,
                               const void* source, std::size_t count, std::uint32_t element,
                               int pe) {
  SYMHEAP_ROUTE_COPY(near.find({"dest", dest, count, element}, "source", source), put, completion,
                     dest, source, count, element, pe);
}

template <class Group>
SYMHEAP_DEVICE_INLINE void get(const DeviceCall<Group>& call, Completion completion, void* dest,
                               const void* source, std::size_t count, std::uint32_t element,
                               int pe) {
  SYMHEAP_ROUTE_COPY(near.find({"source", source, count, element}, "dest", dest), get, completion,
                     dest, source, count, element, pe);
}

template <class Group>
SYMHEAP_DEVICE_INLINE void put_signal(const DeviceCall<Group>& call, Completion completion,
                                      void* dest, const void* source, std::size_t count,
                                      std::uint32_t element, std::uint64_t* sig_addr,
                                      std::uint64_t signal, int sig_op, int pe) {
  SYMHEAP_ROUTE_COPY(near.find({"dest", dest, count, element}, "source", source) &&
                         near.find("sig_addr", sig_addr),
                     put_signal, completion, dest, source, count, element, sig_addr, signal, sig_op,
                     pe);
}

template <class Group>
SYMHEAP_DEVICE_INLINE void copy_strided(const DeviceCall<Group>& call, Direction direction,
                                        const StridedCopy& c, int pe) {
  SYMHEAP_ROUTE_COPY(near.find(direction, c), copy_strided, direction, c, pe);
}

template <class Group>
SYMHEAP_DEVICE_INLINE void update_signal(const DeviceCall<Group>& call, std::uint64_t* sig_addr,
                                         std::uint64_t signal, int sig_op, int pe) {
  SYMHEAP_ROUTE(near.find("sig_addr", sig_addr), update_signal, sig_addr, signal, sig_op, pe);
}

template <class Group, class T>
SYMHEAP_DEVICE_INLINE void put_value(const DeviceCall<Group>& call, T* dest, T value, int pe) {
  SYMHEAP_ROUTE(near.find("dest", dest), put_value, dest, value, pe);
}

template <class Group, class T>
SYMHEAP_DEVICE_INLINE T get_value(const DeviceCall<Group>& call, const T* source, int pe) {
  // The branch is taken while the load is under way.
  if constexpr (std::is_same_v<Group, Thread>) {
    NearCall<Thread> near(call, pe);
    const bool is_plain = near.find_plainly(source);
    const auto raw =
        load_relaxed_if(is_plain, reinterpret_cast<const Bits<sizeof(T)>*>(near.found_word));
    if (!SYMHEAP_UNLIKELY(!is_plain)) return bit_cast<T>(raw);
  }
  SYMHEAP_ROUTE(near.find("source", source), get_value, source, pe);
}

template <class Group, class T>
SYMHEAP_DEVICE_INLINE T fetch_value(const DeviceCall<Group>& call, const T* source, int pe) {
  SYMHEAP_ROUTE(near.find("source", source), fetch_value, source, pe);
}

template <class Group, class T>
SYMHEAP_DEVICE_INLINE void fetch_value_nbi(const DeviceCall<Group>& call, T* fetch, const T* source,
                                           int pe) {
  SYMHEAP_ROUTE(near.find("source", source), fetch_value_nbi, fetch, source, pe);
}

template <class Group, class T>
SYMHEAP_DEVICE_INLINE void update(const DeviceCall<Group>& call, AtomicOp op, T* dest,
                                  std::common_type_t<T> value, int pe) {
  SYMHEAP_ROUTE(near.find_for_atomics(dest), update, op, dest, value, pe);
}

template <class Group, class T>
SYMHEAP_DEVICE_INLINE T fetch_and_update(const DeviceCall<Group>& call, AtomicOp op, T* dest,
                                         std::common_type_t<T> value, int pe,
                                         std::common_type_t<T> cond = {}) {
  if constexpr (std::is_same_v<Group, Thread>) {  // As in get_value.
    using Raw = Bits<sizeof(T)>;
    NearCall<Thread> near(call, pe);
    const bool is_plain = near.find_plainly_for_atomics(dest);
    const Raw seen = apply_remote_atomic_if(is_plain, op, reinterpret_cast<Raw*>(near.found_word),
                                            bit_cast<Raw>(value), bit_cast<Raw>(cond));
    if (!SYMHEAP_UNLIKELY(!is_plain)) {
      if (op == AtomicOp::kCompareSwap) call.fabric.polled(seen != bit_cast<Raw>(cond));
      return bit_cast<T>(seen);
    }
  }
  SYMHEAP_ROUTE(near.find_for_atomics(dest), fetch_and_update, op, dest, value, pe, cond);
}

template <class Group, class T>
SYMHEAP_DEVICE_INLINE void fetch_and_update_nbi(const DeviceCall<Group>& call, T* fetch,
                                                AtomicOp op, T* dest, std::common_type_t<T> value,
                                                int pe, std::common_type_t<T> cond = {}) {
  SYMHEAP_ROUTE(near.find_for_atomics(dest), fetch_and_update_nbi, fetch, op, dest, value, pe,
                cond);
}

#undef SYMHEAP_ROUTE
#undef SYMHEAP_ROUTE_AS
#undef SYMHEAP_ROUTE_COPY

}  // namespace symheap::core
