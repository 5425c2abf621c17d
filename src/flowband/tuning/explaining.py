"""Works out what a decision means. That takes a second search, so it waits until someone asks."""

from typing import NamedTuple

import numpy as np

from flowband.core.arrays import Array
from flowband.tuning.decision import Change, Decision, brief, describe_changes, status_of
from flowband.tuning.search import Search
from flowband.tuning.steering import Steering


class Outcome(NamedTuple):
    """What an adjustment saw and did."""

    search: Search
    before: list[float]
    after: list[float]
    target: float | None
    aside: str = ""


def explain(outcome: Outcome, steering: Steering) -> Decision:
    search, before, after, target, aside = outcome
    model = search.model
    name, harder = model.game.target.factor, model.game.target.harder
    watched = search.evaluate(np.array([before, after]).T)
    was, expected = watched[0].tolist()
    changes = _changes(steering, before, after)
    status, reachable = "on target", True
    if target is None:
        words = [f"Expected {name} at {brief(was)}."]
    else:
        margin = model.margin(target, search.views[0].units)
        status = status_of(expected - target, margin, harder)
        verdict = status_of(was - target, margin, harder)
        words = [f"Expected {name} at {brief(was)} against a target of {brief(target)}: {verdict}."]
    if changes:
        words.append(f"{describe_changes(changes)}, which should bring it to {brief(expected)}.")
    elif steering.controls.mode == "on":
        words.append("No change was worth making.")
    words.append(aside)
    if target is not None and status != "on target" and steering.controls.mode == "on":
        direction = 1.0 if target > expected else -1.0
        furthest = search.furthest(steering.options_within(whole_range=True), direction)
        nearest = float(search.evaluate(furthest[:, None])[0, 0])
        reachable = (target - nearest) * direction <= margin
        if not reachable:
            words.append(
                f"The target is out of reach: the knobs get no nearer than {brief(nearest)}."
            )
        words += _limits_in_the_way(search, furthest, watched[1:, 1].tolist())
    return Decision(
        steering.in_force(),
        name,
        " ".join(filter(None, words)),
        changes,
        steering.named(steering.waiting),
        target,
        was,
        expected,
        status,
        reachable,
    )


def _changes(steering: Steering, before: list[float], after: list[float]) -> tuple[Change, ...]:
    old, new = (steering.named(dict(enumerate(values))) for values in (before, after))
    waiting, knobs = steering.named(steering.waiting), steering.model.game.knobs
    return tuple(
        Change(name, old[name], new[name], knobs[name].event if name in waiting else None)
        for name in old
        if old[name] != new[name]
    )


def _limits_in_the_way(search: Search, furthest: Array, now: list[float]) -> list[str]:
    beyond = search.evaluate(furthest[:, None])[1:, 0].tolist()
    return [
        f"The limit on {name} (now {brief(current)}) comes before the target."
        for (name, limit), there, current in zip(
            search.model.game.limits.items(), beyond, now, strict=True
        )
        if (limit.max is not None and max(there, current) > limit.max)
        or (limit.min is not None and min(there, current) < limit.min)
    ]
