#include "transport/gpu_courier.hpp"

#include <algorithm>
#include <bit>
#include <bitset>
#include <chrono>
#include <cstring>

#include "base/copy_bytes.hpp"
#include "base/waits.hpp"
#include "transport/errand_kernel.hpp"

namespace symheap::core {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kStageBytes = 2 * kMiB;

// A copy by itself takes about this long, and a kernel as long as a few.
constexpr auto kOneCopy = 2us;
constexpr std::size_t kFew = 8;
constexpr std::size_t kLargestForKernel = 4 * kKiB;

// A kernel that waits in the library looks at the mailbox about this often.
constexpr auto kMailboxRound = 10us;

// Room to give the data the alignment of its other end.
std::size_t data_room(const Errand& errand) { return round_up(errand.bytes, 16) + 16; }

// How many errands from the start one kernel can take.
std::size_t kernel_share(std::span<const Errand> errands) {
  std::size_t count = 0;
  for (std::size_t data = 0; count < std::min<std::size_t>(errands.size(), ErrandList::kMost);
       ++count) {
    data += data_room(errands[count]);
    if (errands[count].bytes > kLargestForKernel || data > ErrandList::kDataBytes) break;
  }
  return count;
}

bool is_atomic(const Errand& errand) {
  return errand.kind == RecordKind::kUpdate || errand.kind == RecordKind::kFetch;
}

GpuErrand::Kind kind_of(const Errand& errand) {
  if (errand.kind == RecordKind::kUpdate) return GpuErrand::Kind::kUpdate;
  if (errand.kind == RecordKind::kFetch) return GpuErrand::Kind::kFetch;
  const bool is_word = errand.bytes <= 8 && std::has_single_bit(errand.bytes) &&
                       address_of(errand.address) % errand.bytes == 0;
  if (errand.kind == RecordKind::kGet)
    return is_word ? GpuErrand::Kind::kLoad : GpuErrand::Kind::kGet;
  return is_word ? GpuErrand::Kind::kStore : GpuErrand::Kind::kPut;
}

// Additions commute, as do loads, so many may go to one word at once. A clash in the filter only
// costs time.
bool need_no_order(std::span<const GpuErrand> group) {
  std::bitset<1U << 16> seen;
  bool all_add = true;
  bool all_load = true;
  bool all_differ = true;
  for (const GpuErrand& errand : group) {
    if (errand.fenced || errand.kind >= GpuErrand::Kind::kPut) return false;
    all_add &= errand.kind == GpuErrand::Kind::kUpdate &&
               errand.op == static_cast<int>(AtomicOp::kAdd) && errand.bytes == group[0].bytes;
    all_load &= errand.kind == GpuErrand::Kind::kLoad;
    const std::size_t place =
        address_of(errand.address) / group[0].bytes * 0x9e3779b97f4a7c15 >> 48;
    all_differ &= errand.bytes == group[0].bytes && !seen[place];
    seen[place] = true;
  }
  return all_add || all_load || all_differ;
}

}  // namespace

struct GpuCourier::Pinned {
  ErrandList list;
  alignas(256) std::array<char, kStageBytes> stage;
};

GpuCourier::GpuCourier(GpuAccess& access, Fail fail)
    : access_(access),
      lane_(access.gpu().side_lane()),
      fail_(std::move(fail)),
      pinned_(std::static_pointer_cast<Pinned>(lane_.allocate_pinned(sizeof(Pinned)))),
      gatekeeper_(access.courier_gate(), pinned_->list.receipt, lane_) {
  access_.gpu().load(errand_kernel());
}

std::size_t GpuCourier::run(std::span<const Errand> errands, int source) {
  std::size_t done = 0;
  for (bool goes_on = true; goes_on && done < errands.size();) {
    const auto share =
        errands.subspan(done, std::max<std::size_t>(kernel_share(errands.subspan(done)), 1));
    if (share.size() > kFew && mailing_for_ != source && try_kernel(share)) {
      done += share.size();
      continue;
    }
    for (const std::size_t end = done + share.size(); goes_on && done < end;) {
      if (!is_atomic(errands[done])) {
        copy_one(errands[done++]);
        continue;
      }
      const std::size_t applied = try_atomics(errands.subspan(done), source);
      done += applied;
      goes_on = applied != 0;
    }
  }
  if (!downloads_.empty()) finish();
  return done;
}

void GpuCourier::finish() {
  if (staged_ == 0) return;
  lane_.wait();
  staged_ = 0;
  for (const Download& download : downloads_)
    copy_bytes(download.to, download.staged, download.bytes);
  downloads_.clear();
}

// Uploads go on while the next message is read, until the stage is full.
char* GpuCourier::stage(std::size_t bytes) {
  const std::size_t room = round_up(bytes + 1, 64);
  if (staged_ + room > kStageBytes) finish();
  return pinned_->stage.data() + (staged_ += room) - room;
}

void GpuCourier::copy_one(const Errand& errand) {
  char* staged = stage(errand.bytes);
  if (errand.kind == RecordKind::kPut) {
    std::memcpy(staged, errand.host, errand.bytes);
    lane_.upload(errand.address, staged, errand.bytes);
  } else {
    lane_.download(staged, errand.address, errand.bytes);
    downloads_.push_back({errand.host, staged, errand.bytes});
  }
}

// Mails the atomics at the front, up to a fence. Returns their count once they are applied, or
// zero.
std::size_t GpuCourier::try_atomics(std::span<const Errand> errands, int source) {
  if (!mailing_for_) {
    finish();
    mailed_.clear();
    for (const Errand& e : errands.first(std::min<std::size_t>(errands.size(), Mailbox::kRoom))) {
      if (!is_atomic(e) || (e.fenced && !mailed_.empty())) break;
      mailed_.push_back({e.address, e.operand, e.expected, e.op, e.bytes});
    }
    if (!access_.post_atomics(mailed_)) return 0;
    mailing_for_ = source;
    const Clock::time_point deadline = Clock::now() + kMailboxRound;
    while (access_.has_mail() && Clock::now() < deadline) pause();
  }
  if (mailing_for_ != source) return 0;
  if (access_.has_mail()) {
    if (!is_visiting_.exchange(true)) {
      launch_later([this] {
        for (; access_.has_mail(); std::this_thread::yield()) access_.visit_mailbox();
        is_visiting_ = false;
      });
    }
    return 0;
  }
  access_.take_results(mailed_);
  for (std::size_t i = 0; i < mailed_.size(); ++i) {
    if (errands[i].host != nullptr)
      copy_bytes(errands[i].host, &mailed_[i].operand, errands[i].bytes);
  }
  mailing_for_.reset();
  return mailed_.size();
}

bool GpuCourier::try_kernel(std::span<const Errand> errands) {
  ErrandList& list = pinned_->list;
  if (!gatekeeper_.is_free()) return false;
  finish();
  std::size_t data = 0;
  for (std::size_t i = 0; i < errands.size(); ++i) {
    const Errand& errand = errands[i];
    GpuErrand& copy =
        list.errands[i] = {errand.address, errand.operand,  errand.expected,
                           errand.bytes,   kind_of(errand), static_cast<std::uint8_t>(errand.op),
                           errand.fenced};
    if (copy.kind == GpuErrand::Kind::kStore) copy_bytes(&copy.value, errand.host, errand.bytes);
    if (copy.kind < GpuErrand::Kind::kPut) continue;
    copy.value = data + address_of(errand.address) % 16;
    data += data_room(errand);
    if (copy.kind == GpuErrand::Kind::kPut)
      copy_bytes(list.data + copy.value, errand.host, errand.bytes);
  }

  for (std::size_t first = 0; first < errands.size(); first += kErrandThreads) {
    const std::span group(list.errands + first,
                          std::min<std::size_t>(errands.size() - first, kErrandThreads));
    if (!need_no_order(group)) continue;
    for (GpuErrand& errand : group) errand.is_in_free_group = true;
  }

  const ErrandRun run{&list, gatekeeper_.issue(), static_cast<unsigned>(errands.size())};
  launch_later([this, run] {
    Gpu& gpu = access_.gpu();
    gpu.launch(gpu.stream(Queue::kErrands), {errand_kernel(), 1, kErrandThreads, &run});
  });
  if (!gatekeeper_.opens_within(200us + kOneCopy * errands.size())) return false;
  const Waiting waiting("the kernel that applies another node's operations to end");
  while (!gatekeeper_.finishes_within(1s, 1)) {
  }

  for (std::size_t i = 0; i < errands.size(); ++i) {
    const GpuErrand::Kind kind = list.errands[i].kind;
    if (kind == GpuErrand::Kind::kFetch || kind == GpuErrand::Kind::kLoad) {
      copy_bytes(errands[i].host, &list.errands[i].value, errands[i].bytes);
    } else if (kind == GpuErrand::Kind::kGet) {
      copy_bytes(errands[i].host, list.data + list.errands[i].value, errands[i].bytes);
    }
  }
  return true;
}

// A launch waits for any thread that is in hipFree, which waits for kernels, which may wait for us.
void GpuCourier::launch_later(std::function<void()> launch) {
  launchers_.run([this, launch = std::move(launch)] {
    try {
      launch();
    } catch (const std::exception& error) {
      fail_(error.what());
    }
  });
}

}  // namespace symheap::core
