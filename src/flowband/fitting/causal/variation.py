"""Learns how much players differ, how noisy a play is, and how fast players change."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from flowband.core.arrays import Array
from flowband.fitting.causal.design import usual_skill
from flowband.fitting.causal.rows import Series
from flowband.tuning.equations.forms import Block, Noise, Weight


class Prior(NamedTuple):
    """A normal prior. One with an `off` value is set to it unless the log objects."""

    centre: float
    spread: float
    off: float | None = None
    most: float = 8.0


class Scatter(NamedTuple):
    """A block, whose slots are the skill, the causes, practice, and each member's own level."""

    block: Block
    noises: list[Noise]
    skill_shares: Array
    """How much of the skill each member reflects, beside its loading on the knobs."""


# Sizes are logarithms. Those from practice to jump are shares of the level's. A slant ties a weight
# to the level: weak players may feel a knob more, or learn faster. A weight that spread by more
# than its mean would stand in for the effect itself, which could then shrink to nothing.
_PLAYERS = {
    "all weights": Prior(-2.5, 0.9, most=0.0),
    "each weight": Prior(-2.5, 0.9, most=0.0),
    "weight slant": Prior(0.0, 0.1),
    "practice": Prior(-1.3, 0.7),
    "practice slant": Prior(0.0, 0.2),
    "drift": Prior(-3.0, 0.7),
    "jump": Prior(0.2, 0.5),
    "hazard": Prior(-5.2, 1.0),
}
_MEASURED = {
    "variance": Prior(-1.5, 5.0),
    "confidence": Prior(4.5, 1.2),
    "outliers": Prior(-6.0, 1.5),
}
_MOST_SLANTS = 8
_NUDGE = 1e-3
_STRIDES = (1.0, 0.3, 2.5)
EVIDENCE_NEEDED = 3.5
"""The log likelihood that an optional parameter must be worth."""

Chances = Callable[[Scatter], Array]


class Variation:
    """The parameters of a `Scatter`, improved one scoring step at a time."""

    def __init__(
        self, series: Sequence[Series], causes: int, anchor: int = 0, lead: int = 0
    ) -> None:
        """With several members, the skill is what the `anchor` reflects in full."""
        self._series, self._causes, self.anchor = series, causes, anchor
        self._usual = usual_skill(series[lead].factor.kind)
        # Wins alone say little of how large the spread is.
        level = Prior(math.log(self._usual), 0.5 if series[lead].factor.kind == "binary" else 1.5)
        self._priors = _PLAYERS | {"level": level}
        self._priors |= {
            f"slant {i}": Prior(0.0, 0.1) for i in range(causes * (1 < causes <= _MOST_SLANTS))
        }
        for member, each in enumerate(series):
            own = _MEASURED if each.factor.kind != "binary" else {}
            if each.factor.kind == "count":
                clump = Prior(math.log(max(each.clump - 1.0, 0.04)), 2.0)
                own = {"dispersion": Prior(-3.5, 1.8), "clump": clump}
            if len(series) > 1:
                own = own | {
                    "own level": Prior(-1.2, 1.2, -2.6),
                    "own drift": Prior(-4.0, 1.2, -5.5),
                }
                own |= {} if member == anchor else {"skill share": Prior(1.0, 0.7, 1.0)}
            self._priors |= {f"{key} of {each.name}": prior for key, prior in own.items()}
        self.values = {name: prior.centre for name, prior in self._priors.items()}
        self.free = list(self._priors)
        self.loadings = np.ones(len(series))
        self.precision = np.zeros((0, 0))
        """Of the free values, as the last step found it."""
        self.earlier: tuple[Array, Array] | None = None
        """An earlier model's free values and their precision, which stand in for the priors."""

    def take_up(self, others: Mapping[str, float]) -> None:
        """Start from what another fit of the same factors found."""
        self.values |= {name: others[name] for name in self.values if name in others}

    def alike(self) -> "Variation":
        """The same noise, among players who do not differ."""
        twin = copy.copy(self)
        twin.values = self.values | {name: prior.centre for name, prior in _PLAYERS.items()}
        twin.values["level"] = math.log(0.05 * self._usual)
        return twin

    def scatter(self, values: Mapping[str, float] | None = None) -> Scatter:
        raw = values or self.values
        size = {name: math.exp(value) for name, value in raw.items()}
        level, members = size["level"], len(self._series)
        own = members * (members > 1)
        practice, width = 1 + self._causes, 2 + self._causes + own
        skill, together, apart, drifts, jumps = np.zeros((5, width))
        skill[0], skill[practice] = level, raw["practice slant"] * level
        # Players who begin alike may still come to differ.
        level = math.hypot(level, 0.25 * self._usual)
        skill[1:practice] = [
            raw["weight slant"] + raw.get(f"slant {i}", 0.0) for i in range(self._causes)
        ]
        together[1:practice], apart[1:practice] = size["all weights"], size["each weight"]
        apart[practice] = size["practice"] * level
        drifts[0], jumps[0] = size["drift"] * level, size["jump"] * level
        for slot, each, loading in zip(
            range(width - own, width), self._series, self.loadings, strict=False
        ):
            apart[slot] = size[f"own level of {each.name}"] * level * abs(loading)
            drifts[slot] = size[f"own drift of {each.name}"] * level * abs(loading)
            jumps[slot] = apart[slot]
        covariance = np.outer(skill, skill) + np.outer(together, together) + np.diag(apart**2)
        weights = tuple(
            Weight(drift=d * d, jump=j * j)
            for d, j in zip(drifts.tolist(), jumps.tolist(), strict=True)
        )
        block = Block(weights, tuple(map(tuple, covariance.tolist())), min(size["hazard"], 0.2))
        shares = np.array([raw.get(f"skill share of {each.name}", 1.0) for each in self._series])
        return Scatter(block, [_noise(size, each.name) for each in self._series], shares)

    def improve(self, chances: Chances) -> float:
        """One step of Berndt, Hall, Hall and Hausman's method. Gives the log posterior gained."""
        names, here = self.free, chances(self.scatter())
        start = np.array([self.values[name] for name in names])
        centre, spread = np.array([self._priors[name][:2] for name in names]).T
        most = [self._priors[name].most for name in names]
        centre, prior = self.earlier or (centre, np.diag(spread**-2.0))

        def posterior(chances: Array, point: Array) -> float:
            return float(chances.sum() - 0.5 * (point - centre) @ prior @ (point - centre))

        def at(point: Array) -> dict[str, float]:
            return self.values | dict(zip(names, point.tolist(), strict=True))

        nudged = [chances(self.scatter(at(start + nudge))) for nudge in _NUDGE * np.eye(len(names))]
        scores = np.clip((np.array(nudged) - here) / _NUDGE, -50.0, 50.0)
        gradient = scores.sum(axis=1) - prior @ (start - centre)
        scores -= scores.mean(axis=1, keepdims=True)
        self.precision = scores @ scores.T + prior
        step = np.linalg.solve(self.precision, gradient)
        step /= max(1.0, np.abs(step).max())
        best, before = 0.0, posterior(here, start)
        for point in (np.clip(start + stride * step, -14.0, most) for stride in _STRIDES):
            after = posterior(chances(self.scatter(at(point))), point)
            if after - before > best:
                best, self.values = float(after - before), at(point)
        return best

    def prune(self, chances: Chances) -> None:
        """Switch off each optional parameter that the others can make up for."""
        here = chances(self.scatter()).sum()
        for name in list(self.free):
            if (off := self._priors[name].off) is None:
                continue
            place = self.free.index(name)
            following = np.linalg.inv(self.precision)[place]
            moves = following / following[place] * (off - self.values[name])
            steps = zip(self.free, np.clip(moves, -2.0, 2.0).tolist(), strict=True)
            moved = {each: self.values[each] + step for each, step in steps} | {name: off}
            tries = [self.values | {name: off}, self.values | moved]
            scores = [np.nan_to_num(chances(self.scatter(x)).sum(), nan=-np.inf) for x in tries]
            if max(scores) > here - EVIDENCE_NEEDED:
                here, self.values = max(scores), tries[int(np.argmax(scores))]
                kept = np.arange(len(self.free)) != place
                self.precision = self.precision[np.ix_(kept, kept)]
                self.free.remove(name)


def _noise(size: Mapping[str, float], name: str) -> Noise:
    return Noise(
        variance=size.get(f"variance of {name}", 1.0 + size.get(f"clump of {name}", 0.0)),
        confidence=size.get(f"confidence of {name}", 200.0),
        dispersion=size.get(f"dispersion of {name}", 0.0),
        outliers=min(size.get(f"outliers of {name}", 0.002), 0.3),
    )
