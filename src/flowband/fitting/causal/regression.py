"""Finds an equation's coefficients from the filter's surprises.

Under adaptive play, better players meet harder settings, and a pooled regression gets the effects
wrong. Each setting was chosen from earlier results alone, though, so it is independent of the next
surprise. The coefficients therefore maximize the likelihood of each row given those before it.
"""

import numpy as np

from flowband.core.arrays import Array, Indices
from flowband.fitting.causal.blocks import Block
from flowband.fitting.causal.design import Design
from flowband.fitting.causal.rows import Rows, Series
from flowband.fitting.causal.sweep import Features, Population, sweep
from flowband.tuning.equations import PLAYS, Shape
from flowband.tuning.filter import SIGMA_WEIGHTS
from flowband.tuning.network import FIRST_PERSONAL, LEVEL, POOLED

_CELLS_AT_ONCE = 4_000_000
_LONGEST_STEP = 1.5


class Regression:
    def __init__(self, series: Series, design: Design) -> None:
        self.series, self.design = series, design
        self.covariance = np.zeros((0, 0))
        """Of all blocks' coefficients, in their order."""

    def tables(self) -> dict[tuple[str, str, Shape | None], tuple[Block, Array]]:
        """Blocks that share a cause, summed: a first block of each set, and its values."""
        summed: dict[tuple[str, str, Shape | None], tuple[Block, Array]] = {}
        for block in self.design.blocks:
            key = (block.role, block.cause, block.partner)
            first, values = summed.get(key, (block, np.zeros(len(block.basis))))
            summed[key] = first, values + block.basis @ block.coefficients
        return summed

    def features(self, indices: Indices) -> Features:
        """What the filter's weights multiply at these rows of the log."""
        design, causes = self.design, self.series.causes
        features = np.zeros((len(indices), FIRST_PERSONAL + len(design.personal) + 1))
        features[:, LEVEL] = 1.0
        features[:, -1] = design.practice(causes[PLAYS][indices])
        for guessed in design.guessed:
            features[:, POOLED] += guessed.weight * guessed.shape(
                causes[guessed.shape.cause][indices]
            )
        blur = np.zeros(len(indices))
        for lender, weight in self.borrows().items():
            mean, variance = self.series.forms[lender]
            features[:, POOLED] += weight * mean[indices]
            blur += weight**2 * variance[indices]
        for (role, cause, partner), (block, values) in self.tables().items():
            if role in ("bend", "form"):
                continue
            term = block.shape(values)(causes[cause][indices])
            if partner is not None:
                term *= partner(causes[partner.cause][indices])
            features[:, POOLED] += term
            if role == "cause" and cause in design.personal:
                features[:, FIRST_PERSONAL + design.personal.index(cause)] = term
        for levels in design.levels:
            features[:, POOLED] += levels.effects[causes[levels.cause][indices].astype(np.intp)]
        return Features(features, blur)

    def borrows(self) -> dict[str, float]:
        return {b.cause: float(b.coefficients[0]) for b in self.design.blocks if b.role == "form"}

    def bend(self) -> Shape | None:
        """The response's bend, which is always the last block."""
        block = self.design.blocks[-1]
        return block.shape(block.basis @ block.coefficients) if block.role == "bend" else None

    def improve(self, rows: Rows, population: Population, prune: bool = False) -> float:
        """One Gauss-Newton step. Gives the log likelihood that it should gain."""
        blocks = self.design.blocks
        size = sum(len(block.coefficients) for block in blocks)
        gram, gradient = np.zeros((size, size)), np.zeros(size)
        tallies = [np.zeros((size + 2, len(levels.effects))) for levels in self.design.levels]
        for part in rows.parts(max(_CELLS_AT_ONCE // size, 1)):
            slopes, steps, weights = self._sensitivities(part, population)
            weighted = slopes * weights[:, None]
            gram += slopes.T @ weighted
            gradient += steps @ slopes
            for levels, tally in zip(self.design.levels, tallies, strict=True):
                codes = self.series.causes[levels.cause][part.by_step[0]].astype(np.intp)
                for row, column in enumerate((steps, weights, *weighted.T)):
                    tally[row] += np.bincount(codes, column, tally.shape[1])
        before = np.concatenate([block.coefficients for block in blocks])
        change = self._solve(gram, gradient + gram @ before, prune) - before
        change /= max(1.0, np.sqrt(change @ gram @ change / (gram.diagonal().max() + 1e-300)) / 3.0)
        change /= max(1.0, abs(change[0]) / _LONGEST_STEP)
        for block, values in zip(blocks, self.split(before + change), strict=True):
            block.coefficients = _still_rising(values) if block.role == "bend" else values
        gain = 0.5 * float(change @ gram @ change) + self._improve_levels(tallies, change)
        kept = np.concatenate([np.full(len(b.coefficients), b.variance > 0) for b in blocks])
        self.covariance = self.covariance[np.ix_(kept, kept)]
        self.design.blocks = [block for block in blocks if block.variance > 0]
        return gain

    def split(self, joined: Array) -> list[Array]:
        """Something with an entry for each coefficient, by block."""
        return np.split(joined, np.cumsum([len(b.coefficients) for b in self.design.blocks])[:-1])

    def _sensitivities(self, rows: Rows, population: Population) -> tuple[Array, Array, Array]:
        """How each row's prediction moves with each coefficient, once the filter has reacted."""
        order, widths, _ = rows.by_step
        features = self.features(order)
        slopes = np.hstack([block.columns(self.series, order) for block in self.design.blocks])
        absorbed = np.zeros((widths[0], features.values.shape[1], slopes.shape[1]))
        steps, weights = np.zeros((2, len(order)))
        last = self.design.blocks[-1]
        bent = slice(-len(last.coefficients), None)
        if last.role == "bend":
            slopes[:, bent] = 0.0
        for step, update, _ in sweep(
            self.series, rows, features, [population._replace(bend=self.bend())]
        ):
            live = absorbed[: len(update.step)]
            slopes[step] -= np.vecmat(features.values[step], live)
            if update.slope is not None and update.points is not None:
                slopes[step] *= update.slope[:, None]
                slopes[step, bent] += SIGMA_WEIGHTS @ last.at(update.points)
            live += (update.gain * update.shrink[:, None])[:, :, None] * slopes[step, None, :]
            steps[step], weights[step] = update.step, update.shrink
        return slopes, steps, weights

    def _solve(self, gram: Array, moment: Array, prune: bool) -> Array:
        """The posterior mean, with pooled blocks' variances set by MacKay's evidence rule."""
        blocks = self.design.blocks
        sizes = [len(block.coefficients) for block in blocks]
        centres = np.repeat([block.centre for block in blocks], sizes)
        for turn in range(12):
            spreads = np.sqrt(np.repeat([block.variance for block in blocks], sizes))
            scaling = np.outer(spreads, spreads)
            self.covariance = scaling * np.linalg.inv(scaling * gram + np.eye(len(gram)))
            solution: Array = centres + self.covariance @ (moment - gram @ centres)
            if turn == 11:
                break
            parts = zip(
                blocks, self.split(solution), self.split(self.covariance.diagonal()), strict=True
            )
            for block, values, unsure in parts:
                if not block.pooled or not block.variance:
                    continue
                size = float(values @ values)
                determined = max(len(values) - float(unsure.sum()) / block.variance, 1e-9)
                if block.evidence_needed:
                    wald = size / (block.variance * max(1 - determined / len(values), 1e-9))
                    block.variance = max(size / determined, 1e-7)
                    if prune and turn == 9 and wald < block.evidence_needed - 1:
                        block.variance = 0.0
                else:
                    block.variance = (size + 0.02) / (determined + 0.5)
        return solution

    def _improve_levels(self, tallies: list[Array], change: Array) -> float:
        """Each level's effect moves until the surprises on it average to nothing."""
        gain = 0.0
        for levels, tally in zip(self.design.levels, tallies, strict=True):
            information = tally[1]
            moment = tally[0] - change @ tally[2:] + information * levels.effects
            for _ in range(20):
                levels.unsure = 1.0 / (information + 1.0 / levels.variance)
                effects = moment * levels.unsure
                levels.variance = (effects @ effects + 0.02) / (information @ levels.unsure + 0.5)
            step = np.clip(effects - levels.effects, -_LONGEST_STEP, _LONGEST_STEP)
            levels.effects += step
            levels.effects[-1] = 0.0
            gain += 0.5 * float(information @ step**2) / len(step) ** 0.5
        return gain


def _still_rising(changes: Array) -> Array:
    """A bend's changes of slope, on each side of the centre, such that no slope nears zero."""
    slopes = np.clip(1.0 + changes.reshape(2, -1).cumsum(axis=1), 0.05, 4.0)
    kept: Array = np.diff(slopes, prepend=1.0).ravel()
    return kept
