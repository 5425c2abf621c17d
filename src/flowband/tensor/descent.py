"""One start of a CP fit: alternating least squares, with the shrinkage learned as it goes.

This is variational Bayes. Every row of a factor has a Gaussian posterior; the prior of each mode
and the noise are set from those, so nothing depends on the values' units or needs tuning.
"""

import math
from concurrent.futures import Executor
from typing import Self

import numpy as np

from flowband.core.arrays import Array
from flowband.tensor import _loops
from flowband.tensor.layout import Mode

_LEAST_NOISE = 1e-14
"""The noise variance, as a share of the mean square, at which rounding takes over."""

_WARM_UPS = ((0.03, 0.03, 0.1), (0.003,) * 4, (0.1,) * 10, (1e-4,) * 20)
"""The share of the noise that the first sweeps believe in: all of it would kill weak components
before they had found their place. Sparse data need more and exact data less, so starts take turns.
"""
_PLAIN = 1e-8
_MOST_MOMENTUM = 0.9


class _Factor:
    """One mode's posterior rows and their prior."""

    def __init__(self, mode: Mode, means: Array) -> None:
        rows, self.rank = means.shape
        self.mode = mode
        self.split = _loops.padded(self.rank)
        width = self.split + _loops.padded(self.rank * (self.rank + 1) // 2)
        self.moments = np.zeros((rows, width))
        sums = np.empty((rows, width))
        self.prior = np.zeros((2, self.rank))
        self.prior[1] = 1.0
        # A full push from zero to `means` sets the second moments too.
        self.before = -means
        _loops.push(self.moments, self.split, self.before, 1.0)
        work = (self.rank + 1, self.rank)
        # Sweeps over a small tensor take microseconds, so the views are made once.
        self._shares = [
            (mode.starts[rows.start :], sums[rows], np.empty(work), self.moments[rows])
            for rows in mode.shares
        ]

    def refit(self, left: Array, right: Array, noise: float, pool: Executor) -> tuple[float, float]:
        """Update the rows and their prior. Gives the squares explained, and the complexity."""

        def refit_share(share: tuple[_loops.Array, ...]) -> tuple[float, float]:
            starts, sums, work, moments = share
            _loops.gather(starts, self.mode.others, self.mode.values, left, right, self.split, sums)
            return _loops.solve(sums, self.split, self.prior, noise, work, moments)

        if len(self._shares) == 1:
            explained, sharpness = refit_share(self._shares[0])
        else:
            explained, sharpness = map(sum, zip(*pool.map(refit_share, self._shares), strict=True))
        return explained, sharpness + _loops.learn_prior(self.moments, self.split, self.prior)


class Descent:
    """A fit in progress, to values whose mean square is near 1.

    `cost` is twice the negative evidence bound for each cell, up to a constant: lower is better,
    and a fall of 0.01 is worth as much as a squared error 1% smaller.
    """

    def __init__(
        self, factors: list[_Factor], warm_up: tuple[float, ...], shrink: bool, pool: Executor
    ) -> None:
        modes = [factor.mode for factor in factors]
        self._factors = factors
        self._warm_up = warm_up
        self._turns = sorted(range(3), key=lambda mode: -modes[mode].rows)
        self._cells = len(modes[0].values)
        self._shrink = shrink
        self._pool = pool
        self._streak = 0
        self._falls = (math.inf, math.inf)
        self.sweeps = 0
        values = modes[0].values
        self._square = float(values @ values) / self._cells
        self._variance = max(self._square - (values.sum() / self._cells) ** 2, _LEAST_NOISE)
        self.noise: float = self._variance
        self.cost = math.inf

    @classmethod
    def begin(
        cls, modes: list[Mode], guess: list[Array], start: int, shrink: bool, pool: Executor
    ) -> Self:
        factors = [_Factor(mode, means) for mode, means in zip(modes, guess, strict=True)]
        return cls(factors, _WARM_UPS[start % len(_WARM_UPS)], shrink, pool)

    def carried_to(self, modes: list[Mode], rank: int) -> "Descent":
        """The same fit's strongest components, going on with the same cells or more."""
        means = self.means()
        strengths = np.prod([np.square(each).sum(axis=0) for each in means], axis=0)
        kept = np.argsort(-strengths)[:rank]
        factors = []
        for mode, rows, earlier in zip(modes, means, self._factors, strict=True):
            factors.append(_Factor(mode, rows[mode.seen].take(kept, axis=1)))
            factors[-1].prior[:] = earlier.prior[:, kept]
        descent = Descent(factors, (), self._shrink, self._pool)
        descent.noise = self.noise
        return descent

    @property
    def exact(self) -> bool:
        return self.noise <= 10 * _LEAST_NOISE

    @property
    def unexplained(self) -> float:
        """The share of the values' variance that is put down to noise."""
        return self.noise / self._variance

    @property
    def lost_a_component(self) -> bool:
        """Whether some component's rows are nearly all doubt."""
        factor = self._factors[self._turns[0]]
        means = factor.moments[:, : factor.rank]
        signal = np.einsum("ij,ij->j", means, means) / len(means)
        return bool((signal < 0.1 * (factor.prior[0] ** 2 + factor.prior[1])).any())

    def means(self) -> list[Array]:
        return [each.mode.fill(each.moments[:, : each.rank]) for each in self._factors]

    def run(self, tolerance: float, most_sweeps: int, goal: float = -math.inf) -> bool:
        """Sweep until the cost reaches `goal`, or twice moves by less than `tolerance`."""
        while not (self.cost < goal or self._settled(tolerance)):
            if self.sweeps >= most_sweeps:
                return False
            self._push()
            cost = self._sweep()
            self._streak = self._streak + 1 if cost < self.cost else 0
            self._falls = (self._falls[1], abs(self.cost - cost))
            self.cost = cost
            self.sweeps += 1
        return True

    def _settled(self, tolerance: float) -> bool:
        return self.sweeps > len(self._warm_up) and (self.exact or max(self._falls) < tolerance)

    def _push(self) -> None:
        """Nesterov's momentum, dropped whenever the cost rises, crosses the long flat valleys."""
        momentum = min(max(self._streak - 2, 0) / (self._streak + 1), _MOST_MOMENTUM)
        for mode in self._turns[1:]:
            factor = self._factors[mode]
            _loops.push(factor.moments, factor.split, factor.before, momentum)

    def _sweep(self) -> float:
        belief = self._warm_up[self.sweeps] if self.sweeps < len(self._warm_up) else 1.0
        noise = self.noise * (belief if self._shrink else _PLAIN)
        complexity = 0.0
        for mode in self._turns:
            left, right = self._factors[mode - 2].moments, self._factors[mode - 1].moments
            explained, share = self._factors[mode].refit(left, right, noise, self._pool)
            complexity += share
        self.noise = max(self._square - explained / self._cells, _LEAST_NOISE)
        return math.log(self.noise) + self._shrink * complexity / self._cells
