"""CP decomposition of the observed cells of a tensor."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numba
import numpy as np
from numpy.typing import ArrayLike

from flowband.core.progress import Progress, silent
from flowband.tensor.cells import Indices, Values, as_seed, as_shape, observed_cells, whole_number
from flowband.tensor.descent import Descent
from flowband.tensor.layout import arrange
from flowband.tensor.model import CP, normalised
from flowband.tensor.ranks import choose_rank

HIGHEST_RANK = 64
_MOST_RESTARTS = 1000
_USUAL_RESTARTS = 8
_TRIAL_SWEEPS = 60
_MOST_SWEEPS = 2000
_ROUGH = 2e-3
_AGREEMENT = 1e-2


def fit_cp(
    indices: ArrayLike,
    values: ArrayLike,
    shape: Sequence[int],
    rank: int | None = None,
    seed: int = 0,
    *,
    restarts: int | None = None,
    shrink: bool = True,
    progress: Progress = silent,
) -> CP:
    """Fit `value[i, j, k] = sum over r of weight[r] * A[i, r] * B[j, r] * C[k, r]`.

    `indices` has a row for each observed cell, with three columns (two for a matrix). With no
    `rank`, cross-validation chooses one; 2 to 8 is usual. With no `restarts`, seeded starts are
    tried until two agree. Rows are shrunk towards their mode's average by as much as the noise
    calls for; `shrink=False` gives plain least squares, as in Zook and Riedl (2012).

    >>> cp = fit_cp([[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0]], [1, 2, 3, 6], (2, 2, 1), rank=1)
    >>> cp.predict([[1, 1, 0]]).round(3)
    array([6.])
    """
    sizes = as_shape(shape)
    cells, numbers = observed_cells(indices, values, sizes)
    seed = as_seed(seed)
    if restarts is not None:
        restarts = whole_number(restarts, "restarts", 1, _MOST_RESTARTS)

    def fit(cells: Indices, numbers: Values, rank: int) -> CP:
        return _decompose(cells, numbers, sizes, rank, seed, restarts, bool(shrink))

    if rank is not None:
        return fit(cells, numbers, whole_number(rank, "rank", 1, HIGHEST_RANK))
    rank, errors = choose_rank(cells, numbers, fit, seed, progress)
    return dataclasses.replace(fit(cells, numbers, rank), rank_errors=errors)


def _decompose(
    cells: Indices,
    values: Values,
    shape: tuple[int, ...],
    rank: int,
    seed: int,
    restarts: int | None,
    shrink: bool,
) -> CP:
    low, high = float(values.min()), float(values.max())
    if low == high:
        return normalised([np.tile(np.eye(1, rank), (size, 1)) for size in shape], low)
    peak = max(high, -low)
    scale = math.copysign(peak * math.sqrt(np.square(values / peak).mean()), values.sum())
    modes = arrange(cells, values / scale, shape)
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:
        best = _best_start(partial(Descent, modes, rank, shrink, seed, pool=pool), restarts)
        converged = best.run(_tolerance(len(values)), _MOST_SWEEPS)
    factors = best.means()
    if len(shape) == 2:
        factors = [factors[0] * factors[2], factors[1]]
    return normalised(factors, scale, converged)


def _best_start(begin: Callable[[int], Descent], restarts: int | None) -> Descent:
    """The most promising of several starts, each taken only far enough to be judged."""
    best = begin(0)
    best.run(_ROUGH, _TRIAL_SWEEPS)
    for start in range(1, restarts or _USUAL_RESTARTS):
        if best.exact:
            break
        rival = begin(start)
        rival.run(_ROUGH, _TRIAL_SWEEPS)
        agreed = abs(rival.cost - best.cost) < _AGREEMENT
        if rival.cost < best.cost:
            best = rival
        # Two starts easily agree on doing without a weak component.
        if agreed and restarts is None and not best.lost_a_component:
            break
    return best


def _tolerance(cells: int) -> float:
    """Stop once a sweep gains far less than the data can tell apart."""
    return min(max(0.3 / cells, 1e-5), 3e-4)
