"""Lowers kernels to the intermediate form, once for each set of arrays and tuples given them."""

import ast
import inspect
import re
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from itertools import count
from typing import Any

from flowband.export.compiler.expressions import OPERATORS, Record, Scope, binary
from flowband.export.compiler.form import (
    Array,
    Buffer,
    Expression,
    Function,
    Kernel,
    Statement,
    Type,
    UntranslatableError,
    cast,
    literal,
)
from flowband.export.compiler.traced import Traced

_SCALARS: dict[str, Type] = {"float": "float", "int": "int", "bool": "bool"}
_JUMPS = ("return", "break", "continue")
_MOST_RESULTS = 8


class Program:
    """The functions behind some entry points, each after those that it calls."""

    def __init__(self, machine: object, entries: Sequence[Kernel]) -> None:
        """Each entry takes `machine`, and then scalars. It keeps its name."""
        self._functions: dict[Hashable, Function] = {}
        self._arrays: dict[int, Array] = {}
        self._entries = list(entries)
        self._names = {entry.__name__ for entry in entries}
        self.results = self.array(Buffer(_MOST_RESULTS), "results")
        self.entries = [
            self._function(each, [machine] + [literal(0)] * (each.__code__.co_argcount - 1))
            for each in entries
        ]
        self.functions = list(self._functions.values())

    def array(self, values: Sequence[Any], name: str) -> Array:
        if id(values) not in self._arrays:
            if isinstance(values, Buffer):
                kind, home = values.type, values.home
            else:
                whole = values and all(type(each) is int and abs(each) < 2**31 for each in values)
                kind, home = "int" if whole else "float", "table"
            name = home if home in ("source", "sink") else self._unused(name)
            self._arrays[id(values)] = Array(name, kind, home, values)
        return self._arrays[id(values)]

    def call(self, kernel: Kernel, arguments: list[Any]) -> Expression:
        function = self._function(kernel, arguments)
        passed = [scalar for each in arguments for scalar in _scalars(each)]
        pairs = zip(passed, function.parameters.values(), strict=True)
        return Expression("call", function.type, (function, *(cast(*pair) for pair in pairs)))

    def _function(self, kernel: Kernel, arguments: list[Any]) -> Function:
        key = (kernel, *map(_fixed_part, arguments))
        if key not in self._functions:
            own = _tree(kernel).name
            name = own if kernel in self._entries else self._unused(own)
            try:
                self._functions[key] = _Body(self, kernel, name, arguments).function
            except UntranslatableError as error:
                raise UntranslatableError(f"{own}: {error}") from None
        return self._functions[key]

    def _unused(self, name: str) -> str:
        """The number keeps a name clear of its twins, and of every language's keywords."""
        numbered = (f"{name.lower().strip('_')}{number}" for number in count(1))
        self._names.add(name := next(each for each in numbered if each not in self._names))
        return name


class _Body(Scope):
    def __init__(self, program: Program, kernel: Kernel, name: str, arguments: list[Any]) -> None:
        tree = _tree(kernel)
        super().__init__(
            program, kernel.names if isinstance(kernel, Traced) else kernel.__globals__
        )
        words = ast.unparse(tree.returns).replace("tuple[", "").strip("]").split(", ")
        types = tuple(_SCALARS[word] for word in words if word != "None")
        self.function = Function(name, *((types[0], ()) if len(types) == 1 else ("void", types)))
        for parameter, argument in zip(tree.args.args, arguments, strict=True):
            declared = _SCALARS.get(ast.unparse(parameter.annotation or ast.Name("")))
            self.names[parameter.arg] = self._receive(parameter.arg, argument, declared)
        self.function.body = self._block(tree.body)

    def _receive(self, name: str, argument: Any, declared: Type | None = None) -> Any:
        if isinstance(argument, Record):
            return Record({key: self._receive(f"{name}_{key}", argument[key]) for key in argument})
        if not isinstance(argument, Expression):
            return argument
        kind = self.function.parameters[f"{name}_"] = declared or argument.type
        return Expression("local", kind, (f"{name}_",))

    def _local(self, name: str, kind: Type) -> Expression:
        """The trailing mark keeps a name clear of keywords. A trace's t1, t2, ... need none."""
        marked = name if re.fullmatch(r"t\d+", name) else f"{name.strip('_')}_"
        return Expression("local", self.function.locals.setdefault(marked, kind), (marked,))

    def _kept(self, value: Expression, into: list[Statement]) -> Expression:
        """A value as it is now, whatever is assigned later."""
        if value.op == "literal":
            return value
        local = self._local(f"kept{len(self.function.locals)}", value.type)
        into.append(Statement("assign", (local, value)))
        return local

    def _block(self, nodes: list[ast.stmt]) -> list[Statement]:
        block: list[Statement] = []
        for node in nodes:
            self._statement(node, block)
            if block and block[-1].op in _JUMPS:
                break
        return block

    def _statement(self, node: ast.stmt, into: list[Statement]) -> None:
        match node:
            case ast.Expr(value=ast.Constant()) | ast.Pass():
                pass
            case ast.Expr(value=ast.Call() as call):
                into.append(Statement("run", (self.value(call),)))
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=value):
                for target, part in zip(targets, self._several(value, into), strict=True):
                    if ast.unparse(target) != "_":
                        self._assign(target, part, into)
            case ast.Assign(targets=[target], value=value):
                self._assign(target, self.value(value), into)
            case ast.AugAssign(target=target, op=op, value=value) if type(op) in OPERATORS:
                self._assign(target, binary(op, self.scalar(target), self.scalar(value)), into)
            case ast.If(test=test, body=body, orelse=other):
                if (known := self.scalar(test, "bool")).op == "literal":
                    into += self._block(body if known.parts[0] else other)
                else:
                    into.append(Statement("if", (known,), self._block(body), self._block(other)))
            case ast.While(test=test, body=body, orelse=[]):
                into.append(Statement("while", (self.scalar(test, "bool"),), self._block(body)))
            case ast.For(iter=ast.Call(func=ast.Name(id="range"), args=ends), orelse=[]):
                self._loop(node, [self.scalar(end, "int") for end in ends], into)
            case ast.Return(value=value):
                self._return(value, into)
            case ast.Break() | ast.Continue():
                into.append(Statement(ast.unparse(node)))
            case _:
                line = ast.unparse(node).splitlines()[0]
                raise UntranslatableError(f"`{line}` is outside what a kernel may hold")

    def _assign(self, target: ast.expr, value: Any, into: list[Statement]) -> None:
        if isinstance(target, ast.Name) and not isinstance(value, Expression):
            if isinstance(value, Record):
                scalars = {key: each for key, each in value.items() if isinstance(each, Expression)}
                value = Record(value | {key: self._kept(scalars[key], into) for key in scalars})
            if self.names.setdefault(target.id, value) is not value:
                raise UntranslatableError(f"`{target.id}` stands for two arrays or tuples")
            return
        if isinstance(target, ast.Name) and target.id not in self.names:
            self.names[target.id] = self._local(target.id, value.type)
        place = self.scalar(target)
        if value.type == "void" or (place.type != "float" and value.type != place.type):
            raise UntranslatableError(f"`{ast.unparse(target)}` does not keep one type")
        if place.op == "item" and place.parts[0].home == "table":
            raise UntranslatableError(f"`{ast.unparse(target)}` lies in a constant table")
        into.append(Statement("assign", (place, cast(value, place.type))))

    def _several(self, node: ast.expr, into: list[Statement]) -> list[Expression]:
        if isinstance(node, ast.Tuple):
            return [self._kept(self.scalar(each), into) for each in node.elts]
        call = self.value(node)
        into.append(Statement("run", (call,)))
        return [cast(self._result(i), kind) for i, kind in enumerate(call.parts[0].results)]

    def _result(self, place: int) -> Expression:
        return Expression("item", "float", (self.program.results, literal(place)))

    def _return(self, node: ast.expr | None, into: list[Statement]) -> None:
        if node is not None and not self.function.results:
            into.append(Statement("return", (self.scalar(node, self.function.type),)))
            return
        for place, part in enumerate(self._several(node, into) if node else ()):
            if isinstance(node, ast.Tuple):
                into.append(Statement("assign", (self._result(place), cast(part, "float"))))
        into.append(Statement("return"))

    def _loop(self, node: ast.For, ends: list[Expression], into: list[Statement]) -> None:
        start, stop, step = [*[literal(0)] * (len(ends) == 1), *ends, literal(1)][:3]
        if step.op != "literal":
            raise UntranslatableError("the step of a range must be a constant")
        if start == stop:
            return
        name = ast.unparse(node.target)
        if name == "_":
            counter = self._local(f"turn{node.col_offset}", "int")
        else:
            counter = self.names[name] = self.names.get(name) or self._local(name, "int")
        parts = (counter, start, self._kept(stop, into), step)
        into.append(Statement("for", parts, self._block(node.body)))


def _tree(kernel: Kernel) -> Any:
    return kernel.tree if isinstance(kernel, Traced) else _parsed(kernel)


@cache
def _parsed(kernel: Kernel) -> Any:
    try:
        return ast.parse(inspect.getsource(kernel)).body[0]
    except (TypeError, OSError, IndentationError):
        raise UntranslatableError(f"`{kernel.__name__}` is not a kernel") from None


def _scalars(argument: Any) -> Iterator[Expression]:
    if isinstance(argument, Expression):
        yield argument
    elif isinstance(argument, Record):
        for part in argument.values():
            yield from _scalars(part)


def _fixed_part(argument: Any) -> Hashable:
    """What a function is specialised on."""
    if isinstance(argument, Record):
        return tuple(map(_fixed_part, argument.values()))
    return None if isinstance(argument, Expression) else id(argument)
