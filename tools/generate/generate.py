"""Writes the API table out as plain forwards: C declarations, kernels' inline functions, generics
and the library's definitions."""

import argparse
from itertools import groupby
from pathlib import Path
from typing import Iterable

from model import Function, Scope, expand
from table import FAMILIES

GROUPS = {"wave": "Wave", "block": "Block"}


def result(function: Function, expression: str) -> str:
    return f"{expression};" if function.returns == "void" else f"return {expression};"


def declarations(functions: Iterable[Function]) -> list[str]:
    return [
        "#ifdef __cplusplus", 'extern "C" {', "#endif",
        *(f"SYMHEAP_EXPORT {'__attribute__((noreturn)) ' * f.noreturn}{f.signature()};"
          for f in functions),
        "#ifdef __cplusplus", "}", "#endif",
    ]


def device_body(function: Function, group: str) -> str:
    call = f'device_call<{group}>("{function.name}")'
    return f"using namespace symheap::core; {result(function, function.body(call))}"


def gpu_header(functions: list[Function], extension: bool) -> list[str]:
    """Names that work in kernels are inline functions. Their host side calls the exported symbol
    through an assembler label, so that profilers can still interpose on it."""
    mine = [f for f in functions if f.is_extension == extension]
    both = [f for f in mine if Scope.THREAD in f.scope]
    lines = ["#include <symheap/api/device.hpp>"]
    lines += declarations(f for f in mine if f.scope == Scope.HOST)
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


def c11_generic(name: str, variants: list[Function]) -> str:
    """Selects on what the first argument points to, so that const makes no difference."""
    cases = ", ".join(
        f"{f.parameters[0].c_type.removeprefix('const ').rstrip('*')}: {f.name}" for f in variants)
    return f"#define {name}(first, ...) _Generic(*(first), {cases})(first, __VA_ARGS__)"


def generic_header(functions: list[Function], extension: bool) -> list[str]:
    generics = sorted((f for f in functions if f.generic), key=lambda f: f.generic)
    if extension:
        overloads = [overload(f, "SYMHEAP_DEVICE_INLINE")
                     for suffix in GROUPS for f in for_group(generics, suffix)]
        return ["#if defined(SYMHEAP_GPU_COMPILER)", 'extern "C++" {', *overloads, "}", "#endif"]
    return [
        "#if defined(SYMHEAP_GPU_COMPILER)",
        "#define SYMHEAP_GENERIC SYMHEAP_INLINE", "#else", "#define SYMHEAP_GENERIC inline", "#endif",
        "#if defined(__cplusplus)", 'extern "C++" {',
        *(overload(f, "SYMHEAP_GENERIC" if Scope.THREAD in f.scope else "inline") for f in generics),
        "}", "#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L",
        *(c11_generic(name, list(group)) for name, group in groupby(generics, lambda f: f.generic)),
        "#endif",
    ]


def definitions(functions: Iterable[Function]) -> list[str]:
    return ['#include "api/host.hpp"', "using namespace symheap::core;"] + [
        f"{f.signature()} try {{ {result(f, f.body('host_call()'))} }} "
        f'catch (...) {{ end_job_with_current_exception("{f.name}"); }}'
        for f in functions if Scope.HOST in f.scope
    ]


def outputs() -> dict[str, list[str]]:
    functions = [f for routines in FAMILIES.values() for f in expand(routines)]
    files = {f"src/{family}.cpp": definitions(expand(routines))
             for family, routines in FAMILIES.items()}
    for header, extension in (("shmem", False), ("shmemx", True)):
        stem = f"include/symheap/api/{header}"
        files[f"{stem}_host.h"] = declarations(
            f for f in functions if f.is_extension == extension and Scope.HOST in f.scope)
        files[f"{stem}_gpu.hpp"] = gpu_header(functions, extension)
        files[f"{stem}_generic.h"] = generic_header(functions, extension)
    return files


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
        write_if_changed(directory / name,
                         "\n".join(["/* Generated from tools/generate/table.py. */", *lines, ""]))


if __name__ == "__main__":
    main()
