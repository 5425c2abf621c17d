"""What the two action games are built on: a fixed tick, seeded luck and compiled records.

A game's whole state is one numpy record, so a copy of it is a saved game. The rules are compiled
on first use and cached on disk, because a trial replays every round thousands of times.
"""

from typing import Any

import numpy as np

from flowband.fitting.compiled import compiled as compiled
from flowband.fitting.compiled import inner

rule = inner
"""Marks a function that compiled code may call. Python calls it through `compiled`."""

TICKS_A_SECOND = 30
TICK = 1.0 / TICKS_A_SECOND

Record = Any
"""A numpy record. Its fields are attributes, in compiled code and out of it."""


def layout(reals: str = "", counts: str = "", **parts: Any) -> np.dtype[np.void]:
    """A record type, from the names of its floats, its integers, and its nested parts."""
    fields = [(name, "f8") for name in reals.split()] + [(name, "i8") for name in counts.split()]
    return np.dtype([*fields, *parts.items()], align=True)


def blank(kind: np.dtype[np.void]) -> Record:
    return np.zeros(1, kind).view(np.recarray)[0]


def luck_from(seed: int) -> int:
    """A start for a record's `luck` field. Neighbouring seeds give unrelated streams."""
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0] >> np.uint64(1))


@rule
def uniform(holder: Record) -> float:
    """The next number in [0, 1) from `holder.luck`, by Knuth's 64-bit congruential generator."""
    state = np.uint64(holder.luck) * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    holder.luck = np.int64(state)
    return float(state >> np.uint64(11)) * 2.0**-53


@rule
def scatter(holder: Record) -> float:
    """A bell-shaped error with mean 0 and standard deviation 1."""
    return 2.0 * (uniform(holder) + uniform(holder) + uniform(holder) - 1.5)


@rule
def clamp(value: float, lowest: float, highest: float) -> float:
    return min(max(value, lowest), highest)


@rule
def towards(gap: float, slack: float) -> int:
    """The key to hold, -1, 0 or 1, to close a gap that is wider than `slack`."""
    return 1 if gap > slack else -1 if gap < -slack else 0
