"""How far off a model's forecasts are, row by row, each made before its row is learned."""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from flowband import CausalModel, SkillModel
from flowband.core.arrays import AnyArray, Array
from flowband.fitting.causal.factor_rows import exponential, factor_rows
from flowband.fitting.causal.replay import replay
from flowband.fitting.evaluation.skill import evaluate_skill
from flowband.fitting.game_columns import read_game_log
from flowband.fitting.loading import Model
from flowband.fitting.skill.plays import usable_plays
from flowband.service.learning.sample import PlayerSample

_TINY = 1e-6


class Losses(NamedTuple):
    """For the rows in which one factor was measured."""

    rows: AnyArray
    """Places in the sample."""
    deviances: Array
    """Least on average where the forecast is the true mean."""
    leads: Array
    """The signed root of the deviance from what a typical player would do."""
    biases: Array
    """The signed root of the deviance from the forecast."""
    errors: Array
    """In the game's units."""
    natural: bool
    """Luck alone gives deviances of about 1, as it does for wins and counts."""


def losses_of(model: Model, sample: PlayerSample) -> dict[str, Losses]:
    """By factor. A skill model has one, "outcome"."""
    if isinstance(model, SkillModel):
        return {"outcome": _skill_losses(model, sample)}
    return _causal_losses(model, sample)


def _skill_losses(model: SkillModel, sample: PlayerSample) -> Losses:
    log = usable_plays(sample.log(), "attempts", model.scale.binary)
    expected = evaluate_skill(model, log, attempts="attempts").expected
    attempts, newcomer = log.numbers("attempts"), model.player()
    codes, names = log.labels("challenge")
    typical = np.array([newcomer.forecast(name).mean for name in names])[codes]
    kind = "binary" if model.scale.binary else "positive" if model.scale.logarithmic else "real"
    observed = log.numbers("outcome") / attempts
    return _losses(kind, log.table.rows, observed, expected, typical, attempts)


def _causal_losses(model: CausalModel, sample: PlayerSample) -> dict[str, Losses]:
    columns = read_game_log(sample.log(), model.game, by_player=True)
    found = {}
    for name, whole in factor_rows(model, columns, replay(model, columns)).items():
        if (measured := ~np.isnan(whole.observed)).any():
            rows, kind = whole.only(measured), whole.factor.kind
            typical = (exponential if kind == "count" else rows.natural)(rows.own.typical)
            rates = rows.observed / rows.exposure, rows.expected() / rows.exposure, typical
            found[name] = _losses(kind, columns.log.table.rows[measured], *rates, rows.exposure)
    return found


def _losses(
    kind: str, rows: AnyArray, observed: Array, expected: Array, typical: Array, weights: Array
) -> Losses:
    def against(mean: Array) -> tuple[Array, Array]:
        deviances = weights * _deviance(kind, observed, mean)
        return deviances, np.sign(observed - mean) * np.sqrt(deviances)

    deviances, biases = against(expected)
    _, leads = against(typical)
    return Losses(rows, deviances, leads, biases, observed - expected, kind in ("binary", "count"))


def _deviance(kind: str, observed: Array, mean: Array) -> Array:
    if kind in ("binary", "share"):
        mean, rest = np.clip(mean, _TINY, 1 - _TINY), 1 - observed
        half = xlogy(observed, observed / mean) + xlogy(rest, rest / (1 - mean))
    elif kind == "count":
        mean = np.maximum(mean, _TINY)
        half = xlogy(observed, observed / mean) - observed + mean
    elif kind == "positive":
        ratio = np.maximum(observed / np.maximum(mean, 1e-300), 0.001)
        half = ratio - 1 - np.log(ratio)
    else:
        half = (observed - mean) ** 2 / 2
    return np.asarray(np.clip(2 * np.nan_to_num(half), 0, 1e100))
