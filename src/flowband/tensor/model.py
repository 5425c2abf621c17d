"""A fitted CP decomposition."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from flowband.core.arrays import Array
from flowband.tensor.cells import as_indices

_CELLS_AT_ONCE = 2**16


@dataclass(frozen=True, eq=False)
class CP:
    """`value[i, j, k] = sum(weights * factors[0][i] * factors[1][j] * factors[2][k])`.

    Each column of a factor has unit length, and the weights fall. A component that the data do not
    support has a weight at or near zero. `rank_errors` holds the cross-validated root mean squared
    error of each rank tried, and is empty when the rank was given.
    """

    weights: Array
    factors: tuple[Array, ...]
    converged: bool = True
    rank_errors: Mapping[int, float] = field(default_factory=dict)

    @property
    def rank(self) -> int:
        return len(self.weights)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(factor) for factor in self.factors)

    def predict(self, indices: ArrayLike) -> Array:
        """The value of each cell, observed or not."""
        cells = as_indices(indices, self.shape)
        predictions = np.empty(len(cells))
        for start in range(0, len(cells), _CELLS_AT_ONCE):
            part = slice(start, start + _CELLS_AT_ONCE)
            terms = self.weights
            for factor, rows in zip(self.factors, cells[part].T, strict=True):
                terms = terms * factor.take(rows, axis=0)
            predictions[part] = terms.sum(axis=1)
        return predictions


def normalised(factors: Sequence[Array], scale: float, converged: bool = True) -> CP:
    """The CP of `scale` times these factors. Every mode but the first gets a positive sum."""
    weights = np.full(factors[0].shape[1], scale)
    units = []
    for factor in factors:
        lengths = np.sqrt(np.einsum("ij,ij->j", factor, factor))
        weights *= lengths
        level = np.full_like(factor, len(factor) ** -0.5)
        units.append(np.divide(factor, lengths, out=level, where=lengths > 0))
    signs = np.copysign(1.0, weights)
    for unit in units[1:]:
        flips = np.copysign(1.0, unit.sum(axis=0))
        unit *= flips
        signs *= flips
    units[0] *= signs
    order = np.argsort(-np.abs(weights), kind="stable")
    return CP(np.abs(weights)[order], tuple(unit[:, order] for unit in units), converged)
