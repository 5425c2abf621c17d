"""GODMODE as Moffett built it (2010, chapter 4): the baseline in every comparison.

Each factor has a linear equation. An observation moves each coefficient by the delta rule,

    C_i += delta_i * (actual - predicted) * X_i

and an adjustment climbs, one unit of one knob at a time, towards the target. As in the thesis,
inputs are not scaled, ratings are never learned from, and a zero coefficient stays zero.
"""

import math
from collections.abc import Callable, Mapping, MutableMapping
from typing import Any

import numpy as np

from flowband.core import fields
from flowband.core.arrays import Array
from flowband.core.errors import FlowbandError
from flowband.core.files import PathLike
from flowband.core.values import LARGEST_NUMBER, as_number
from flowband.tuning.description import Derived, Game, Value, choice_text
from flowband.tuning.description.parts import derive
from flowband.tuning.godmode_file import read_godmode, require_linear

CONSTANT = "constant"
"""The name of an equation's constant in a table of rates."""
STEPS_IN_A_FLOAT = 100
"""The thesis's knobs are whole numbers, so a continuous one is cut into this many units."""
MOST_STEPS = 1000
"""A whole-number knob with a far wider range than this takes longer strides."""

Rates = float | Mapping[str, float | Mapping[str, float]]
"""One rate for all, or for each factor: one rate, or one for each cause and for "constant"."""


def initialize_model(
    model: Game | PathLike, state: object, rates: Rates = 1e-6, record: bool = False
) -> "Godmode":
    """The first of the three calls: read a model, and set the knobs in `state` to their start.

    `state` is the game's own mapping or object, with an entry for each knob and measured factor.
    """
    return Godmode(model if isinstance(model, Game) else read_godmode(model), state, rates, record)


class Godmode:
    """One player's equations, tied to the game's state. `log` holds the calls, if recorded."""

    def __init__(self, game: Game, state: object, rates: Rates, record: bool = False) -> None:
        require_linear(game, list(game.factors))
        self.game, self.state, self._record = game, state, record
        self._get: Callable[[str], Any] = (
            state.get if isinstance(state, Mapping) else lambda name: getattr(state, name, None)
        )
        self._columns = _columns(game)
        self._weights = self._table({n: f.coefficients for n, f in game.factors.items()})
        self._weights[:, -1] = [factor.intercept for factor in game.factors.values()]
        self._rates = self._table(_spread(game, rates))
        self._uses = self._weights != 0
        self._rates[:, :-1] *= self._uses[:, :-1]
        self._rows = {name: row for row, name in enumerate(game.factors)}
        self._outputs = np.array([self._columns[name][""] for name in game.factors])
        self._learned = np.array([factor.role != "rating" for factor in game.factors.values()])
        self._read = [name for name in game.sections if name not in game.derived]
        self._write({name: knob.initial for name, knob in game.knobs.items()})
        bounds = {name: [k.min, k.max] for name, k in game.knobs.items() if k.type != "choice"}
        self.log: list[dict[str, Any]] = [{"call": "start", "bounds": bounds}] if record else []

    def update_model(self) -> None:
        """The second call: apply the delta rule to each equation whose values are all present."""
        inputs = self._inputs()
        for name in self.game.order() if self.game.derived else ():
            if name in self.game.derived:
                inputs[self._columns[name][""]] = self._derive(self.game.derived[name], inputs)
        gaps = np.isnan(inputs)
        known = np.where(gaps, 0.0, inputs)
        usable = self._learned & ~gaps[self._outputs] & ~(self._uses @ gaps)
        # Rates that are too high make the equations thrash and overflow, as section 5.3 warns.
        with np.errstate(all="ignore"):
            predicted = self._weights @ known
            errors = np.where(usable, known[self._outputs] - predicted, 0.0)
            self._weights += self._rates * errors[:, None] * known
        if self._record:
            rows = {name: row for name, row in self._rows.items() if usable[row]}
            values = {name: float(known[self._outputs[row]]) for name, row in rows.items()}
            expected = _finite({name: predicted[row] for name, row in rows.items()})
            entry = {"values": values, "expected": expected, "settings": self.settings}
            self.log.append({"call": "observe", **entry})

    def update_manipulated_factors(self, progress: float = 0.0) -> dict[str, Value]:
        """The third call: climb towards the target, and write the new settings into the state."""
        target = self.game.target
        wanted = target.wanted(progress, {name: self._get(name) for name in self.game.givens})
        if wanted is None and not target.maximize:
            raise FlowbandError(
                f"the target has no value for this {target.by}. Add it to the table."
            )
        start, inputs = self.settings, np.nan_to_num(self._inputs())
        settings, reached = dict(start), math.inf
        while True:
            moves = self._moves(settings, start)
            trials = np.repeat(inputs[:, None], len(moves) + 1, axis=1)
            for index, (name, value) in enumerate(moves, start=1):
                self._place(trials[:, index], name, value)
            expected = self._propagate(trials)[self._columns[target.factor][""]]
            misses = -expected if wanted is None else abs(expected - wanted)
            if not np.isfinite(misses).all():
                break
            best = int(np.argmin(misses))
            # Equal settings can round differently from one column to the next. So a step must
            # also beat what the last one reached, or an idle knob could go back and forth for ever.
            if misses[best] >= min(misses[0], reached) - 1e-12 * abs(expected[0]):
                break
            settings[moves[best - 1][0]] = moves[best - 1][1]
            inputs, reached = trials[:, best], misses[best]
        self._write(settings)
        if self._record:
            entry = {"settings": dict(settings), "factor": target.factor, "target": wanted}
            outlook = _finite({"expected": expected[0]}) or {"expected": None}
            self.log.append({"call": "adjust", **entry, **outlook, "reason": "hill climbing"})
        return settings

    @property
    def settings(self) -> dict[str, Value]:
        """The knobs as they stand in the game's state."""
        found: dict[str, Value] = {}
        for name, knob in self.game.knobs.items():
            if knob.type == "choice":
                text = choice_text(self._get(name), name)
                found[name] = fields.one_of(text, f"choice of {name}", knob.choices)
            else:
                number = as_number(self._get(name), name)
                found[name] = round(number) if knob.type == "int" else number
        return found

    def predict(self) -> dict[str, float]:
        """Every factor, from the knobs as they stand and the equations as they have become."""
        values = self._propagate(np.nan_to_num(self._inputs()))
        return {name: float(values[self._columns[name][""]]) for name in self.game.order()}

    def _moves(self, now: dict[str, Value], start: dict[str, Value]) -> list[tuple[str, Value]]:
        """Each single step that keeps within the bounds, and within the largest change."""
        moves: list[tuple[str, Value]] = []
        for name, knob in self.game.knobs.items():
            reach = math.inf if knob.max_change is None else knob.max_change
            if knob.type == "choice":
                origin = knob.choices.index(str(start[name]))
                near = (each for i, each in enumerate(knob.choices) if abs(i - origin) <= reach)
                moves += [(name, each) for each in near if each != now[name]]
                continue
            span = knob.max - knob.min
            unit = span / STEPS_IN_A_FLOAT if knob.type == "float" else max(1, span // MOST_STEPS)
            value, first = _number(now[name]), _number(start[name])
            low, high = max(knob.min, first - reach), min(knob.max, first + reach)
            steps = (max(value - unit, low), min(value + unit, high))
            moves += [(name, each) for each in steps if each != value and low <= each <= high]
        return moves

    def _propagate(self, values: Array) -> Array:
        """Fill in each factor from its causes, which collapses the model to the knobs."""
        with np.errstate(all="ignore"):
            for name in self.game.order():
                values[self._columns[name][""]] = (
                    self._weights[self._rows[name]] @ values
                    if name in self._rows
                    else self._derive(self.game.derived[name], values)
                )
        return values

    def _derive(self, derived: Derived, values: Array) -> Any:
        return derive(derived, [values[self._columns[name][""]] for name in derived.of])

    def _inputs(self) -> Array:
        inputs = np.zeros(self._weights.shape[1])
        inputs[-1] = 1.0
        for name in self._read:
            self._place(inputs, name, self._get(name))
        return inputs

    def _place(self, inputs: Array, name: str, value: Any) -> None:
        columns = self._columns[name]
        if "" in columns:
            plain = isinstance(value, float | int) and not abs(value) > LARGEST_NUMBER
            inputs[columns[""]] = value if plain or value is None else as_number(value, name)
            return
        chosen = value if value is None or type(value) is str else choice_text(value, name)
        if name in self.game.knobs:
            fields.one_of(chosen, f"choice of {name}", columns)
            for column in columns.values():
                inputs[column] = 0.0
        if chosen in columns:
            inputs[columns[chosen]] = 1.0

    def _table(self, entries: Mapping[str, Mapping[str, Any]]) -> Array:
        """A row for each factor, and a column for each input."""
        width = sum(map(len, self._columns.values())) + 1
        table = np.zeros((len(entries), width))
        for row, by_cause in enumerate(entries.values()):
            for cause, size in by_cause.items():
                for choice, column in self._columns.get(cause, {"": -1}).items():
                    table[row, column] = size.get(choice, 0) if isinstance(size, Mapping) else size
        return table

    def _write(self, settings: Mapping[str, Value]) -> None:
        for name, value in settings.items():
            if isinstance(self.state, MutableMapping):
                self.state[name] = value
            else:
                setattr(self.state, name, value)


def _columns(game: Game) -> dict[str, dict[str, int]]:
    """For each name, the column of each of its choices; a number has one, under ""."""
    columns: dict[str, dict[str, int]] = {}
    used = 0
    for name in game.sections:
        keys = [""]
        if getattr(game.part(name), "type", "") == "choice":
            tables = (factor.coefficients.get(name) for factor in game.factors.values())
            stated = (key for table in tables if isinstance(table, Mapping) for key in table)
            keys = list(game.choices(name) or dict.fromkeys(stated))
        columns[name] = {key: used + index for index, key in enumerate(keys)}
        used += len(keys)
    return columns


def _spread(game: Game, rates: Rates) -> dict[str, dict[str, float]]:
    """A rate for each coefficient. Whatever a table leaves out does not learn."""
    by_factor = rates if isinstance(rates, Mapping) else dict.fromkeys(game.factors, rates)
    spread: dict[str, dict[str, float]] = {name: {} for name in game.factors}
    for name, given in by_factor.items():
        terms = [*game.causes(fields.one_of(name, "factor", game.factors)), CONSTANT]
        table = given if isinstance(given, Mapping) else dict.fromkeys(terms, given)
        for term, rate in table.items():
            fields.one_of(term, f"term of {name}", terms)
            spread[name][term] = fields.number(rate, f"The rate of {term} in {name}", least=0)
    return spread


def _number(value: Value) -> float:
    assert not isinstance(value, str)
    return value


def _finite(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: float(value) for name, value in values.items() if math.isfinite(value)}
