"""Trains the filter on batches of players, while each kind of effect learns its own prior.

A kind is one column of the table among challenges, among skills or among features. Its prior
variance follows MacKay's (1992) evidence rule, so effects that the log cannot support shrink to
nothing. That is how the model picks its capacity.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from flowband.core.arrays import Array
from flowband.core.progress import Progress
from flowband.fitting.skill.centring import Centring
from flowband.fitting.skill.objective import Objective
from flowband.fitting.skill.plays import Codes
from flowband.fitting.skill.priors import Prior, X, rates_prior, table_prior
from flowband.tailoring.filter import layout
from flowband.tailoring.filter.layout import Dynamics

_MOMENTUM = X.get("mom", 0.8)


@dataclass(frozen=True)
class Trained:
    table: Array
    dynamics: Dynamics
    variances: Array
    """Of each number of the table, after the data."""
    prior_variances: Array
    centring: Centring


class Descent:
    """Adam on the log posterior. Its mean squared gradient also estimates Fisher's information."""

    def __init__(self, prior: Prior, batches: int) -> None:
        self.values, self.means, self.batches = prior.start.copy(), prior.means, batches
        self.first_variances = prior.deviations**2
        self.precisions = 1 / self.first_variances
        self.information = np.zeros_like(self.values)
        self._direction = np.zeros_like(self.values)
        self._steps = 0

    def step(self, gradient: Array, pace: float, newton: float) -> None:
        """Move by about `pace`, but by no more than `newton` Newton steps in one epoch."""
        self._steps += 1
        memory = min(self._steps, max(2 * self.batches, 30))
        self.information += (gradient * gradient * self.batches - self.information) / memory
        self._direction += (gradient - self._direction) * (1 - _MOMENTUM)
        variances = self.variances()
        size = np.minimum(np.sqrt(variances) * (pace * math.sqrt(self.batches)), variances * newton)
        pull = (self.values - self.means) * self.precisions / self.batches
        self.values -= size * (self._direction + pull)

    def variances(self) -> Array:
        return 1 / (self.information + self.precisions)

    def pool(self, rows: slice) -> None:
        """Re-estimate the prior variance that these rows share in each column."""
        determined = (self.information[rows] * self.variances()[rows]).sum(axis=0)
        squares = (self.values[rows] ** 2).sum(axis=0)
        a = X.get("a", 1.0)
        self.precisions[rows] = (determined + a) / (squares + a * self.first_variances[rows])


def train(objective: Objective, rng: np.random.Generator, progress: Progress) -> Trained:
    plays, rows = objective.plays, objective.rows
    count = _batch_count(objective)
    visits = min(X.get("ep", 50) * len(plays), max(X.get("vis", 1.5e6), 2 * len(plays)))
    steps = max(round(visits / len(plays) * count), 200)
    centring = Centring(objective)
    table = Descent(table_prior(objective, rng), count)
    rates = Descent(rates_prior(objective.rank), count)
    edges = (1, rows.first_skill, rows.first_feature, objective.shape[0])
    kinds = [slice(first, end) for first, end in pairwise(edges) if end > first]
    batches: list[Codes] = []
    for step in range(steps):
        batches = batches or _batches(plays.starts, count, rng)
        dynamics = _dynamics(rates.values, centring.horizons)
        _, gradient = objective.gradient(centring.table(table.values), dynamics, batches.pop())
        by_rates = gradient.rates.reshape(rates.values.shape)
        by_rates[:, : layout.GROWTH] *= np.exp(rates.values[:, : layout.GROWTH])
        left = min(1.0, (step + 1) / 10, X.get("dec", 1.5) * (1 - step / steps))
        table.step(
            centring.gradient(gradient.table), X.get("lr", 0.05) * left, X.get("nw", 2.0) * left
        )
        rates.step(by_rates, X.get("rlr", 0.1) * left, X.get("nw", 2.0) * left)
        if step % max(steps // 20, 1) == 0:
            progress("Training the filter", step, steps)
            for kind in kinds if step > X.get("warm", 0.25) * steps else ():
                table.pool(kind)
    dynamics = _dynamics(rates.values, centring.horizons)
    return Trained(
        centring.table(table.values), dynamics, table.variances(), 1 / table.precisions, centring
    )


def _batch_count(objective: Objective) -> int:
    """Batches are large enough that the table's update costs less than their pass."""
    plays = objective.plays
    rows = max(X.get("batch", 1500), objective.shape[0], len(plays) / 2000)
    return int(min(max(len(plays) / rows, 8), plays.players))


def _batches(starts: Codes, count: int, rng: np.random.Generator) -> list[Codes]:
    return np.array_split(rng.permutation(len(starts) - 1), count)


def _dynamics(values: Array, horizons: Array) -> Dynamics:
    rates = values.copy()
    rates[:, : layout.GROWTH] = np.exp(rates[:, : layout.GROWTH])
    return Dynamics(len(rates) - 2 * layout.LOCAL_AXES, rates.ravel(), horizons)
