"""Putting rows in order: by player, then by the clock and the counters."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from flowband.logs.arrays import Floats, Indices, Mask


def play_order(owners: NDArray[np.int32], keys: Sequence[Floats]) -> tuple[Indices, bool]:
    """The rows' order, and whether the source had the newest first. The first key counts most.

    Rows that tie stay as they were, or are turned round with the rest of a newest-first source.
    """
    rows = np.argsort(owners, kind="stable")
    rises, falls = steps(owners[rows], [key[rows] for key in keys])
    if not falls.any():
        return rows, False
    newest_first = not rises.any()
    if newest_first:
        rows = rows[::-1]
    return rows[np.lexsort([key[rows] for key in (*keys[::-1], owners)])], newest_first


def steps(owners: NDArray[np.int32], keys: Sequence[Floats]) -> tuple[Mask, Mask]:
    """Where a player's next row is later, and where it is earlier. Rows are grouped by player."""
    tied = owners[1:] == owners[:-1]
    rises, falls = np.zeros_like(tied), np.zeros_like(tied)
    for key in keys:
        rises |= tied & (key[1:] > key[:-1])
        falls |= tied & (key[1:] < key[:-1])
        tied &= key[1:] == key[:-1]
    return rises, falls
