"""The mark on arithmetic that is written once and runs everywhere.

A kernel runs as plain Python in a game, is compiled by numba in the fitter, and is translated
into C, C# and JavaScript by `flowband export`. It therefore keeps to a small subset of Python:

- Parameters and results are annotated: `float`, `int`, `bool`, `Floats`, `Ints`, or a NamedTuple
  of those. The result is None, a scalar, or a tuple of scalars that the caller unpacks at once.
- Statements: assignment, `if`, `for` over `range`, `while`, `break`, `continue`, `return`.
- Calls: other kernels by their bare name, `math.exp/log/sqrt/floor`, `abs`, `min` and `max` of
  two, `int`, `float` and `len`. Module-level numbers are constants.
- Nothing is allocated: the caller passes scratch arrays. A local keeps one type, indices are never
  negative, and `//` and `%` take non-negative integers.
- Python raises where the other languages give infinity, so bound the arguments of `exp`, `log`
  and division.
"""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Floats(Protocol):
    """A flat run of floats: a list in a game, where that is faster, and an array when compiled."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> float: ...
    def __setitem__(self, index: int, value: float, /) -> None: ...


class Ints(Protocol):
    """A flat run of integers."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> int: ...
    def __setitem__(self, index: int, value: int, /) -> None: ...


KERNELS: list[Callable[..., Any]] = []


def kernel(function: _Function) -> _Function:
    """Record `function` as a kernel, and leave it as it is."""
    KERNELS.append(function)
    return function
