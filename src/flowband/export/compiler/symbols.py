"""Arrays of symbols, which record what numpy code does to them.

Each cell is a number or a `Symbol`. Work on numbers is done at once, so whatever is constant for a
model, such as the zeros that pad its arrays, leaves no trace.
"""

import math
from collections.abc import Callable
from functools import reduce
from types import FunctionType
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from flowband.export.compiler.form import UntranslatableError

Graph = dict[tuple[Any, ...], "Symbol"]
"""Every symbol of one trace, in order of creation, by its operation and operands."""
_DIGITS = 10


class _Traced:
    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        name = ufunc.__name__
        if name in _PRODUCTS:
            result = _PRODUCTS[name](*map(symbols, inputs))
        elif method == "reduce":
            cells, axis = _cells(inputs[0]), options.get("axis", 0)
            rows = cells.ravel() if axis is None else np.moveaxis(cells, axis, 0)
            result = reduce(lambda *pair: _each(name, *pair), rows)
        else:
            result = _each(name, *inputs)
        (out,) = options.get("out", (None,))
        if isinstance(out, np.ndarray):
            out[...] = result
            return out
        return result

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        if function in _FUNCTIONS:
            return _FUNCTIONS[function](*inputs, **options)
        result = function._implementation(*inputs, **options)
        is_cells = isinstance(result, np.ndarray) and result.dtype == object
        return result.view(Symbols) if is_cells else result


class Symbol(_Traced, NDArrayOperatorsMixin):
    """A number known only at run time. `op` is a ufunc, where, curve, cell or parameter."""

    def __init__(self, graph: Graph, op: str, operands: tuple[Any, ...]) -> None:
        self.graph, self.op, self.operands, self.number = graph, op, operands, len(graph)

    def __bool__(self) -> bool:
        raise UntranslatableError("the traced code branches on a value")


class Symbols(_Traced, np.ndarray):
    """An array of objects, each a number or a `Symbol`."""


def symbols(values: Any) -> Any:
    return _cells(values).view(Symbols)


def record(graph: Graph, op: str, *operands: Any) -> Symbol:
    """The symbol for an operation. Asking twice gives the same one."""
    key = (op, *((each.number,) if isinstance(each, Symbol) else each for each in operands))
    if key not in graph:
        graph[key] = Symbol(graph, op, operands)
    return graph[key]


def is_same(one: Any, other: Any) -> bool:
    """Whether two cells hold one symbol, or equal numbers."""
    if isinstance(one, Symbol) or isinstance(other, Symbol):
        return one is other
    return bool(one == other)


def on_symbols(function: Any) -> Any:
    """A function of plain floats, with `math`, `min`, `max` and `float` made to take symbols."""
    swapped = {"math": np, "min": np.minimum, "max": np.maximum, "float": lambda value: value}
    return FunctionType(function.__code__, function.__globals__ | swapped)


def _cells(values: Any) -> Any:
    return np.asarray(values, dtype=object)


def _each(op: str, *inputs: Any) -> Any:
    return _over(lambda *operands: _apply(op, *operands), *inputs)


def _over(function: Callable[..., Any], *inputs: Any) -> Any:
    cells = np.frompyfunc(function, len(inputs), 1)(*map(_cells, inputs))
    return cells.view(Symbols) if isinstance(cells, np.ndarray) else cells


def _apply(op: str, *operands: Any) -> Any:
    operands = tuple(each if isinstance(each, Symbol) else float(each) for each in operands)
    graphs = [each.graph for each in operands if isinstance(each, Symbol)]
    if not graphs:
        with np.errstate(all="ignore"):
            return float(getattr(np, op)(*operands))
    if op in _REWRITTEN:
        return _REWRITTEN[op](*operands)
    if op in ("add", "multiply"):
        operands = tuple(sorted(operands, key=lambda each: getattr(each, "number", math.inf)))
    simpler = _simplified(op, *operands)
    return record(graphs[0], op, *operands) if simpler is None else simpler


def _simplified(op: str, *operands: Any) -> Any:
    match op, *operands:
        case ("multiply", _, float(0.0)) | ("divide", float(0.0), _):
            return 0.0
        case ("add" | "subtract", kept, float(0.0)) | ("multiply" | "divide", kept, float(1.0)):
            return kept
        case "subtract", first, second if first is second:
            return 0.0
        case "maximum", kept, float(floor) if floor <= -1e300:
            return kept
        case "where", float(test), chosen, other:
            return chosen if test else other
        case "where", _, chosen, other if is_same(chosen, other):
            return chosen
    return None


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, float) and exponent in (0.5, 2.0):
        return base * base if exponent == 2.0 else np.sqrt(base)
    return np.exp(np.log(np.maximum(base, 1e-300)) * exponent)


def _unwrapped(value: Symbol, op: str, neutral: float) -> tuple[Symbol, float]:
    """A symbol less a last step that combined it with a number, and that number."""
    if value.op == op and isinstance(value.operands[1], float):
        return value.operands[0], value.operands[1]
    return value, neutral


def _interpolate(place: Any, axis: Any, values: Any) -> Any:
    """A look-up in as much of the table as a clipped place can reach, before it was rescaled."""
    if not isinstance(place, Symbol):
        return float(np.interp(place, axis, values))
    place, high = _unwrapped(place, "minimum", math.inf)
    place, low = _unwrapped(place, "maximum", -math.inf)
    inside = [knot for knot in axis if low + 1e-12 < knot < high - 1e-12]
    knots = np.unique([*inside, *(end for end in (low, high) if math.isfinite(end))])
    heights = np.interp(knots, axis, values)
    if np.ptp(heights) == 0:
        return float(heights[0])
    place, shift = _unwrapped(place, "add", 0.0)
    if (scaled := _unwrapped(place, "multiply", 1.0))[1] > 0:
        place, knots = scaled[0], (knots - shift) / scaled[1]
    else:
        knots = knots - shift
    reach = min(np.ptp(knots), 1e3 * np.diff(knots).min())
    tables = _tidy(knots, reach), _tidy(heights, np.abs(heights).max())
    return record(place.graph, "curve", place, *tables)


def _tidy(numbers: Any, size: float) -> tuple[float, ...]:
    """Without the last digits, which are a third of a file, and rounding error at best."""
    return tuple(
        round(each, _DIGITS - math.ceil(math.log10(size))) + 0.0 for each in numbers.tolist()
    )


def _bincount(slots: Any, weights: Any, minlength: int = 0) -> Any:
    sums = symbols([0.0] * max(minlength, max(slots) + 1))
    for slot, weight in zip(slots, weights, strict=True):
        sums[slot] += weight
    return sums


def _matmul(left: Any, right: Any) -> Any:
    if right.ndim == 1:
        return (left * right).sum(axis=-1)
    return (left[..., None] * (right if left.ndim == 1 else right[..., None, :, :])).sum(axis=-2)


_REWRITTEN: dict[str, Callable[..., Any]] = {
    "power": _power,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1.0 / x,
    "log1p": lambda x: np.log(1.0 + x),
    "expm1": lambda x: np.exp(x) - 1.0,
    "tanh": lambda x: 1.0 - 2.0 / (1.0 + np.exp(np.minimum(2.0 * x, 700.0))),
    "logaddexp": lambda x, y: np.maximum(x, y) + np.log1p(np.exp(-abs(x - y))),
    "sign": lambda x: (x > 0.0) - (x < 0.0),
    "bitwise_and": lambda x, y: x * y,
    "bitwise_or": np.maximum,
    "clip": lambda x, low, high: np.minimum(np.maximum(x, low), high),
}
_PRODUCTS: dict[str, Callable[..., Any]] = {
    "matmul": _matmul,
    "vecdot": lambda left, right: (left * right).sum(axis=-1),
    "matvec": lambda left, right: (left * right[..., None, :]).sum(axis=-1),
}
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: lambda *inputs: _each("where", *inputs),
    np.interp: lambda places, *table: _over(lambda place: _interpolate(place, *table), places),
    np.bincount: _bincount,
    np.clip: _REWRITTEN["clip"],
    np.dot: lambda *inputs: _matmul(*map(symbols, inputs)),
}
