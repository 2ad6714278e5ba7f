// An all-gather among a set of PEs, and agreement on failure, which is all that set-up needs.
#pragma once

#include <cstddef>
#include <functional>
#include <type_traits>
#include <vector>

namespace symheap::core {

class Exchange {
 public:
  Exchange() = default;
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  virtual ~Exchange() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  [[nodiscard]] virtual int pe_of(int rank) const { return rank; }  // Its number in the job.
  virtual void all_gather(void* all, const void* mine, std::size_t bytes) = 0;

  template <class T>
  std::vector<T> gather(const T& mine) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> all(size());
    all_gather(all.data(), &mine, sizeof mine);
    return all;
  }

  void meet() { gather(char{}); }

  // Every member runs a local step. If it throws on any, all throw SharedError with the cause of
  // the lowest such member, so that none is left waiting.
  void together(const std::function<void()>& step);
};

}  // namespace symheap::core
