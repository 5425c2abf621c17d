"""The rows from which one factor's equation is fitted, and their order in a sweep."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from flowband.core.arrays import Array, Indices, Mask, places_in_run

LONGEST_RUN = 600
"""A longer history is cut into runs, so that a sweep's steps are few and wide."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Runs of one player's consecutive rows, as indices into the log's columns."""

    indices: Indices
    lengths: Indices
    continued: Mask
    """Runs that carry on a history, and so say nothing of how new players differ."""

    @classmethod
    def of(cls, owners: Indices, usable: Mask) -> "Rows":
        indices = np.flatnonzero(usable)
        rank = places_in_run(owners[indices])
        starts = np.flatnonzero(rank % LONGEST_RUN == 0)
        return cls(indices, np.diff(starts, append=len(indices)), rank[starts] > 0)

    def __len__(self) -> int:
        return len(self.indices)

    def shortened(self, lengths: Indices) -> "Rows":
        """The first `lengths` rows of each run."""
        kept = self._steps < lengths.repeat(self.lengths)
        return Rows(self.indices[kept], lengths[lengths > 0], self.continued[lengths > 0])

    def sample(self, size: int, rng: np.random.Generator, openings: int = 0) -> "Rows":
        """About `size` rows in whole runs. With `openings`, half go on further runs' first rows."""
        if len(self) <= size:
            return self
        order = rng.permutation(len(self.lengths))
        wanted = self.lengths[order]
        whole = wanted.cumsum() - wanted < (size // 2 if openings else size)
        wanted = np.where(whole, wanted, np.minimum(wanted, openings))
        lengths = np.zeros_like(self.lengths)
        lengths[order] = np.where(wanted.cumsum() - wanted < size, wanted, 0)
        return self.shortened(lengths)

    def parts(self, size: int) -> Iterator["Rows"]:
        """Whole runs, about `size` rows at a time."""
        part = self.starts // size
        for number in np.unique(part):
            yield self.shortened(np.where(part == number, self.lengths, 0))

    @cached_property
    def by_step(self) -> tuple[Indices, list[int], Mask]:
        """Every run's first row, then every second row, and so on, longest runs first.

        Gives those rows, how many runs are still going at each step, and the runs' `continued`.
        """
        longest_first = np.argsort(-self.lengths, kind="stable")
        rank = np.argsort(longest_first).repeat(self.lengths)
        order = np.lexsort((rank, self._steps))
        return self.indices[order], np.bincount(self._steps).tolist(), self.continued[longest_first]

    @cached_property
    def starts(self) -> Indices:
        """Where each run begins among `indices`."""
        starts: Indices = self.lengths.cumsum() - self.lengths
        return starts

    @cached_property
    def _steps(self) -> Indices:
        steps: Indices = np.arange(len(self)) - self.starts.repeat(self.lengths)
        return steps


@dataclass(frozen=True, eq=False)
class Series:
    """One factor's observations and their causes, as whole columns of the log."""

    kind: str
    observed: Array
    """In the equation's unit. A count is a rate."""
    exposure: Array
    rounds: Array
    cutoff: float
    causes: Mapping[str, Array]
    forms: Mapping[str, tuple[Array, Array]]
    """The mean and variance of the player's form in other factors."""
