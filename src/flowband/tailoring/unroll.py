"""Turns kernels into straight-line Python, which runs three times as fast.

Most of a small kernel's time in CPython goes on loops, calls and indexing. So it is run once on
symbols, which note each step of arithmetic, and those steps become one function of local
variables. Only numbers and made-up names enter that function: nothing that a user wrote can.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

from flowband.core.outcomes import WIDEST_EXPONENT
from flowband.tailoring.broadcast import rebind

_FUNCTIONS = {"exp": math.exp, "log": math.log, "sqrt": math.sqrt}


class Symbol:
    """A number not yet known: `form` with `parts` put in."""

    def __init__(self, form: str, *parts: "Term") -> None:
        self.form, self.parts = form, parts

    def __add__(self, other: "Term") -> "Term":
        return self if other == 0 else Symbol("({} + {})", self, other)

    def __sub__(self, other: "Term") -> "Term":
        return self if other == 0 else Symbol("({} - {})", self, other)

    def __rsub__(self, other: float) -> "Term":
        return Symbol("({} - {})", other, self)

    def __mul__(self, other: "Term") -> "Term":
        return 0.0 if other == 0 else self if other == 1 else Symbol("({} * {})", self, other)

    def __truediv__(self, other: "Term") -> "Term":
        return self if other == 1 else Symbol("({} / {})", self, other)

    def __rtruediv__(self, other: float) -> "Term":
        return Symbol("({} / {})", other, self)

    def __neg__(self) -> "Term":
        return Symbol("(-{})", self)

    def __abs__(self) -> "Term":
        return Symbol("abs({})", self)

    __radd__, __rmul__ = __add__, __mul__


Term = Symbol | float


def _symbolic(form: str, known: Callable[..., float]) -> Callable[..., Term]:
    def apply(*parts: Term) -> Term:
        return Symbol(form, *parts) if any(isinstance(p, Symbol) for p in parts) else known(*parts)

    return apply


_math = SimpleNamespace(
    **{name: _symbolic(name + "({})", f) for name, f in _FUNCTIONS.items()}, pi=math.pi
)
_max = _symbolic("({1} if {1} > {0} else {0})", max)
_ON_SYMBOLS = {
    "math": _math,
    "min": _symbolic("({1} if {1} < {0} else {0})", min),
    "max": _max,
    "logistic": lambda x: 1.0 / (1.0 + _math.exp(-_max(x, -WIDEST_EXPONENT))),
}


def symbolic(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that takes symbols. It may branch only on what is not one."""
    return rebind(function, _ON_SYMBOLS)


def unroll(
    work: Callable[..., Sequence[Sequence[Term]]], lengths: Sequence[int]
) -> Callable[..., Any]:
    """A fast twin of `work`, which takes lists of these lengths and gives several lists."""
    given = [[Symbol(f"x{i}_{k}") for k in range(length)] for i, length in enumerate(lengths)]
    lines = [f"[{', '.join(each.form for each in part)}] = x{i}" for i, part in enumerate(given)]
    results = work(*map(list, given))
    uses: Counter[Symbol] = Counter()
    names: dict[Symbol, str] = {}

    def count(term: Term, times: int = 1) -> None:
        if isinstance(term, Symbol):
            if term not in uses:
                for part in term.parts:
                    count(part, 2 if " if " in term.form else 1)
            uses[term] += times

    def spell(term: Term) -> str:
        if not isinstance(term, Symbol):
            return repr(float(term))
        if term not in names:
            names[term] = term.form.format(*map(spell, term.parts))
            if term.parts and uses[term] > 1:
                lines.append(f"t{len(lines)} = {names[term]}")
                names[term] = f"t{len(lines) - 1}"
        return names[term]

    for result in results:
        for term in result:
            count(term)
    returned = "".join(f"[{', '.join(map(spell, result))}], " for result in results)
    header = f"def unrolled({', '.join(f'x{i}' for i in range(len(lengths)))}):"
    module = compile("\n ".join([header, *lines, f"return {returned}"]), "<unrolled>", "exec")
    code = next(each for each in module.co_consts if isinstance(each, CodeType))
    return FunctionType(code, {**_FUNCTIONS, "abs": abs})
