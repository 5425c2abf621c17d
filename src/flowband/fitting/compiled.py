"""Compiles the fitters' loops, so that they train through the very kernels that a game runs."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from flowband.core.kernels import KERNELS

_Function = TypeVar("_Function", bound=Callable[..., Any])
_registered: set[Callable[..., Any]] = set()


def inner(function: _Function) -> _Function:
    """Let compiled code call `function`, which only fitters need and so is no kernel."""
    return cast(_Function, register_jitable(error_model="numpy", forceinline=True)(function))


def compiled(function: _Function) -> _Function:
    """Compile `function` on first use and cache it on disk. It may call any imported kernel.

    It releases the GIL, so threads can share the work.
    """
    for each in KERNELS:
        if each not in _registered:
            inner(each)
            _registered.add(each)
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
