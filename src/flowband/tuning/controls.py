"""The designer's and the player's say over a tuner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypedDict

from flowband.core.errors import FlowbandError, quote, unknown_name
from flowband.core.values import as_number
from flowband.tuning.description import Value
from flowband.tuning.inputs import Inputs, Settings, as_mapping

Mode = Literal["on", "frozen", "off"]
MODES = ("on", "frozen", "off")
NAMED_OFFSETS = {"easy": -3.0, "normal": 0.0, "hard": 3.0}
"""Towards harder, in multiples of the miss that still counts as on target."""


class ControlChanges(TypedDict, total=False):
    """What `control` takes. None lifts a pin or a bound, and what is not named stays."""

    mode: Mode
    offset: float | str
    pins: Mapping[str, Value | None]
    bounds: Mapping[str, Sequence[Value] | None]


@dataclass(frozen=True)
class Controls:
    mode: Mode = "on"
    """Frozen keeps the settings, and off returns to the initial ones. Learning goes on."""
    offset: float | str = 0.0
    """Added to the target, in its units; or "easy", "normal" or "hard"."""
    pins: Settings = field(default_factory=dict)
    bounds: dict[str, tuple[Value, Value]] = field(default_factory=dict)
    """This player's own lowest and highest value for a knob. They outrank a pin."""

    def changed(self, inputs: Inputs, changes: Mapping[str, Any]) -> "Controls":
        """These controls with checked changes."""
        for key in changes:
            if key not in ControlChanges.__annotations__:
                raise unknown_name("control", key, ControlChanges.__annotations__)
        mode = changes.get("mode", self.mode)
        if mode not in MODES:
            raise unknown_name("mode", mode, MODES)
        pins, bounds = dict(self.pins), dict(self.bounds)
        for name, value in _by_knob(inputs, changes, "pins").items():
            pins.pop(name, None)
            if value is not None:
                pins[name] = inputs.setting(name, value)
        for name, ends in _by_knob(inputs, changes, "bounds").items():
            bounds.pop(name, None)
            if ends is not None:
                bounds[name] = _ends(inputs, name, ends)
        offset = _offset(inputs, changes.get("offset", self.offset))
        return replace(self, mode=mode, offset=offset, pins=pins, bounds=bounds)


def _by_knob(inputs: Inputs, changes: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    given = as_mapping(changes.get(key, {}), key)
    for name in given:
        if name not in inputs.game.knobs:
            raise unknown_name("knob", name, inputs.game.knobs, key)
    return given


def _ends(inputs: Inputs, name: str, ends: object) -> tuple[Value, Value]:
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise FlowbandError(f"The bounds of {name!r} must be (lowest, highest), not {quote(ends)}.")
    low, high = (inputs.setting(name, end) for end in ends)
    if inputs.number(name, low) > inputs.number(name, high):
        raise FlowbandError(f"The bounds of {name!r} are the wrong way round: {quote(ends)}.")
    return low, high


def _offset(inputs: Inputs, offset: object) -> float | str:
    target = inputs.game.target
    if not isinstance(offset, str):
        offset = as_number(offset, "offset")
    elif offset not in NAMED_OFFSETS:
        raise unknown_name("offset", offset, NAMED_OFFSETS)
    elif target.harder is None and offset != "normal":
        raise FlowbandError(
            f'The offset {offset!r} needs harder = "higher" or "lower" in the game\'s target.'
        )
    if target.maximize and offset not in (0.0, "normal"):
        raise FlowbandError("A target that is a maximum has no value to offset.")
    return offset
