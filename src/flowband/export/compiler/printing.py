"""Prints a program. The three languages share all but their declarations."""

import math
import zlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from flowband.export.compiler.form import Array, Expression, Function, Statement, Type
from flowband.export.compiler.lowering import Program

_BINDING = {"||": 2, "&&": 2, "+": 4, "-": 4, "*": 5, "/": 5, "//": 5, "%": 5}
_SELECT, _COMPARISON, _PREFIX, _ATOM = 1, 3, 6, 7
_INDENT, _WIDTH = "  ", 96
_USES_FOR_ALIAS = 20
"""An array that one function names this often gets a one-letter name there."""


class Printer(ABC):
    """`parts` gives the text that a shell sets among its own: tables, buffers and functions."""

    types: ClassVar[Mapping[Type, str]]
    natives: ClassVar[Mapping[str, str]]
    """abs, sqrt and floor, which give the same bits everywhere."""
    signs: ClassVar[Mapping[str, str]] = {"//": "/"}

    def __init__(self, program: Program, prefix: str) -> None:
        self.program, self.prefix = program, prefix
        self.used: Counter[Array] = Counter()
        """The arrays, and in `read` the locals, that the function in hand has touched."""
        self.read: set[str] = set()
        self.aliases: dict[Array, str] = {}

    def parts(self) -> dict[str, str]:
        functions: list[str] = []
        arrays: Counter[Array] = Counter()
        for function in self.program.functions:
            functions += self._function(function)
            arrays |= self.used
        return {
            "tables": "\n".join(self.table(each) for each in arrays if each.home == "table"),
            "buffers": "\n".join(self.buffer(each) for each in arrays if each.home == "buffer"),
            "functions": "\n".join(functions),
        }

    def _function(self, function: Function) -> list[str]:
        self.used, self.read, self.aliases = Counter(), set(), {}
        lines = list(self._block(function.body))
        busy = [each for each, uses in self.used.most_common() if uses >= _USES_FOR_ALIAS]
        if busy:
            self.aliases = dict(zip(busy, "abcdefgh", strict=False))
            lines = [*map(self.alias, self.aliases), *self._block(function.body)]
        lines = [*self.opening(function), *lines]
        return [f"{self.heading(function)} {{", *(_INDENT + line for line in lines), "}"]

    @abstractmethod
    def alias(self, array: Array) -> str: ...
    @abstractmethod
    def table(self, array: Array) -> str: ...
    @abstractmethod
    def buffer(self, array: Array) -> str: ...
    @abstractmethod
    def heading(self, function: Function) -> str: ...
    @abstractmethod
    def text(self, value: str) -> str:
        """A user's name as a string literal."""

    def opening(self, function: Function) -> Iterator[str]:
        for kind, word in self.types.items():
            zero = "false" if kind == "bool" else "0"
            names = [f"{name} = {zero}" for name, own in function.locals.items() if own == kind]
            if names:
                yield from f"{word} {listed(names)};".splitlines()

    def call(self, function: Function, arguments: list[str]) -> str:
        return f"{function.name}({', '.join(arguments)})"

    def array(self, array: Array) -> str:
        return array.name

    def store(self, place: Expression, value: Expression) -> str:
        return self.expression(value)

    def cast(self, value: Expression, to: Type) -> tuple[str, int]:
        return f"({self.types[to]}){self.expression(value, _ATOM)}", _PREFIX

    def number(self, value: Any) -> str:
        if isinstance(value, bool):
            return str(value).lower()
        # The largest double stands in for infinity, which each language spells differently.
        return repr(math.copysign(1.7e308, value) if math.isinf(value) else value)

    def numbers(self, array: Array) -> str:
        values = (self.number(each).removesuffix(".0") for each in array.values or [0])
        # Without its point, a long whole number would be an integer too wide for some compilers.
        items = [f"{each}.0" if each == "-0" or _is_long(each) else each for each in values]
        return _INDENT + listed(items)

    def expression(self, value: Expression, least: int = 0) -> str:
        text, binding = self.bound(value)
        return text if binding >= least else f"({text})"

    def bound(self, value: Expression) -> tuple[str, int]:
        """An expression's text, and how tightly it binds."""
        show, parts = self.expression, value.parts
        match value.op:
            case "literal":
                return self.number(parts[0]), _ATOM if parts[0] > 0 else _PREFIX
            case "local":
                self.read.add(parts[0])
                return parts[0], _ATOM
            case "item":
                self.used[parts[0]] += 1
                return (
                    f"{self.aliases.get(parts[0]) or self.array(parts[0])}[{show(parts[1])}]",
                    _ATOM,
                )
            case "call":
                return self.call(parts[0], [show(each) for each in parts[1:]]), _ATOM
            case "cast":
                return self.cast(parts[0], value.type)
            case "select":
                return "{} ? {} : {}".format(*(show(each, _SELECT + 1) for each in parts)), _SELECT
            case "!" | "negative":
                return ("!" if value.op == "!" else "-") + show(parts[0], _ATOM), _PREFIX
            case op if op in self.natives:
                return f"{self.natives[op]}({show(parts[0])})", _ATOM
        binding = _BINDING.get(value.op, _COMPARISON)
        chained = binding > _COMPARISON or parts[0].op == value.op
        left, right = show(parts[0], binding + (not chained)), show(parts[1], binding + 1)
        if value.op == "*" and self.aliases:
            return f"{left}*{right}", binding
        return f"{left} {self.signs.get(value.op, value.op)} {right}", binding

    def _block(self, statements: Sequence[Statement]) -> Iterator[str]:
        for op, parts, body, otherwise in statements:
            if op == "assign":
                yield self._assignment(*parts)
                continue
            texts = [self.expression(each) for each in parts]
            if op not in ("if", "while", "for"):
                yield " ".join(texts if op == "run" else [op, *texts]) + ";"
                continue
            if op == "for":
                name, start, stop, step = texts
                order = "<" if parts[3].parts[0] > 0 else ">"
                texts = [f"{name} = {start}; {name} {order} {stop}; {name} += {step}"]
            yield f"{op} ({texts[0]}) {{"
            yield from (_INDENT + line for line in self._block(body))
            if otherwise:
                yield "} else {"
                yield from (_INDENT + line for line in self._block(otherwise))
            yield "}"

    def _assignment(self, place: Expression, value: Expression) -> str:
        name = place.parts[0] if place.op == "local" else self.expression(place)
        if value.op in ("+", "-", "*") and value.parts[0] == place:
            return f"{name} {value.op}= {self.expression(value.parts[1])};"
        return f"{name} = {self.store(place, value)};"


class JavaScript(Printer):
    types: ClassVar = {"float": "let", "int": "let", "bool": "let"}
    natives: ClassVar = {"abs": "Math.abs", "sqrt": "Math.sqrt", "floor": "Math.floor"}
    signs: ClassVar = {"==": "===", "!=": "!==", "//": "/"}
    _ARRAYS: ClassVar = {"float": "Float64Array", "int": "Int32Array"}

    def table(self, array: Array) -> str:
        return f"const {array.name} = new {self._ARRAYS[array.type]}([\n{self.numbers(array)}]);"

    def buffer(self, array: Array) -> str:
        return f"const {array.name} = new {self._ARRAYS[array.type]}({len(array.values)});"

    def alias(self, array: Array) -> str:
        return f"const {self.aliases[array]} = {array.name};"

    def heading(self, function: Function) -> str:
        return f"function {function.name}({', '.join(function.parameters)})"

    def text(self, value: str) -> str:
        return _utf16_literal(value)

    def cast(self, value: Expression, to: Type) -> tuple[str, int]:
        if to == "float":
            return self.bound(value)
        return f"({self.expression(value, _PREFIX)} | 0)", _ATOM

    def bound(self, value: Expression) -> tuple[str, int]:
        text, binding = super().bound(value)
        return (f"({text} | 0)", _ATOM) if value.op == "//" else (text, binding)


class CSharp(Printer):
    types: ClassVar = {"float": "double", "int": "int", "bool": "bool", "void": "void"}
    natives: ClassVar = {"abs": "Math.Abs", "sqrt": "Math.Sqrt", "floor": "Math.Floor"}

    def table(self, array: Array) -> str:
        kind = self.types[array.type]
        return f"static readonly {kind}[] {array.name} = {{\n{self.numbers(array)}}};"

    def buffer(self, array: Array) -> str:
        kind = self.types[array.type]
        return f"internal readonly {kind}[] {array.name} = new {kind}[{len(array.values)}];"

    def alias(self, array: Array) -> str:
        return f"var {self.aliases[array]} = {array.name};"

    def heading(self, function: Function) -> str:
        parameters = (f"{self.types[kind]} {name}" for name, kind in function.parameters.items())
        return f"internal {self.types[function.type]} {function.name}({', '.join(parameters)})"

    def text(self, value: str) -> str:
        return _utf16_literal(value)

    def store(self, place: Expression, value: Expression) -> str:
        is_byte = place.op == "item" and place.parts[0].home == "sink"
        return f"(byte){self.expression(value, _ATOM)}" if is_byte else self.expression(value)


class C(Printer):
    types: ClassVar = CSharp.types
    natives: ClassVar = {"abs": "fabs", "sqrt": "sqrt", "floor": "floor"}

    @cached_property
    def mark(self) -> str:
        """A short prefix for private names, so that two exports can share a program."""
        return f"fb{zlib.crc32(self.prefix.encode()) % 16**5:05x}_"

    def table(self, array: Array) -> str:
        name = self.array(array)
        return f"static const {self.types[array.type]} {name}[] = {{\n{self.numbers(array)}}};"

    def buffer(self, array: Array) -> str:
        return f"{_INDENT}{self.types[array.type]} {array.name}[{len(array.values) or 1}];"

    def heading(self, function: Function) -> str:
        parameters = [f"{self.types[kind]} {name}" for name, kind in function.parameters.items()]
        listed = ", ".join([f"{self.prefix}_machine *m", *parameters])
        return f"static inline {self.types[function.type]} {self._name(function)}({listed})"

    def text(self, value: str) -> str:
        # Octal escapes end after three digits. A question mark could begin a trigraph.
        data = value.encode(errors="replace")
        return '"' + "".join(chr(b) if _is_plain(b) else f"\\{b:03o}" for b in data) + '"'

    def opening(self, function: Function) -> Iterator[str]:
        yield from super().opening(function)
        idle = [name for name in (*function.parameters, *function.locals) if name not in self.read]
        yield " ".join(f"(void){name};" for name in ["m", *idle])

    def call(self, function: Function, arguments: list[str]) -> str:
        return f"{self._name(function)}({', '.join(['m', *arguments])})"

    def array(self, array: Array) -> str:
        return (self.mark if array.home == "table" else "m->") + array.name

    def alias(self, array: Array) -> str:
        kind = "const " * (array.home == "table") + self.types[array.type]
        return f"{kind} *const {self.aliases[array]} = {self.array(array)};"

    def store(self, place: Expression, value: Expression) -> str:
        is_byte = place.op == "item" and place.parts[0].home == "sink"
        return f"(char){self.expression(value, _ATOM)}" if is_byte else self.expression(value)

    def _name(self, function: Function) -> str:
        mark = f"{self.prefix}_k_" if function in self.program.entries else self.mark
        return mark + function.name


def listed(items: Iterable[str]) -> str:
    """Items parted by commas, on lines that break only between them."""
    lines = [""]
    for item in items:
        if lines[-1] and len(lines[-1]) + len(item) > _WIDTH:
            lines.append("")
        lines[-1] += f"{item}, "
    return f"\n{_INDENT}".join(line.rstrip() for line in lines).removesuffix(",")


def _is_long(number: str) -> bool:
    return len(number) > 10 and number.lstrip("-").isdigit()


def _is_plain(code: int) -> bool:
    return code < 128 and (chr(code).isalnum() or chr(code) in " _-.,:()")


def _utf16_literal(value: str) -> str:
    data = value.encode("utf-16-be", errors="surrogatepass")
    units = (int.from_bytes(data[at : at + 2]) for at in range(0, len(data), 2))
    return '"' + "".join(chr(u) if _is_plain(u) else f"\\u{u:04x}" for u in units) + '"'
