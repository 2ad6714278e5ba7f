"""Which rows of the API table NVSHMEM has, and under what names."""

from typing import Iterator

from dialect import HALVES, PLAIN, STREAM, WAVE, Dialect, Rule
from element_types import BITWISE_REDUCIBLE, SIZED, SYNC
from vendors import ALL, ARITHMETIC, AS_BITS, ATOMICS, ELEMENTS, LOGIC, SHARED, TRANSFERS, WAIT_SETS


def nvshmem_name(stem: str, caller: str) -> str:
    if caller == PLAIN:
        return f"nvshmem_{stem}".replace("nvshmem_x_", "nvshmemx_")
    return f"nvshmemx_{stem}{caller.replace(WAVE, '_warp')}"


NVSHMEM = Dialect([
    *SHARED, Rule("query_thread"), Rule("team_destroy"), Rule("x_hostlib_finalize", target="finalize"),
    *(Rule(f"$N_{verb}{suffix}", ELEMENTS, ALL, stand_ins=AS_BITS)
      for verb, suffix in (*TRANSFERS, ("iput", ""), ("iget", ""))),
    *(Rule(f"{verb}$N{suffix}", SIZED, ALL) for verb, suffix in (*TRANSFERS, ("iput", ""), ("iget", ""))),
    *(Rule(f"{verb}mem{suffix}", callers=ALL) for verb, suffix in TRANSFERS),
    Rule("$N_p", ELEMENTS, (PLAIN, STREAM), stand_ins=AS_BITS), Rule("$N_g", ELEMENTS, stand_ins=AS_BITS),
    *(Rule(f"$N_atomic_{op}", variants) for op, variants in ATOMICS.items()),
    Rule("x_signal_op", target="signal_op"), Rule("signal_op", callers=(STREAM,)), Rule("signal_fetch"),
    Rule("signal_wait_until", callers=(PLAIN, STREAM)), Rule("$N_wait_until", SYNC, (PLAIN, STREAM)),
    Rule("$N_test", SYNC),
    *(Rule(f"$N_{verb}_{which}", SYNC) for verb in ("wait_until", "test") for which in WAIT_SETS),
    Rule("fence"), Rule("quiet", callers=(PLAIN, STREAM)),
    *(Rule(stem, callers=ALL) for stem in ("barrier_all", "sync_all", "team_sync")),
    Rule("barrier", callers=ALL, target="team_sync"), Rule("sync", target="team_sync"),
    *(rule for verb in ("alltoall", "broadcast", "fcollect")
      for rule in (Rule(f"$N_{verb}", ELEMENTS, ALL, stand_ins=AS_BITS), Rule(f"{verb}mem", callers=ALL))),
    *(Rule(f"$N_{op}_{theirs}", BITWISE_REDUCIBLE if op in LOGIC else ELEMENTS, ALL, f"$N_{op}_{ours}")
      for op in ARITHMETIC + LOGIC
      for theirs, ours in (("reduce", "reduce"), ("reducescatter", "reduce_scatter"))),
], nvshmem_name, {"shmem_team_t": ("nvshmem_team_t", "symheap::vendor::from_nvshmem")})


def nvshmem_stream_extras() -> Iterator[tuple[str, str]]:
    """The templates keep a kernel from being compiled for each type that is not used."""
    for t in ELEMENTS:
        yield (f"defined({t.c_type if t in HALVES else 'SYMHEAP_HAS_RUNTIME'})",
               f"inline {t.c_type} nvshmemx_{t.name}_g_on_stream(const {t.c_type}* source, int pe, "
               "void* stream) { return symheap::vendor::get_on_stream(source, pe, stream); }")
    for t in SYNC:
        for form, targets in (("", t.c_type), ("_vector", f"const {t.c_type}*")):
            yield ("defined(SYMHEAP_GPU_COMPILER)",
                   f"template <class T = {t.c_type}> void nvshmemx_{t.name}_wait_until_all{form}_on_stream("
                   f"{t.c_type}* ivars, size_t nelems, const int* status, int cmp, {targets} targets, "
                   "void* stream) { symheap::vendor::wait_for_all_on_stream<T>("
                   "ivars, nelems, status, cmp, targets, stream); }")
