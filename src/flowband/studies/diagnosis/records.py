"""The series that a diagnosis reads, gathered from players' decision logs."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from flowband.core.arrays import AnyArray, places_in_run
from flowband.core.errors import FlowbandError, quote
from flowband.studies.inference.sample import Column, Sample

_FEWEST_PLAYERS = 5
_BLOCK = 10
_NEAR = 0.05
"""A log without statuses is on target within this share of the target."""


@dataclass
class Series:
    """Pairs of numbers, in order within each player."""

    _rows: list[tuple[int, float, float]] = field(default_factory=list)

    def add(self, player: int, first: Any, second: Any) -> None:
        pair = float(first), float(second)
        if math.isfinite(pair[0] - pair[1]):
            self._rows.append((player, *pair))

    def arrays(self) -> tuple[AnyArray, AnyArray, AnyArray]:
        players, first, second = np.array(self._rows).reshape(-1, 3).T
        return players.astype(np.intp), first, second


class Records:
    def __init__(self, logs: Mapping[str, Iterable[Mapping[str, Any]]], where: str) -> None:
        self.predictions: dict[str, Series] = defaultdict(Series)
        """By factor: what was observed, and what had been expected."""
        self.outcomes = Series()
        """The target's factor as observed, and the target then in force."""
        self.beliefs = Series()
        """For each decision: 1 if the tuner thought it on target, and 1 if within reach."""
        self.ends: dict[str, Series] = defaultdict(Series)
        """By knob, for each decision: 1 if at its minimum, and 1 if at its maximum."""
        self.factor: str | None = None
        self.players = len(logs)
        for player, (name, log) in enumerate(logs.items()):
            self._bounds: Mapping[str, Any] = {}
            self._target: float | None = None
            number = 0
            try:
                for number, entry in enumerate(log, 1):  # noqa: B007
                    self._read(player, entry)
            except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
                raise FlowbandError(
                    f"{where}: entry {number} of player {quote(name)} is not as a tuner records "
                    f"it ({error})."
                ) from None

    def _read(self, player: int, entry: Mapping[str, Any]) -> None:
        if entry["call"] == "start":
            self._bounds = entry.get("bounds", {})
        elif entry["call"] == "observe":
            self._observe(player, entry)
        elif entry["call"] == "adjust":
            self._adjust(player, entry)

    def _observe(self, player: int, entry: Mapping[str, Any]) -> None:
        values = entry["values"]
        for name, expected in entry.get("expected", {}).items():
            if expected is not None and values.get(name) is not None:
                self.predictions[name].add(player, values[name], expected)
        if self._target is not None and values.get(self.factor) is not None:
            length = entry.get("exposure", {}).get(self.factor, 1)
            self.outcomes.add(player, values[self.factor] / length, self._target)

    def _adjust(self, player: int, entry: Mapping[str, Any]) -> None:
        self.factor, self._target = entry.get("factor", self.factor), entry.get("target")
        if self._target is not None:
            expected = entry.get("expected")
            near = expected is not None and abs(expected - self._target) <= _NEAR * abs(
                self._target
            )
            on_target = entry["status"] == "on target" if "status" in entry else near
            self.beliefs.add(player, on_target, entry.get("reachable", True))
        for knob, (low, high) in self._bounds.items():
            if low < high and (value := entry["settings"].get(knob)) is not None:
                self.ends[knob].add(player, value <= low, value >= high)


def share_played(players: AnyArray) -> AnyArray:
    """How far through its player's series each entry lies, from 0 to 1."""
    shares: AnyArray = (places_in_run(players) + 0.5) / np.bincount(players)[players]
    return shares


def independent_units(players: AnyArray, columns: Mapping[str, AnyArray]) -> Sample:
    """Players are the units. With only a few, runs of ten entries have to stand in for them."""
    if uses_blocks(players):
        players = np.cumsum(places_in_run(players) % _BLOCK == 0)
    return Sample(players, {name: Column(values) for name, values in columns.items()})


def uses_blocks(players: AnyArray) -> bool:
    return len(np.unique(players)) < _FEWEST_PLAYERS
