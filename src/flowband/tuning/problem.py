"""One adjustment as a search: pick an option for each knob, at the least cost."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np

from flowband.core.arrays import Array, Indices
from flowband.core.curves import miss_cost

EFFORT = 0.1
"""A move costs this share of its own effect, so that knobs are never moved against each other."""
DISTANCE = 0.03
"""Crossing a knob's whole range costs this share of the largest effect: small changes win ties."""


class Bound(NamedTuple):
    """A limit on one watched factor, and the cost of each unit beyond it."""

    low: float
    high: float
    cost: float


@dataclass(slots=True)
class Goal:
    """Judges the watched factors: the target's, then one for each limit."""

    aim: float
    band: float = 0.0
    below_cost: float = 1.0
    above_cost: float = 1.0
    direction: float = 0.0
    """1 to maximize and -1 to minimize, in place of the aim."""
    bounds: list[Bound] = field(default_factory=list)

    def cost(self, watched: Array) -> Array:
        cost: Array
        sides = self.below_cost, self.above_cost
        if self.direction:
            cost = watched[0] * -self.direction
        else:
            cost = cast(Array, miss_cost(watched[0] - self.aim, self.band, *sides))
        for values, (low, high, price) in zip(watched[1:], self.bounds, strict=False):
            cost = cost + price * np.maximum(np.maximum(values - high, low - values), 0.0)
        return cost


class Options:
    """The values that each knob may take, end to end. Each knob's first is where it stands."""

    __slots__ = ("counts", "fine", "first", "owner", "share", "start", "values")

    def __init__(self, choices: list[list[float]], ranges: Array, fine: list[int]) -> None:
        """`ranges` scales each knob's moves. `fine` knobs have values between their options."""
        self.counts = [len(each) for each in choices]
        self.values = np.array([value for each in choices for value in each], dtype=float)
        counts = np.array(self.counts)
        self.owner: Indices = np.arange(len(choices)).repeat(counts)
        self.first: Indices = counts.cumsum() - counts
        self.start = self.values[self.first]
        self.share = np.abs(self.values - self.start[self.owner]) / ranges[self.owner]
        self.fine = fine

    def around(self, point: Array, spare: int = 0) -> Array:
        """A column for each option, with that one knob changed, then `spare` copies of `point`."""
        points = point[:, None].repeat(len(self.values) + spare, axis=1)
        points[self.owner, np.arange(len(self.values))] = self.values
        return points


@dataclass(slots=True)
class Problem:
    options: Options
    goal: Goal
    evaluate: Callable[[Array], Array]
    """The watched factors' expected values, for each column of settings, on the full model."""
    survey: Array
    """`evaluate` at each option alone."""
    prices: Array
    additive: bool
    """Each knob's effect is the same whatever the others are, so the survey tells everything."""

    def is_met(self) -> bool:
        """Whether the settings may stay as they are, with no search."""
        goal, (now, *limited) = self.goal, self.survey[:, 0].tolist()
        within = (
            low <= each <= high for each, (low, high, _) in zip(limited, goal.bounds, strict=True)
        )
        return not goal.direction and abs(now - goal.aim) <= goal.band and all(within)

    def total(self, picks: Indices) -> Array:
        """The full cost of each column of picks, one option a knob."""
        costs = self.goal.cost(self.evaluate(self.options.values[picks]))
        totals: Array = costs + self.prices[picks].sum(axis=0)
        return totals


def move_prices(effects: Array, share: Array, weight: float) -> Array:
    """What each option costs to take, given its effect on the target's factor."""
    sizes = np.abs(effects)
    prices: Array = (EFFORT * sizes + (DISTANCE * sizes.max() + 1e-300) * share) * weight
    return prices
