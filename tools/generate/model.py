"""The shape of a row of the API table, and its expansion into single functions."""

import re
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import Iterator


class Scope(Flag):
    """Who can call a routine."""

    HOST = auto()
    THREAD = auto()
    GROUP = auto()  # shmemx_<name>_wave and shmemx_<name>_block


@dataclass(frozen=True)
class Type:
    """One variant of a row. `name` fills $N, `c_type` fills $T and `size` fills $S."""

    name: str
    c_type: str
    size: str
    distinct: bool = True  # Not a typedef of another, so it can select a generic.
    on_gpu: bool = True


@dataclass(frozen=True)
class Parameter:
    c_type: str
    name: str


@dataclass(frozen=True)
class Routine:
    """A C declaration, and the expression in symheap::core that it forwards to.

    In `forward`, $call is the caller's group, fabric and context, and $name the routine's name.
    """

    declaration: str
    forward: str
    scope: Scope = Scope.HOST
    types: tuple[Type, ...] = ()
    generic: str = ""
    noreturn: bool = False


@dataclass(frozen=True)
class Function:
    """One name that users can call."""

    returns: str
    name: str
    parameters: tuple[Parameter, ...]
    forward: str
    scope: Scope
    generic: str = ""
    noreturn: bool = False

    @property
    def parameter_list(self) -> str:
        return ", ".join(f"{p.c_type} {p.name}".strip() for p in self.parameters) or "void"

    @property
    def arguments(self) -> str:
        return ", ".join(p.name for p in self.parameters)

    @property
    def is_extension(self) -> bool:
        return self.name.startswith("shmemx_")

    def signature(self, name: str = "") -> str:
        return f"{self.returns} {name or self.name}({self.parameter_list})"

    def body(self, call: str) -> str:
        return self.forward.replace("$call", call).replace("$name", f'"{self.name}"')

    def suffixed(self, suffix: str) -> "Function":
        """The extension that does the same for a wave, a block or a stream."""

        def rename(name: str) -> str:
            return name and f"shmemx_{name.split('_', 1)[1]}_{suffix}"

        return replace(self, name=rename(self.name), generic=rename(self.generic))


def _split_declarator(text: str) -> tuple[str, str]:
    match = re.fullmatch(r"(.*[ *])(\w+)", text.strip())
    return (match[1].strip(), match[2]) if match else (text.strip(), "")


def _instantiate(routine: Routine, variant: Type) -> Function:
    def fill(text: str) -> str:
        text = text.replace("$N", variant.name).replace("$T", variant.c_type)
        return text.replace("$S", variant.size)

    head, parameters = fill(routine.declaration).rstrip(")").split("(")
    returns, name = _split_declarator(head)
    return Function(
        returns=returns,
        name=name,
        parameters=tuple(Parameter(*_split_declarator(p)) for p in parameters.split(",") if p),
        forward=fill(routine.forward),
        scope=routine.scope if variant.on_gpu else routine.scope & Scope.HOST,
        generic=routine.generic if variant.distinct else "",
        noreturn=routine.noreturn,
    )


def expand(routines: list[Routine]) -> Iterator[Function]:
    for routine in routines:
        for variant in routine.types or (Type("", "", ""),):
            yield _instantiate(routine, variant)
