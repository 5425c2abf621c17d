"""Scores a causal model on a log: each row is predicted, and then learned."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, Unpack

import numpy as np
from scipy.special import betainc

from flowband.core.arrays import Array, Indices, Mask, places_in_run
from flowband.core.files import PathLike
from flowband.core.progress import Progress, silent
from flowband.fitting.causal.sweep import count_forecast
from flowband.fitting.game_columns import GameColumns, read_game_log
from flowband.logs import LogSource, ReadOptions
from flowband.tuning.description import Factor
from flowband.tuning.equations import PLAYS, Noise
from flowband.tuning.estimate import Estimate
from flowband.tuning.filter import expected_chance, exponential
from flowband.tuning.inputs import possible_range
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


class _Predictions(NamedTuple):
    """A row for each row of the log and a column for each factor, in the equations' own units."""

    predictor: Array
    variance: Array
    noise: Array
    units: Array
    typical: Array


def evaluate_causal(
    model: CausalModel | PathLike,
    log: LogSource,
    *,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> CausalEvaluation:
    """Predict each factor from the player's earlier rows and this row's causes."""
    model = model if isinstance(model, CausalModel) else CausalModel.load(model)
    columns = read_game_log(log, model.game, by_player=True, **reading)
    values, present, exposure = _as_arrays(model, columns)
    predictions = _predict(model, columns, (values, present, exposure), progress)
    starts = columns.log.starts
    earlier = places_in_run(columns.log.owners)
    scores = []
    for index, (name, factor) in enumerate(model.game.factors.items()):
        if (rows := present[:, index] > 0).any():
            own = _Predictions(*(part[rows, index] for part in predictions))
            seen = columns.values[name][rows], exposure[rows, index], earlier[rows]
            scores.append(_score(name, factor, model.equations[name].noise, own, *seen))
    return CausalEvaluation(model.game.name, len(values), len(starts) - 1, scores, columns.notes)


def _as_arrays(model: CausalModel, columns: GameColumns) -> tuple[Array, Array, Array]:
    """The network's values, and each factor's presence and exposure, for every row."""
    game, count = model.game, len(columns.log)
    values = np.tile(model.typical_view().column, (count, 1))
    for name, given in game.givens.items():
        row, column = model.network.rows[name], columns.values[name]
        known = column < len(given.choices) if given.type == "choice" else ~np.isnan(column)
        values[known, row] = column[known]
    set_up = np.ones(count, dtype=bool)
    for name in (*game.knobs, *game.factors):
        values[:, model.network.rows[name]] = np.nan_to_num(columns.values[name])
        set_up &= name in game.factors or ~np.isnan(columns.values[name])
    present = np.array([set_up & ~np.isnan(columns.values[name]) for name in game.factors], float)
    lengths = [columns.exposure.get(name, np.ones(count)) for name in game.factors]
    return values, present.T.copy(), np.nan_to_num(np.array(lengths), nan=1.0).T.copy()


def _predict(
    model: CausalModel, columns: GameColumns, arrays: tuple[Array, Array, Array], progress: Progress
) -> _Predictions:
    network, log = model.network, columns.log
    values, present, exposure = arrays
    results = _Predictions(*np.zeros((5, *present.shape)))
    durations = next(iter(columns.exposure.values()), np.full(len(log), np.nan)).tolist()
    pauses = np.zeros(len(log)) if log.times is None else np.diff(log.times, prepend=0.0)
    unsure = {name: np.nan_to_num(columns.values[name], nan=-1.0) for name, _, _ in network.passing}
    for start, end in pairwise(log.starts.tolist()):
        progress("Predicting", start, len(log))
        estimate = Estimate(network)
        for row in range(start, end):
            if row > start and (breaks := model.breaks_in(pauses[row])):
                estimate.rest(breaks)
            if unsure:
                estimate.meet({name: column[row] for name, column in unsure.items()})
            values[row, network.rows[PLAYS]] = estimate.plays
            results.noise[row] = estimate.beliefs.noise
            rounds = model.rounds_in(durations[row] if durations[row] > 0 else None)
            borrowed = estimate.borrowed()
            gaps = network.has_gaps(present[row].tolist())
            update = estimate.learn(values[row], present[row], exposure[row], rounds, gaps)
            results.predictor[row], results.variance[row] = update.predictor, update.variance
            results.units[row] = estimate.units
            results.typical[row] = np.vecdot(network.typical_weights, estimate.anchor) - borrowed
    if network.rules.bend is not None:
        results.typical[:] += network.rules.bend(results.typical.T).T
    return results


def _score(
    name: str,
    factor: Factor,
    noise: Noise,
    own: _Predictions,
    observed: Array,
    exposure: Array,
    earlier: Indices,
) -> FactorScore:
    coverage = _coverage(factor, noise, own, observed, exposure)
    if factor.kind == "binary":
        predicted, typical = (
            expected_chance(own.predictor, own.variance)[0],
            expected_chance(own.typical, 0 * own.variance)[0],
        )
    elif factor.kind == "count":
        predicted = exponential(own.predictor + own.variance / 2) * exposure
        typical, observed = exponential(own.typical) * exposure, observed * exposure
    else:
        predicted, typical = (
            _natural(factor, noise, own, each) for each in (own.predictor, own.typical)
        )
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
        coverage,
        [(float(predicted[rows].mean()), float(observed[rows].mean())) for rows in tenths],
        [
            (2**k - 1, error(predicted, stage == k), error(typical, stage == k))
            for k in np.unique(stage).tolist()
        ],
    )


def _natural(factor: Factor, noise: Noise, own: _Predictions, predictor: Array) -> Array:
    """The value of a real or positive play that lies at this predictor."""
    value = predictor * own.units
    if factor.kind == "positive":
        value = exponential(predictor - noise.lift * own.noise)
    low, high = possible_range(factor)
    return np.clip(value, low, high if factor.cutoff is None else factor.cutoff)


def _coverage(
    factor: Factor, noise: Noise, own: _Predictions, observed: Array, exposure: Array
) -> float:
    if factor.kind == "binary":
        return float("nan")
    if factor.kind != "count":
        spread = np.sqrt(own.variance + own.noise)
        low, high = (
            _natural(factor, noise, own, own.predictor + z * spread)
            for z in (noise.low, noise.high)
        )
        observed = observed if factor.cutoff is None else np.minimum(observed, factor.cutoff)
        return float(np.mean((low <= observed) & (observed <= high)))
    # A whole number straddles the interval's ends, so it counts by the share that lies inside.
    mean, size = count_forecast(own.predictor, own.variance, exposure, own.noise, noise.dispersion)
    count = np.round(observed * exposure)
    upper = betainc(size, count + 1, size / (size + mean))
    lower = np.where(count > 0, betainc(size, np.maximum(count, 1), size / (size + mean)), 0.0)
    inside = np.clip(upper, 0.05, 0.95) - np.clip(lower, 0.05, 0.95)
    return float(np.mean(inside / np.maximum(upper - lower, 1e-12)))
