"""Flowband keeps each player of a game at the difficulty its designer intended."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from flowband.core.curves import Curve as Curve
    from flowband.core.errors import FlowbandError as FlowbandError

# Loaded on first use, so that a game pays for one half only and `flowband --help` for neither.
_HOMES = {
    "Curve": "core.curves",
    "FlowbandError": "core.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'flowband' has no attribute {name!r}")
    return getattr(import_module(f"flowband.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
