"""Chooses the number of components by cross-validation."""

import math
from collections.abc import Callable

import numpy as np

from flowband.core.arrays import Array, Indices
from flowband.core.progress import Progress
from flowband.tensor.model import CP

HIGHEST_TRIED = 16
_FOLDS = 5
_ENOUGH_HELD_OUT = 20_000
"""Further folds are skipped once this many cells have been held out."""
_PATIENCE = 2
_LEAST_GAIN = 0.01
_EXACT = 1e-10


def choose_rank(
    cells: Indices,
    values: Array,
    fit: Callable[[Indices, Array, int], CP],
    seed: int,
    progress: Progress,
) -> tuple[int, dict[int, float]]:
    """The last rank that clearly beat all below it, and the held-out error of each rank tried."""
    if len(values) < _FOLDS or values.min() == values.max():
        return 1, {}
    scale = float(np.abs(values).max())
    values = values / scale
    folds = np.random.default_rng(seed).permutation(len(values)) % _FOLDS
    held_out = [
        folds == fold for fold in range(min(_FOLDS, -(-_ENOUGH_HELD_OUT * _FOLDS // len(values))))
    ]
    best, squares, errors = 1, np.empty(0), {}
    for rank in range(1, HIGHEST_TRIED + 1):
        progress("Choosing the rank", rank - 1, HIGHEST_TRIED)
        misses = [
            fit(cells[~held], values[~held], rank).predict(cells[held]) - values[held]
            for held in held_out
        ]
        tried = np.square(np.concatenate(misses))
        errors[rank] = scale * math.sqrt(tried.mean())
        if rank == 1 or _clearly_better(tried, squares):
            best, squares = rank, tried
        if rank - best >= _PATIENCE or squares.mean() < _EXACT * values.var():
            break
    return best, errors


def _clearly_better(squares: Array, before: Array) -> bool:
    """By more than one standard error of the paired difference, and by enough to matter."""
    gains = before - squares
    return bool(
        gains.mean() > max(gains.std() / math.sqrt(len(gains)), _LEAST_GAIN * before.mean())
    )
