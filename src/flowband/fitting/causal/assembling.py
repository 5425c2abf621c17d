"""Turns a finished regression into the equation that a game runs, and into effects to report."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc

from flowband.core.arrays import Array, Indices
from flowband.fitting.causal.blocks import Block
from flowband.fitting.causal.regression import Regression
from flowband.fitting.causal.sweep import Population
from flowband.tuning.description import Game
from flowband.tuning.equations import Equation, Noise, Shape, Term, numbers
from flowband.tuning.network import FIRST_PERSONAL, LEVEL
from flowband.tuning.priors import GUESS_SPREAD

_WIDEST_PERSONAL_SPAN = 3.0
_CONTRADICTED = 3.0
"""Standard errors by which a log must oppose a stated sign for the log to be believed."""


@dataclass(frozen=True)
class Effect:
    """One link's strength, in standard deviations of the factor for one of the cause."""

    factor: str
    cause: str
    effect: float
    """For a choice, the spread among its choices, which has no sign."""
    error: float
    p: float
    identified: bool = True
    """False where the log cannot tell this effect."""


def measure_effects(
    name: str, regression: Regression, rows: Indices, spread: float
) -> dict[str, Effect]:
    """Each cause's effect. `spread` is the factor's standard deviation on its link's scale."""
    series, blocks = regression.series, regression.design.blocks
    places = regression.split(np.arange(len(regression.covariance), dtype=float))
    effects = {}
    for cause in dict.fromkeys(block.cause for block in blocks if block.role == "cause"):
        own = [
            i for i, block in enumerate(blocks) if block.role == "cause" and block.cause == cause
        ]
        chosen = np.concatenate([places[i] for i in own]).astype(np.intp)
        covariance = regression.covariance[np.ix_(chosen, chosen)]
        coefficients = np.concatenate([blocks[i].coefficients for i in own])
        if blocks[own[0]].knots is not None:
            effect, error = coefficients[0], covariance[0, 0] ** 0.5
            wald, freedom = (effect / error) ** 2, 1
        else:
            columns = np.hstack([blocks[i].columns(series, rows) for i in own])
            metric = columns.T @ columns / len(rows)
            effect = max(coefficients @ metric @ coefficients, 0.0) ** 0.5
            sizes, axes = np.linalg.eigh(metric)
            seen = axes[:, sizes > 1e-9]
            freedom = max(seen.shape[1], 1)
            error = (np.trace(metric @ covariance) / freedom) ** 0.5
            contrasts = seen.T @ coefficients
            wald = contrasts @ np.linalg.lstsq(seen.T @ covariance @ seen, contrasts)[0]
        p = float(chdtrc(freedom, max(wald, 0.0)))
        effects[cause] = Effect(name, cause, float(effect / spread), float(error / spread), p)
    for levels in regression.design.levels:
        played = np.unique(series.causes[levels.cause][rows].astype(np.intp))
        z = levels.effects[played] ** 2 / (levels.variance - levels.unsure[played] + 1e-12)
        between = effects[levels.cause].effect if levels.cause in effects else 0.0
        size = float(np.hypot(levels.variance**0.5 / spread, between))
        wald = float(z @ (levels.variance / levels.unsure[played]))
        error = size / (2 * len(played)) ** 0.5
        effects[levels.cause] = Effect(
            name, levels.cause, size, error, float(chdtrc(len(played), wald))
        )
    return effects


def assemble(
    game: Game,
    regression: Regression,
    population: Population,
    signs: Mapping[str, int],
    effects: Mapping[str, Effect],
    unit: float,
) -> Equation:
    design = regression.design
    level, personal, pooled = 0.0, {}, []
    contexts = {levels.cause: levels.effects for levels in design.levels}
    covariance = population.covariance.copy()
    for (role, cause, partner), (block, values) in regression.tables().items():
        if role == "level":
            level = float(values[0])
        elif role in ("bend", "form"):
            continue
        elif role == "start":
            covariance[LEVEL, LEVEL] += block.coefficients[0] ** 2
        elif role == "cause" and cause in design.personal:
            personal[cause] = _personal_term(block, values, signs[cause], effects[cause])
        elif role == "cause" and block.knots is None:
            contexts[cause] = contexts.get(cause, 0.0) + values
        else:
            pooled.append(Term(_simplest(block.shape(values)), partner and _simplest(partner)))
    pooled += [Term(Shape(cause, numbers(values))) for cause, values in contexts.items()]
    passing = _passing_terms(game, regression)
    covariance[LEVEL, LEVEL] += regression.covariance[0, 0]
    covariance[FIRST_PERSONAL:-1, FIRST_PERSONAL:-1] += _doubt(regression, effects)
    for slot, cause in enumerate(design.personal, FIRST_PERSONAL):
        # An effect that cannot happen without its cause spans many logs, and a personal share of
        # that span would swing predictions wildly.
        if regression.series.kind != "real" and cause not in game.knobs:
            calming = _WIDEST_PERSONAL_SPAN / max(
                np.ptp(personal[cause].shape.values), _WIDEST_PERSONAL_SPAN
            )
            covariance[slot] *= calming
            covariance[:, slot] *= calming
    kept = [LEVEL, *range(FIRST_PERSONAL, len(covariance))]
    extra = np.diag([GUESS_SPREAD**2] * len(design.guessed) + [1.0] * len(passing))
    terms = (
        *(personal[cause] for cause in design.personal),
        Term(design.practice, personal=True, weight=0.0),
        *design.guessed,
        *passing,
        *pooled,
    )
    apart = np.zeros((len(kept), len(extra)))
    whole = np.block([[covariance[np.ix_(kept, kept)], apart], [apart.T, extra]])
    return Equation(
        level,
        terms,
        tuple(map(numbers, whole)),
        population.noise,
        unit,
        bend=population.bend,
        borrows=regression.borrows(),
        source="fitted",
    )


def contradicts(sign: int, effect: Effect) -> bool:
    return sign * effect.effect < -_CONTRADICTED * effect.error


def with_shape_of_noise(noise: Noise, surprises: Array, share: Array, positive: bool) -> Noise:
    """Take one play's interval, and a positive value's mean, from the surprises as they fell."""
    if len(surprises) < 200:
        return noise
    low, high = np.quantile(surprises, [0.05, 0.95]).tolist()
    lift = noise.lift
    if positive:
        settled = (
            np.clip(surprises[share > np.median(share) - 1e-12], -4.0, 4.0) * noise.variance**0.5
        )
        lift = float(
            np.clip(np.log(np.exp(settled - settled.mean()).mean()) / noise.variance, 0.3, 0.8)
        )
    return replace(noise, low=low, high=high, lift=lift)


def _personal_term(block: Block, values: Array, sign: int, effect: Effect) -> Term:
    if block.knots is None:
        return Term(block.shape(values), personal=True, signed=effect.p < 0.01)
    if not sign or contradicts(sign, effect):
        return Term(_simplest(block.shape(values)), personal=True, signed=effect.p < 0.01)
    # A curve that turned back, or lay flat, would strand the tuner on it.
    slope = max(
        sign * block.coefficients[0],
        effect.error / abs(effect.effect or 1.0) * abs(block.coefficients[0]),
    )
    least = 0.1 * slope * np.diff(block.basis[:, 0])
    rises = np.maximum(sign * np.diff(values), least)
    rising = sign * np.append(0.0, rises.cumsum())
    middle = np.abs(block.basis[:, 0]).argmin()
    shape = block.shape(rising - rising[middle] + values[middle])
    return Term(_simplest(shape), personal=True, signed=True)


def _doubt(regression: Regression, effects: Mapping[str, Effect]) -> Array:
    """What the log leaves unsure about each cause's effect, as a covariance of weights.

    Where two knobs moved together their sum is well known, though neither is.
    """
    design = regression.design
    starts = np.cumsum([0, *(len(block.coefficients) for block in design.blocks)])
    firsts = [[block.cause for block in design.blocks].index(cause) for cause in design.personal]
    places = starts[firsts]
    errors = np.sqrt(regression.covariance.diagonal()[places])
    correlation = regression.covariance[np.ix_(places, places)] / np.outer(errors, errors)
    numeric = np.array([design.blocks[first].knots is not None for first in firsts], dtype=bool)
    correlation = np.where(np.outer(numeric, numeric), correlation, np.eye(len(firsts)))
    shares = np.array([effects[c].error / (effects[c].effect or 1e-12) for c in design.personal])
    shares = np.clip(shares, -GUESS_SPREAD, GUESS_SPREAD)
    doubt: Array = correlation * np.outer(shares, shares)
    return doubt


def _passing_terms(game: Game, regression: Regression) -> list[Term]:
    """What is still unsure about each level, above all about one that the log never saw."""
    design = regression.design
    unsure = {
        levels.cause: np.append(levels.unsure[:-1], levels.variance) for levels in design.levels
    }
    places = regression.split(regression.covariance.diagonal())
    for block, variances in zip(design.blocks, places, strict=True):
        is_main = block.role == "cause" and block.knots is None and not block.evidence_needed
        if is_main and block.cause in game.givens:
            common = block.variance / len(variances)
            unsure[block.cause] = np.append(np.maximum(variances - common, 0.0), block.variance)
    return [
        Term(
            Shape(cause, numbers(np.sqrt(variances).round(4))),
            personal=True,
            weight=0.0,
            passing=True,
        )
        for cause, variances in unsure.items()
        if cause not in game.traits
    ]


def _simplest(shape: Shape) -> Shape:
    """A straight line needs only its ends."""
    if len(shape.knots) > 2:
        ends = Shape(
            shape.cause, (shape.values[0], shape.values[-1]), (shape.knots[0], shape.knots[-1])
        )
        if np.abs(ends(shape.points()) - shape.values).max() <= 1e-9 * np.ptp(shape.values):
            return ends
    return shape
