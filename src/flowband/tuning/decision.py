"""A tuner's decision, as data and in plain words."""

from dataclasses import dataclass, field
from typing import NamedTuple

from flowband.core.words import in_turn
from flowband.tuning.description import Value
from flowband.tuning.inputs import Settings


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
    """False where no settings within the bounds would reach the target."""

    def __str__(self) -> str:
        return self.reason


def status_of(miss: float, margin: float, harder: str | None) -> str:
    if abs(miss) <= margin:
        return "on target"
    if harder is None:
        return "too high" if miss > 0 else "too low"
    return "too hard" if (miss > 0) == (harder == "higher") else "too easy"


def describe_changes(changes: tuple[Change, ...]) -> str:
    """Such as "Lowered enemies from 5 to 4 and switched weapon from single to triple"."""
    phrases = []
    for knob, before, after, event in changes:
        verb = "switched"
        if not isinstance(before, str) and not isinstance(after, str):
            verb = "raised" if after > before else "lowered"
        wait = f" (at the next {event})" if event else ""
        digits = next((n for n in (3, 4, 6) if brief(before, n) != brief(after, n)), 17)
        phrases.append(
            f"{verb} {knob} from {brief(before, digits)} to {brief(after, digits)}{wait}"
        )
    text = in_turn(phrases)
    return text[0].upper() + text[1:]


def brief(value: Value, digits: int = 3) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:.{digits}g}"
    return str(value)
