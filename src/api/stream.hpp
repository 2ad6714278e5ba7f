// What the generated forwards call for a stream. Each checks its arguments at once, and then only
// queues copies, stores and kernels. All state that changes is on the GPU, so a captured graph
// replays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "api/host.hpp"

namespace symheap::core {

struct StreamCall {
  void* stream;
  const char* routine;
};

void put(const StreamCall& call, Completion completion, void* dest, const void* source,
         std::size_t count, std::uint32_t element, int pe);
void get(const StreamCall& call, Completion completion, void* dest, const void* source,
         std::size_t count, std::uint32_t element, int pe);
void copy_strided(const StreamCall& call, Direction direction, const StridedCopy& c, int pe);
void put_signal(const StreamCall& call, Completion completion, void* dest, const void* source,
                std::size_t count, std::uint32_t element, std::uint64_t* sig_addr,
                std::uint64_t signal, int sig_op, int pe);
void update_signal(const StreamCall& call, std::uint64_t* sig_addr, std::uint64_t signal,
                   int sig_op, int pe);
void quiet(const StreamCall& call);
void barrier_all(const StreamCall& call);
int team_sync(const StreamCall& call, shmem_team_t team);
int collective(const StreamCall& call, shmem_team_t team, const Collective& c,
               Arithmetic arithmetic = {});

void queue_store(const StreamCall& call, const Word& dest, std::uint64_t value, int pe);
void queue_wait(const StreamCall& call, const Word& ivar, int cmp, std::uint64_t target,
                bool is_signed);

template <class T>
void put_value(const StreamCall& call, T* dest, T value, int pe) {
  queue_store(call, {"dest", dest, sizeof(T)}, bit_cast<Bits<sizeof(T)>>(value), pe);
}

template <class T>
void wait_until(const StreamCall& call, const char* argument, const T* ivar, int cmp, T target) {
  queue_wait(call, {argument, ivar, sizeof(T)}, cmp, target, std::is_signed_v<T>);
}

}  // namespace symheap::core
