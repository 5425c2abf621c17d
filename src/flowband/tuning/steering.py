"""The knobs: where they stand, where they may go next, and when a change takes hold."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from flowband.core.errors import FlowbandError, unknown_name
from flowband.tuning.controls import Controls
from flowband.tuning.description import Knob, Value
from flowband.tuning.inputs import Settings, knob_value
from flowband.tuning.problem import Options

if TYPE_CHECKING:
    from flowband.tuning.model import CausalModel

MOST_WHOLE_OPTIONS = 33
SHARES = [(step / 10) ** 2 for step in range(1, 11)]
"""Where a continuous knob's options lie in its window: closest together near where it stands."""


class Steering:
    """Values are kept as the equations read them, with a choice as its index."""

    def __init__(self, model: "CausalModel") -> None:
        self.model = model
        self.controls = Controls()
        self.values = list(model.initial_values)
        self.waiting: dict[int, float] = {}
        self.sitting_start = list(self.values)
        self.hardest_held = list(self.values)
        self._last_options: tuple[object, Options] | None = None

    def in_force(self) -> Settings:
        pairs = zip(self.model.game.knobs.items(), self.values, strict=True)
        return {name: knob_value(knob, number) for (name, knob), number in pairs}

    def named(self, values: Mapping[int, float]) -> Settings:
        names, knobs = self.model.knob_names, self.model.game.knobs
        return {names[i]: knob_value(knobs[names[i]], number) for i, number in values.items()}

    def options(self) -> Options:
        """What each knob may take in one adjustment."""
        state = (*self.values, *self.sitting_start, *self.hardest_held, self.controls)
        if self._last_options is None or self._last_options[0] != state:
            self._last_options = state, self.options_within(whole_range=False)
        return self._last_options[1]

    def options_within(self, whole_range: bool) -> Options:
        choices, fine = [], []
        for index, (name, knob) in enumerate(self.model.game.knobs.items()):
            now = self.values[index]
            if name in self.controls.pins:
                choices.append([now])
                continue
            low, high = self._bounds(name, knob) if whole_range else self._window(index, name, knob)
            if knob.type == "float" or (knob.type == "int" and high - low > MOST_WHOLE_OPTIONS):
                spaced = [now + (end - now) * share for share in SHARES for end in (low, high)]
                if knob.type == "float":
                    fine.append(index)
                    spaced = [min(max(each, low), high) for each in spaced]
                else:
                    spaced = [now + math.trunc(each - now) for each in spaced]
                    spaced += [each for each in (now - 1, now + 1) if low <= each <= high]
                choices.append(list(dict.fromkeys([now, *spaced])))
                continue
            whole = range(math.ceil(low - 1e-9), math.floor(high + 1e-9) + 1)
            others: list[float] = [each for each in whole if each != now]
            if knob.type == "choice" and not whole_range:
                others = [each for each in others if self._may_choose(index, knob, int(each))]
            choices.append([now, *others])
        return Options(choices, self.model.ranges, fine)

    def steer(self, proposal: list[float]) -> None:
        """Put each proposed value in force, or keep it for its knob's event."""
        self.waiting = {}
        for index, knob in enumerate(self.model.game.knobs.values()):
            value = proposal[index]
            if value == self.values[index]:
                continue
            easier = (
                knob.applies == "easier"
                and self.model.hardening(index, self.values[index], value) < 0
            )
            if knob.applies == "now" or easier:
                self.values[index] = value
            else:
                self.waiting[index] = value

    def event(self, name: str) -> None:
        knobs = list(self.model.game.knobs.values())
        events = dict.fromkeys(knob.event for knob in knobs if knob.event)
        if not isinstance(name, str) or name not in events:
            raise unknown_name("event", name, events)
        for index in [index for index in self.waiting if knobs[index].event == name]:
            self.values[index] = self.waiting.pop(index)

    def held_on_target(self) -> None:
        for index, value in enumerate(self.values):
            if self.model.hardening(index, self.hardest_held[index], value) > 0:
                self.hardest_held[index] = value

    def control(self, changes: Mapping[str, Any]) -> None:
        """Controls take hold at once, whatever a knob's largest change."""
        inputs = self.model.inputs
        self.controls = controls = self.controls.changed(inputs, changes)
        for index, (name, knob) in enumerate(self.model.game.knobs.items()):
            value = (
                self.model.initial_values[index] if controls.mode == "off" else self.values[index]
            )
            if name in controls.pins:
                value = inputs.number(name, controls.pins[name])
            low, high = self._bounds(name, knob)
            value = min(max(value, low), high)
            if value != self.values[index]:
                self.values[index] = self.sitting_start[index] = value
            held = name in controls.pins or controls.mode != "on"
            if held or not low <= self.waiting.get(index, low) <= high:
                self.waiting.pop(index, None)

    def to_data(self) -> dict[str, Any]:
        lists = ("values", "sitting_start", "hardest_held")
        data: dict[str, Any] = {
            key: self.named(dict(enumerate(getattr(self, key)))) for key in lists
        }
        return data | {"waiting": self.named(self.waiting), "controls": asdict(self.controls)}

    def restore(self, data: Mapping[str, Any]) -> None:
        """Take up a saved state, as far as the game's knobs still allow it."""
        for key in ("values", "sitting_start", "hardest_held"):
            for index, number in self._surviving(data[key]).items():
                getattr(self, key)[index] = number
        self.waiting = self._surviving(data["waiting"])
        controls, names = data["controls"], self.model.knob_names
        changes: list[dict[str, Any]] = [{key: controls[key]} for key in ("mode", "offset")]
        changes.append({"pins": self.named(self._surviving(controls["pins"]))})
        for name, ends in controls["bounds"].items():
            kept = [self.named(self._surviving({name: end})).get(name) for end in ends]
            changes += [{"bounds": {name: kept}}] if name in names else []
        for change in changes:
            with suppress(FlowbandError):
                self.control(change)

    def _surviving(self, settings: Mapping[str, Value]) -> dict[int, float]:
        kept = {}
        for index, (name, knob) in enumerate(self.model.game.knobs.items()):
            value = settings.get(name)
            if knob.type == "choice" and value in knob.choices:
                kept[index] = float(knob.choices.index(value))
            elif knob.type != "choice" and isinstance(value, int | float):
                value = min(max(value, knob.min), knob.max)
                kept[index] = float(round(value) if knob.type == "int" else value)
        return kept

    def _bounds(self, name: str, knob: Knob) -> tuple[float, float]:
        if name in self.controls.bounds:
            low, high = (self.model.inputs.number(name, end) for end in self.controls.bounds[name])
            return low, high
        return (0, len(knob.choices) - 1) if knob.choices else (knob.min, knob.max)

    def _window(self, index: int, name: str, knob: Knob) -> tuple[float, float]:
        now = self.values[index]
        low, high = self._bounds(name, knob)
        if knob.max_change is not None:
            low, high = max(low, now - knob.max_change), min(high, now + knob.max_change)
        if knob.max_sitting_change is not None:
            start, cap = self.sitting_start[index], knob.max_sitting_change
            low, high = max(low, start - cap), min(high, start + cap)
        easing = self.model.game.max_easing
        if knob.type != "choice" and (knob.max_harder is not None or easing is not None):
            # A knob whose direction is unknown is held to both limits on both sides.
            rise = self.model.hardening(index, knob.min, knob.max)
            if knob.max_harder is not None:
                high = min(high, now + knob.max_harder) if rise >= 0 else high
                low = max(low, now - knob.max_harder) if rise <= 0 else low
            if easing is not None:
                held, room = self.hardest_held[index], easing * (knob.max - knob.min)
                low = max(low, held - room) if rise >= 0 else low
                high = min(high, held + room) if rise <= 0 else high
        return min(low, now), max(high, now)

    def _may_choose(self, index: int, knob: Knob, choice: int) -> bool:
        """Choices are counted in places along their order of difficulty."""
        easing = self.model.game.max_easing
        if knob.max_harder is None and easing is None:
            return True
        hardening = self.model.hardening

        def places(start: float) -> int:
            ranks = [
                sum(hardening(index, other, each) > 0 for other in range(len(knob.choices)))
                for each in (start, choice)
            ]
            return ranks[1] - ranks[0]

        if knob.max_harder is not None and places(self.values[index]) > knob.max_harder:
            return False
        return easing is None or -places(self.hardest_held[index]) <= easing * (
            len(knob.choices) - 1
        )
