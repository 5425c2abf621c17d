"""What a tuner tells its game: its controls, and its last decision."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from flowband.tuning.description import Value
from flowband.tuning.inputs import Settings

Mode = Literal["on", "frozen", "off"]


@dataclass(frozen=True)
class Controls:
    mode: Mode = "on"
    """Frozen keeps the settings, and off returns to the initial ones. Learning goes on."""
    offset: float | str = 0.0
    """Added to the target, in its units; or "easy", "normal" or "hard"."""
    pins: Settings = field(default_factory=dict)
    bounds: dict[str, tuple[Value, Value]] = field(default_factory=dict)
    """This player's own lowest and highest value for a knob. They outrank a pin."""


class Change(NamedTuple):
    knob: str
    before: Value
    after: Value
    waits_for: str | None = None


@dataclass(frozen=True)
class Decision:
    """What `adjust` last did. `str` gives the reason."""

    settings: Settings
    factor: str
    reason: str
    changes: tuple[Change, ...] = ()
    pending: Settings = field(default_factory=dict)
    target: float | None = None
    """None where the aim is the maximum."""
    before: float | None = None
    expected: float | None = None
    """The factor's expected value once the changes hold; `before` is its value without them."""
    status: str = "on target"
    """Or "too hard" or "too easy"; in a game that gives no `harder`, "too high" or "too low"."""
    reachable: bool = True
    """False where play has shown that no settings within the bounds would reach the target."""

    def __str__(self) -> str:
        return self.reason


def brief(value: Value) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"
    return str(value)
