// The target's side of the network: checks each batch whole, and then applies it, in the order in
// which its source sent them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "network/courier.hpp"
#include "network/exposures.hpp"

namespace symheap::core {

// Bytes from one PE to another, for a collective.
using Letter = std::vector<char>;

// Turns records into errands, with their results in `reply`, which may be null if there are none.
// Throws Refusal, and touches no exposed memory.
void decode_records(std::span<const char> records, Exposures& exposures, Message* reply,
                    std::vector<Errand>& errands);

class Responder {
 public:
  using Outbox = std::vector<std::pair<int, OwnedMessage>>;

  Responder(MessagePool& pool, Wire& wire, Outbox& outbox)
      : pool_(pool), wire_(wire), outbox_(outbox) {}

  Exposures exposures;
  Courier* courier = nullptr;

  // Throws Refusal.
  void receive(const MessageHeader& header, std::span<const char> records);

  // A batch that waits for a GPU holds back only its own source. Returns whether any went on.
  bool resume();
  [[nodiscard]] bool is_held_up() const { return !held_up_.empty(); }

  [[nodiscard]] std::uint64_t letters_received() const { return load_relaxed(&letters_received_); }
  std::optional<Letter> take_letter(int source, std::uint64_t channel);

 private:
  struct Batch {
    MessageHeader header;
    std::vector<char> records;
  };

  struct Inbox {
    std::uint64_t next = 1;
    std::map<std::uint64_t, Batch> waiting;
    std::size_t errands_done = 0;  // Of the next batch, with the results so far.
    OwnedMessage reply;
    std::map<std::uint64_t, Letter> unfinished;
  };

  bool serve(Inbox& inbox, const MessageHeader& header, std::span<const char> records);
  void serve_waiting(int source, Inbox& inbox);
  void apply_on_host(int source, Inbox& inbox, const Errand& errand);
  WindowOffer describe(std::uint64_t key, std::uint64_t offset);

  MessagePool& pool_;
  Wire& wire_;
  Outbox& outbox_;
  std::unordered_map<int, Inbox> inboxes_;
  std::vector<int> held_up_;
  std::vector<Errand> errands_;
  std::multimap<std::pair<int, std::uint64_t>, Letter> letters_;
  std::uint64_t letters_received_ = 0;
};

}  // namespace symheap::core
