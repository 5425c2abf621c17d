"""C99 that is also C++. It allocates nothing: records are claimed from memory that it is given."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from flowband.compiler.data import SHARED
from flowband.compiler.intermediate import (
    ITEMS,
    SCALARS,
    ConstantArray,
    Expression,
    Function,
    Type,
    fields_of,
    is_record,
    statements_in,
)
from flowband.compiler.printers.braces import SCALAR_TYPES, Braces, Typed
from flowband.compiler.printers.printer import (
    ATOM,
    Lines,
    called,
    is_plain,
)
from flowband.runtime.kernels import Bytes, Floats, Ints


class C(Typed):
    prelude = """
static inline double $_k_lesser(double a, double b) { return b < a ? b : a; }
static inline double $_k_greater(double a, double b) { return b > a ? b : a; }
static inline int $_k_fewer(int a, int b) { return b < a ? b : a; }
static inline int $_k_more(int a, int b) { return b > a ? b : a; }
static inline void *$_k_claim(void *text, size_t size);
"""
    types: ClassVar = {**SCALAR_TYPES, Floats: "double *", Ints: "int *", Bytes: "unsigned char *"}
    operators: ClassVar = {
        **Braces.operators,
        "out": ("&{}", ATOM, ATOM),
        "abs": called("fabs"),
        "abs int": called("abs"),
        "min": called("{prefix}_k_lesser", 2),
        "max": called("{prefix}_k_greater", 2),
        "min int": called("{prefix}_k_fewer", 2),
        "max int": called("{prefix}_k_more", 2),
    }
    words: ClassVar = {
        **Typed.words,
        "static": "static inline",
        "null": "NULL",
        "byte": "unsigned char",
        "record": "{} *",
        "out": "{} *result{}",
        "result": "*result",
        "private": "{prefix}_k_{}",
        "new": "({0} *){prefix}_k_claim(text_, sizeof({0}))",
    }

    def class_name(self, kind: Type) -> str:
        return self.private(super().class_name(kind))

    def record(self, kind: Type, fields: Mapping[str, Type]) -> Lines:
        """The struct, and how to mend its pointers once it has been copied `by` bytes away."""
        name = self.class_name(kind)
        members = (f"{self.type(each)} {self.local(field)};" for field, each in fields.items())
        yield from self.nested("typedef struct {", members, ends=False)
        yield f"}} {name};"
        moves = ["(void)r, (void)by;"]
        for field, each in fields.items():
            if each not in SCALARS and field != SHARED:
                place = f"r{self.field(field)}"
                moves.append(f"{place} = ({self.type(each)})((uintptr_t){place} + by);")
                moves += [f"{self.class_name(each)}_move({place}, by);"] if is_record(each) else []
        yield from self.nested(f"static inline void {name}_move({name} *r, uintptr_t by) {{", moves)

    def table(self, table: ConstantArray) -> str:
        name, values = self.private(table.name), self.numbers(table.values or [0])
        return f"static {self.type(ITEMS[table.type])} {name}[] = {{{values}}};"

    def constant(self, value: Any, kind: Type, name: str) -> Lines:
        """A record as static data, so that players share it and nothing has to load it."""
        members = []
        for n, (field, each) in enumerate(fields_of(kind).items()):
            held, inner = getattr(value, field), f"{name}_{n}"
            if each in ITEMS:
                yield self.table(ConstantArray(inner, each, tuple(map(ITEMS[each], held))))
            elif each not in SCALARS:
                yield from self.constant(held, each, inner)
            members.append(self.number(each(held)) if each in SCALARS else self.private(inner))
        head = f"static {self.class_name(kind)} {self.private(name)}[]"
        yield head + " = {{" + ", ".join(members) + "}};"

    def field(self, name: str) -> str:
        return f"->{self.local(name)}"

    def allocate(self, item: Type, count: str) -> str:
        word = self.type(item)
        return f"({word} *){self.private('claim')}(text_, (size_t){count} * sizeof({word}))"

    def text(self, value: str) -> str:
        # Octal escapes end after three digits. A question mark could begin a trigraph.
        data = value.encode(errors="replace")
        return '"' + "".join(chr(b) if is_plain(b) else f"\\{b:03o}" for b in data) + '"'

    def function(self, function: Function) -> Lines:
        self._early: dict[str, Type] = {}
        return super().function(function)

    def declarations(self, function: Function) -> Iterable[str]:
        yield from super().declarations(function)
        yield from (f"{self.type(kind)} {self.local(name)};" for name, kind in self._early.items())
        read = {
            inner.parts[0]
            for op, parts, _, _ in statements_in(function.body)
            for part in (parts[1:] if op == "assign" and parts[0].op == "local" else parts)
            for inner in part.walk()
            if inner.op == "local"
        }
        unread = (name for name in function.parameters | function.locals if name not in read)
        yield from (f"(void){self.local(name)};" for name in unread)

    def bound(self, value: Expression) -> tuple[str, int]:
        """C leaves the order of operands open, so where it matters commas fix it."""
        parts, first = list(value.parts), []
        moving = [
            n
            for n, part in enumerate(parts)
            if isinstance(part, Expression)
            and part.type in SCALARS
            and any(each.op in ("field", "item", "call") for each in part.walk())
        ]
        if value.op not in ("and", "or", "select") and any(parts[n].writes for n in moving):
            for n in moving[:-1]:
                name = f"early{len(self._early)}"
                self._early[name] = parts[n].type
                first.append(f"{self.local(name)} = {self.show(parts[n])}, ")
                parts[n] = Expression("local", parts[n].type, (name,))
        text, binding = super().bound(value._replace(parts=tuple(parts)))
        return (f"({''.join(first)}{text})", ATOM) if first else (text, binding)
