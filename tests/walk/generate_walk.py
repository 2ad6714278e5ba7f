"""Writes the sources that call every name of the API table. What a name should do is read from
the name alone, so that a wrong row cannot agree with itself."""

import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools" / "generate"))
from generate import GROUPS, for_group, write_if_changed  # noqa: E402
from model import Scope, expand  # noqa: E402
from table import FAMILIES, RMA  # noqa: E402

C_TYPES = {t.name: t.c_type for t in RMA}
NAME = re.compile(
    rf"shmemx?_(?:(?P<type>{'|'.join(C_TYPES)})_)?(?P<verb>[a-z]+?)(?P<bits>\d+|mem)?"
    r"(?P<rest>(?:_[a-z]+)*?)(?:_wave|_block)?")
THREADS = {"thread": 1, "wave": 32, "block": 70}


def argument(parameter):
    if parameter.name == "nelems":
        return "kWalkElements"
    if parameter.c_type.endswith("*"):
        return f"static_cast<{parameter.c_type}>(a.{parameter.name})"
    if parameter.name in ("value", "cmp_value", "signal"):
        return f"a.{parameter.name}.as<{parameter.c_type}>()"
    return f"a.{parameter.name}"


def case(index, function):
    call = f"{function.name}({', '.join(map(argument, function.parameters))})"
    return f"case {index}: {call if function.returns == 'void' else f'result.set({call})'}; break;"


def entry(index, function, invoke):
    parts = NAME.fullmatch(function.name)
    c_type = C_TYPES.get(parts["type"], "uint64_t")
    element = {None: f"sizeof({c_type})", "mem": "1"}.get(parts["bits"], f"{parts['bits']} / 8")
    number = ("kReal" if re.search("float|double", c_type) else
              "kUnsigned" if re.match("u|size", c_type) else "kSigned")
    return (f'{{"{function.name}", "{parts["verb"]}{parts["rest"]}", Number::{number}, {element}, '
            f"{invoke}, {index}}},")


def source(functions, header, qualifier, invoke):
    return "\n".join([
        f'#include "walk/{header}"', "#include <shmemx.h>",
        "namespace symheap::test { namespace {", "struct Calls {",
        f"{qualifier} static Raw call(int index, const Arguments& a) {{",
        "Raw result{};", "switch (index) {", *(case(*f) for f in enumerate(functions)), "}",
        "return result; } };", "[[maybe_unused]] const bool added = add_entries({",
        *(entry(*f, invoke) for f in enumerate(functions)), "}); } }", ""])


def main():
    directory = Path(sys.argv[1])
    # Start-up and allocation cannot be called out of turn, and have tests of their own.
    functions = [f for family, rows in FAMILIES.items() if family != "setup" for f in expand(rows)]
    write_if_changed(directory / "host.cpp", source(
        [f for f in functions if Scope.HOST in f.scope], "walk.hpp", "", "Calls::call"))
    scopes = {"thread": [f for f in functions if Scope.THREAD in f.scope]}
    scopes |= {suffix: for_group(functions, suffix) for suffix in GROUPS}
    for scope, chosen in scopes.items():
        write_if_changed(directory / f"{scope}.hip", source(
            chosen, "in_kernel.hpp", "__device__", f"in_kernel<Calls, {THREADS[scope]}>"))


main()
