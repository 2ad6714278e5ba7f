"""Writes the sources that call the names of the API table. What a name should do is read from the
name alone, so that a wrong row cannot agree with itself.

Usage: generate_walk.py DIRECTORY EVERY. Kernels are slow to compile, so only one in EVERY of their
names is taken; the names of the host and of streams are all taken."""

import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools" / "generate"))
from element_types import RMA  # noqa: E402
from generate import GROUPS, for_group, write_if_changed  # noqa: E402
from model import Scope, expand  # noqa: E402
from table import FAMILIES  # noqa: E402

SPECIAL = {"half": ("kHalf", "2"), "bfloat16": ("kBFloat16", "2"), "complexf": ("kComplex", "8"),
           "complexd": ("kComplex", "16")}
C_TYPES = {t.name: t.c_type for t in RMA}
NAME = re.compile(
    rf"shmemx?_(?:ctx_)?(?:(?P<type>{'|'.join([*C_TYPES, *SPECIAL])})_)?(?P<verb>[a-z]+?)(?P<bits>\d+|mem)?"
    r"(?P<rest>(?:_[a-z]+)*?)(?:_wave|_block|_on_stream)?")
THREADS = {"thread": 1, "wave": 32, "block": 70}
KERNELS_PER_FILE = 150


def argument(parameter):
    if parameter.name in ("nelems", "nreduce", "bsize", "nblocks"):
        return "kWalkElements"
    if parameter.c_type.endswith("*"):
        return f"({parameter.c_type})a.{parameter.name}"
    if parameter.name in ("value", "cond", "cmp_value", "signal"):
        return f"a.{parameter.name}.as<{parameter.c_type}>()"
    return f"a.{parameter.name}"


def case(index, function):
    call = f"{function.name}({', '.join(map(argument, function.parameters))})"
    return f"case {index}: {call if function.returns == 'void' else f'result.set({call})'}; break;"


def entry(index, function, invoke):
    parts = NAME.fullmatch(function.name)
    c_type = C_TYPES.get(parts["type"], "uint64_t" if "signal" in function.name else "long")
    element = {None: f"sizeof({c_type})", "mem": "1"}.get(parts["bits"], f"{parts['bits']} / 8")
    number = ("kReal" if re.search("float|double", c_type) else
              "kUnsigned" if re.match("u|size", c_type) else "kSigned")
    number, element = SPECIAL.get(parts["type"], (number, element))
    return (f'{{"{function.name}", "{parts["verb"]}{parts["rest"]}", Number::{number}, {element}, '
            f"{invoke}, {index}}},")


def source(functions, header, qualifier, invoke):
    return "\n".join([
        f'#include "walk/{header}"', "#include <shmemx.h>",
        "namespace symheap::test { namespace {", "struct Calls {",
        f"{qualifier} static Raw call(int index, Arguments& a) {{",
        "Raw result{};", "switch (index) {", *(case(*f) for f in enumerate(functions)), "}",
        "return result; } };", "[[maybe_unused]] const bool added = add_entries({",
        *(entry(*f, invoke) for f in enumerate(functions)), "}); } }", ""])


def main():
    directory, every = Path(sys.argv[1]), int(sys.argv[2])
    # Start-up, allocation and teams cannot be called out of turn, and have tests of their own.
    functions = [f for family, rows in FAMILIES.items() if family != "setup" for f in expand(rows)]
    host = [f for f in functions if Scope.HOST in f.scope]
    streams = [f for f in host if f.name.endswith("_on_stream")]
    files = {
        "host.cpp": source([f for f in host if f not in streams], "walk.hpp", "", "Calls::call"),
        "stream.cpp": source(streams, "on_stream.hpp", "", "on_stream<Calls>"),
    }
    scopes = {"thread": [f for f in functions if Scope.THREAD in f.scope]}
    scopes |= {suffix: for_group(functions, suffix) for suffix in GROUPS}
    for offset, (scope, names) in enumerate(scopes.items()):
        chosen = names[offset % every::every]
        parts = -(-len(chosen) // KERNELS_PER_FILE)
        for part in range(parts):
            files[f"{scope}{part}.hip"] = source(chosen[part::parts], "in_kernel.hpp", "__device__",
                                                 f"in_kernel<Calls, {THREADS[scope]}>")
    for stale in directory.glob("*"):
        if stale.name not in files:
            stale.unlink()
    for name, text in files.items():
        write_if_changed(directory / name, text)


main()
