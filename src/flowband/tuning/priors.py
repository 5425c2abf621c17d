"""Equations from a description alone: from its stated coefficients, or from its signs.

Where a factor's sizes are unknown, so are the units of the factors that cause it. Its equation then
skips them and reads the knobs behind them, with the sign of the whole path.
"""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from flowband.core.curves import Curve
from flowband.core.errors import FlowbandError
from flowband.tuning.description import Factor, Game, Given, Knob
from flowband.tuning.equations import PLAYS, Equation, Noise, Shape, Term, numbers
from flowband.tuning.network import derive

FULL_EFFECT = {"real": 1.5, "positive": 1.6, "count": 2.5, "binary": 4.0}
"""A guess at what all knobs together do across their ranges, on the scale of each kind's link."""
LEVEL_SPREAD = {"real": 0.6, "positive": 0.7, "count": 0.8, "binary": 1.2}
GUESS_SPREAD = 0.5
STATED_SPREAD = 0.3
"""How far a player's effect may lie from a guessed or a stated one, as a share of it."""
MOST_LEARNED_CHOICES = 12
MOST_WEIGHTS = 400
PRACTICE_HORIZON = 20.0

_SIGNS = {"+": 1, "-": -1, "?": 0}


class Extent(NamedTuple):
    """Where a cause starts, and the range that it can cover."""

    start: float
    low: float
    high: float


def described_equations(game: Game) -> dict[str, Equation]:
    extents = known_extents(game)
    equations = {}
    for name in game.order():
        if name in game.derived:
            if all(each in extents for each in game.derived[name].of):
                extents[name] = _derived_extent(game, name, extents)
        elif is_stated(game.factors[name]):
            equations[name], extents[name] = _stated(game, name, extents)
        else:
            equations[name] = guessed_equation(game, name, extents)
    return equations


def learning_order(game: Game) -> list[str]:
    """Factors after their causes, with the target's as late as can be, to borrow from the most."""
    target = game.target.factor
    aimed = set(game.derived[target].of) if target in game.derived else {target}
    names = [name for name in game.order() if name in game.factors]
    return sorted(names, key=lambda name: not aimed.isdisjoint([name, *game.influences(name)]))


def is_stated(factor: Factor) -> bool:
    return bool(factor.coefficients) or factor.intercept is not None


def known_extents(game: Game) -> dict[str, Extent]:
    """The extents of knobs, of bounded givens, and of ratings with a scale."""
    extents = {}
    for name, knob in game.knobs.items():
        if knob.choices:
            extents[name] = Extent(knob.choices.index(str(knob.initial)), 0, len(knob.choices) - 1)
        else:
            extents[name] = Extent(float(knob.initial), knob.min, knob.max)
    scales = {name: each.scale for name, each in game.factors.items() if each.role == "rating"}
    for name, given in game.givens.items():
        if given.min is not None and given.max is not None:
            scales[name] = (given.min, given.max)
    return extents | {name: Extent(sum(ends) / 2, *ends) for name, ends in scales.items() if ends}


def root_signs(game: Game, name: str, usable: Collection[str]) -> dict[str, int]:
    """The sign of each cause of `name`, looking through the factors that are not `usable`."""
    found: dict[str, int] = {}
    for cause, sign in game.signs(name).items():
        kept = cause in usable or cause in game.knobs or cause in game.givens
        for root, further in ({cause: 1} if kept else root_signs(game, cause, usable)).items():
            path = _SIGNS[sign] * further
            found[root] = path if found.get(root, path) == path else 0
    return found


def practice_shape(horizon: float, size: float = 1.0) -> Shape:
    """A learning curve that has bent by about `horizon` rounds."""
    knots = horizon * np.concatenate([[0.0], 2.0 ** np.arange(-3, 13)])
    return Shape(PLAYS, numbers(size * np.log1p(knots / horizon)), numbers(knots))


def guessed_equation(game: Game, name: str, extents: Mapping[str, Extent]) -> Equation:
    """An equation that knows only signs, and is ready to learn the rest."""
    factor = game.factors[name]
    usual = _usual_value(game, name)
    unit, level, spread = 1.0, 0.0, LEVEL_SPREAD[factor.kind]
    if factor.kind == "real":
        unit = (factor.scale[1] - factor.scale[0]) / 2 if factor.scale else abs(usual or 0.0)
        level = (usual or 0.0) / (unit or 1.0)
    elif usual is not None:
        level = link(factor.kind, usual)
    elif factor.kind != "binary":
        spread = 30.0 if factor.kind == "positive" else 3.0
    signs = root_signs(game, name, extents)
    size = FULL_EFFECT[factor.kind] / math.sqrt(max(1, sum(each in game.knobs for each in signs)))
    terms = [
        term
        for cause, sign in signs.items()
        for term in guessed_terms(game, cause, sign, size, extents)
    ]
    step = LEVEL_SPREAD[factor.kind]
    noise = _unknown_noise(factor.kind, step, 0.05 * step)
    terms.append(Term(practice_shape(PRACTICE_HORIZON, step), personal=True, weight=0.0))
    covariance = _diagonal(name, [spread] + [GUESS_SPREAD] * len(terms))
    settling = factor.kind == "real" and not factor.scale
    return Equation(level, tuple(terms), covariance, noise, unit, settling)


def guessed_terms(
    game: Game, cause: str, sign: int, size: float, extents: Mapping[str, Extent]
) -> list[Term]:
    """Personal terms for a cause that may move the predictor by about `size`."""
    spec = game.knobs.get(cause) or game.givens.get(cause)
    if spec is not None and spec.type == "choice":
        return _guessed_choice(cause, spec, sign, size, cause in game.traits)
    if cause not in extents or extents[cause].low == extents[cause].high:
        return []
    start, low, high = extents[cause]
    values = (sign or 1) * size * (np.array([low, high]) - start) / (high - low)
    shape = Shape(cause, numbers(values), numbers([low, high]))
    return [Term(shape, personal=True, weight=abs(sign), signed=bool(sign))]


def link(kind: str, value: float) -> float:
    """An expected value on the scale of its kind's link."""
    if kind == "binary":
        chance = min(max(value, 1e-3), 1 - 1e-3)
        return math.log(chance / (1 - chance))
    return value if kind == "real" else math.log(value if value > 0 else 1e-3)


def _guessed_choice(
    cause: str, spec: Knob | Given, sign: int, size: float, is_trait: bool
) -> list[Term]:
    count = len(spec.choices)
    if is_trait or count == 1:
        return []
    start = spec.choices.index(str(spec.initial)) if isinstance(spec, Knob) else (count - 1) / 2
    terms = []
    if sign and count:
        rise = 0.5 * sign * size * (np.arange(count) - start) / (count - 1)
        terms.append(Term(Shape(cause, numbers([*rise, 0.0])), personal=True, signed=True))
    if isinstance(spec, Given) and not 0 < count <= MOST_LEARNED_CHOICES:
        unsure = Shape(cause, (0.4 * size, 0.4 * size))
        return [*terms, Term(unsure, personal=True, weight=0.0, passing=True)]
    if sign and isinstance(spec, Knob):
        return terms
    each_choice = np.eye(count, count + 1) * size * (0.6 if isinstance(spec, Given) else 0.4)
    return terms + [
        Term(Shape(cause, numbers(row)), personal=True, weight=0.0)
        for index, row in enumerate(each_choice)
        if isinstance(spec, Given) or index != start
    ]


def _usual_value(game: Game, name: str) -> float | None:
    """The best guess at a factor before any play: a designer starts near the target."""
    factor, target = game.factors[name], game.target
    if factor.typical is not None:
        return factor.typical
    if name == target.factor and target.value is not None:
        return target.value(0.0) if isinstance(target.value, Curve) else target.value
    if name == target.factor and target.table:
        return float(np.median(list(target.table.values())))
    return sum(factor.scale) / 2 if factor.scale else None


def _derived_extent(game: Game, name: str, extents: Mapping[str, Extent]) -> Extent:
    spec = game.derived[name]
    grids = np.meshgrid(*(np.linspace(*extents[each][1:], 41) for each in spec.of))
    values = derive(spec, grids)
    start = derive(spec, [np.array(extents[each].start) for each in spec.of])
    return Extent(float(start), float(values.min()), float(values.max()))


def _stated(game: Game, name: str, extents: Mapping[str, Extent]) -> tuple[Equation, Extent]:
    """An equation with the designer's coefficients, and the extent of its expected value."""
    factor = game.factors[name]
    lines = {
        cause: _stated_line(game, cause, coefficient, extents)
        for cause, coefficient in factor.coefficients.items()
    }
    at_start = np.array([start for _, start, _ in lines.values()])
    ends = np.array([reach for _, _, reach in lines.values()]).reshape(-1, 2)
    if factor.intercept is None:
        level = link(factor.kind, usual) if (usual := _usual_value(game, name)) else 0.0
    else:
        level = factor.intercept + float(at_start.sum())
    parts = np.append(at_start, level - at_start.sum())
    spread = math.hypot(*(STATED_SPREAD * parts), *(0.1 * np.ptp(ends, axis=1))) or 1.0
    unit = spread if factor.kind == "real" else 1.0
    spread = 1.0 if factor.kind == "real" else min(max(spread, 0.4), 1.2)
    terms = [
        Term(
            Shape(cause, numbers((np.array(shape.values) - start) / unit), shape.knots),
            personal=cause not in game.givens,
            signed=True,
        )
        for cause, (shape, start, _) in lines.items()
    ]
    spreads = [spread] + [STATED_SPREAD] * sum(term.personal for term in terms)
    size = 3.0 if factor.kind == "real" else FULL_EFFECT[factor.kind] / 2
    for cause, sign in factor.caused_by.items():
        if cause not in lines:
            terms += (guesses := guessed_terms(game, cause, _SIGNS[sign], size, extents))
            spreads += [GUESS_SPREAD] * len(guesses)
    terms.append(Term(practice_shape(PRACTICE_HORIZON, spread), personal=True, weight=0.0))
    noise = _unknown_noise(factor.kind, spread, 0.01 * spread)
    covariance = _diagonal(name, [*spreads, 0.25])
    equation = Equation(level / unit, tuple(terms), covariance, noise, unit, source="stated")
    reach = level + np.append(0.0, (ends - at_start[:, None]).sum(axis=0))
    reach += np.array([0.0, -3.0, 3.0]) * spread * unit
    if factor.kind != "real":
        reach = np.exp(np.clip(reach, -50, 50))
    return equation, Extent(*(reach / (1 + reach) if factor.kind == "binary" else reach).tolist())


def _stated_line(
    game: Game, cause: str, coefficient: float | Mapping[str, float], extents: Mapping[str, Extent]
) -> tuple[Shape, float, tuple[float, float]]:
    """A cause's contribution: as a shape, at the start, and at its lowest and highest."""
    if isinstance(coefficient, Mapping):
        spec = game.knobs.get(cause) or game.givens[cause]
        values = [coefficient.get(choice, 0.0) for choice in spec.choices]
        start = values[int(extents[cause].start)] if cause in game.knobs else 0.0
        return Shape(cause, numbers([*values, 0.0])), start, (min(values), max(values))
    if cause in extents:
        start, low, high = extents[cause]
        margin = 0.0 if cause in game.knobs else high - low
    else:
        start = low = high = _usual_value(game, cause) or 0.0 if cause in game.factors else 0.0
        margin = 1e3 * (abs(start) + 1.0 / (abs(coefficient) or 1.0))
    knots = np.array([low - margin, high + margin])
    shape = Shape(cause, numbers(coefficient * knots), numbers(knots))
    least, most = sorted([coefficient * low, coefficient * high])
    return shape, coefficient * start, (least, most)


def _unknown_noise(kind: str, spread: float, drift: float) -> Noise:
    if kind == "binary":
        return Noise(drift=drift**2, memory=0.9)
    if kind == "count":
        return Noise(confidence=4.0, dispersion=0.12, drift=drift**2)
    return Noise((0.5 * spread) ** 2, confidence=1.0, drift=drift**2)


def _diagonal(name: str, spreads: list[float]) -> tuple[tuple[float, ...], ...]:
    if len(spreads) > MOST_WEIGHTS:
        raise FlowbandError(
            f"{name!r} would have {len(spreads):,} effects to learn for each player, past the "
            f"limit of {MOST_WEIGHTS}. Give signs to its choices, or list fewer causes."
        )
    return tuple(numbers(row) for row in np.diag(np.square(spreads)))
