#include "network/responder.hpp"

#include <algorithm>

#include "base/copy_bytes.hpp"
#include "base/format.hpp"

namespace symheap::core {
namespace {

// Far more than a source's window lets it send ahead.
constexpr std::uint64_t kFarthestAhead = 1U << 16;

}  // namespace

void Responder::receive(const MessageHeader& header, std::span<const char> records) {
  Inbox& inbox = inboxes_[header.source];
  if (header.sequence - inbox.next > kFarthestAhead || inbox.waiting.contains(header.sequence)) {
    throw Refusal(formatted("it is batch {}, and {} was expected", header.sequence, inbox.next));
  }
  const bool is_next = header.sequence == inbox.next;
  if (is_next && serve(inbox, header, records)) return serve_waiting(header.source, inbox);
  inbox.waiting.emplace(header.sequence, Batch{header, {records.begin(), records.end()}});
  if (is_next) held_up_.push_back(header.source);
}

bool Responder::resume() {
  bool went_on = false;
  for (const int source : std::exchange(held_up_, {})) {
    Inbox& inbox = inboxes_[source];
    const std::pair before{inbox.next, inbox.errands_done};
    serve_waiting(source, inbox);
    went_on |= before != std::pair{inbox.next, inbox.errands_done};
  }
  return went_on;
}

void Responder::serve_waiting(int source, Inbox& inbox) {
  for (auto batch = inbox.waiting.begin();
       batch != inbox.waiting.end() && batch->first == inbox.next;
       batch = inbox.waiting.erase(batch)) {
    if (!serve(inbox, batch->second.header, batch->second.records))
      return held_up_.push_back(source);
  }
}

bool Responder::serve(Inbox& inbox, const MessageHeader& header, std::span<const char> records) {
  if (header.wants_reply != 0 && !inbox.reply)
    inbox.reply = pool_.make(MessageKind::kReply, header.sequence);
  if (inbox.reply) inbox.reply->size = sizeof(MessageHeader);
  decode_records(records, exposures, inbox.reply.get(), errands_);
  if (courier == nullptr && std::ranges::any_of(errands_, &Errand::on_gpu))
    throw Refusal("no GPU is bound");

  const auto end = errands_.end();
  for (auto next = errands_.begin() + static_cast<std::ptrdiff_t>(inbox.errands_done);
       next != end;) {
    if (!next->on_gpu) {
      apply_on_host(header.source, inbox, *next++);
      continue;
    }
    const auto last = std::ranges::find(next, end, false, &Errand::on_gpu);
    next += static_cast<std::ptrdiff_t>(courier->run({next, last}, header.source));
    inbox.errands_done = next - errands_.begin();
    if (next != last) return false;
  }
  inbox.errands_done = 0;
  ++inbox.next;
  if (inbox.reply) {
    if (courier != nullptr) courier->finish();
    outbox_.emplace_back(header.source, std::move(inbox.reply));
  }
  return true;
}

void Responder::apply_on_host(int source, Inbox& inbox, const Errand& errand) {
  if (courier != nullptr)
    courier->finish();                 // The fence may have been on one of the GPU's errands.
  if (errand.fenced) release_fence();  // Stands in for the source's; pairs with a waiter's acquire.
  switch (errand.kind) {
    case RecordKind::kPut: return copy_bytes(errand.address, errand.host, errand.bytes);
    case RecordKind::kGet: return copy_bytes(errand.host, errand.address, errand.bytes);
    case RecordKind::kUpdate:
    case RecordKind::kFetch: {
      const std::uint64_t old =
          apply_atomic(errand.op, errand.address, errand.bytes, errand.operand, errand.expected);
      if (errand.host != nullptr) std::memcpy(errand.host, &old, sizeof old);
      return;
    }
    case RecordKind::kDescribe: {
      const WindowOffer offer = describe(errand.operand, errand.expected);
      std::memcpy(errand.host, &offer, sizeof offer);
      return;
    }
    case RecordKind::kLetter: {
      const std::uint64_t channel = errand.operand;
      Letter& letter = inbox.unfinished[channel];
      letter.reserve(std::min(errand.expected, 16 * kMiB));
      letter.insert(letter.end(), errand.host, errand.host + errand.bytes);
      if (letter.size() < errand.expected) return;
      letters_.emplace(std::pair{source, channel}, std::move(letter));
      inbox.unfinished.erase(channel);
      store_relaxed(&letters_received_, letters_received_ + 1);
    }
  }
}

// A piece is registered when a peer first wants it, so memory that stays local is never pinned.
WindowOffer Responder::describe(std::uint64_t key, std::uint64_t offset) {
  Exposures::Region& region = exposures.checked(key, offset, 0);
  auto& [end, piece] = *region.pieces.upper_bound(offset);
  char* address = region.base + piece.begin;
  const auto enrol = [&, &piece = piece, bytes = end - piece.begin] {
    piece.registration = wire_.register_memory(address, bytes, region.on_gpu);
  };
  if (!piece.registration &&
      (!region.on_gpu || (courier != nullptr && courier->takes_direct_writes())))
    region.on_gpu ? courier->with_gpu(enrol) : enrol();
  WindowOffer offer{piece.begin, end, reinterpret_cast<std::uintptr_t>(address), 0, {}};
  if (piece.registration && piece.registration->key.size() <= offer.key.size()) {
    offer.key_bytes = piece.registration->key.size();
    std::ranges::copy(piece.registration->key, offer.key.begin());
  }
  return offer;
}

std::optional<Letter> Responder::take_letter(int source, std::uint64_t channel) {
  const auto [oldest, end] = letters_.equal_range({source, channel});
  if (oldest == end) return std::nullopt;
  return std::move(letters_.extract(oldest).mapped());
}

}  // namespace symheap::core
