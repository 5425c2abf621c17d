"""The intermediate form: functions of scalars, over named arrays of fixed length."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Type = Literal["float", "int", "bool", "void"]
Home = Literal["table", "buffer", "source", "sink"]
"""A table is constant and shared, and a buffer is one player's. The rest are the caller's bytes."""
Kernel = Callable[..., Any]


class UntranslatableError(Exception):
    """Python that lies outside what can be exported."""


class Buffer(list[Any]):
    """An array that kernels write to. Any other sequence is a constant table."""

    def __init__(self, length: int, zero: float = 0.0, home: Home = "buffer") -> None:
        super().__init__([zero] * length)
        self.type: Type = "int" if isinstance(zero, int) else "float"
        self.home = home


@dataclass(frozen=True, eq=False)
class Array:
    name: str
    type: Type
    home: Home
    values: Sequence[Any]


class Expression(NamedTuple):
    """`op` is an operator, or one of literal, local, item, call, cast, select, abs, sqrt, floor."""

    op: str
    type: Type
    parts: tuple[Any, ...]


class Statement(NamedTuple):
    """`op` is one of assign, run, if, while, for, break, continue and return."""

    op: str
    parts: tuple[Expression, ...] = ()
    body: Sequence["Statement"] = ()
    otherwise: Sequence["Statement"] = ()


@dataclass(eq=False)
class Function:
    name: str
    type: Type
    results: tuple[Type, ...] = ()
    """Of a function that gives a tuple, which it leaves in the program's `results`."""
    parameters: dict[str, Type] = field(default_factory=dict)
    locals: dict[str, Type] = field(default_factory=dict)
    body: Sequence[Statement] = ()


def literal(value: float) -> Expression:
    if isinstance(value, bool):
        return Expression("literal", "bool", (value,))
    if isinstance(value, int) and abs(value) < 2**31:
        return Expression("literal", "int", (value,))
    return Expression("literal", "float", (float(value),))


def cast(value: Expression, to: Type) -> Expression:
    if value.type == to:
        return value
    if value.op == "literal":
        return literal({"float": float, "int": int, "bool": bool}[to](value.parts[0]))
    if to == "bool":
        return Expression("!=", to, (value, cast(literal(0), value.type)))
    if value.type == "bool":
        return Expression("select", to, (value, cast(literal(1), to), cast(literal(0), to)))
    return Expression("cast", to, (value,))


def widest(values: Iterable[Expression]) -> Type:
    """The type in which arithmetic on these is done."""
    return "float" if any(value.type == "float" for value in values) else "int"
