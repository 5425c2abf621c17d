"""The two ways to run kernels from Python, behind one interface.

run = backend([observe, adjust], compiled=True)
machine = run.build(Machine(...))
run.kernel(observe)(machine)
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Record = TypeVar("_Record")


class Backend:
    """Runs kernels as the plain Python that they are."""

    def kernel(self, function: _Function) -> _Function:
        """One of the entries, to be called with positional arguments."""
        return function

    def build(self, record: _Record) -> _Record:
        """The record in the form that this back end's kernels take."""
        return record

    def builder(self, make: Callable[[], _Record]) -> Callable[[], _Record]:
        """For building many records, where `make` always gives the same."""
        return make


class NativeBackend(Backend):
    """Runs kernels as machine code.

    `build` gives a mirror with the record's field names. Mirrors within the record, and contiguous
    numpy arrays of float64 or int32, are shared. Other arrays are copied, and then index and slice
    as lists do. Assigning to an array's field replaces it, with one of any length.
    """

    def __init__(self, entries: tuple[Callable[..., Any], ...], brief: bool = False) -> None:
        from flowband.compiler import native, structs

        self._functions = native.compile_kernels(entries, brief)
        self._structs = structs

    def kernel(self, function: _Function) -> _Function:
        return cast(_Function, self._functions[function])

    def build(self, record: _Record) -> _Record:
        kind = getattr(record, "_mirrors", type(record))
        return cast(_Record, self._structs.mirrored(record, kind))

    def builder(self, make: Callable[[], _Record]) -> Callable[[], _Record]:
        record = make()
        return self._structs.Prototype(record, type(record)).copy


def backend(entries: Iterable[Callable[..., Any]], compiled: bool, brief: bool = False) -> Backend:
    """A back end for these entry kernels. All compiling happens here, and only once.

    Kernels that are `brief` keep the GIL, since winning it back would take longer than they do.
    """
    return _native(tuple(entries), brief) if compiled else Backend()


_native = cache(NativeBackend)
