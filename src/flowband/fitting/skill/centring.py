"""Measures each bias at the practice with which its challenge is usually met.

Later levels are often harder. Left alone, the prior on biases would pass that off as players
getting worse with practice. Once centred, practice is learned from how plays of one challenge
differ, and training converges sooner too.
"""

import numpy as np

from flowband.core.arrays import Array
from flowband.fitting.skill.objective import Objective
from flowband.tailoring.filter import layout
from flowband.tailoring.filter.layout import BIAS, TERMS, Dynamics

_ROWS_AT_ONCE = 50_000
_PRIOR_PLAYS = 3.0
_SLOPES = [layout.slopes_at(level) + k for level in range(3) for k in range(TERMS)]
_INPUTS = [layout.inputs_at(level) + k for level in range(3) for k in range(TERMS)]


class Centring:
    """A linear map from the numbers that are trained to the table that the kernels read."""

    def __init__(self, objective: Objective) -> None:
        plays, rows = objective.plays, objective.rows
        self.horizons = _horizons(objective)
        sums, counts = _term_sums(objective, self.horizons)
        overall = sums.sum(axis=0) / counts.sum()
        own = (sums + _PRIOR_PLAYS * overall) / (counts[:, None] + _PRIOR_PLAYS)
        self._challenges = slice(1, rows.first_skill)
        self._centres = np.zeros(objective.shape)
        self._centres[:, _SLOPES] = overall
        self._centres[self._challenges, _SLOPES] = own
        self._offsets = self._centres[self._challenges] - self._centres[0]
        totals, weights = (
            np.zeros((len(plays.catalogue.skills), len(_SLOPES))),
            np.zeros(len(plays.catalogue.skills)),
        )
        for entry in plays.catalogue.entries.values():
            for skill in entry.skills:
                totals[plays.catalogue.skills[skill]] += sums[entry.place]
                weights[plays.catalogue.skills[skill]] += counts[entry.place]
        skills = (totals + _PRIOR_PLAYS * overall) / (weights[:, None] + _PRIOR_PLAYS)
        self._centres[rows.first_skill : rows.first_feature, _SLOPES] = skills

    def table(self, values: Array) -> Array:
        table = values.copy()
        table[:, BIAS] -= np.einsum("ij,ij->i", values, self._centres)
        table[self._challenges, BIAS] -= self._offsets @ values[0]
        return table

    def gradient(self, by_table: Array) -> Array:
        by_values = by_table - by_table[:, BIAS, None] * self._centres
        by_values[0] -= by_table[self._challenges, BIAS] @ self._offsets
        return by_values


def _horizons(objective: Objective) -> Array:
    """For each level, about the plays that a block has behind it at a typical play."""
    sample = objective.plays.sample(_ROWS_AT_ONCE, np.random.default_rng(0))
    owners = np.repeat(np.arange(sample.players), np.diff(sample.starts))
    horizons = []
    for codes in (sample.challenges, sample.skill_sets, 0):
        counts = np.unique(owners * (np.max(codes) + 1) + codes, return_counts=True)[1]
        horizons.append(max(np.exp(np.average(np.log(counts), weights=counts)) / 2, 2.0))
    return np.array(horizons)


def _term_sums(objective: Objective, horizons: Array) -> tuple[Array, Array]:
    """For each challenge, the sum of each practice term over its plays, and their number."""
    plays, count = objective.plays, len(objective.plays.catalogue.entries)
    rates = np.zeros((2 * layout.LOCAL_AXES + objective.rank) * layout.DYNAMICS)
    dynamics, table = Dynamics(objective.rank, rates, horizons), np.zeros(objective.shape)
    sums, counts = np.zeros((count, len(_INPUTS))), np.zeros(count)
    players = plays.some_players(max(_ROWS_AT_ONCE, 200 * count), np.random.default_rng(0))
    for some in np.array_split(players, len(plays) // (4 * _ROWS_AT_ONCE) + 1):
        if len(some):
            inputs, challenges = (
                objective.inputs(table, dynamics, some),
                plays.challenges[plays.rows_of(some)],
            )
            counts += np.bincount(challenges, minlength=count)
            for k, column in enumerate(_INPUTS):
                sums[:, k] += np.bincount(challenges, inputs[:, column], count)
    return sums, counts
