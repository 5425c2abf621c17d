"""What the filter is taken to be like before any data, and where its training starts."""

import os
from typing import NamedTuple

import numpy as np

from flowband.core.arrays import Array
from flowband.fitting.skill.losses import challenge_means, log_odds
from flowband.fitting.skill.objective import Objective
from flowband.tailoring.filter import layout
from flowband.tailoring.filter.layout import CHALLENGE, LOCAL_AXES, SHARED, SKILL, TERMS

X = eval(os.environ.get("X", "{}"))

_FIXED = 1e-6

# Each axis: its loading in log odds; its fading by play, by other play and by lapse; its growth.
_AXES = {
    CHALLENGE: [(0.4, 0.003, 0.0005, 0.02, 0.0), (0.4, 0.15, 0.02, 0.2, 0.5)],
    SKILL: [(0.4, 0.003, 0.0005, 0.02, 0.0), (0.3, 0.1, 0.02, 0.2, 0.5)],
    SHARED: [
        (0.7, 0.001, 0.001, 0.01, 0.0),
        (0.3, 0.06, 0.001, 0.3, 0.0),
        (0.3, 0.004, 0.001, 0.02, 1.5),
    ],
}
_CONTRAST = (0.0, 0.003, 0.001, 0.02, 0.0)
"""A further shared axis tells kinds of challenge apart, so its loadings start about zero."""


class Prior(NamedTuple):
    """A normal prior for each number of the table, and a first guess at them."""

    means: Array
    deviations: Array
    start: Array


def axes(rank: int) -> Array:
    shared = (_AXES[SHARED] + [_CONTRAST] * rank)[:rank]
    return np.array(_AXES[CHALLENGE] + _AXES[SKILL] + shared)


def loading_columns(rank: int) -> list[int]:
    """Where each axis's loading lies in a profile."""
    sizes = {CHALLENGE: LOCAL_AXES, SKILL: LOCAL_AXES, SHARED: rank}
    return [layout.slopes_at(level) + TERMS + i for level in sizes for i in range(sizes[level])]


def rates_prior(rank: int) -> Prior:
    """For the logarithms of the fading rates, and for growth as it is."""
    means = axes(rank)[:, 1:]
    means[:, : layout.GROWTH] = np.log(means[:, : layout.GROWTH])
    deviations = np.full(means.shape, X.get("rsd", 1.5))
    deviations[:, layout.GROWTH] = X.get("gsd", 1.0)
    # This axis also carries the doubt about a challenge's bias, which does not grow.
    deviations[0, layout.GROWTH] = _FIXED
    return Prior(means, deviations, means.copy())


def table_prior(objective: Objective, rng: np.random.Generator) -> Prior:
    plays, loadings = objective.plays, loading_columns(objective.rank)
    bounded, first_skill = plays.scale.bounded, objective.rows.first_skill
    biases = challenge_means(plays, plays.standard)
    residual = np.mean((plays.standard - biases[plays.challenges]) ** 2) + 1e-3
    # A continuous outcome's effects are sized by its own spread, as log odds are by theirs.
    unit = 1.0 if bounded else 0.5 * np.sqrt(residual)
    means, deviations = (
        np.zeros(objective.shape),
        np.full(objective.shape, X.get("tau", 0.1) * unit),
    )
    deviations[:, loadings] = X.get("ltau", 0.35) * unit
    deviations[0] = X.get("bsd", 0.3) * unit
    deviations[0, loadings] = X.get("lsd", 0.4) * unit
    means[0, loadings] = axes(objective.rank)[:, 0] * unit
    if bounded:
        coin = np.mean(biases[plays.challenges] * (1 - biases[plays.challenges])) + 1e-3
        single = not X.get("worth") and plays.scale.binary and plays.attempts.max() == 1
        means[0, 1:4] = -4.0, -4.0, 0.0 if plays.scale.binary else np.log(coin / residual)
        deviations[0, 1:4] = 1.5, 1.5, _FIXED if single else 0.5
        deviations[1:, 1:4] = X.get("ssd", 0.5), X.get("ssd", 0.5), _FIXED if single else 0.15
        biases = 1.15 * log_odds(biases)
    else:
        means[0, 1:4] = np.log(0.7 * residual), 2.0, 0.0
        deviations[0, 1:4] = 1.5, 1.0, _FIXED
        deviations[1:, 1:4] = 0.3, 0.2, _FIXED
    deviations[0, layout.BIAS] = 5.0
    deviations[1:, layout.BIAS] = max(biases[:-1].std(), 0.5 * unit)
    start = means.copy()
    start[1:, loadings] += rng.normal(
        0, X.get("init", 0.05) * unit, (len(start) - 1, len(loadings))
    )
    start[0, layout.BIAS] = biases[:-1].mean()
    start[1:first_skill, layout.BIAS] = biases[:-1] - biases[:-1].mean()
    return Prior(means, deviations, start)
