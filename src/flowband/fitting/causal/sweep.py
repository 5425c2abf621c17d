"""Runs the tuner's own filter over many players at once, and scores each prediction."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from flowband.core.arrays import Array
from flowband.fitting.causal.rows import Rows, Series
from flowband.tuning.equations import Noise, Shape
from flowband.tuning.filter import (
    OUTLIER,
    Beliefs,
    Rules,
    Update,
    expected_chance,
    exponential,
    learn,
    make_rules,
)
from flowband.tuning.network import LEVEL, POOLED

_WORST_LOG_CHANCE = -25.0


class Population(NamedTuple):
    """How new players differ, as a belief's covariance, and how they scatter and change."""

    covariance: Array
    noise: Noise
    bend: Shape | None = None


class Features(NamedTuple):
    """For each row: what the weights multiply, and the variance that borrowed terms add."""

    values: Array
    blur: Array


class Seen(NamedTuple):
    predictor: Array
    variance: Array
    residual: Array
    spread: Array


def sweep(
    series: Series, rows: Rows, features: Features, populations: Sequence[Population]
) -> Iterator[tuple[slice, Update, Beliefs]]:
    """Each step's rows, as a slice of `rows.by_step`, its update, and the beliefs after it.

    Every run is filtered under every population, which is the faster axis of the batch. A belief
    holds a player's departure from the typical one, whose whole predictor is the pooled feature.
    """
    order, widths, continued = rows.by_step
    count = len(populations)
    noises = [population.noise for population in populations]
    rules = make_rules([series.kind] * count, noises, [series.cutoff] * count, populations[0].bend)
    rules = _each_array(rules, lambda column: np.tile(column, widths[0]))
    covariance = np.tile([each.covariance for each in populations], (widths[0], 1, 1))
    covariance[continued.repeat(count), LEVEL, LEVEL] *= 10.0
    mean = np.zeros(covariance.shape[:2])
    mean[:, POOLED] = 1.0
    variance = np.tile([noise.variance for noise in noises], widths[0])
    beliefs = Beliefs(mean, covariance, variance, *np.zeros((3, len(mean))))
    columns = (*features, series.observed[order], series.exposure[order], series.rounds[order])
    present, start = np.ones(len(mean)), 0
    for width in widths:
        if (size := width * count) < len(present):
            beliefs = Beliefs(*(getattr(beliefs, field.name)[:size] for field in fields(Beliefs)))
            rules = _each_array(rules, itemgetter(slice(size)))
            present = present[:size]
        step = slice(start, start := start + width)
        x, blur, observed, exposure, rounds = (
            column[step].repeat(count, axis=0) for column in columns
        )
        yield step, learn(beliefs, rules, x, observed, exposure, present, rounds, blur), beliefs


def gathered(steps: Iterable[tuple[slice, Update, Beliefs]], count: int = 1) -> Seen:
    """A whole sweep's results: a row for each of `rows.by_step`, a column for each population."""
    parts = [[getattr(update, name) for name in Seen._fields] for _, update, _ in steps]
    return Seen(*(np.concatenate(each).reshape(-1, count) for each in zip(*parts, strict=True)))


def log_chances(
    series: Series, rows: Rows, features: Features, populations: Sequence[Population]
) -> Array:
    """The log likelihood of each row given the player's earlier ones: a column a population."""
    seen = gathered(sweep(series, rows, features, populations), len(populations))
    order = rows.by_step[0]
    observed = series.observed[order, None]
    if series.kind == "binary":
        chance = np.clip(
            expected_chance(seen.predictor, seen.variance + features.blur[:, None])[0],
            1e-9,
            1 - 1e-9,
        )
        return observed * np.log(chance) + (1 - observed) * np.log1p(-chance)
    if series.kind == "count":
        exposure = series.exposure[order, None]
        count = observed * exposure
        clump, dispersion = np.array(
            [(p.noise.variance, p.noise.dispersion) for p in populations]
        ).T
        variance = seen.variance + features.blur[:, None]
        mean, size = count_forecast(seen.predictor, variance, exposure, clump, dispersion)
        chances = gammaln(count + size) - gammaln(size) - gammaln(count + 1.0)
        chances -= size * np.log1p(mean / size) + count * np.log1p(size / mean)
        return np.maximum(chances, _WORST_LOG_CHANCE - np.log1p(mean))
    squares = (seen.residual / seen.spread) ** 2
    limit = float(OUTLIER) ** 2
    bounded = np.where(
        squares < limit, squares, limit * (1 + np.log(np.maximum(squares / limit, 1)))
    )
    return np.maximum(-0.5 * bounded, _WORST_LOG_CHANCE) - np.log(seen.spread)


def count_forecast(
    predictor: Array, variance: Array, exposure: Array, clump: Array, dispersion: Array | float
) -> tuple[Array, Array]:
    """The mean and size of the negative binomial that has the next count's mean and variance."""
    mean = exponential(predictor + variance / 2) * exposure + 1e-12
    excess = (1.0 + dispersion) * np.exp(np.minimum(variance, 30.0)) - 1.0 + (clump - 1.0) / mean
    return mean, 1.0 / np.maximum(excess, 1e-7)


def _each_array(rules: Rules, change: Callable[[Any], Array]) -> Rules:
    return Rules._make(change(part) if isinstance(part, np.ndarray) else part for part in rules)
