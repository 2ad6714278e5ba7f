// The origin's side: turns operations into batches.
#include "network/network.hpp"

#include <algorithm>

#include "base/copy_bytes.hpp"

namespace symheap::core {
namespace {

using namespace std::chrono_literals;

// A reply is asked for well before the window is full, so that a stream of puts never stops.
constexpr std::size_t kWindow = 4 * kMiB;
constexpr std::size_t kAskEvery = kMiB;
constexpr std::size_t kLeastLoad = 4 * kKiB;

// An operation this long after the last send is alone. It is a few times what a send costs.
constexpr auto kPause = 20us;

constexpr std::size_t kResultRoom = Message::kCapacity - sizeof(MessageHeader);

// Transfers are cut at whole lines, so no element is torn, and into no small parts.
constexpr std::size_t kLine = 64;
constexpr std::size_t kLeastPart = 4 * kKiB;

std::size_t part_of(std::size_t bytes, std::size_t room) {
  return padded(bytes) <= room ? bytes : room / kLine * kLine;
}

Record record_of(RecordKind kind, const Place& place, std::size_t bytes, AtomicOp op = {}) {
  return {place.key,
          place.offset,
          static_cast<std::uint32_t>(bytes),
          kind,
          static_cast<std::uint8_t>(op),
          0,
          0};
}

Place moved(Place place, std::size_t bytes) {
  place.offset += bytes;
  return place;
}

}  // namespace

void Network::expose(std::uint64_t key, const Exposure& exposure) {
  const Turn turn(*this);
  // All members drop the same pieces at the same time.
  if (!responder_.exposures.set(key, exposure)) return;
  for (Link* link : linked_)
    std::erase_if(link->windows, [&](const Window& window) { return window.key == key; });
}

void Network::use(Courier* courier) {
  const Turn turn(*this);
  responder_.courier = courier;
}

void Network::put(const Place& to, LocalBuffer from, const Strides& strides, Haste haste) {
  Turn turn(*this);
  Link& link = link_to(to.pe);
  for (std::size_t i = 0; i < strides.blocks; ++i) {
    const LocalBuffer block{from.address + i * strides.from, from.on_gpu};
    if (goes_one_sided(to, from, strides.bytes)) {
      move_one_sided(turn, link, true, moved(to, i * strides.to), block, strides.bytes);
    } else {
      put_block(turn, link, moved(to, i * strides.to), block, strides.bytes);
    }
  }
  dispatch(link, haste);
}

void Network::get(LocalBuffer to, const Place& from, const Strides& strides, Haste haste,
                  Stamp stamp) {
  Turn turn(*this);
  Link& link = link_to(from.pe);
  for (std::size_t i = 0; i < strides.blocks; ++i) {
    const LocalBuffer block{to.address + i * strides.to, to.on_gpu};
    if (goes_one_sided(from, to, strides.bytes)) {
      move_one_sided(turn, link, false, moved(from, i * strides.from), block, strides.bytes);
    } else {
      get_block(turn, link, block, moved(from, i * strides.from), strides.bytes, stamp);
    }
  }
  dispatch(link, haste);
}

void Network::update(const Place& word, const AtomicRequest& request, Haste haste) {
  Turn turn(*this);
  Link& link = link_to(word.pe);
  make_room(turn, link, sizeof request.operand);
  std::memcpy(append(link, record_of(RecordKind::kUpdate, word, request.bytes, request.op),
                     sizeof request.operand),
              &request.operand, sizeof request.operand);
  note_write(link);
  dispatch(link, haste);
}

void Network::fetch(LocalBuffer to, const Place& word, const AtomicRequest& request, Haste haste,
                    Stamp stamp) {
  const std::array operands{request.operand, request.expected};
  Turn turn(*this);
  Link& link = link_to(word.pe);
  make_room(turn, link, sizeof operands, request.bytes);
  std::memcpy(
      append(link, record_of(RecordKind::kFetch, word, request.bytes, request.op), sizeof operands),
      operands.data(), sizeof operands);
  note_write(link);
  expect(link, {to.address, request.bytes, to.on_gpu, stamp});
  dispatch(link, haste);
}

void Network::copy_here(bool to_gpu, char* to, const char* from, const Strides& strides) {
  constexpr std::size_t kMostAtOnce = 4096;
  std::vector<Errand> errands;
  const auto run = [&] {
    const Turn turn(*this);
    responder_.courier->run(errands);
    responder_.courier->finish();
    errands.clear();
  };
  std::size_t gathered = 0;
  for (std::size_t i = 0; i < strides.blocks; ++i) {
    for (std::size_t at = 0, part = 0; at < strides.bytes; at += part) {
      part = part_of(strides.bytes - at, kResultRoom);
      char* dest = to + i * strides.to + at;
      char* source = const_cast<char*>(from) + i * strides.from + at;
      errands.push_back({.kind = to_gpu ? RecordKind::kPut : RecordKind::kGet,
                         .bytes = static_cast<std::uint32_t>(part),
                         .address = to_gpu ? dest : source,
                         .host = to_gpu ? source : dest});
      gathered += part;
      if (gathered < kWindow && errands.size() < kMostAtOnce) continue;
      run();
      gathered = 0;
    }
  }
  if (!errands.empty()) run();
}

Network::Mark Network::begin_quiet() {
  const Turn turn(*this);
  for (Link* link : written_) {
    link->is_listed_as_written = false;
    link->expects_quiet = true;
    if (link->written > link->asked) send_batch(*link, true);
  }
  written_.clear();
  lone_sends_ = 0;
  return {fetches_.next(), receipts_.next()};
}

void Network::send_letter(int pe, std::uint64_t channel, std::span<const char> body,
                          std::span<const char> trailer) {
  const Place whole{pe, channel, body.size() + trailer.size(), false};
  Turn turn(*this);
  Link& link = link_to(pe);
  for (std::span<const char> rest : {body, trailer}) {
    while (!rest.empty()) {
      const std::size_t part =
          part_of(rest.size(), make_room(turn, link, std::min(rest.size(), kLeastPart)));
      std::memcpy(append(link, record_of(RecordKind::kLetter, whole, part), part), rest.data(),
                  part);
      rest = rest.subspan(part);
    }
  }
  send_batch(link);
}

Letter Network::receive_letter(int pe, std::uint64_t channel, const Party& party) {
  Turn turn(*this);
  link_to(pe);  // So that its silence is noticed.
  for (;;) {
    if (std::optional<Letter> letter = responder_.take_letter(pe, channel))
      return *std::move(letter);
    turn.wait_until(
        [this, seen = responder_.letters_received()] {
          return responder_.letters_received() != seen;
        },
        party);
  }
}

Link& Network::link_to(int pe) {
  if (!links_[pe]) linked_.push_back((links_[pe] = std::make_unique<Link>(pe)).get());
  return *links_[pe];
}

// Opens a batch with room for one more record, and returns the room for its payload.
std::size_t Network::make_room(Turn& turn, Link& link, std::size_t least,
                               std::size_t least_results) {
  const auto may_send = [&] { return link.load <= kWindow && link.one_sided_puts == 0; };
  while (!link.batch || link.batch->room() < sizeof(Record) + padded(least) ||
         kResultRoom - link.results.result_bytes < padded(least_results)) {
    if (link.batch) {
      send_batch(link);
      progress();
    }
    turn.wait_until(may_send);
    if (link.batch || !may_send()) continue;  // Another thread has come between.
    link.batch = pool_.make(MessageKind::kRequests, link.sent + 1);
    if (!std::exchange(link.is_listed_as_open, true)) open_.push_back(&link);
  }
  return link.batch->room() - sizeof(Record);
}

char* Network::append(Link& link, const Record& record, std::size_t payload) {
  char* end = link.batch->extend(sizeof record + padded(payload)) + sizeof record + padded(payload);
  std::memset(end - 8, 0, 8);
  link.last_record = new (end - padded(payload) - sizeof record) Record(record);
  const std::uint64_t fences = fences_.load(std::memory_order_relaxed);
  link.last_record->fenced = std::exchange(link.fences, fences) != fences ? 1 : 0;
  return end - padded(payload);
}

// A kernel's transfer arrives in cells, which are joined again. Words stay apart, and so whole.
char* Network::append_or_join(Link& link, const Record& record, std::size_t payload) {
  Record* last = link.last_record;
  if (last == nullptr || (last->bytes | record.bytes) % kLine != 0 || last->kind != record.kind ||
      last->key != record.key || last->offset + last->bytes != record.offset ||
      link.fences != fences_)
    return append(link, record, payload);
  last->bytes += record.bytes;
  return link.batch->extend(payload);
}

void Network::note_write(Link& link) {
  link.written = link.sent + 1;
  if (!std::exchange(link.is_listed_as_written, true)) written_.push_back(&link);
}

void Network::expect(Link& link, const Landing& landing) {
  if (!link.results.fetch) link.results.fetch = fetches_.open();
  link.results.result_bytes += padded(landing.bytes);
  link.results.landings.push_back(landing);
}

void Network::put_block(Turn& turn, Link& link, const Place& to, LocalBuffer from,
                        std::size_t bytes) {
  for (std::size_t at = 0, part = 0; at < bytes; at += part) {
    part = part_of(bytes - at, make_room(turn, link, std::min(bytes - at, kLeastPart)));
    char* data = append_or_join(link, record_of(RecordKind::kPut, moved(to, at), part), part);
    note_write(link);
    if (from.on_gpu) {
      reads_.push_back({.kind = RecordKind::kGet,
                        .bytes = static_cast<std::uint32_t>(part),
                        .address = from.address + at,
                        .host = data});
    } else {
      copy_bytes(data, from.address + at, part);
    }
  }
}

void Network::get_block(Turn& turn, Link& link, LocalBuffer to, const Place& from,
                        std::size_t bytes, Stamp stamp) {
  for (std::size_t at = 0, part = 0; at < bytes; at += part) {
    make_room(turn, link, 0, std::min(bytes - at, kLeastPart));
    part = part_of(bytes - at, kResultRoom - link.results.result_bytes);
    append_or_join(link, record_of(RecordKind::kGet, moved(from, at), part), 0);
    expect(link, {to.address + at, static_cast<std::uint32_t>(part), to.on_gpu, stamp});
  }
}

void Network::read_sources() {
  if (reads_.empty()) return;
  responder_.courier->run(reads_);
  reads_.clear();
}

// The first operation after a pause or a wait leaves at once, and so does a flag that follows it
// after a fence. The rest are batched until a batch is full, a thread polls, or the library's own
// thread next looks.
void Network::dispatch(Link& link, Haste haste) {
  read_sources();
  if (!link.batch) return;
  if (haste == Haste::kIfAlone && !has_open_batches_.load(std::memory_order_relaxed)) {
    if (Clock::now() - last_send_ > kPause) lone_sends_ = 0;
    if (lone_sends_ <= link.last_record->fenced) {
      ++lone_sends_;
      // A program that has followed a put with a quiet will probably do so again.
      return send_batch(link, link.written > link.sent && std::exchange(link.expects_quiet, false));
    }
  }
  if (haste == Haste::kIfAlone || !has_open_batches_) rouse_thread();
  if (haste == Haste::kIfAlone) has_open_batches_.store(true, std::memory_order_relaxed);
}

void Network::send_batch(Link& link, bool wants_reply) {
  read_sources();
  OwnedMessage batch =
      link.batch ? std::move(link.batch) : pool_.make(MessageKind::kRequests, link.sent + 1);
  link.last_record = nullptr;
  ++link.sent;
  const std::size_t load = std::max(batch->size + link.results.result_bytes, kLeastLoad);
  link.load += load;
  link.unasked_load += load;
  if (wants_reply || link.results.fetch || link.unasked_load >= kAskEvery) {
    batch->header().wants_reply = 1;
    link.asked = link.results.sequence = link.sent;
    link.results.receipt = receipts_.open();
    link.results.load = std::exchange(link.unasked_load, 0);
    link.awaited.push_back(std::exchange(link.results, {}));
  }
  wire_->send(link.pe, std::move(batch));
  last_send_ = Clock::now();
  rouse_thread();
}

// Where each reply lets one more request follow, batches would otherwise shrink to one, and stay
// so.
void Network::send_open_batches() {
  constexpr std::size_t kEnoughUnderWay = 4;
  std::erase_if(open_, [&](Link* link) {
    if (link->batch && link->awaited.size() >= kEnoughUnderWay) return false;
    link->is_listed_as_open = false;
    if (link->batch) send_batch(*link);
    return true;
  });
  has_open_batches_.store(!open_.empty(), std::memory_order_relaxed);
}

}  // namespace symheap::core
