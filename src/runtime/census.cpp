#include "runtime/census.hpp"

#include <algorithm>
#include <vector>

#include "base/format.hpp"

namespace symheap::core {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostLines = 24;

// Whatever a PE sent before it left has arrived by then.
constexpr auto kForsaken = 2s;

// Such as "PE 3" or "PEs 0-2, 5".
std::string name_pes(std::vector<int> pes) {
  constexpr int kMostRuns = 12;
  std::ranges::sort(pes);
  pes.erase(std::unique(pes.begin(), pes.end()), pes.end());
  std::string text = pes.size() == 1 ? "PE " : "PEs ";
  for (std::size_t first = 0, runs = 0; first < pes.size(); ++runs) {
    if (runs == kMostRuns) return text + formatted(" and {} more", pes.size() - first);
    std::size_t last = first;
    while (last + 1 < pes.size() && pes[last + 1] == pes[last] + 1) ++last;
    text += formatted("{}{}", first == 0 ? "" : ", ", pes[first]);
    if (last != first) text += formatted("-{}", pes[last]);
    first = last + 1;
  }
  return text;
}

template <class Test>
std::vector<int> pes_where(Census census, const Test& test) {
  std::vector<int> pes;
  for (std::size_t pe = 0; pe < census.size(); ++pe) {
    if (test(census[pe])) pes.push_back(static_cast<int>(pe));
  }
  return pes;
}

// The members of each meeting that are not in it, found once for all that are.
class Absences {
 public:
  explicit Absences(Census census) : census_(census) {}

  std::vector<int> from(const Party& party) {
    const auto known = std::ranges::find(known_, party, &Meeting::party);
    if (known != known_.end()) return known->absent;
    std::vector<int> absent;
    for (int rank = 0; rank < party.size; ++rank) {
      const int pe = party.start + rank * party.stride;
      if (!std::ranges::contains(census_[pe].waits(), party, &WaitNote::party))
        absent.push_back(pe);
    }
    return known_.emplace_back(Meeting{party, absent}).absent;
  }

 private:
  struct Meeting {
    Party party;
    std::vector<int> absent;
  };

  Census census_;
  std::vector<Meeting> known_;
};

bool is_forsaken(const WaitNote& wait) {
  return wait.kind != WaitFacts::kService && wait.age >= kForsaken;
}

// The parties in which some member has not waited for long. It may yet end the others' waits, since
// a broadcast's early members can be gone by then.
std::vector<Party> moving_parties(Census census) {
  std::vector<Party> parties;
  for (const Board& board : census) {
    for (const WaitNote& wait : board.waits()) {
      if (!board.has_left() && !is_forsaken(wait) && !std::ranges::contains(parties, wait.party))
        parties.push_back(wait.party);
    }
  }
  return parties;
}

}  // namespace

std::string describe_waits(Census census) {
  struct Line {
    std::string caller;
    std::string purpose;
    std::vector<int> pes = {};
    std::chrono::milliseconds age{};
  };
  std::vector<Line> lines;
  std::size_t unlisted = 0;
  Absences absences(census);
  for (std::size_t pe = 0; pe < census.size(); ++pe) {
    for (const WaitNote& wait : census[pe].waits()) {
      if (wait.age < kWorthALine) continue;
      Line mine{std::string(wait.caller.view()), std::string(wait.purpose.view())};
      if (const std::vector<int> absent = absences.from(wait.party); !absent.empty()) {
        mine.purpose = formatted("{}, which {} not arrived", name_pes(absent),
                                 absent.size() == 1 ? "has" : "have");
      }
      auto line = std::ranges::find_if(lines, [&](const Line& other) {
        return other.caller == mine.caller && other.purpose == mine.purpose;
      });
      if (line == lines.end() && lines.size() == kMostLines) {
        ++unlisted;
        continue;
      }
      if (line == lines.end()) line = lines.insert(line, std::move(mine));
      line->pes.push_back(static_cast<int>(pe));
      line->age = std::max(line->age, wait.age);
    }
  }

  std::string text;
  for (const Line& line : lines) {
    text += formatted("\n  {}: {}: has waited {:.1f} s for {}", name_pes(line.pes), line.caller,
                      std::chrono::duration<double>(line.age).count(), line.purpose);
  }
  if (unlisted != 0) text += formatted("\n  and {} other waits", unlisted);
  const auto add = [&](const char* what, const auto& test) {
    if (const std::vector<int> pes = pes_where(census, test); !pes.empty())
      text += formatted("\n  {}: {}", name_pes(pes), what);
  };
  add("not waiting in the library", [](const Board& board) {
    return board.state == Board::kRunning &&
           std::ranges::none_of(board.waits(), [](auto& wait) { return wait.age >= kWorthALine; });
  });
  add("no sign of life; stopped, or in a debugger?",
      [](const Board& board) { return board.state == Board::kSilent; });
  return text;
}

// A meeting needs every member. A word can be set by anyone, so only a job in which all the others
// wait, for a PE that never said it was done, is taken for stuck.
std::optional<std::string> find_desertion(Census census) {
  const auto verdict = [&](const std::vector<int>& pes) {
    const bool exited = census[pes[0]].state == Board::kExited;
    return formatted("{} {} while others wait for {}:{}", name_pes(pes),
                     exited ? "exited" : "called shmem_finalize", pes.size() == 1 ? "it" : "them",
                     describe_waits(census));
  };
  Absences absences(census);
  const std::vector<Party> moving = moving_parties(census);
  bool all_wait = true;
  for (const Board& board : census) {
    if (board.has_left()) continue;
    all_wait &= std::ranges::any_of(board.waits(), is_forsaken);
    for (const WaitNote& wait : board.waits()) {
      if (!is_forsaken(wait) || std::ranges::contains(moving, wait.party)) continue;
      const std::vector<int> absent = absences.from(wait.party);
      if (!absent.empty() &&
          std::ranges::all_of(absent, [&](int pe) { return census[pe].has_left(); }))
        return verdict(absent);
    }
  }
  const std::vector<int> exited =
      pes_where(census, [](const Board& board) { return board.state == Board::kExited; });
  if (all_wait && !exited.empty() && !std::ranges::all_of(census, &Board::has_left))
    return verdict(exited);
  return std::nullopt;
}

}  // namespace symheap::core
