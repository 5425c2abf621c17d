"""Tensors with known factors."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment


class Planted(NamedTuple):
    factors: list
    truth: np.ndarray
    noisy: np.ndarray
    mask: np.ndarray

    @property
    def cells(self):
        """The first three arguments of `fit_cp`."""
        return np.argwhere(self.mask), self.noisy[self.mask], self.mask.shape

    def error(self, whole):
        """The root mean squared distance from the truth, over the cells left out."""
        return np.sqrt(np.mean((whole - self.truth)[~self.mask] ** 2))

    def congruence(self, factors):
        """How well the worst component matches its planted one: 1 is perfect."""
        cosines = 1.0
        for planted, found in zip(self.factors, factors, strict=True):
            cosines = cosines * (unit(planted).T @ unit(found))
        return cosines[linear_sum_assignment(cosines, maximize=True)].min()


def plant(shape, rank, observed=1.0, noise=0.0, seed=0, positive=False):
    """The truth has a standard deviation of 1. Positive factors are collinear, and harder."""
    rng = np.random.default_rng(seed)
    draw = rng.random if positive else rng.standard_normal
    factors = [draw((size, rank)) for size in shape]
    truth = np.einsum("ir,jr,kr->ijk", *factors)
    truth /= truth.std()
    noisy = truth + noise * rng.standard_normal(shape)
    return Planted(factors, truth, noisy, rng.random(shape) < observed)


def unit(factor):
    return factor / np.linalg.norm(factor, axis=0)


def whole(weights, factors):
    return np.einsum("r,ir,jr,kr->ijk", weights, *factors)
