"""Fits one factor's equation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from flowband.core.arrays import Array, Indices
from flowband.fitting.causal.assembling import (
    Effect,
    assemble,
    measure_effects,
    with_shape_of_noise,
)
from flowband.fitting.causal.blocks import bend_block
from flowband.fitting.causal.design import Design
from flowband.fitting.causal.lending import Form, form_of
from flowband.fitting.causal.regression import Regression
from flowband.fitting.causal.rows import Rows, Series
from flowband.fitting.causal.sweep import Population, gathered, log_chances, sweep
from flowband.fitting.causal.variation import Variation
from flowband.tuning.description import Game
from flowband.tuning.equations import Equation
from flowband.tuning.network import LEVEL, POOLED
from flowband.tuning.priors import link

_MOST_STEPS = 24
_BENDING_STEP, _PRUNING_STEP = 1, 6
_ROWS_WHILE_SEARCHING = 200_000
_ROWS_FOR_VARIATION = 24_000
_OPENING = 25


@dataclass(frozen=True)
class FittedFactor:
    equation: Equation
    effects: dict[str, Effect]
    sides: list[str]
    """Knobs that proved to act on the factor beyond its listed causes."""
    form: Callable[[Indices], Form]


def fit_equation(
    game: Game,
    name: str,
    data: tuple[Series, Rows, float],
    design: Design,
    signs: Mapping[str, int],
    rng: np.random.Generator,
) -> FittedFactor:
    """Coefficients and variation each depend on the other, so they are improved in turn."""
    series, rows, unit = data
    regression, variation = Regression(series, design), Variation(series.kind, len(design.personal))
    design.blocks[0].coefficients[:] = design.blocks[0].centre = _first_level(series, rows)
    most = rows.sample(_ROWS_WHILE_SEARCHING, rng)
    few = most.sample(_ROWS_FOR_VARIATION, rng, _OPENING)
    regression.improve(most, variation.population())
    # A noisy cause would have to be averaged round the bend anew for each player.
    may_bend = all(cause in game.knobs or cause in game.givens for cause in signs)
    settled = False
    for step in range(_MOST_STEPS):
        gain = regression.improve(most, variation.population(), prune=step == _PRUNING_STEP)
        if not settled or step % 3 == 0 or gain > 3:
            chances = partial(log_chances, series, few, regression.features(few.by_step[0]))
            settled = variation.improve(chances, regression.bend()) < 0.3
        if step == _BENDING_STEP and may_bend:
            typical = regression.features(few.indices).values[:, POOLED]
            variance = typical.var() + variation.population().covariance[LEVEL, LEVEL]
            design.blocks.append(bend_block(float(np.median(typical)), variance**0.5))
        if step > _PRUNING_STEP and settled and gain < 0.3:
            break
    population = variation.population()
    for _ in range(3 if most is not rows else 1):
        regression.improve(rows, population)
    population, spread = _with_residuals(
        regression, few, population._replace(bend=regression.bend())
    )
    effects = measure_effects(name, regression, few.indices, spread)
    equation = assemble(game, regression, population, signs, effects, unit)
    equation = replace(equation, level=equation.level + _lift_change(series, population))
    sides = [block.cause for block in design.blocks if block.role == "side"]
    return FittedFactor(equation, effects, sides, partial(form_of, regression, rows, population))


def _first_level(series: Series, rows: Rows) -> float:
    observed = series.observed[rows.indices]
    if series.kind in ("real", "positive"):
        return link(series.kind, float(np.median(observed)) or float(observed.mean()))
    capped: Array = np.minimum(observed, np.quantile(observed, 0.999))
    return link(series.kind, float(capped.mean() or observed.mean()))


def _with_residuals(
    regression: Regression, rows: Rows, population: Population
) -> tuple[Population, float]:
    """The population with its noise's shape, and the factor's spread on its link's scale."""
    series, features = regression.series, regression.features(rows.by_step[0])
    seen = gathered(sweep(series, rows, features, [population]))
    surprises, noises = seen.residual / seen.spread, seen.spread**2 - seen.variance
    variance = (
        features.values[:, POOLED].var() + population.covariance[LEVEL, LEVEL] + np.median(noises)
    )
    if series.kind in ("real", "positive"):
        share = noises / seen.spread**2
        noise = with_shape_of_noise(population.noise, surprises, share, series.kind == "positive")
        population = population._replace(noise=noise)
    return population, float(variance**0.5)


def _lift_change(series: Series, population: Population) -> float:
    """The fit took a positive value to be log-normal. Its level moves with the true lift."""
    noise = population.noise
    return (noise.lift - 0.5) * noise.variance if series.kind == "positive" else 0.0
