"""Runs the tuner's own filter over many players at once, and scores each prediction."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import NamedTuple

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
    """How players differ at the start, as a belief's covariance, and how they scatter and change."""

    covariance: Array
    noise: Noise
    bend: Shape | None = None


class Seen(NamedTuple):
    predictor: Array
    variance: Array
    residual: Array
    spread: Array
    step: Array
    shrink: Array


def sweep(
    series: Series, rows: Rows, features: Array, populations: Sequence[Population]
) -> Iterator[tuple[slice, Update]]:
    """Each step's rows, as a slice of `rows.by_step`, and its update.

    Every run is filtered under every population, which is the faster axis of the batch. A belief
    holds a player's departure from the typical one, whose whole predictor is the pooled feature.
    """
    order, widths, continued = rows.by_step
    count = len(populations)
    noises = [population.noise for population in populations]
    rules = make_rules([series.kind] * count, noises, [series.cutoff] * count, populations[0].bend)
    rules = Rules(*(np.tile(x, widths[0]) if isinstance(x, np.ndarray) else x for x in rules))  # type: ignore[arg-type]
    covariance = np.tile([each.covariance for each in populations], (widths[0], 1, 1))
    covariance[continued.repeat(count), LEVEL, LEVEL] *= 10.0
    mean = np.zeros(covariance.shape[:2])
    mean[:, POOLED] = 1.0
    variance = np.tile([noise.variance for noise in noises], widths[0])
    beliefs = Beliefs(mean, covariance, variance, *np.zeros((3, len(mean))))
    columns = (features, series.observed[order], series.exposure[order], series.rounds[order])
    present, start = np.ones(len(mean)), 0
    for width in widths:
        if (size := width * count) < len(present):
            beliefs = Beliefs(*(getattr(beliefs, field.name)[:size] for field in fields(Beliefs)))
            rules = Rules(*(x[:size] if isinstance(x, np.ndarray) else x for x in rules))  # type: ignore[arg-type]
            present = present[:size]
        step = slice(start, start := start + width)
        x, observed, exposure, rounds = (column[step].repeat(count, axis=0) for column in columns)
        yield step, learn(beliefs, rules, x, observed, exposure, present, rounds)


def gathered(steps: Iterable[tuple[slice, Update]], count: int = 1) -> Seen:
    """A whole sweep's results: a row for each of `rows.by_step`, a column for each population."""
    parts = [[getattr(update, name) for name in Seen._fields] for _, update in steps]
    return Seen(*(np.concatenate(each).reshape(-1, count) for each in zip(*parts, strict=True)))


def log_chances(
    series: Series, rows: Rows, features: Array, populations: Sequence[Population]
) -> Array:
    """The log likelihood of each row given the player's earlier ones: a column a population."""
    seen = gathered(sweep(series, rows, features, populations), len(populations))
    order = rows.by_step[0]
    observed = series.observed[order, None]
    if series.kind == "binary":
        chance = np.clip(expected_chance(seen.predictor, seen.variance)[0], 1e-9, 1 - 1e-9)
        return observed * np.log(chance) + (1 - observed) * np.log1p(-chance)
    if series.kind == "count":
        exposure = series.exposure[order, None]
        return _count_log_chances(seen, observed * exposure, exposure, populations)
    squares = (seen.residual / seen.spread) ** 2
    limit = float(OUTLIER) ** 2
    bounded = np.where(
        squares < limit, squares, limit * (1 + np.log(np.maximum(squares / limit, 1)))
    )
    return np.maximum(-0.5 * bounded, _WORST_LOG_CHANCE) - np.log(seen.spread)  # type: ignore[no-any-return]


def _count_log_chances(
    seen: Seen, count: Array, exposure: Array, populations: Sequence[Population]
) -> Array:
    """Negative binomial, with the belief integrated out around its posterior (Laplace)."""
    kept = np.maximum(1.0 - seen.variance * seen.shrink, 1e-12)
    mean = exponential(seen.predictor + seen.variance * seen.step) * exposure + 1e-12
    clump, dispersion = np.array([(p.noise.variance, p.noise.dispersion) for p in populations]).T
    size = 1.0 / (dispersion + (clump - 1.0) / mean)
    chances = gammaln(count + size) - gammaln(size) - gammaln(count + 1.0)
    chances -= size * np.log1p(mean / size) + count * np.log1p(size / mean)
    chances += 0.5 * (np.log(kept) - seen.variance * seen.step**2)
    return np.maximum(chances, _WORST_LOG_CHANCE - np.log1p(mean))  # type: ignore[no-any-return]
