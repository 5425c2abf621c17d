"""One adjustment: from beliefs, a target and the knobs' freedom to new settings."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from flowband.core.arrays import Array
from flowband.tuning.problem import Bound, Goal, Options, Problem, move_prices
from flowband.tuning.solvers import Solver, solve

if TYPE_CHECKING:
    from flowband.tuning.model import CausalModel

DEAD_BAND = 0.2
"""A miss of less than this many of the belief's standard deviations is left alone."""
LIMIT_CAUTION = 0.5
"""A limit is kept with this many standard deviations to spare."""
LIMIT_WEIGHT = 1e3


class View(NamedTuple):
    """One player as a decision sees them. It shares nothing with the live belief."""

    column: Array
    """Every row of the network's values, with the givens and the practice filled in."""
    weights: Array
    units: Array
    spread: Array
    """Each equation's standard deviation, or 0 where it has never been observed."""


class Search:
    """Settings for one player, or for several who share the knobs."""

    def __init__(self, model: "CausalModel", views: Sequence[View], weakest: bool = False) -> None:
        self.model = model
        self.views = views
        self.weakest = weakest

    def evaluate(self, points: Array, shifted: bool = False) -> Array:
        """The watched factors at each column of settings.

        With `shifted`, each of the last columns moves one equation by its standard deviation.
        """
        network, results = self.model.network, []
        for column, weights, units, spread in self.views:
            values = column[:, None].repeat(points.shape[1], axis=1)
            values[: len(points)] = points
            shifts = None
            if shifted:
                shifts = np.zeros((len(spread), points.shape[1]))
                shifts[:, -len(spread) :] = np.diag(spread)
            network.expect(values, weights, units, shifts, route=network.watching)
            results.append(values[self.model.watched])
        return results[0] if len(results) == 1 else self._combined(np.array(results))

    def problem(self, options: Options, aim: float | None) -> Problem:
        """The search for `aim`, or with None for the maximum."""
        model, count = self.model, len(options.values)
        results = self.evaluate(options.around(options.start, len(model.game.factors)), True)
        effects = results - results[:, :1]
        unsure = np.sqrt(np.vecdot(effects[:, count:], effects[:, count:])).tolist()
        goal = self._goal(aim, unsure[0])
        if model.game.limits:
            goal.bounds = self._bounds(unsure, np.abs(effects).max(axis=1).tolist(), goal)
        weight = min(goal.below_cost, goal.above_cost)
        prices = move_prices(effects[0, :count], options.share, weight)
        additive = model.additive and (len(self.views) == 1 or not (self.weakest or goal.bounds))
        return Problem(options, goal, self.evaluate, results[:, :count], prices, additive)

    def furthest(self, options: Options, direction: float, solver: Solver = "auto") -> Array:
        """The settings that take the target's factor furthest up (1) or down (-1)."""
        problem = self.problem(options, None)
        problem.goal = Goal(0.0, direction=direction)
        problem.prices *= 1e-6
        return solve(problem, solver)

    def _goal(self, aim: float | None, unsure: float) -> Goal:
        target = self.model.game.target
        if aim is None:
            return Goal(0.0, direction=1.0)
        goal = Goal(aim, target.tolerance + DEAD_BAND * unsure)
        if target.too_hard_cost != 1.0:
            # The cheapest aim is a quantile of the belief, here by the logistic's likeness to it.
            goal.aim -= self.model.harder * unsure * math.log(target.too_hard_cost) / 1.7
            if self.model.harder > 0:
                goal.above_cost = target.too_hard_cost
            else:
                goal.below_cost = target.too_hard_cost
        return goal

    def _bounds(self, unsure: list[float], sizes: list[float], goal: Goal) -> list[Bound]:
        bounds = []
        weight = LIMIT_WEIGHT * max(goal.below_cost, goal.above_cost) * (sizes[0] or 1.0)
        for row, limit in enumerate(self.model.game.limits.values(), 1):
            low = -math.inf if limit.min is None else limit.min
            high = math.inf if limit.max is None else limit.max
            spare = min(LIMIT_CAUTION * unsure[row], (high - low) / 2)
            bounds.append(Bound(low + spare, high - spare, weight / (sizes[row] or 1.0)))
        return bounds

    def _combined(self, results: Array) -> Array:
        """A party's target factor, and for each limit the member who is closest to breaking it."""
        combined: Array = results.mean(axis=0)
        if self.weakest:
            combined[0] = (results[:, 0] * self.model.harder).max(axis=0) * self.model.harder
        for row, limit in enumerate(self.model.game.limits.values(), 1):
            least, most = results[:, row].min(axis=0), results[:, row].max(axis=0)
            under = -math.inf if limit.min is None else limit.min - least
            over = -math.inf if limit.max is None else most - limit.max
            combined[row] = np.where(np.greater(under, over), least, most)
        return combined
