"""The numbers of a causal model: one equation for each factor.

    predictor = level + pooled terms + sum of weight * personal term
    link(expected value) = predictor + bend(predictor)

A player's belief covers the level and the weights. A term is a table over one cause, so one form
holds a stated slope, a fitted curve, a choice and two thousand levels.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from flowband.core.arrays import Array

PLAYS = "(plays)"
"""The cause behind practice: how many rounds the player has played."""

Numbers = tuple[float, ...]


@dataclass(frozen=True)
class Shape:
    """A piecewise-linear function of one cause, level beyond its ends."""

    cause: str
    values: Numbers
    knots: Numbers = ()
    """Empty for a choice, whose knots are 0, 1, 2, ..."""

    def points(self) -> Array:
        return np.array(self.knots or range(len(self.values)), dtype=float)

    def __call__(self, cause: Array | float) -> Array:
        return np.asarray(np.interp(cause, self.points(), self.values))


@dataclass(frozen=True)
class Term:
    """One cause's share of an equation."""

    shape: Shape
    partner: Shape | None = None
    """In an interaction, the second function, by which the first is multiplied."""
    personal: bool = False
    weight: float = 1.0
    """The typical player's weight: 1, or 0 where not even the sign is known."""
    signed: bool = False
    """The direction is beyond doubt, so a player's weight is never taken to be negative."""
    passing: bool = False
    """Stands for a context whose effect is unsure. It is forgotten when the context changes."""
    averaged: Numbers = ()
    """Where the cause is a noisy factor: the term at each expected, not observed, value of it."""
    blur: float = 0.0
    """The variance that the term adds when that factor was not observed."""


@dataclass(frozen=True)
class Noise:
    """How single plays scatter, and how players change. Variances are on the link's scale."""

    variance: float = 1.0
    """Of one real or positive measurement. For a count, how many events come in a clump."""
    confidence: float = 20.0
    """How many of the player's own observations that variance is worth."""
    dispersion: float = 0.0
    """A count has variance `variance * mean + dispersion * mean**2`."""
    lift: float = 0.5
    """For a positive value, `log(mean) - mean(log)` as a share of the variance."""
    drift: float = 0.0
    """The variance that a player's level gains each round."""
    jump: float = 0.1
    """How readily a run of surprises is taken for a sudden change."""
    memory: float = 0.8
    """The share of that run which is remembered a round later."""
    low: float = -1.645
    high: float = 1.645
    """The 5% and 95% points of a real or positive play, in standard deviations."""


@dataclass(frozen=True)
class Equation:
    level: float
    terms: tuple[Term, ...]
    covariance: tuple[Numbers, ...]
    """Among players: of the level, then of the personal terms' weights."""
    noise: Noise
    unit: float = 1.0
    """A real factor is modelled in multiples of this."""
    settling: bool = False
    """The unit is a guess, which the player's first observations replace."""
    bend: Shape | None = None
    """Flattens the response where the factor nears a floor or a ceiling."""
    borrows: Mapping[str, float] = field(default_factory=dict)
    """The weight on the player's form in each of these other factors."""
    source: str = "signs"
    """Where the sizes come from: "signs", "stated" or "fitted"."""

    def personal(self) -> list[Term]:
        return [term for term in self.terms if term.personal]

    def to_data(self) -> dict[str, Any]:
        terms = [
            {**_changed(term), "shape": _changed(term.shape)}
            | ({"partner": _changed(term.partner)} if term.partner else {})
            for term in self.terms
        ]
        bend = self.bend and _changed(self.bend)
        return {**vars(self), "terms": terms, "noise": vars(self.noise), "bend": bend}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Equation":
        parts = {
            "terms": tuple(Term(**_frozen(term)) for term in data["terms"]),
            "covariance": tuple(map(numbers, data["covariance"])),
            "noise": Noise(**data["noise"]),
            "bend": data["bend"] and Shape(**_frozen(data["bend"])),
        }
        return cls(**{**data, **parts})


def numbers(values: Any) -> Numbers:
    """Any run of numbers as a tuple of plain floats."""
    return tuple(np.asarray(values, dtype=float).tolist())


def _changed(record: Shape | Term) -> dict[str, Any]:
    values = ((each, getattr(record, each.name)) for each in fields(record))
    return {each.name: value for each, value in values if value != each.default}


def _frozen(data: Mapping[str, Any]) -> dict[str, Any]:
    """A stored term's or shape's fields, with lists as tuples and tables as shapes."""

    def frozen(value: Any) -> Any:
        if isinstance(value, dict):
            return Shape(**_frozen(value))
        return numbers(value) if isinstance(value, list) else value

    return {key: frozen(value) for key, value in data.items()}
