"""Lets one factor's equation borrow what the others have learned about the player.

A precise signal, such as reaction time, shows a player's skill long before a noisy one, such as
wins. So a player's form in each factor already fitted is a candidate term in the next.
"""

from typing import NamedTuple

import numpy as np

from flowband.core.arrays import Array, Indices
from flowband.fitting.causal.blocks import Block
from flowband.fitting.causal.regression import Regression
from flowband.fitting.causal.rows import Rows
from flowband.fitting.causal.sweep import Population, sweep
from flowband.tuning.equations import Equation
from flowband.tuning.network import LEVEL

_EVIDENCE_NEEDED = 10.0
_LEAST_SHARE = 0.9
_MOST_WANDER = 1.0


class Form(NamedTuple):
    """How far a player was believed to be from typical, before each row of the log."""

    mean: Array
    variance: Array
    seen: Indices


def is_lasting(equation: Equation, rounds: float) -> bool:
    """Whether a player's level is skill, which outlasts `rounds`, rather than the moment."""
    return equation.noise.drift * rounds <= _MOST_WANDER * equation.covariance[LEVEL][LEVEL]


def form_of(regression: Regression, rows: Rows, population: Population, owners: Indices) -> Form:
    after = np.zeros((2, len(owners)), dtype=np.float32)
    for part in rows.parts(200_000):
        order = part.by_step[0]
        features = regression.features(order)
        for step, _, beliefs in sweep(regression.series, part, features, [population]):
            practice = beliefs.mean[:, -1] * features.values[step, -1]
            after[0, order[step]] = beliefs.mean[:, LEVEL] + practice
            after[1, order[step]] = beliefs.covariance[:, LEVEL, LEVEL]
    last = rows.indices[np.maximum(np.searchsorted(rows.indices, np.arange(len(owners))) - 1, 0)]
    known = (last < np.arange(len(owners))) & (owners[last] == owners)
    prior = population.covariance[LEVEL, LEVEL]
    return Form(
        np.where(known, after[0, last], 0), np.where(known, after[1, last], prior), rows.indices
    )


def borrowing_block(name: str, form: Form, rows: Rows) -> Block | None:
    """None unless the lender is measured whenever the borrower is."""
    if np.isin(rows.indices, form.seen).mean() < _LEAST_SHARE or not np.ptp(form.mean):
        return None
    ends = np.array([form.mean.min(), form.mean.max()], dtype=float)
    return Block("form", name, ends, ends[:, None], 0.3, True, _EVIDENCE_NEEDED)
