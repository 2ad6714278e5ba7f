// histogram.c in the typed C++ API.
//   mpirun -n 4 histogram
#include <cstdio>
#include <symheap/symheap.hpp>

constexpr int kDigits = 10;
constexpr int kSquares = 1000;

int main() {  // NOLINT(bugprone-exception-escape): the library has printed the cause.
  const symheap::Session session;
  const symheap::Team world;
  const int me = world.rank();
  const symheap::Array<long> counts(kDigits);
  const symheap::Subteam evens(world, 0, 2, (world.size() + 1) / 2);

  long mine[kDigits] = {};
  for (long n = 0; n < kSquares; ++n) ++mine[(n + me) * (n + me) % kDigits];
  symheap::put(counts, mine, me);
  symheap::reduce(evens, counts, counts);
  symheap::get(mine, counts, me);

  if (me == 0) std::printf("%ld of %d squares end in 6\n", mine[6], kSquares * evens.size());
  return me != 0 || mine[6] == kSquares * evens.size() / 5 ? 0 : 1;
}
