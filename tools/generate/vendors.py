"""What NVSHMEM and rocSHMEM have in common, in the API table's terms."""

from dialect import BLOCK, HALVES, PLAIN, STREAM, WAVE, Rule
from element_types import BITWISE, EXTENDED, INTEGER, RMA

GROUPS = (WAVE, BLOCK)
IN_KERNELS = (PLAIN, *GROUPS)
ALL = (*IN_KERNELS, STREAM)

NUMBERS = tuple(t for t in RMA if t.name != "longdouble")
ELEMENTS = NUMBERS + HALVES
AS_BITS = {"half": "uint16", "bfloat16": "uint16"}
ARITHMETIC = ("sum", "prod", "max", "min")
LOGIC = ("and", "or", "xor")
TRANSFERS = (("put", ""), ("get", ""), ("put", "_nbi"), ("get", "_nbi"), ("put", "_signal"),
             ("put", "_signal_nbi"))
WAIT_SETS = tuple(f"{which}{form}" for which in ("all", "any", "some") for form in ("", "_vector"))
ATOMICS = {
    **dict.fromkeys(("fetch", "set", "swap"), EXTENDED),
    **dict.fromkeys(("compare_swap", "inc", "fetch_inc", "add", "fetch_add"), INTEGER),
    **{prefix + op: BITWISE for prefix in ("", "fetch_") for op in LOGIC},
}
SHARED = [Rule(stem) for stem in ("finalize", "malloc", "calloc", "align", "free", "ptr", "team_my_pe",
                                  "team_n_pes", "team_translate_pe")]
