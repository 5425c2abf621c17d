"""Where a plan cannot follow its curve, why, and what content would mend that."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from flowband.core.arrays import Indices
from flowband.tailoring.challenges import Pool
from flowband.tailoring.planning.conflicts import describe
from flowband.tailoring.planning.plan import Gap
from flowband.tailoring.planning.problem import PlanProblem
from flowband.tailoring.planning.rules import Rule

NOTICEABLE = 0.05
"""A miss counts as a gap beyond the curve's tolerance, and this share of the outcomes' span."""


class _Miss(NamedTuple):
    step: int
    cause: Any
    rules: tuple[int, ...]
    size: float
    nearest: int
    nearest_expected: float


def find_gaps(problem: PlanProblem, plan: Indices, pool: Pool, rules: Sequence[Rule]) -> list[Gap]:
    """The gaps of a plan. Neighbouring steps with one cause make one gap."""
    reach = max(problem.curve.tolerance, NOTICEABLE * problem.scale)
    table = problem.forecasts.instead(plan[problem.start :])
    misses = []
    for step, expected in enumerate(table, problem.start):
        off = expected - problem.targets[step]
        if abs(off[plan[step]]) > reach:
            nearest = int(np.argmin(np.abs(off)))
            cause, barring = _cause(problem, plan, step, off, reach)
            size = abs(off[plan[step]])
            misses.append(_Miss(step, cause, barring, size, nearest, float(expected[nearest])))
    runs = groupby(enumerate(misses), lambda each: (each[1].step - each[0], *each[1][1:3]))
    return [_gap(problem, [miss for _, miss in run], plan, pool, rules) for _, run in runs]


def _cause(
    problem: PlanProblem, plan: Indices, step: int, off: Any, reach: float
) -> tuple[str, tuple[int, ...]]:
    if off.min() > reach:
        return "all above", ()
    if off.max() < -reach:
        return "all below", ()
    nearest = np.argmin(np.abs(off))
    if abs(off[nearest]) > reach:
        return "none near", ()
    swapped = plan.copy()
    swapped[step] = nearest
    barring = tuple(problem.book.broken(swapped, problem.start))
    return "rules" if barring else "trade-off", barring


def _gap(
    problem: PlanProblem, misses: list[_Miss], plan: Indices, pool: Pool, rules: Sequence[Rule]
) -> Gap:
    first, last = misses[0].step, misses[-1].step
    worst = max(misses, key=lambda miss: miss.size)
    targets = problem.targets[first : last + 1]
    low, high = float(targets.min()), float(targets.max())
    chance = problem.forecasts.chance
    wanted = " to ".join(dict.fromkeys(_outcome_text(value, chance) for value in (low, high)))
    steps = f"Step {first + 1}" if first == last else f"Steps {first + 1} to {last + 1}"
    nearest = f"{pool[worst.nearest].id!r}, at {_outcome_text(worst.nearest_expected, chance)}"
    lower, higher = _directions(problem)
    measure = "a chance of winning" if chance else "an expected outcome"
    add = f"with {measure} near {wanted} for this player"
    barring = " and ".join(describe(rules, number) for number in worst.rules)
    advice = {
        "all above": f"nothing in the pool goes below {nearest}. Add {lower} {add}.",
        "all below": f"nothing in the pool goes above {nearest}. Add {higher} {add}.",
        "none near": f"the pool has a hole there: the nearest is {nearest}. Add challenges {add}.",
        "rules": f"{nearest}, is kept out by {barring}. "
        f"Loosen that, or add challenges like {pool[plan[worst.step]].id!r} {add}.",
        "trade-off": f"{nearest}, which would fit, costs more elsewhere: in later forecasts, "
        "in changes to the previous plan, or in the story.",
    }
    message = f"{steps}: the curve asks for {wanted}, but {advice[worst.cause]}"
    return Gap(
        first,
        last,
        worst.cause,
        (low, high),
        pool[worst.nearest].id,
        worst.nearest_expected,
        message,
    )


def _outcome_text(value: float, chance: bool) -> str:
    return f"{100 * value:z.3g}%" if chance else f"{value:z.3g}"


def _directions(problem: PlanProblem) -> tuple[str, str]:
    """What to call challenges with lower and with higher outcomes, where that is known."""
    if problem.forecasts.lower_is_better:
        return "easier challenges", "harder challenges"
    if problem.forecasts.chance:
        return "harder challenges", "easier challenges"
    return "challenges", "challenges"
