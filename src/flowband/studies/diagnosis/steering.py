"""How well the tuner steered: time on target, and knobs stuck at a bound."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from flowband.core.arrays import AnyArray, places_in_run
from flowband.studies.diagnosis.records import Records, Series, independent_units, share_played
from flowband.studies.inference.regression import Regression
from flowband.studies.inference.results import Estimate

WINDOW = 8
STUCK_FOR = 5


@dataclass(frozen=True)
class OnTarget:
    """Shares count each player once."""

    factor: str
    believed: Estimate
    """The share of decisions that the tuner thought were on target."""
    out_of_reach: Estimate
    observed: Estimate
    """The share of runs of `WINDOW` observations with a mean within `tolerance` of the target."""
    tolerance: float
    late_miss: Estimate
    """What was observed less the target, in each player's second half."""


@dataclass(frozen=True)
class KnobAtBound:
    knob: str
    bound: Literal["min", "max"]
    share: float
    """Of a player's decisions."""
    stuck: int
    """Players whose last `STUCK_FOR` decisions all left it there."""
    players: int


def time_on_target(records: Records, tolerance: float | None, alpha: float) -> OnTarget | None:
    deciders, believed, reachable = records.beliefs.arrays()
    if records.factor is None or len(deciders) == 0:
        return None
    players, observed, targets = records.outcomes.arrays()
    misses = observed - targets
    steps = np.diff(misses)[np.diff(players) == 0]
    if tolerance is None:
        # Two standard errors of a run's mean. Steps measure the noise, whatever the misses are.
        tolerance = 2 * math.sqrt(np.mean(steps**2) / 2 / WINDOW) if len(steps) else math.nan
    runs = np.cumsum(places_in_run(players) % WINDOW == 0) - 1
    whole = np.bincount(runs) == WINDOW
    within = np.abs(np.bincount(runs, misses)[whole] / WINDOW) <= tolerance
    runners = players[np.flatnonzero(np.diff(runs, prepend=-1))][whole]
    late = share_played(players) >= 0.5
    return OnTarget(
        factor=records.factor,
        believed=_share(deciders, believed, alpha),
        out_of_reach=_share(deciders, 1 - reachable, alpha),
        observed=_share(runners, within.astype(float), alpha),
        tolerance=tolerance,
        late_miss=_mean(players[late], misses[late], alpha),
    )


def knobs_at_bounds(knob: str, series: Series) -> list[KnobAtBound]:
    players, at_min, at_max = series.arrays()
    sizes = np.bincount(players)
    last = places_in_run(players) >= sizes[players] - STUCK_FOR
    ends: dict[Literal["min", "max"], AnyArray] = {"min": at_min, "max": at_max}
    return [
        KnobAtBound(
            knob,
            bound,
            float(np.average(there, weights=1 / sizes[players])),
            int(np.sum(np.bincount(players, there * last) == STUCK_FOR)),
            int(np.count_nonzero(sizes)),
        )
        for bound, there in ends.items()
        if there.any()
    ]


def _mean(players: AnyArray, values: AnyArray, alpha: float) -> Estimate:
    fit = Regression(independent_units(players, {"value": values}), "value")
    return fit.estimate(fit.mean_at(), alpha)


def _share(players: AnyArray, values: AnyArray, alpha: float) -> Estimate:
    mean = _mean(players, values, alpha)
    return replace(mean, low=max(mean.low, 0.0), high=min(mean.high, 1.0))
