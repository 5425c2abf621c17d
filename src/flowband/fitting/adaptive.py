"""Whether a log comes from adaptive play, where settings followed earlier results."""

import math
from statistics import NormalDist

import numpy as np

from flowband.core.arrays import Array, Indices
from flowband.fitting.game_columns import GameColumns

_FALSE_ALARMS = 0.001
_SLIGHTEST = 0.08
"""A weaker correlation than this cannot mislead much, however certain it is."""
_MOST_ROWS = 30_000
_FEWEST_CHANGES = 12
_CHANGES_PER_CELL = 5


def follows_results(columns: GameColumns) -> bool:
    """Whether, from the same settings, the next ones depend on how the player had just done.

    Random, counterbalanced and fixed settings do not. A staircase's and a tuner's do.
    """
    game, rows = columns.game, _some_players(columns)
    owners = columns.log.owners[rows]
    knobs = np.column_stack([columns.values[name][rows] for name in game.knobs])
    begins = np.flatnonzero(
        np.append(True, (np.diff(owners) != 0) | (np.diff(knobs, axis=0) != 0).any(axis=1))
    )
    # A spell is a run of rows at the same settings.
    before, after = knobs[begins[:-1]], knobs[begins[1:]]
    followed = (np.diff(owners[begins]) == 0) & ~np.isnan(before + after).any(axis=1)
    bar = NormalDist().inv_cdf(1 - _FALSE_ALARMS / (2 * len(game.knobs) * len(game.factors)))
    for name in game.factors:
        results = _spell_means(columns.values[name][rows], begins)[:-1]
        usable = followed & ~np.isnan(results)
        if usable.sum() >= _FEWEST_CHANGES:
            surprises = _beyond(before[usable], np.column_stack([results, after])[usable])
            if _related(surprises[:, 0], surprises[:, 1:], bar):
                return True
    return False


def _some_players(columns: GameColumns) -> Indices:
    """The rows of evenly spaced players: enough of a large log to tell."""
    starts = columns.log.starts
    step = math.ceil(len(columns.log) / _MOST_ROWS)
    return np.flatnonzero(np.repeat(np.arange(len(starts) - 1) % step == 0, np.diff(starts)))


def _spell_means(values: Array, begins: Indices) -> Array:
    counts = np.add.reduceat(~np.isnan(values), begins, dtype=float)
    return np.add.reduceat(np.nan_to_num(values), begins) / np.where(counts > 0, counts, np.nan)


def _standardised(columns: Array) -> Array:
    spreads = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), np.inf)
    standardised: Array = (columns - columns.mean(axis=0)) / spreads
    return standardised


def _beyond(settings: Array, columns: Array) -> Array:
    """What is left of each column once the settings have explained what they can."""
    settings, columns = _standardised(settings), _standardised(columns)
    key = settings @ np.sqrt(np.arange(settings.shape[1]) + math.pi)
    cells = np.unique(key, return_inverse=True)[1]
    sizes = np.bincount(cells)
    if len(sizes) * _CHANGES_PER_CELL <= len(cells):
        fitted = np.column_stack([np.bincount(cells, each) / sizes for each in columns.T])[cells]
    else:
        design = np.column_stack([settings, _standardised(settings**2)])
        fitted = design @ np.linalg.lstsq(design.T @ design, design.T @ columns)[0]
    left: Array = columns - fitted
    return left


def _related(result: Array, moves: Array, bar: float) -> bool:
    products = moves * result[:, None]
    total = np.abs(products.sum(axis=0))
    scale = np.linalg.norm(result) * np.linalg.norm(moves, axis=0)
    certain = total > bar * math.sqrt(len(result)) * products.std(axis=0)
    return bool((certain & (total > _SLIGHTEST * scale) & (scale > 1e-6 * len(result))).any())
