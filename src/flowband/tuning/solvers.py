"""Exact search, hill climbing, and the choice between them.

Every solver returns picks among the problem's options, so none can break a bound or a largest
change. Hill climbing, LP and MIP work on the graph collapsed to the knobs. Where that is only a
local picture, the answer is checked on the full model, and the graph is collapsed again there.
"""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from flowband.core.arrays import Array, Indices
from flowband.core.errors import FlowbandError
from flowband.tuning.problem import Problem

Solver = Literal["auto", "exact", "hill", "lp", "mip"]
SOLVERS: tuple[Solver, ...] = ("auto", "exact", "hill", "lp", "mip")

LARGEST_EXACT = 2_000_000
QUICK_ADDITIVE, QUICK_FULL = 8000, 250
MOST_PAIRED = 250
MOST_COLLAPSES = 6
_BATCH = 20_000
_NO_PRICE = np.zeros(1)
ZOOM = np.linspace(0.0, 1.0, 33)


class Collapsed(NamedTuple):
    """The watched factors as `base + the sum of the picked options' effects`."""

    base: Array
    effects: Array


Step = Callable[[Problem, Collapsed, Indices], Indices | None]
"""Improves on some picks. None means that it failed, and the picks stay."""


def solve(problem: Problem, solver: Solver = "auto") -> Array:
    """The best value found for each knob."""
    size = math.prod(problem.options.counts)
    if solver == "auto":
        solver = "exact" if size <= (QUICK_ADDITIVE if problem.additive else QUICK_FULL) else "hill"
    if solver == "exact":
        if size > LARGEST_EXACT:
            raise FlowbandError(
                f"The exact search would try {size:.3g} settings, past its limit of "
                f'{LARGEST_EXACT:,}. Use solver="auto", or give the knobs a max_change.'
            )
        picks = _descend(problem, _enumerate) if problem.additive else _try_all(problem, size)
    elif solver == "hill":
        picks = _descend(problem, _climb)
    else:
        from flowband.tuning import programming

        picks = _descend(problem, programming.relaxed if solver == "lp" else programming.integral)
    return _refine(problem, picks)


def _descend(problem: Problem, step: Step) -> Indices:
    options = problem.options
    picks, survey = options.first, problem.survey
    for _ in range(MOST_COLLAPSES):
        base = survey[:, picks[0]]
        proposal = step(problem, Collapsed(base, survey - base[:, None]), picks)
        if proposal is None:
            break
        if problem.additive and step in (_enumerate, _climb):
            return proposal
        alone = problem.goal.cost(survey) + problem.prices - problem.prices[picks[options.owner]]
        single = picks.copy()
        single[options.owner[alone.argmin()]] = alone.argmin()
        candidates = np.stack([picks, single, proposal], axis=1)
        best = problem.total(candidates).argmin()
        if best == 0:
            break
        picks = candidates[:, best]
        survey = problem.evaluate(options.around(options.values[picks]))
    return picks


def _enumerate(problem: Problem, collapsed: Collapsed, picks: Indices) -> Indices:
    """Every combination, as sums of effects."""
    options = problem.options
    table = np.concatenate([collapsed.effects, problem.prices[None]])
    sums = np.concatenate([collapsed.base, _NO_PRICE])[:, None]
    for first, count in zip(options.first.tolist(), options.counts, strict=True):
        sums = (table[:, first : first + count, None] + sums[:, None]).reshape(len(table), -1)
    best = (problem.goal.cost(sums[:-1]) + sums[-1]).argmin()
    return options.first + np.unravel_index(best, options.counts, order="F")


def _try_all(problem: Problem, size: int) -> Indices:
    """Every combination, on the full model."""
    options = problem.options

    def picks_of(numbers: Indices) -> Indices:
        return options.first[:, None] + np.unravel_index(numbers, options.counts)

    batches = (np.arange(start, min(start + _BATCH, size)) for start in range(0, size, _BATCH))
    costs = np.concatenate([problem.total(picks_of(batch)) for batch in batches])
    return picks_of(np.array([costs.argmin()]))[:, 0]


def _climb(problem: Problem, collapsed: Collapsed, picks: Indices) -> Indices:
    """Take the best change of one knob, or failing that of two, until none helps."""
    owner, effects, prices = problem.options.owner, collapsed.effects, problem.prices
    picks, watched = picks.copy(), collapsed.base[:, None]
    for _ in range(4 * len(picks)):
        held = picks[owner]
        shifts, surcharges = effects - effects[:, held], prices - prices[held]
        costs = problem.goal.cost(watched + shifts) + surcharges
        moves = [costs.argmin()]
        stay = costs[picks[0]]
        if costs[moves[0]] >= stay:
            if len(owner) > MOST_PAIRED:
                break
            pairs = problem.goal.cost((watched + shifts)[:, :, None] + shifts[:, None, :])
            pairs += surcharges[:, None] + surcharges
            pairs[owner[:, None] == owner] = np.inf
            if pairs.min() >= stay - 1e-9 * abs(stay):
                break
            moves = list(np.unravel_index(pairs.argmin(), pairs.shape))
        for move in moves:
            picks[owner[move]] = move
            watched = watched + shifts[:, move, None]
    return picks


def _refine(problem: Problem, picks: Indices) -> Array:
    """Search between the options of a continuous knob that moved."""
    options = problem.options
    point = options.values[picks]
    for knob in options.fine:
        own = np.flatnonzero(options.owner == knob)
        own = own[options.values[own].argsort()]
        values = options.values[own]
        place = int(np.searchsorted(values, point[knob]))
        if picks[knob] == options.first[knob] or not 0 < place < len(own) - 1:
            continue
        points = point[:, None].repeat(len(ZOOM) + 1, axis=1)
        points[knob, 1:] = values[place - 1] + ZOOM * (values[place + 1] - values[place - 1])
        prices = np.interp(points[knob], values, problem.prices[own])
        return points[:, (problem.goal.cost(problem.evaluate(points)) + prices).argmin()]
    return point
