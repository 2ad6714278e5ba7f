"""Which rows of the API table rocSHMEM has, and under what names."""

from typing import Iterator

from dialect import BLOCK, PLAIN, STREAM, Dialect, Rule
from element_types import types
from vendors import (ALL, ARITHMETIC, AS_BITS, ATOMICS, ELEMENTS, GROUPS, IN_KERNELS, LOGIC, NUMBERS, SHARED,
                     TRANSFERS, WAIT_SETS)

CTX = "rocshmem_ctx_t"
AS_UNSIGNED = {"char": "uchar", "schar": "uchar", "short": "ushort", "int": "uint", "long": "ulong",
               "longlong": "ulonglong", "ptrdiff": "ulong"}
WAITED_AS = {"int8": "schar", "uint8": "uchar", "int16": "short", "uint16": "ushort"}
WIDTHS = {**dict.fromkeys("float int uint int32 uint32".split(), "32"),
          **dict.fromkeys("double long ulong longlong ulonglong int64 uint64 size ptrdiff".split(), "64")}
INTEGERS = tuple(t for t in NUMBERS if t not in types("float double"))


def rocshmem_collectives() -> Iterator[Rule]:
    """They take a context that they do not need, and count in ints. A work-group's moves return nothing."""
    for verb in ("alltoall", "broadcast", "fcollect"):
        for stem, variants in ((f"$N_{verb}", ELEMENTS), (f"{verb}mem", ())):
            for caller in GROUPS:
                yield Rule(stem, variants, (caller,), stem, AS_BITS, "", caller == BLOCK, "int")
                yield Rule(f"ctx_{stem}", variants, (caller,), stem, AS_BITS, CTX, caller == BLOCK, "int")
    yield Rule("ctx_$N_broadcast", ELEMENTS, (PLAIN,), "$N_broadcast", AS_BITS, CTX, True, "int")
    # An active set moves only elements of 32 and 64 bits.
    yield Rule("ctx_$N_broadcast", types(" ".join(WIDTHS)), (PLAIN,), "broadcast$N", WIDTHS, CTX, True, "int")
    for op in ARITHMETIC + LOGIC:
        variants, stand_ins = (INTEGERS, AS_UNSIGNED) if op in LOGIC else (ELEMENTS, {})
        for verb in ("reduce", "reduce_scatter"):
            yield Rule(f"ctx_$N_{op}_{verb}", variants, ALL, f"$N_{op}_{verb}", stand_ins, CTX, False, "int")


ROCSHMEM = Dialect([
    *(rule for rule in SHARED if rule.stem != "align"), Rule("ctx_destroy"), Rule("team_split_2d"),
    *(rule for ctx in ("", "ctx_") for rule in (
        *(Rule(f"{ctx}$N_{verb}{suffix}", ELEMENTS, IN_KERNELS, stand_ins=AS_BITS)
          for verb, suffix in TRANSFERS),
        *(Rule(f"{ctx}{verb}mem{suffix}", callers=IN_KERNELS) for verb, suffix in TRANSFERS),
        *(Rule(f"{ctx}$N_{verb}", ELEMENTS, stand_ins=AS_BITS) for verb in "pg"),
        *(Rule(f"{ctx}$N_atomic_{op}", variants) for op, variants in ATOMICS.items()),
        *(Rule(ctx + stem) for stem in ("fence", "quiet", "pe_quiet", "signal_add", "signal_set")))),
    Rule("signal_fetch", callers=IN_KERNELS), Rule("signal_wait_until"),
    *(Rule(f"$N_{verb}", NUMBERS, stand_ins=WAITED_AS)
      for verb in ("wait_until", "test", *(f"wait_until_{which}" for which in WAIT_SETS))),
    Rule("barrier_all", callers=ALL), Rule("sync_all", callers=ALL),
    Rule("barrier", callers=IN_KERNELS, target="barrier_all"),
    *(Rule(stem, callers=(PLAIN, STREAM), target="team_sync", is_void=True)
      for stem in ("barrier", "team_sync")),
    *(Rule(stem, callers=IN_KERNELS, target="team_sync", ignored_first=CTX, is_void=True)
      for stem in ("ctx_barrier", "ctx_sync")),
    *(Rule(stem, callers=(STREAM,), is_void=True)
      for stem in ("quiet", "putmem", "getmem", "putmem_signal", "signal_add", "signal_set",
                   "signal_wait_until", "alltoallmem", "broadcastmem")),
    *rocshmem_collectives(),
], lambda stem, caller: f"rocshmem_{stem}{caller.replace(BLOCK, '_wg')}", {})
