"""Linear and mixed-integer programming on the collapsed graph, through scipy's HiGHS.

There is a variable for each option, and each knob's variables sum to 1. Two more for each watched
factor measure how far it falls below or above where it should be.
"""

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from flowband.core.arrays import Array, Indices
from flowband.tuning.problem import Bound, Problem
from flowband.tuning.solvers import Collapsed


def integral(problem: Problem, collapsed: Collapsed, picks: Indices) -> Indices | None:
    """The best combination of options."""
    chosen = _program(problem, collapsed, whole=True)
    return None if chosen is None else _rounded(problem, chosen)


def relaxed(problem: Problem, collapsed: Collapsed, picks: Indices) -> Indices | None:
    """The best blend of options, with each knob rounded to the option of nearest effect."""
    blend = _program(problem, collapsed, whole=False)
    if blend is None:
        return None
    effects, owner = collapsed.effects[0], problem.options.owner
    blended = np.bincount(owner, blend * effects)[owner]
    settled = np.bincount(owner, blend > 1 - 1e-6)[owner] > 0
    return _rounded(problem, np.where(settled, blend, -np.abs(effects - blended)))


def _rounded(problem: Problem, scores: Array) -> Indices:
    """Each knob's option of highest score."""
    first = problem.options.first
    picks: Indices = first + np.array([part.argmax() for part in np.split(scores, first[1:])])
    return picks


def _program(problem: Problem, collapsed: Collapsed, whole: bool) -> Array | None:
    goal, owner = problem.goal, problem.options.owner
    # HiGHS works to absolute tolerances, so each factor is put in units of its largest effect.
    scales = np.abs(collapsed.effects).max(axis=1)
    scales[scales == 0] = 1.0
    effects = collapsed.effects / scales[:, None]
    aim = Bound(goal.aim - goal.band, goal.aim + goal.band, 0.0)
    if goal.direction:
        aim = Bound(-np.inf, np.inf, 0.0)
    low, high, costs = np.array([aim, *goal.bounds]).T
    below, above = costs * scales / scales[0], costs * scales / scales[0]
    below[0], above[0] = goal.below_cost, goal.above_cost
    slack = np.eye(len(scales))
    one_each = (owner == np.arange(owner[-1] + 1)[:, None]).astype(float)
    count = len(owner)
    result = milp(
        np.concatenate([problem.prices / scales[0] - goal.direction * effects[0], below, above]),
        constraints=[
            LinearConstraint(np.pad(one_each, ((0, 0), (0, 2 * len(scales)))), 1, 1),
            LinearConstraint(
                np.hstack([effects, slack, -slack]),
                (low - collapsed.base) / scales,
                (high - collapsed.base) / scales,
            ),
        ],
        integrality=np.where(np.arange(count + 2 * len(scales)) < count, int(whole), 0),
        bounds=Bounds(0, np.inf),
        # A limit on nodes, unlike one on seconds, gives the same answer on every machine.
        options={"node_limit": 20_000},
    )
    return result.x[:count] if result.x is not None and np.isfinite(result.x).all() else None
