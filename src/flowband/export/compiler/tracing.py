"""Writes out what symbols recorded as a kernel, which is then lowered like any other."""

import ast
import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from flowband.export.compiler.form import Buffer, UntranslatableError
from flowband.export.compiler.symbols import Graph, Symbol, record, symbols
from flowband.export.compiler.traced import OPERATIONS, Operation, Steps, Traced
from flowband.export.runtime.maths import evenly, unevenly

_LONGEST_INLINE = 160
Numbers = tuple[float, ...]


class Curves(list[float]):
    """The one table in which all of a model's curves lie, each once."""

    def __init__(self) -> None:
        super().__init__()
        self._starts: dict[Numbers, int] = {}

    def look_up(self, knots: Numbers, heights: Numbers) -> Operation:
        first, count, width = self._start(heights), len(heights), knots[-1] - knots[0]
        if np.abs(np.linspace(knots[0], knots[-1], count) - knots).max() > 1e-9 * width:
            where = first, count, self._start(knots)
            form = "unevenly(CURVES, {}, {}, {}, {{}})".format(*where)
            return Operation(form, partial(unevenly, self, *where))
        origin, scale = knots[0], float(f"{(count - 1) / width:.11g}")
        place = (f"({{}} - {origin!r})" if origin else "{}") + (f" * {scale!r}" * (scale != 1))
        return Operation(
            f"evenly(CURVES, {first}, {count}, {place})",
            lambda value: evenly(self, first, count, (value - origin) * scale),
        )

    def _start(self, numbers: Numbers) -> int:
        if numbers not in self._starts:
            self._starts[numbers] = len(self)
            self.extend(numbers)
        return self._starts[numbers]


class Trace:
    """One kernel in the making. It takes scalars, and reads and writes the buffers of a machine."""

    def __init__(self, curves: Curves, **buffers: Buffer) -> None:
        self._curves, self._buffers = curves, buffers
        self._graph: Graph = {}
        self._parameters: list[Symbol] = []
        self._stores: dict[tuple[str, int], Any] = {}

    def parameter(self, name: str) -> Any:
        self._parameters.append(record(self._graph, "parameter", name))
        return self._parameters[-1]

    def read(self, buffer: str) -> Any:
        places = range(len(self._buffers[buffer]))
        return symbols([record(self._graph, "cell", buffer, at) for at in places])

    def write(self, buffer: str, values: Iterable[Any]) -> None:
        for at, value in enumerate(values):
            if value is not self._graph.get(("cell", buffer, at)):
                self._stores[buffer, at] = value

    def kernel(self, name: str, result: Any = None) -> Traced:
        uses = self._uses([*self._stores.values(), result])
        parameters = ", ".join(f"{each.operands[0]}: float" for each in self._parameters)
        heading = f"def {name}({parameters}) -> {'None' if result is None else 'float'}:"
        (tree,) = ast.parse("\n ".join([heading, *self._lines(uses, result)])).body
        names = {"math": math, "inf": math.inf, "evenly": evenly, "unevenly": unevenly}
        visible = {"CURVES": self._curves, **names, **self._buffers}
        return Traced(tree, visible, self._steps(uses, result))

    def _uses(self, wanted: list[Any]) -> Counter[int]:
        uses = Counter(each.number for each in wanted if isinstance(each, Symbol))
        for symbol in reversed(self._graph.values()):
            if uses[symbol.number]:
                uses.update(each.number for each in symbol.operands if isinstance(each, Symbol))
        return uses

    def _operation(self, symbol: Symbol) -> tuple[Operation, tuple[Any, ...]]:
        if symbol.op == "curve":
            return self._curves.look_up(*symbol.operands[1:]), symbol.operands[:1]
        if symbol.op not in OPERATIONS:
            raise UntranslatableError(f"np.{symbol.op} cannot be traced")
        return OPERATIONS[symbol.op], symbol.operands

    def _steps(self, uses: Counter[int], result: Any) -> Steps:
        first = len(self._parameters)
        places = {each.number: place for place, each in enumerate(self._parameters)}
        registers: list[Any] = [0.0] * (first + len(self._graph))

        def register(value: Any) -> int:
            if isinstance(value, Symbol):
                return places.get(value.number, first + value.number)
            registers.append(value)
            return len(registers) - 1

        loads, steps = [], []
        for symbol in (each for each in self._graph.values() if uses[each.number]):
            if symbol.op == "cell":
                buffer, at = symbol.operands
                loads.append((register(symbol), self._buffers[buffer], at))
            elif symbol.op != "parameter":
                operation, operands = self._operation(symbol)
                steps.append((register(symbol), operation.apply, [*map(register, operands)]))
        stores = [(register(x), self._buffers[name], at) for (name, at), x in self._stores.items()]
        return Steps(registers, loads, steps, stores, register(result))

    def _lines(self, uses: Counter[int], result: Any) -> list[str]:
        texts: dict[int, str] = {}
        lines = ["pass"]

        def text(value: Any) -> str:
            return texts[value.number] if isinstance(value, Symbol) else repr(float(value))

        def named(expression: str) -> str:
            lines.append(f"t{len(lines)} = {expression}")
            return f"t{len(lines) - 1}"

        for symbol in (each for each in self._graph.values() if uses[each.number]):
            if symbol.op in ("cell", "parameter"):
                form = "{}[{}]" if symbol.op == "cell" else "{}"
                texts[symbol.number] = form.format(*symbol.operands)
                continue
            operation, operands = self._operation(symbol)
            whole = operation.form.format(*map(text, operands))
            shared = uses[symbol.number] > 1 or len(whole) > _LONGEST_INLINE
            texts[symbol.number] = named(whole) if shared else whole
        cells = [(f"{buffer}[{at}]", value) for (buffer, at), value in self._stores.items()]
        stores, written = [], set[str]()
        for cell, value in [*cells, *[("", result)] * (result is not None)]:
            # What reads a cell that is overwritten first must be worked out beforehand.
            read = set(re.findall(r"\w+\[\d+\]", text(value)))
            whole = named(text(value)) if written & read else text(value)
            stores.append(f"{cell} = {whole}" if cell else f"return {whole}")
            written.add(cell)
        return lines + stores
