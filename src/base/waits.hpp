// The waits that are under way in this process, so that another thread can tell of one that stalls.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

namespace symheap::core {

// What the calling thread's waits are put down to from now on. The text outlives them.
void note_routine(const char* routine);

// The PEs that meet. `id` tells apart meetings of the same PEs.
struct Party {
  int start = 0;
  int stride = 0;
  int size = 0;
  std::uint64_t id = 0;

  bool operator==(const Party&) const = default;
};

// Apart from its texts, as plain bytes.
struct WaitFacts {
  // Only other PEs' programs end the first two.
  enum Kind : std::uint8_t { kWord, kMeeting, kService };

  Kind kind = kService;
  bool is_of_kernel = false;  // Then its owner keeps its age.
  bool is_reported = false;
  Party party{};
  std::uint64_t step = 0;  // For a kernel's meeting, these say which one, and the call.
  std::uint64_t digest = 0;
  std::chrono::milliseconds age{};
};

struct Wait : WaitFacts {
  const char* routine = nullptr;
  const char* purpose = "";  // Follows "waits for", unless there is a detail.
  std::string detail;
};

// Lists a wait until it goes out of scope. That takes a few nanoseconds.
class Waiting {
 public:
  Waiting() = default;
  explicit Waiting(const char* purpose) {
    wait_.purpose = purpose;
    list();
  }
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting() {
    if (wait_.routine != nullptr) unlist();
  }

  // For a polling loop, which need not pay for a description at each turn.
  bool is_due() { return ++polls_ % 256 == 0; }

  // Lists it, if it is not yet.
  void edit(const std::function<void(Wait&)>& change);

  // No listed wait ends or changes meanwhile.
  static void for_each(const std::function<void(Wait&)>& visit);

 private:
  void list();
  void unlist();

  Wait wait_;
  unsigned polls_ = 0;
  Waiting* next_ = nullptr;
  Waiting** link_ = nullptr;  // What points to this one.
};

}  // namespace symheap::core
