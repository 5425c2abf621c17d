"""Trains a regression and its variation in turn, since each depends on the other."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logit

from flowband.core.arrays import Array, Mask
from flowband.fitting.causal.bases import bend_basis
from flowband.fitting.causal.forward_pass import Observations, PassRecord
from flowband.fitting.causal.regression import Member, Regression
from flowband.fitting.causal.rows import Rows, Series
from flowband.fitting.causal.variation import Scatter, Variation
from flowband.tuning.equations.forms import Noise
from flowband.tuning.equations.priors import link

_MOST_STEPS = 24
_PRUNING_STEP = 5
_BEND_EVIDENCE = 8.0
_PATIENCE = 3
_OUTCOMES_WHILE_SEARCHING = 120_000
_OUTCOMES_FOR_VARIATION = 24_000
_OPENING = 25
_WILDEST = 10.0
"""The most that an outlier adds to a mean, in standard deviations."""


@dataclass(eq=False)
class Trained:
    regression: Regression
    variation: Variation
    scatter: Scatter
    seen: Observations
    """A sample of the outcomes."""

    @cached_property
    def trace(self) -> PassRecord:
        regression = self.regression
        return regression.trace(self.seen, regression.predictors(self.seen), self.scatter)[0]

    def log_chances(self, factors: Collection[str], rows: Rows, rounds: Array) -> Array:
        """By run, how well it would forecast its own among these factors, on fresh such rows."""
        regression, members = self.regression, self.regression.members
        seen = Observations.of([each.series for each in members], rows, rounds)
        wanted = np.array([each.name in factors for each in members])[seen.members]
        chances = regression.chances(seen)(self.scatter) - regression.leverages(seen, self.scatter)
        runs = np.searchsorted(rows.indices[rows.starts], seen.rows[wanted], "right") - 1
        return np.bincount(runs, chances[wanted], len(rows.lengths)).astype(float)

    def noise(self, place: int) -> Noise:
        member = self.regression.members[place]
        noise = self.scatter.noises[place]
        return replace(noise, lift=member.lift, low=member.low, high=member.high)


def on_link(kind: str, values: Array) -> Array:
    if kind == "share":
        return np.asarray(logit(np.clip(values, 1e-9, 1 - 1e-9)))
    return values if kind == "real" else np.log(np.maximum(values, 1e-200))


def first_level(series: Series) -> float:
    observed, kind = series.observed[series.usable] / series.unit, series.factor.kind
    if kind in ("real", "positive"):
        return link(kind, float(np.median(observed)) or float(observed.mean()))
    capped: Array = np.minimum(observed, np.quantile(observed, 0.99))
    return link(kind, float(capped.mean() or observed.mean()))


def train(
    regression: Regression,
    variation: Variation,
    rows: Rows,
    rounds: Array,
    rng: np.random.Generator,
    *,
    may_bend: bool = False,
    may_be_alike: bool = False,
) -> Trained:
    """From the start, or on from where an earlier model stood, whose shapes are then kept."""
    members = regression.members
    series = [member.series for member in members]
    counts = [int(each.usable[rows.indices].sum()) for each in series]
    most = rows.sample(_OUTCOMES_WHILE_SEARCHING * len(rows) // sum(counts), rng)
    few = most.sample(_OUTCOMES_FOR_VARIATION * len(rows) // sum(counts), rng, _OPENING)
    many = Observations.of(series, most, rounds)
    seen = many if few is most else Observations.of(series, few, rounds)
    if regression.earlier is not None:
        _follow(regression, variation, seen)
    else:
        _alternate(regression, variation, many, seen)
        if may_bend:
            _try_bend(regression, variation, many, seen)
        if may_be_alike:
            variation = _alike_or_not(regression, variation, many, seen)
    scatter = variation.scatter()
    searched = Trained(regression, variation, scatter, seen)
    for place, count in enumerate(counts):
        _summarise(searched, place, count)
    for _ in range(2):
        parts = (Observations.of(series, part, rounds) for part in rows.parts(len(most) + 1))
        regression.improve([many] if most is rows else parts, scatter)
    return Trained(regression, variation, scatter, seen)


def unchanged(regression: Regression, variation: Variation, rounds: Array) -> Trained:
    """An earlier model's regression, to which a log has nothing to add."""
    regression.settle()
    none = Rows.of(np.zeros(0, np.intp), np.zeros(0, bool))
    seen = Observations.of([member.series for member in regression.members], none, rounds)
    return Trained(regression, variation, variation.scatter(), seen)


def _follow(regression: Regression, variation: Variation, seen: Observations) -> None:
    for _ in range(_MOST_STEPS):
        gain = regression.improve([seen], variation.scatter())
        variation.loadings = np.array([member.loading for member in regression.members])
        if max(gain, variation.improve(regression.chances(seen))) < 2.0:
            break


def _alternate(
    regression: Regression, variation: Variation, many: Observations, seen: Observations
) -> None:
    regression.improve([many], variation.scatter())
    settled = False
    for step in range(_MOST_STEPS):
        gain = regression.improve([many], variation.scatter(), prune=step == _PRUNING_STEP)
        variation.loadings = np.array([member.loading for member in regression.members])
        if not settled or step % 3 == 0 or gain > 3:
            settled = variation.improve(regression.chances(seen)) < 0.2
        if step == _PRUNING_STEP:
            variation.prune(regression.chances(seen))
        if step > _PRUNING_STEP and settled and gain < 0.3:
            break


def _try_bend(
    regression: Regression, variation: Variation, many: Observations, seen: Observations
) -> None:
    """A floor or a ceiling stays only if the forecasts are clearly better for it."""
    member, scatter = regression.members[0], variation.scatter()
    best = regression.chances(seen)(scatter).sum() + _BEND_EVIDENCE
    undo, values = regression.checkpoint(), variation.values
    typical = regression.predictors(seen).pooled
    spread = (typical.var() + scatter.block.covariance[0][0]) ** 0.5
    member.design.bases.append(bend_basis(member.name, float(np.median(typical)), spread))
    # The filter only approximates a bend, so a step may lose, and the best so far is kept.
    losses = 0 if regression.improve([many], scatter) > _BEND_EVIDENCE / 3 else _PATIENCE
    for _ in range(_MOST_STEPS):
        if losses == _PATIENCE:
            break
        variation.improve(regression.chances(seen))
        now = regression.chances(seen)(variation.scatter()).sum()
        losses = 0 if now > best + 1.0 else losses + 1
        if now > best:
            best, undo, values = now, regression.checkpoint(), variation.values
        regression.improve([many], variation.scatter())
    undo()
    variation.values = values


def _alike_or_not(
    regression: Regression, variation: Variation, many: Observations, seen: Observations
) -> Variation:
    """Where players leave after a loss, a learning curve can cancel any spread among them.

    So players are taken to be alike if that forecasts as well. The more players there are, the
    surer it is that a real spread would have shown.
    """
    alike = variation.alike()
    spread = regression.chances(seen)(variation.scatter()).sum()
    undo = regression.checkpoint()
    for _ in range(5):
        if regression.improve([many], alike.scatter()) < 0.05:
            break
    if regression.chances(seen)(alike.scatter()).sum() > spread - min(seen.players / 50, 4.0):
        return alike
    undo()
    return variation


def _summarise(trained: Trained, place: int, count: int) -> None:
    """Average what these outcomes say of a member with what earlier ones did."""
    member, own = trained.regression.members[place], trained.seen.members == place
    if not own.any():
        return
    member.outcomes += count
    news = count / member.outcomes
    pooled = trained.regression.predictors(trained.seen).pooled[own]
    level = trained.scatter.block.covariance[0][0] * member.loading**2
    spread = float(pooled.var() + level + np.median(trained.trace.noise[own])) ** 0.5
    member.spread += news * (spread - member.spread)
    member.lift += news * (_lift(member, trained.trace, own) - member.lift)
    if own.sum() >= 200 and member.series.factor.kind not in ("binary", "count"):
        low, high = _interval(member.series, trained.seen.values[own], trained.trace, own)
        member.low += news * (low - member.low)
        member.high += news * (high - member.high)


def _interval(series: Series, values: Array, trace: PassRecord, own: Mask) -> list[float]:
    """One play's interval, from the surprises as they fell."""
    cutoff = series.factor.cutoff or np.inf
    linked = on_link(series.factor.kind, np.minimum(values, cutoff) / series.unit)
    surprises = (linked - trace.mean[own]) / np.sqrt(trace.variance + trace.noise)[own]
    ends: list[float] = np.quantile(surprises + 0.6 * (values >= cutoff), [0.05, 0.95]).tolist()
    return ends


def _lift(member: Member, trace: PassRecord, own: Mask) -> float:
    """The filter sets outliers aside, but they are part of the mean that a target speaks of."""
    total, miss = (trace.noise + trace.variance)[own], trace.miss[own]
    if member.series.factor.kind in ("positive", "count"):
        miss = np.expm1(np.minimum(miss, 30.0))
    miss = np.clip(miss, -_WILDEST * total**0.5, _WILDEST * total**0.5)
    return float((trace.wild[own] * miss / total).sum() / (1 / total).sum())
