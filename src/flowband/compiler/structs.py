"""Records as compiled code sees them: C structs that Python reads and writes by the same names.

A record lies in one block of memory with all its parts, and Python makes an object for a part only
when it reads it. So a new player is quick to make, and gives the garbage collector little to do.
"""

import ctypes
from array import array
from functools import cache
from typing import Any, NamedTuple

from flowband.compiler.intermediate import ITEMS, Type, fields_of, is_record
from flowband.runtime.kernels import Floats, Ints

_SCALARS: dict[Type, Any] = {float: ctypes.c_double, int: ctypes.c_int32, bool: ctypes.c_bool}
_CODES: dict[Type, tuple[str, str]] = {Floats: ("d", "float64"), Ints: ("i", "int32")}
_WORD = 8


class _Part(NamedTuple):
    """Where in a block an array or a record lies."""

    c_class: Any
    offset: int
    fields: dict[str, Any]
    """For each array or record that it holds, a part, or the thing itself if that is shared."""

    def in_block(self, block: Any, start: int) -> Any:
        view = self.c_class.from_address(start + self.offset)
        vars(view).update(_block=block, _start=start, _parts=self.fields)
        return view


class Prototype:
    """The bytes of a record or an array. What is in C's memory already is shared by its copies."""

    def __init__(self, value: Any, kind: Type) -> None:
        self._bytes = bytearray(_WORD)  # An empty block would have no address.
        self._placed: dict[int, _Part] = {}
        self._pointers: list[int] = []
        """The places of those that point into the block, each as yet holding an offset."""
        self._root = self._place(value, kind)

    def copy(self) -> Any:
        """A copied array indexes and slices as a list does, but keeps its length."""
        block = memoryview(self._bytes.copy()).cast("P")
        start = ctypes.addressof(ctypes.c_char.from_buffer(block))
        for place in self._pointers:
            block[place] += start
        return self._root.in_block(block, start)

    def _place(self, value: Any, kind: Type) -> _Part:
        if id(value) not in self._placed:
            lay_out = self._array if kind in ITEMS else self._record
            self._placed[id(value)] = lay_out(value, kind)
        return self._placed[id(value)]

    def _array(self, value: Any, kind: Type) -> _Part:
        items = array(_CODES[kind][0], iter(value) if isinstance(value, bytes) else value)
        return _Part(_SCALARS[ITEMS[kind]] * len(items), self._append(items), {})

    def _record(self, value: Any, kind: Type) -> _Part:
        c_class = _mirror_class(kind)
        struct, parts, pointers = c_class(), {}, []
        for name, inner in fields_of(kind).items():
            held = getattr(value, name)
            if inner in _SCALARS:
                _set_scalar(struct, name, held)
            elif _is_native(held, inner):
                parts[name] = held
                _set_scalar(struct, _pointer_to(name), _address(held))
            else:
                parts[name] = self._place(held, inner)
                _set_scalar(struct, _pointer_to(name), parts[name].offset)
                pointers.append(getattr(c_class, _pointer_to(name)).offset)
        offset = self._append(struct)
        self._pointers += [(offset + each) // ctypes.sizeof(ctypes.c_void_p) for each in pointers]
        return _Part(c_class, offset, parts)

    def _append(self, data: Any) -> int:
        offset = len(self._bytes)
        self._bytes += data
        self._bytes += bytes(-len(self._bytes) % _WORD)
        return offset


def mirrored(value: Any, kind: Type) -> Any:
    """A record or an array in C's memory."""
    return value if _is_native(value, kind) else Prototype(value, kind).copy()


def c_type(kind: Type) -> Any:
    """How a parameter or a result of this type is passed."""
    if kind in ITEMS:
        return _ArrayParameter(kind)
    return ctypes.POINTER(_mirror_class(kind)) if is_record(kind) else _SCALARS[kind]


def _is_native(value: Any, kind: Type) -> bool:
    if kind not in ITEMS:
        return isinstance(value, _mirror_class(kind))
    if hasattr(value, "dtype"):
        return bool(value.dtype == _CODES[kind][1] and value.flags.c_contiguous)
    return isinstance(value, ctypes.Array) and value._type_ is _SCALARS[ITEMS[kind]]


def _address(value: Any) -> int:
    return int(value.ctypes.data) if hasattr(value, "dtype") else ctypes.addressof(value)


def _pointer_to(name: str) -> str:
    return f"_{name}_address"


_set_scalar = ctypes.Structure.__setattr__


@cache
def _mirror_class(record: Type) -> Any:
    fields = fields_of(record)
    layout = [
        (name, _SCALARS[kind]) if kind in _SCALARS else (_pointer_to(name), ctypes.c_void_p)
        for name, kind in fields.items()
    ]
    references = {name: kind for name, kind in fields.items() if kind not in _SCALARS}

    def set_field(mirror: Any, name: str, value: Any) -> None:
        if name in references:
            value = mirrored(value, references[name])
            _set_scalar(mirror, _pointer_to(name), _address(value))
        _set_scalar(mirror, name, value)

    members = {"_fields_": layout, "_mirrors": record, "__setattr__": set_field}
    members |= {name: _Reference(name) for name in references}
    return type(record.__name__, (ctypes.Structure,), members)


class _Reference:
    """An array or a record in a field. Only the first reading of it costs a call of Python."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, mirror: Any, _: Any) -> Any:
        value = mirror._parts[self.name]
        if isinstance(value, _Part):
            value = value.in_block(mirror._block, mirror._start)
        vars(mirror)[self.name] = value
        return value


class _ArrayParameter:
    def __init__(self, kind: Type) -> None:
        self.kind = kind

    def from_param(self, value: Any) -> ctypes.c_void_p:
        if not _is_native(value, self.kind):
            raise TypeError(f"expected a built array, or contiguous {_CODES[self.kind][1]}")
        return ctypes.c_void_p(_address(value))
