"""Writes out what symbols recorded as a kernel, which is then lowered like any other."""

import ast
import math
import re
from collections import Counter
from collections.abc import Iterable
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from flowband.export.compiler.form import Buffer, Kernel, UntranslatableError
from flowband.export.compiler.symbols import Graph, Symbol, record, symbols
from flowband.export.runtime.maths import evenly, unevenly

_FORMS = {
    "add": "({} + {})",
    "subtract": "({} - {})",
    "multiply": "({} * {})",
    "divide": "({} / {})",
    "less": "({} < {})",
    "less_equal": "({} <= {})",
    "greater": "({} > {})",
    "greater_equal": "({} >= {})",
    "equal": "({} == {})",
    "not_equal": "({} != {})",
    "negative": "(-{})",
    "absolute": "abs({})",
    "minimum": "min({}, {})",
    "maximum": "max({}, {})",
    "sqrt": "math.sqrt({})",
    "exp": "math.exp({})",
    "log": "math.log({})",
    "where": "({1} if {0} else {2})",
}
_LONGEST_INLINE = 160


class Curves(list[float]):
    """The one table in which all of a model's curves lie, each once."""

    def __init__(self) -> None:
        super().__init__()
        self._starts: dict[tuple[float, ...], int] = {}

    def place(self, numbers: tuple[float, ...]) -> int:
        if numbers not in self._starts:
            self._starts[numbers] = len(self)
            self.extend(numbers)
        return self._starts[numbers]

    def look_up(self, place: str, knots: tuple[float, ...], heights: tuple[float, ...]) -> str:
        span = f"CURVES, {self.place(heights)}, {len(heights)}"
        width = knots[-1] - knots[0]
        if np.abs(np.linspace(knots[0], knots[-1], len(knots)) - knots).max() > 1e-9 * width:
            return f"unevenly({span}, {self.place(knots)}, {place})"
        place = f"({place} - {knots[0]!r})" if knots[0] else place
        step = float(f"{(len(knots) - 1) / width:.11g}")
        return f"evenly({span}, {place}{f' * {step!r}' if step != 1 else ''})"


class Trace:
    """One kernel in the making. It takes scalars, and reads and writes the buffers of a machine."""

    def __init__(self, curves: Curves, **buffers: Buffer) -> None:
        self._curves, self._buffers = curves, buffers
        self._graph: Graph = {}
        self._parameters: list[str] = []
        self._stores: dict[str, Any] = {}

    def parameter(self, name: str) -> Any:
        self._parameters.append(f"{name}: float")
        return record(self._graph, "input", name)

    def read(self, buffer: str) -> Any:
        places = range(len(self._buffers[buffer]))
        return symbols([record(self._graph, "input", f"{buffer}[{at}]") for at in places])

    def write(self, buffer: str, values: Iterable[Any]) -> None:
        for at, value in enumerate(values):
            cell = f"{buffer}[{at}]"
            if value is not self._graph.get(("input", cell)):
                self._stores[cell] = value

    def kernel(self, name: str, result: Any = None) -> Kernel:
        heading = f"def {name}({', '.join(self._parameters)})"
        lines = [f"{heading} -> {'None' if result is None else 'float'}:", *self._lines(result)]
        tree = ast.parse("\n ".join(lines))
        # The source is made of numbers and this package's own names: no user's text reaches it.
        (code,) = (x for x in compile(tree, name, "exec").co_consts if isinstance(x, CodeType))
        names = {"math": math, "inf": math.inf, "evenly": evenly, "unevenly": unevenly}
        function = FunctionType(code, {"CURVES": self._curves, **names, **self._buffers})
        function.tree = tree.body[0]  # type: ignore[attr-defined]
        return function

    def _lines(self, result: Any) -> list[str]:
        uses = self._uses([*self._stores.values(), result])
        texts: dict[int, str] = {}
        lines = ["pass"]

        def text(value: Any) -> str:
            return texts[value.number] if isinstance(value, Symbol) else repr(float(value))

        def named(expression: str) -> str:
            lines.append(f"t{len(lines)} = {expression}")
            return f"t{len(lines) - 1}"

        for symbol in self._graph.values():
            if not uses[symbol.number]:
                continue
            if symbol.op == "input":
                texts[symbol.number] = symbol.operands[0]
                continue
            if symbol.op == "curve":
                whole = self._curves.look_up(text(symbol.operands[0]), *symbol.operands[1:])
            elif symbol.op in _FORMS:
                whole = _FORMS[symbol.op].format(*map(text, symbol.operands))
            else:
                raise UntranslatableError(f"np.{symbol.op} cannot be traced")
            shared = uses[symbol.number] > 1 or len(whole) > _LONGEST_INLINE
            texts[symbol.number] = named(whole) if shared else whole
        stores, written = [], set[str]()
        for cell, value in [*self._stores.items(), *[("", result)] * (result is not None)]:
            # What reads a cell that is overwritten first must be worked out beforehand.
            whole = named(text(value)) if written & _cells_in(text(value)) else text(value)
            stores.append(f"{cell} = {whole}" if cell else f"return {whole}")
            written.add(cell)
        return lines + stores

    def _uses(self, wanted: list[Any]) -> Counter[int]:
        uses = Counter(each.number for each in wanted if isinstance(each, Symbol))
        for symbol in reversed(self._graph.values()):
            if uses[symbol.number]:
                uses.update(each.number for each in symbol.operands if isinstance(each, Symbol))
        return uses


def _cells_in(text: str) -> set[str]:
    return set(re.findall(r"\w+\[\d+\]", text))
