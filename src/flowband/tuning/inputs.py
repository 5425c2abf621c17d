"""Checks what a game passes in, and turns it into the numbers that the equations read."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from flowband.core.errors import FlowbandError, quote, unknown_name
from flowband.core.values import LARGEST_NUMBER, LONGEST_ID, as_number
from flowband.tuning.description import Factor, Game, Given, Knob, Value, choice_text

Settings = dict[str, Value]
_PLAIN_NUMBERS = (float, int)


class Reading(NamedTuple):
    """One observation, by factor. A count is a rate, and an absent value is 0."""

    values: list[float]
    present: list[float]
    exposure: list[float]
    duration: float | None


def possible_range(factor: Factor) -> tuple[float, float]:
    if factor.scale:
        return factor.scale
    if factor.kind == "binary":
        return 0.0, 1.0
    return -LARGEST_NUMBER if factor.kind == "real" else 0.0, LARGEST_NUMBER


def is_missing(value: object) -> bool:
    """None, NaN, an empty cell, or pandas' NA."""
    if isinstance(value, str):
        return not value
    return value is None or str(value) in ("nan", "<NA>")


def knob_value(knob: Knob, number: float) -> Value:
    """A knob's value, from the number that the equations read."""
    if knob.type == "float":
        return number
    return knob.choices[int(number)] if knob.choices else int(number)


def as_progress(value: object) -> float:
    progress = as_number(value, "progress")
    if not 0.0 <= progress <= 1.0:
        raise FlowbandError(f"progress runs from 0 to 1, so it cannot be {progress:g}.")
    return progress


def as_mapping(value: object, what: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise FlowbandError(f"{what} must map names to values, not be {quote(value)}.")
    return value


class Inputs:
    def __init__(self, game: Game) -> None:
        self.game = game
        specs: dict[str, Knob | Given] = {**game.knobs, **game.givens}
        self.places = {name: place for place, name in enumerate(specs)}
        self._choices = {
            name: {choice: float(index) for index, choice in enumerate(spec.choices)}
            for name, spec in specs.items()
            if spec.type == "choice"
        }
        self._factors = {
            name: (index, *possible_range(factor), factor.missing)
            for index, (name, factor) in enumerate(game.factors.items())
        }
        self._counts = [
            (index, name, factor.exposure)
            for index, (name, factor) in enumerate(game.factors.items())
            if factor.kind == "count"
        ]
        self._exposures = {exposure for _, _, exposure in self._counts if exposure}

    def setting(self, name: str, value: object) -> Value:
        """A knob's value in its own type, within its bounds."""
        knob = self.game.knobs.get(name)
        if knob is None:
            raise unknown_name("knob", name, self.game.knobs)
        if knob.type == "choice":
            choice = _label(value, name)
            if choice not in self._choices[name]:
                raise unknown_name("choice", choice, knob.choices, f"Knob {name!r}")
            return choice
        number = as_number(value, f"Knob {name!r}")
        if not knob.min <= number <= knob.max:
            raise FlowbandError(
                f"Knob {name!r} runs from {knob.min:g} to {knob.max:g}, so it cannot be {number:g}."
            )
        if knob.type == "int" and not number.is_integer():
            raise FlowbandError(f"Knob {name!r} takes whole numbers, not {number:g}.")
        return int(number) if knob.type == "int" else number

    def settings(self, given: object) -> Settings:
        pairs = as_mapping(given, "settings").items()
        return {name: self.setting(name, value) for name, value in pairs}

    def givens(self, given: object, what: str) -> dict[str, Value | None]:
        """Checked context or traits. None stands for a value that is not known."""
        known = self.game.traits if what == "trait" else {**self.game.context, **self.game.ambiance}
        checked: dict[str, Value | None] = {}
        for name, value in as_mapping(given, what).items():
            if name not in known:
                raise unknown_name(what, name, known)
            if is_missing(value):
                checked[name] = None
            elif known[name].type == "choice":
                checked[name] = _label(value, name)
            else:
                checked[name] = as_number(value, f"The {what} {name!r}")
        return checked

    def surviving(self, saved: Mapping[str, Any], what: str) -> dict[str, Value | None]:
        """Saved context or traits, less those that the game no longer takes."""
        kept: dict[str, Value | None] = {}
        for name, value in saved.items():
            with suppress(FlowbandError):
                kept |= self.givens({name: value}, what)
        return kept

    def number(self, name: str, value: Value) -> float:
        """A checked value as the equations read it. A new choice follows the known ones."""
        if choices := self._choices.get(name):
            return choices.get(str(value), float(len(choices)))
        return 0.0 if name in self._choices else float(value)

    def reading(self, observed: object, duration: object) -> Reading:
        count = len(self._factors)
        values, present, exposure = [0.0] * count, [0.0] * count, [1.0] * count
        given = observed if type(observed) is dict else as_mapping(observed, "values")
        for name, value in given.items():
            if (spec := self._factors.get(name)) is None:
                self._refuse_unless_exposure(name)
                continue
            index, low, high, missing = spec
            if type(value) not in _PLAIN_NUMBERS or not low <= value <= high or missing:
                value = self._checked(name, value)
                if math.isnan(value):
                    continue
            values[index] = value
            present[index] = 1.0
        length = None if duration is None else _duration(duration, "duration")
        usual = length
        for index, name, column in self._counts:
            if not present[index]:
                continue
            if column and not is_missing(given.get(column)):
                usual = exposure[index] = _duration(given[column], repr(column))
            elif length is not None:
                exposure[index] = length
            elif column:
                raise FlowbandError(f"{name!r} is counted over {column!r}: pass duration= with it.")
            values[index] /= exposure[index]
        return Reading(values, present, exposure, usual)

    def _checked(self, name: str, value: object) -> float:
        _, low, high, missing = self._factors[name]
        if is_missing(value):
            return math.nan
        number = as_number(value, f"Factor {name!r}")
        if number in missing:
            return math.nan
        if not low <= number <= high:
            span = f"from {low:g} to {high:g}" if high < LARGEST_NUMBER else f"{low:g} or more"
            raise FlowbandError(f"Factor {name!r} must be {span}, not {number:g}.")
        return number

    def _refuse_unless_exposure(self, name: str) -> None:
        if name in self._exposures:
            return
        if name in self.game.derived:
            parts = " and ".join(map(repr, self.game.derived[name].of))
            raise FlowbandError(f"{name!r} is derived, not observed. Pass {parts} instead.")
        if name in self.places:
            home = "settings" if name in self.game.knobs else "context"
            home = "traits" if name in self.game.traits else home
            raise FlowbandError(f"{name!r} is not a factor. Pass it in {home}=.")
        raise unknown_name("factor", name, self._factors)


def _label(value: object, name: str) -> str:
    if type(value) is str and 0 < len(value) <= LONGEST_ID:
        return value
    if isinstance(value, bool):
        return str(value).lower()
    return choice_text(value, f"The choice of {name!r}")


def _duration(value: object, where: str) -> float:
    length = as_number(value, where)
    if not length > 1 / LARGEST_NUMBER:
        raise FlowbandError(f"{where} must be above 0, not {length:g}.")
    return length
