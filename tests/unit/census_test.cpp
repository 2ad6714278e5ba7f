#include "runtime/census.hpp"

#include <gmock/gmock.h>

#include <vector>

namespace symheap::core {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Optional;

Board waiting(std::chrono::milliseconds age, WaitFacts::Kind kind, const Party& party = {},
              Board::State state = Board::kRunning) {
  Board board{state, 1, {}};
  board.notes[0] = {
      {.kind = kind, .party = party, .age = age}, FixedText<112>("call"), FixedText<144>("it")};
  return board;
}

TEST(Census, AThousandPesInOneBarrierAreOneLine) {
  std::vector<Board> census(1000, waiting(60s, WaitFacts::kMeeting, {0, 1, 1000}));
  census[7] = {Board::kRunning};
  census[8] = {};
  EXPECT_EQ(describe_waits(census),
            "\n  PEs 0-6, 9-999: call: has waited 60.0 s for PEs 7-8, which have not arrived"
            "\n  PE 7: not waiting in the library"
            "\n  PE 8: no sign of life; stopped, or in a debugger?");
}

TEST(Census, OnlyThoseWhoCanNeverBeAnsweredAreDeserted) {
  const Party all{0, 1, 3, 5};
  const Board member = waiting(3s, WaitFacts::kMeeting, all);
  const Board reader = waiting(3s, WaitFacts::kWord);
  const Board busy{Board::kRunning};
  const Board finalized = waiting(3s, WaitFacts::kMeeting, {0, 1, 3}, Board::kFinalized);
  const Board exited = waiting(3s, WaitFacts::kMeeting, {0, 1, 3}, Board::kExited);
  const auto verdict = [](const std::vector<Board>& census) { return find_desertion(census); };

  EXPECT_THAT(verdict({member, finalized, member}),
              Optional(HasSubstr("PE 1 called shmem_finalize")));
  EXPECT_THAT(verdict({reader, reader, exited}), Optional(HasSubstr("PE 2 exited")));
  EXPECT_FALSE(verdict({waiting(1s, WaitFacts::kMeeting, all), finalized, exited}));
  EXPECT_FALSE(verdict({member, finalized, busy}));
  EXPECT_FALSE(verdict({finalized, member, waiting(1ms, WaitFacts::kMeeting, all)}));
  EXPECT_FALSE(verdict({reader, reader, finalized}));
  EXPECT_FALSE(verdict({reader, busy, exited}));
  EXPECT_FALSE(verdict({reader, waiting(3s, WaitFacts::kService), exited}));
  EXPECT_FALSE(verdict({finalized, exited, exited}));
}

}  // namespace
}  // namespace symheap::core
