"""Lowers a kernel's expressions.

Only scalars are left for run time. Arrays, named tuples and functions are resolved here, so a
model's constants become literals and the branches that it never takes disappear.
"""

import ast
import builtins
import math
import operator
from collections.abc import Callable, Mapping
from itertools import pairwise
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from flowband.export.compiler.form import (
    Array,
    Expression,
    Type,
    UntranslatableError,
    cast,
    literal,
    widest,
)
from flowband.export.runtime import maths

if TYPE_CHECKING:
    from flowband.export.compiler.lowering import Program

OPERATORS: dict[type, tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.FloorDiv: ("//", operator.floordiv),
    ast.Mod: ("%", operator.mod),
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
    ast.Eq: ("==", operator.eq),
    ast.NotEq: ("!=", operator.ne),
}
_OWN: dict[Any, Any] = {
    math.exp: maths.exp,
    math.log: maths.log,
    math.hypot: maths.hypot,
    min: maths.lesser,
    max: maths.greater,
}
_NATIVE: dict[Any, str] = {abs: "abs", math.sqrt: "sqrt", math.floor: "floor"}
_CASTS: dict[Any, Type] = {int: "int", float: "float", bool: "bool"}


class Record(dict[str, Any]):
    """A named tuple that a kernel built, whose scalars may be known only at run time."""


class Scope:
    """The names that one kernel sees."""

    def __init__(self, program: "Program", outer: Mapping[str, Any]) -> None:
        self.program, self.outer = program, outer
        self.names: dict[str, Any] = {}

    def scalar(self, node: ast.expr, to: Type | None = None) -> Expression:
        value = self.value(node)
        if not isinstance(value, Expression) or value.type == "void":
            raise UntranslatableError(f"`{ast.unparse(node)}` is not a number")
        return cast(value, to or value.type)

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() | float() as number):
                return literal(number)
            case ast.Name(id=name) if name in self.names:
                return self.names[name]
            case ast.Name(id=name) if name in self.outer or hasattr(builtins, name):
                return self.known(self.outer.get(name, getattr(builtins, name, None)), name)
            case ast.Attribute(value=owner, attr=name):
                held = self.value(owner)
                return self.known(held[name] if type(held) is Record else getattr(held, name), name)
            case ast.Subscript(value=owner, slice=index):
                if isinstance(array := self.value(owner), Array):
                    return Expression("item", array.type, (array, self.scalar(index, "int")))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
                return binary(op, self.scalar(left), self.scalar(right))
            case ast.Compare(left=left, ops=ops, comparators=rest):
                pairs = pairwise(map(self.scalar, [left, *rest]))
                if all(type(op) in OPERATORS for op in ops):
                    return _joined("&&", [binary(op, *next(pairs)) for op in ops])
            case ast.BoolOp(op=op, values=values):
                tests = [self.scalar(each) for each in values]
                if all(test.type == "bool" for test in tests):
                    return _joined("&&" if isinstance(op, ast.And) else "||", tests)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return _unary("!", operator.not_, self.scalar(operand, "bool"))
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return _unary("negative", operator.neg, self.scalar(operand))
            case ast.IfExp(test=test, body=body, orelse=other):
                return _select(self.scalar(test, "bool"), self.scalar(body), self.scalar(other))
            case ast.Call(func=callee, args=arguments, keywords=[]):
                return self._call(self.value(callee), [self.value(each) for each in arguments])
        raise UntranslatableError(f"`{ast.unparse(node)}` is outside what a kernel may hold")

    def known(self, thing: Any, name: str) -> Any:
        """A Python object as a value of the form."""
        if isinstance(thing, bool):
            return literal(thing)
        if isinstance(thing, Real):
            return literal(int(thing) if isinstance(thing, Integral) else float(thing))
        if isinstance(thing, list | tuple) and not hasattr(thing, "_fields"):
            return self.program.array(thing, name)
        return thing

    def _call(self, callee: Any, arguments: list[Any]) -> Any:
        if hasattr(callee, "_fields"):
            return Record(zip(callee._fields, arguments, strict=True))
        if callee is len:
            return literal(len(arguments[0].values))
        if callee in _CASTS:
            return cast(arguments[0], _CASTS[callee])
        if callee in (min, max) and widest(arguments) == "int":
            first, second = arguments
            order = ast.Lt() if callee is min else ast.Gt()
            return _select(binary(order, second, first), second, first)
        if callee in _NATIVE:
            result = Expression(_NATIVE[callee], "float", (cast(arguments[0], "float"),))
            return cast(result, widest(arguments)) if callee is abs else result
        return self.program.call(_OWN.get(callee, callee), arguments)


def binary(op: ast.AST, left: Expression, right: Expression) -> Expression:
    sign, apply = OPERATORS[type(op)]
    if left.op == right.op == "literal" and (right.parts[0] or sign not in ("/", "//", "%")):
        return literal(apply(left.parts[0], right.parts[0]))
    shared = "float" if sign == "/" else widest([left, right])
    if sign in ("//", "%") and shared == "float":
        raise UntranslatableError(f"`{sign}` takes integers")
    result = "bool" if isinstance(op, ast.cmpop) else shared
    return Expression(sign, result, (cast(left, shared), cast(right, shared)))


def _unary(op: str, apply: Callable[[Any], Any], operand: Expression) -> Expression:
    if operand.op == "literal":
        return literal(apply(operand.parts[0]))
    return Expression(op, operand.type, (operand,))


def _joined(op: str, tests: list[Expression]) -> Expression:
    idle = literal(op == "&&")
    joined = idle
    for test in tests:
        if joined == idle:
            joined = test
        elif test != idle and joined.op != "literal":
            joined = Expression(op, "bool", (joined, test))
    return joined


def _select(test: Expression, chosen: Expression, other: Expression) -> Expression:
    shared = chosen.type if chosen.type == other.type else widest([chosen, other])
    if test.op == "literal":
        return cast(chosen if test.parts[0] else other, shared)
    return Expression("select", shared, (test, cast(chosen, shared), cast(other, shared)))
