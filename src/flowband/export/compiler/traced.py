"""A finished trace: a kernel's syntax tree to lower, and its steps to run in Python."""

import ast
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from flowband.export.compiler.form import Buffer


class Operation(NamedTuple):
    """How one step is written in a kernel, and what it does."""

    form: str
    apply: Callable[..., Any]


OPERATIONS = {
    "add": Operation("({} + {})", operator.add),
    "subtract": Operation("({} - {})", operator.sub),
    "multiply": Operation("({} * {})", operator.mul),
    "divide": Operation("({} / {})", operator.truediv),
    "less": Operation("({} < {})", operator.lt),
    "less_equal": Operation("({} <= {})", operator.le),
    "greater": Operation("({} > {})", operator.gt),
    "greater_equal": Operation("({} >= {})", operator.ge),
    "equal": Operation("({} == {})", operator.eq),
    "not_equal": Operation("({} != {})", operator.ne),
    "negative": Operation("(-{})", operator.neg),
    "absolute": Operation("abs({})", abs),
    "minimum": Operation("min({}, {})", min),
    "maximum": Operation("max({}, {})", max),
    "sqrt": Operation("math.sqrt({})", math.sqrt),
    "exp": Operation("math.exp({})", math.exp),
    "log": Operation("math.log({})", math.log),
    "where": Operation("({1} if {0} else {2})", lambda test, one, other: one if test else other),
}

Transfer = tuple[int, Buffer, int]
"""A register, and the cell of a buffer that it is read from or written to."""


class Steps(NamedTuple):
    """Each step applies an operation to some registers. The parameters go in the first few."""

    registers: list[Any]
    loads: Sequence[Transfer]
    steps: Sequence[tuple[int, Callable[..., Any], Sequence[int]]]
    stores: Sequence[Transfer]
    result: int


class Traced:
    def __init__(self, tree: ast.stmt, names: Mapping[str, Any], steps: Steps) -> None:
        self.tree, self.names, self._steps = tree, names, steps

    def __call__(self, *parameters: float) -> Any:
        held, loads, steps, stores, result = self._steps
        held[: len(parameters)] = parameters
        for register, buffer, at in loads:
            held[register] = buffer[at]
        for register, apply, operands in steps:
            if len(operands) == 2:
                held[register] = apply(held[operands[0]], held[operands[1]])
            else:
                held[register] = apply(*[held[each] for each in operands])
        for register, buffer, at in stores:
            buffer[at] = held[register]
        return held[result]
