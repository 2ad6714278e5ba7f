"""Writes the API table out as plain forwards: C declarations, kernels' inline functions, generics
and the library's definitions."""

import argparse
import re
from itertools import groupby
from pathlib import Path
from typing import Iterable

from dialect import forwards
from model import Function, Scope, expand
from nvshmem import NVSHMEM, nvshmem_stream_extras
from rocshmem import ROCSHMEM
from table import FAMILIES

GROUPS = {"wave": "Wave", "block": "Block"}


def result(function: Function, expression: str) -> str:
    return f"{expression};" if function.returns == "void" else f"return {expression};"


def declaration(function: Function, prefix: str) -> str:
    attribute = "__attribute__((noreturn)) " if function.noreturn else ""
    text = f"SYMHEAP_EXPORT {attribute}{function.signature(prefix + function.name)};"
    if function.before_c11 and not prefix:
        return f"#if !defined(__cplusplus)\n{text}\n#endif"
    return text


def declarations(functions: Iterable[Function], prefix: str = "") -> list[str]:
    return ["#ifdef __cplusplus", 'extern "C" {', "#endif",
            *(declaration(f, prefix) for f in functions), "#ifdef __cplusplus", "}", "#endif"]


def device_body(function: Function, group: str) -> str:
    call = f'device_call<{group}>("{function.name}")'
    body = result(function, function.body(call))
    unused = [p.name for p in function.parameters if not re.search(rf"\b{p.name}\b", body)]
    return " ".join(["using namespace symheap::core;", *(f"(void){name};" for name in unused), body])


def gpu_header(functions: list[Function], extension: bool) -> list[str]:
    """Names that work in kernels are inline functions. Their host side calls the exported symbol
    through an assembler label, so that profilers can still interpose on it."""
    mine = [f for f in functions if f.is_extension == extension]
    both = [f for f in mine if Scope.THREAD in f.scope]
    lines = ["#include <symheap/api/device.hpp>"]
    lines += declarations(f for f in mine if Scope.THREAD not in f.scope)
    lines += ['extern "C++" {', "namespace symheap::exported {"]
    lines += [f'SYMHEAP_EXPORT {f.signature()} __asm__("{f.name}");' for f in both]
    lines += ["}", "inline namespace symheap_gpu {", "#if defined(SYMHEAP_GPU_PASS)"]
    lines += [f"SYMHEAP_INLINE {f.signature()} {{ {device_body(f, 'Thread')} }}" for f in both]
    lines += ["#else"]
    lines += [f"SYMHEAP_INLINE {f.signature()} {{ return symheap::exported::{f.name}({f.arguments}); }}"
              for f in both]
    lines += ["#endif"]
    for suffix, group in GROUPS.items() if extension else ():
        lines += [f"SYMHEAP_DEVICE_INLINE {f.signature()} {{ {device_body(f, group)} }}"
                  for f in for_group(functions, suffix)]
    return lines + ["}", "}"]


def for_group(functions: list[Function], suffix: str) -> list[Function]:
    return [f.suffixed(suffix) for f in functions if Scope.GROUP in f.scope]


def overload(function: Function, qualifier: str) -> str:
    return (f"{qualifier} {function.signature(function.generic)} "
            f"{{ return {function.name}({function.arguments}); }}")


def selection(variants: list[Function], position: int) -> str:
    """The associations of a _Generic, for the pointer at `position`."""
    cases = []
    for function in variants:
        pointer = function.parameters[position].c_type
        for c_type in dict.fromkeys([pointer, pointer.removeprefix("const ")]):
            cases.append(f"{c_type}: {function.name}")
    return ", ".join(cases)


def c11_generic(name: str, variants: list[Function]) -> str:
    """Selects on the first pointer, which follows the team or the context if there is one."""
    handled = [f for f in variants if f.parameters[0].c_type in ("shmem_ctx_t", "shmem_team_t")]
    cases = [selection([f for f in variants if f not in handled], 0)]
    if handled:
        cases.append(f"{handled[0].parameters[0].c_type}: _Generic(SYMHEAP_SECOND(__VA_ARGS__), "
                     f"{selection(handled, 1)}, default: symheap_has_no_such_type)")
    return (f"#define {name}(...) _Generic(SYMHEAP_FIRST(__VA_ARGS__), "
            f"{', '.join(filter(None, cases))})(__VA_ARGS__)")


PRELUDE = """#if defined(SYMHEAP_GPU_COMPILER)
#define SYMHEAP_GENERIC SYMHEAP_INLINE
#elif defined(__cplusplus)
#define SYMHEAP_GENERIC inline
#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#define SYMHEAP_PICK_FIRST(first, ...) (first)
#define SYMHEAP_PICK_SECOND(first, second, ...) (second)
#define SYMHEAP_FIRST(...) SYMHEAP_PICK_FIRST(__VA_ARGS__, 0)
#define SYMHEAP_SECOND(...) SYMHEAP_PICK_SECOND(__VA_ARGS__, 0, 0)
void symheap_has_no_such_type(void);
#endif"""


def generic_header(functions: list[Function], extension: bool) -> list[str]:
    generics = sorted((f for f in functions if f.generic), key=lambda f: f.generic)
    mine = [f for f in generics if f.is_extension == extension]
    lines = [] if extension else [PRELUDE]
    lines += ["#if defined(__cplusplus)", 'extern "C++" {']
    lines += [overload(f, "SYMHEAP_GENERIC" if Scope.THREAD in f.scope else "inline")
              for f in mine if f.generic != f.name]
    if extension:
        lines += ["#if defined(SYMHEAP_GPU_COMPILER)"]
        lines += [overload(f, "SYMHEAP_DEVICE_INLINE")
                  for suffix in GROUPS for f in for_group(generics, suffix) if f.generic != f.name]
        lines += ["#endif"]
    lines += ["}", "#elif defined(SYMHEAP_FIRST)"]
    lines += [c11_generic(name, list(group)) for name, group in groupby(mine, lambda f: f.generic)]
    return lines + ["#endif"]


def host_body(function: Function, family: str) -> str:
    """A stall's report names the routine. The quick ones note it only when they take a slow way."""
    quick = family != "collectives" and "$call" in function.forward and not re.search(
        "barrier_all|team_sync", function.forward)
    body = result(function, function.body(f'host_call("{function.name}")' if quick else "host_call()"))
    return body if quick else f'note_routine("{function.name}"); {body}'


def definitions(family: str, functions: Iterable[Function]) -> list[str]:
    headers = ("memory", "mirror", "host") if family == "setup" else ("stream",)
    lines = ["#include <pshmem.h>", *(f'#include "api/{name}.hpp"' for name in headers),
             "using namespace symheap::core;"]
    for f in functions:
        if Scope.HOST in f.scope:
            lines += [
                f"{f.signature('p' + f.name)} try {{ {host_body(f, family)} }} "
                f'catch (...) {{ end_job_with_current_exception("{f.name}"); }}',
                f'SYMHEAP_EXPORT decltype(p{f.name}) alias_of_{f.name} __asm__("{f.name}") '
                f'__attribute__((weak, alias("p{f.name}")));']
    return lines


def under_conditions(lines: Iterable[tuple[str, str]]) -> list[str]:
    return [text for condition, group in groupby(sorted(lines), lambda line: line[0])
            for text in (f"#if {condition}", *(line for _, line in group), "#endif")]


def outputs() -> dict[str, list[str]]:
    functions = [f for routines in FAMILIES.values() for f in expand(routines)]
    files = {f"src/{family}.cpp": definitions(family, expand(routines))
             for family, routines in FAMILIES.items()}
    files["include/symheap/api/pshmem_host.h"] = declarations(
        (f for f in functions if Scope.HOST in f.scope), "p")
    for header, extension in (("shmem", False), ("shmemx", True)):
        stem = f"include/symheap/api/{header}"
        files[f"{stem}_host.h"] = declarations(
            f for f in functions if f.is_extension == extension and Scope.HOST in f.scope)
        files[f"{stem}_gpu.hpp"] = gpu_header(functions, extension)
        files[f"{stem}_generic.h"] = generic_header(functions, extension)
    by_name = {f.name: f for f in functions + [g for suffix in GROUPS for g in for_group(functions, suffix)]}
    files["include/symheap/api/nvshmem_names.hpp"] = under_conditions(
        [*forwards(NVSHMEM, by_name), *nvshmem_stream_extras()])
    files["include/symheap/api/rocshmem_names.hpp"] = under_conditions(forwards(ROCSHMEM, by_name))
    return files


def allowing_complex(lines: list[str]) -> list[str]:
    """The specification uses C's _Complex, which clang++ -pedantic warns of."""
    if not any("_Complex" in line for line in lines):
        return lines
    return ["#if defined(__clang__)", "#pragma clang diagnostic push",
            '#pragma clang diagnostic ignored "-Wc99-extensions"', "#endif", *lines,
            "#if defined(__clang__)", "#pragma clang diagnostic pop", "#endif"]


def write_if_changed(path: Path, text: str) -> None:
    """An unchanged file keeps its time, so that nothing is rebuilt for it."""
    if not path.exists() or path.read_text() != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    directory = parser.parse_args().directory
    for name, lines in outputs().items():
        if name.startswith("include/"):
            lines = allowing_complex(lines)
        write_if_changed(directory / name,
                         "\n".join(["/* Generated from tools/generate/table.py. */", *lines, ""]))


if __name__ == "__main__":
    main()
