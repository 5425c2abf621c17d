"""Scores a causal model on a log: each row is predicted, and then learned."""

from dataclasses import dataclass, field
from typing import Unpack

import numpy as np
from scipy.special import betainc, expit

from flowband.core.arrays import Array, Indices, Mask, places_in_run
from flowband.core.progress import Progress
from flowband.fitting.causal.factor_rows import FactorRows, exponential, factor_rows
from flowband.fitting.causal.replay import replay
from flowband.fitting.causal.surprises import causal_surprises
from flowband.fitting.checking.departures import Departure, find_departures
from flowband.fitting.checking.surprises import moments_of
from flowband.fitting.model_logs import read_for_causal
from flowband.logs import LogSource, ReadOptions
from flowband.tuning.model import CausalModel

_BINS = 10


@dataclass(frozen=True)
class FactorScore:
    """Errors are root mean squares: on the log scale for a positive factor, else in its units."""

    factor: str
    rows: int
    error: float
    error_as_typical: float
    """Had every player been taken for a typical one."""
    error_of_mean: float
    """Had the log's own mean been predicted for every row."""
    coverage: float
    """The share of plays inside their 90% interval. Undefined for wins and losses."""
    calibration: list[tuple[float, float]]
    """Mean prediction and mean outcome, in tenths of the predictions."""
    by_practice: list[tuple[int, float, float]]
    """Both errors, by how many rows of the player came before."""


@dataclass(frozen=True)
class CausalEvaluation:
    game: str
    rows: int
    players: int
    factors: list[FactorScore]
    notes: list[str] = field(default_factory=list)
    departures: list[Departure] = field(default_factory=list)
    """What has left the model, as `check_model` finds it. Of a log in parts, one is checked."""


def evaluate_part(
    log: LogSource, model: CausalModel, progress: Progress, **reading: Unpack[ReadOptions]
) -> CausalEvaluation:
    """The scores of some whole players, few enough to hold in memory."""
    columns = read_for_causal(model, log, None, **reading)
    factors = factor_rows(model, columns, replay(model, columns, progress))
    earlier, scores = places_in_run(columns.log.owners), []
    for name, each in factors.items():
        if (rows := ~np.isnan(each.observed)).any():
            scores.append(_score(name, each.only(rows), earlier[rows]))
    found, _ = find_departures(causal_surprises(model, columns, factors, moments_of(columns.log)))
    players = len(columns.log.starts) - 1
    return CausalEvaluation(model.game.name, len(earlier), players, scores, columns.notes, found)


def _score(name: str, plays: FactorRows, earlier: Indices) -> FactorScore:
    factor, _, own, observed, exposure = plays
    if factor.kind in ("binary", "share"):
        predicted = expit(own.predictor / np.sqrt(1.0 + np.pi / 8 * own.variance))
        typical = expit(own.typical)
    elif factor.kind == "count":
        predicted = exponential(own.predictor + own.variance / 2) * exposure
        typical = exponential(own.typical) * exposure
    else:
        # A time's error is on the log scale, where its middle lies below its mean.
        below = 0.5 * own.noise * (factor.kind == "positive")
        middles = own.predictor - below, own.typical - below
        predicted, typical = map(plays.natural, middles)
    if factor.kind == "positive":
        least = observed[observed > 0].min(initial=1.0)
        predicted, typical, observed = np.log(np.maximum([predicted, typical, observed], least))

    def error(prediction: Array | float, rows: Mask | slice = slice(None)) -> float:
        return float(np.sqrt(np.mean(((observed - prediction) ** 2)[rows])))

    tenths = np.array_split(np.argsort(predicted), min(_BINS, len(predicted)))
    stage = np.floor(np.log2(earlier + 1)).astype(int)
    return FactorScore(
        name,
        len(observed),
        error(predicted),
        error(typical),
        error(exposure * observed.sum() / exposure.sum()),
        _coverage(plays),
        [(float(predicted[rows].mean()), float(observed[rows].mean())) for rows in tenths],
        [
            (2**k - 1, error(predicted, stage == k), error(typical, stage == k))
            for k in np.unique(stage).tolist()
        ],
    )


def _coverage(plays: FactorRows) -> float:
    factor, observed = plays.factor, plays.observed
    if factor.kind == "binary":
        return float("nan")
    if factor.kind != "count":
        low, high = plays.interval()
        observed = observed if factor.cutoff is None else np.minimum(observed, factor.cutoff)
        return float(np.mean((low <= observed) & (observed <= high)))
    # A whole number straddles the interval's ends, so it counts by the share that lies inside.
    (mean, size), count = plays.counts(), np.round(observed)
    upper = betainc(size, count + 1, size / (size + mean))
    lower = np.where(count > 0, betainc(size, np.maximum(count, 1), size / (size + mean)), 0.0)
    inside = np.clip(upper, 0.05, 0.95) - np.clip(lower, 0.05, 0.95)
    return float(np.mean(inside / np.maximum(upper - lower, 1e-12)))
