"""Flowband keeps each player of a game at the difficulty its designer intended."""

from typing import TYPE_CHECKING

from flowband.core.lazy import lazy_names

if TYPE_CHECKING:
    from flowband.core.curves import Curve as Curve
    from flowband.core.errors import FlowbandError as FlowbandError

_HOMES = {
    "Curve": "core.curves",
    "FlowbandError": "core.errors",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_names(__name__, _HOMES)
