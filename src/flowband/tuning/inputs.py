"""Turns what a game passes in into the run time's numbers, and its problems into errors."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from flowband.core.errors import FlowbandError, quote, unknown_name
from flowband.core.values import LARGEST_NUMBER, LONGEST_ID, as_number
from flowband.runtime.kernels import NONE
from flowband.runtime.problems import NO_DURATION
from flowband.runtime.tuner.knobs import allows
from flowband.runtime.tuner.tables import CausalTables
from flowband.tuning.description import Game, Knob, Value, choice_text
from flowband.tuning.equations.tables import node_names

Settings = dict[str, Value]


def is_missing(value: object) -> bool:
    """None, NaN, an empty cell, or pandas' NA."""
    if isinstance(value, str):
        return not value
    return value is None or str(value) in ("nan", "<NA>")


def _reader(knob: Knob) -> Callable[[float], Value]:
    """Gives a knob's value, from the number that the equations read."""
    if knob.choices:
        return lambda number: knob.choices[int(number)]
    return float if knob.type == "float" else int


def as_share(value: object, what: str) -> float:
    share = as_number(value, what)
    if not 0.0 <= share <= 1.0:
        raise FlowbandError(f"{what} runs from 0 to 1, so it cannot be {share:g}.")
    return share


def as_mapping(value: object, what: str) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise FlowbandError(f"{what} must map names to values, not be {quote(value)}.")
    return value


def as_duration(value: object, where: str) -> float:
    length = as_number(value, where)
    if not length > 1 / LARGEST_NUMBER:
        raise FlowbandError(f"{where} must be above 0, not {length:g}.")
    return length


class Inputs:
    def __init__(self, game: Game, tables: CausalTables) -> None:
        self.game, self._tables = game, tables
        self.names = list(dict.fromkeys([*node_names(game), *game.exposures]))
        self.places = {name: place for place, name in enumerate(self.names)}
        self.measured = {name: self.places[name] for name in (*game.factors, *game.exposures)}
        self._knobs = [(self.places[name], name, _reader(k)) for name, k in game.knobs.items()]
        self._surroundings = {**game.context, **game.ambiance}
        self._choices = {
            name: {choice: float(place) for place, choice in enumerate(game.choices(name))}
            for name in (*game.knobs, *game.givens)
        }

    def setting(self, name: str, value: object) -> float:
        """A knob's value as a number, within its bounds."""
        knob = self.game.knobs.get(name)
        if knob is None:
            raise unknown_name("knob", name, self.game.knobs)
        if knob.type == "choice":
            choice = _label(value, name)
            if choice not in self._choices[name]:
                raise unknown_name("choice", choice, knob.choices, f"Knob {name!r}")
            return self._choices[name][choice]
        number = as_number(value, f"Knob {name!r}")
        if allows(self._tables, self.places[name], number):
            return number
        if knob.min <= number <= knob.max:
            raise FlowbandError(f"Knob {name!r} takes whole numbers, not {number:g}.")
        raise FlowbandError(
            f"Knob {name!r} runs from {knob.min:g} to {knob.max:g}, so it cannot be {number:g}."
        )

    def settings(self, given: object) -> dict[int, float]:
        """By the knobs' places."""
        numbers = {n: self.setting(n, value) for n, value in as_mapping(given, "settings").items()}
        return {self.places[name]: number for name, number in numbers.items()}

    def named(self, numbers: Any) -> Settings:
        """The settings in an array with a number for each knob, less those that are NONE."""
        settings = {}
        for place, name, as_value in self._knobs:
            if (number := numbers[place]) != NONE:
                settings[name] = as_value(number)
        return settings

    def givens(self, given: object, what: str) -> dict[str, Value | None]:
        """Checked context or traits. None stands for a value that is not known."""
        known = self.game.traits if what == "trait" else self._surroundings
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

    def given_number(self, name: str, value: Value) -> float:
        """A checked given as the equations read it. A new choice follows the known ones."""
        if not isinstance(value, str):
            return float(value)
        return self._choices[name].get(value, float(len(self._choices[name])))

    def measure(self, name: str, value: object) -> float:
        """An observed value that is not a plain number, or has no plain name."""
        if name in self.measured:
            where = f"Factor {name!r}" if name in self.game.factors else repr(name)
            return NONE if is_missing(value) else as_number(value, where)
        if name in self.game.derived:
            parts = " and ".join(map(repr, self.game.derived[name].of))
            raise FlowbandError(f"{name!r} is derived, not observed. Pass {parts} instead.")
        if name in self.game.sections:
            home = "settings" if name in self.game.knobs else "context"
            home = "traits" if name in self.game.traits else home
            raise FlowbandError(f"{name!r} is not a factor. Pass it in {home}=.")
        raise unknown_name("factor", name, self.game.factors)

    def refuse(self, problem: int, culprit: int, values: Mapping[str, Any]) -> NoReturn:
        """Raise the error for what `observe` found wrong with these values."""
        name = self.names[culprit]
        factor = self.game.factors.get(name)
        if factor is not None and problem == NO_DURATION:
            raise FlowbandError(
                f"{name!r} is counted over {factor.exposure!r}: pass duration= with it."
            )
        low, high = factor.possible_range() if factor else (math.inf, math.inf)
        if factor is None or low <= values[name] <= high:
            raise FlowbandError(f"{name!r} must be above 0, not {values[name]:g}.")
        span = f"from {low:g} to {high:g}" if high < LARGEST_NUMBER else f"{low:g} or more"
        raise FlowbandError(f"Factor {name!r} must be {span}, not {values[name]:g}.")


def _label(value: object, name: str) -> str:
    if type(value) is str and 0 < len(value) <= LONGEST_ID:
        return value
    if isinstance(value, bool):
        return str(value).lower()
    return choice_text(value, f"The choice of {name!r}")
