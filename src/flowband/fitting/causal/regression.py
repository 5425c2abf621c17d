"""Finds the coefficients of a factor, or of several with one skill, from the filter's surprises.

Under adaptive play, better players meet harder settings, and a pooled regression gets the effects
wrong. Each setting was chosen from earlier results alone, though, so it is independent of the next
surprise. The coefficients therefore maximize the likelihood of each row given those before it.
"""

import copy
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from flowband.core.arrays import Array, Mask
from flowband.fitting.causal.bases import Basis
from flowband.fitting.causal.design import Design
from flowband.fitting.causal.forward_pass import (
    Observations,
    PassRecord,
    after_reaction,
    forward,
    log_chances,
)
from flowband.fitting.causal.memory import Likelihood
from flowband.fitting.causal.rows import Series
from flowband.fitting.causal.variation import Chances, Scatter
from flowband.tuning.equations.forms import PLAYS, Equation, Noise, Shape

_LONGEST_STEP = 2.0
_WIDEST_VARIANCE = 9.0


@dataclass(eq=False)
class Member:
    series: Series
    design: Design
    outcomes: int = 0
    """How many it has been fitted to, in all logs so far."""
    lift: float = 0.0
    spread: float = 1.0
    """The factor's standard deviation on its link's scale."""
    low: float = Noise.low
    high: float = Noise.high

    @property
    def name(self) -> str:
        return self.series.name

    def basis(self, role: str) -> Basis | None:
        return next((each for each in self.design.bases if each.role == role), None)

    @property
    def loading(self) -> float:
        """How much this factor moves for each unit of the one whose shapes it shares."""
        basis = self.basis("loading")
        return 1.0 if basis is None else float(basis.coefficients[0])

    @property
    def bend(self) -> Shape | None:
        basis = self.basis("bend")
        return basis.shape(basis.table @ basis.coefficients) if basis else None


class Predictors(NamedTuple):
    """For each outcome: a typical player's predictor, and what a player's departures multiply."""

    pooled: Array
    lines: Array
    shared: Array
    """The part of `pooled` that comes from shared shapes, before the loading."""


class Regression:
    def __init__(self, members: list[Member], causes: Mapping[str, Array], lead: int = 0) -> None:
        """The `lead` owns the shapes that are shared, and the skill is in its units."""
        self.members, self.causes, self.lead = members, causes, lead
        self.covariance = np.zeros((0, 0))
        """Of all bases' coefficients, in their order."""
        self.shown = Likelihood(np.zeros((0, 0)), np.zeros(0))
        """By all logs so far."""
        self.earlier: Likelihood | None = None
        self.slots = [(each.name, cause) for each in members for cause in each.design.personal]
        """The owner and the cause of each weight that follows the skill."""

    @property
    def bases(self) -> list[Basis]:
        return [basis for member in self.members for basis in member.design.bases]

    @property
    def usable(self) -> Mask:
        return np.asarray(np.logical_or.reduce([member.series.usable for member in self.members]))

    @property
    def precisions(self) -> Array:
        return self.shown.gram.diagonal()

    def multiplier(self, basis: Basis, member: Member) -> float:
        return member.loading if member.name in basis.sharers else float(basis.owner == member.name)

    def slot_of(self, basis: Basis) -> int | None:
        owner = self.members[self.lead].name if basis.departure else basis.owner
        if basis.role == "cause" and (owner, basis.cause) in self.slots:
            return 1 + self.slots.index((owner, basis.cause))
        return None

    def predictors(self, seen: Observations) -> Predictors:
        own_levels = len(self.members) * (len(self.members) > 1)
        practice = 1 + len(self.slots)
        pooled, shared = np.zeros((2, len(seen)))
        lines = np.zeros((len(seen), practice + 1 + own_levels))
        lines[:, 0] = np.array([member.loading for member in self.members])[seen.members]
        lines[:, practice] = lines[:, 0] * self.members[self.lead].design.practice(
            self.causes[PLAYS][seen.rows]
        )
        if own_levels:
            lines[np.arange(len(seen)), practice + 1 + seen.members] = 1.0
        for basis in self.bases:
            if basis.role not in ("bend", "loading"):
                term = self._columns(basis, seen) @ basis.coefficients
                if basis.sharers:
                    shared += (
                        term
                        * np.array([m.name in basis.sharers for m in self.members])[seen.members]
                    )
                term *= self._multipliers(basis, seen)
                pooled += term
                if slot := self.slot_of(basis):
                    lines[:, slot] += term
        for place, member in enumerate(self.members):
            own = seen.members == place
            for shape, weight, _ in member.design.guessed:
                pooled[own] += weight.mean * shape(self.causes[shape.cause][seen.rows[own]])
            for levels in member.design.levels:
                pooled[own] += levels.effects[
                    self.causes[levels.cause][seen.rows[own]].astype(np.intp)
                ]
        return Predictors(pooled, lines, shared)

    def trace(
        self, seen: Observations, predictors: Predictors, scatter: Scatter
    ) -> tuple[PassRecord, Array]:
        """The filter's pass, and the lines that it saw."""
        lines = predictors.lines
        if (scatter.skill_shares != 1.0).any():
            lines = lines.copy()
            lines[:, [0, 1 + len(self.slots)]] *= scatter.skill_shares[seen.members, None]
        equations = [
            Equation(
                0.0, (), "", replace(noise, lift=member.lift), member.series.unit, bend=member.bend
            )
            for member, noise in zip(self.members, scatter.noises, strict=True)
        ]
        series = [member.series for member in self.members]
        return forward(series, seen, equations, scatter.block, predictors.pooled, lines), lines

    def chances(self, seen: Observations) -> Chances:
        """Each outcome's log likelihood, as a function of the variation."""
        predictors, series = self.predictors(seen), [member.series for member in self.members]
        return lambda scatter: log_chances(series, seen, self.trace(seen, predictors, scatter)[0])

    def leverages(self, seen: Observations, scatter: Scatter) -> Array:
        """By how much each outcome's log likelihood is flattered by having been fitted to."""
        slopes, trace = self._sensitivities(seen, scatter)
        return np.asarray(trace.information * np.vecdot(slopes @ self.covariance, slopes))

    def improve(
        self, parts: Iterable[Observations], scatter: Scatter, prune: bool = False
    ) -> float:
        """One Gauss-Newton step. Gives the log likelihood that it should gain."""
        bases = self.bases
        size = sum(len(basis.coefficients) for basis in bases)
        gram, gradient = np.zeros((size, size)), np.zeros(size)
        pooling = [
            (place, each) for place, m in enumerate(self.members) for each in m.design.levels
        ]
        tallies = [np.zeros((size + 2, len(levels.effects))) for _, levels in pooling]
        for seen in parts:
            slopes, trace = self._sensitivities(seen, scatter)
            weighted = slopes * trace.information[:, None]
            gram += slopes.T @ weighted
            gradient += trace.step @ slopes
            for (place, levels), tally in zip(pooling, tallies, strict=True):
                own = seen.members == place
                codes = self.causes[levels.cause][seen.rows[own]].astype(np.intp)
                for row, column in enumerate((trace.step, trace.information, *weighted.T)):
                    tally[row] += np.bincount(codes, column[own], tally.shape[1])
        before = np.concatenate([basis.coefficients for basis in bases])
        shown = Likelihood(gram, gradient + gram @ before)
        if self.earlier is not None:
            shown += self.earlier.still_true(shown, *self._priors())
        change = self._within_bounds(self._solve(shown, prune)) - before
        # Where outcomes are all alike the likelihood is flat, and a full step would run away.
        change /= max(1.0, np.quantile(np.abs(slopes @ change), 0.998) / _LONGEST_STEP)
        for basis, values in zip(bases, self.split(before + change), strict=True):
            basis.coefficients = values
        gain = 0.5 * float(change @ shown.gram @ change)
        for (_, levels), tally in zip(pooling, tallies, strict=True):
            gain += levels.improve(tally[0] - change @ tally[2:], tally[1])
        kept = np.concatenate([np.full(len(b.coefficients), b.variance > 0) for b in bases])
        self.covariance = self.covariance[np.ix_(kept, kept)]
        self.shown = Likelihood(shown.gram[np.ix_(kept, kept)], shown.moment[kept])
        for member in self.members:
            member.design.bases = [basis for basis in member.design.bases if basis.variance > 0]
        return gain

    def checkpoint(self) -> Callable[[], None]:
        """A way back to the coefficients as they now are."""
        designs = [copy.deepcopy(member.design) for member in self.members]
        doubts = self.covariance, self.shown

        def undo() -> None:
            for member, design in zip(self.members, designs, strict=True):
                member.design = design
            self.covariance, self.shown = doubts

        return undo

    def split(self, joined: Array) -> list[Array]:
        """Something with an entry for each coefficient, by basis."""
        return np.split(joined, np.cumsum([len(basis.coefficients) for basis in self.bases])[:-1])

    def places(self, basis: Basis) -> slice:
        """Of its coefficients, in `covariance`."""
        bases = self.bases
        first = sum(len(each.coefficients) for each in bases[: bases.index(basis)])
        return slice(first, first + len(basis.coefficients))

    def _columns(self, basis: Basis, seen: Observations) -> Array:
        if basis not in seen.columns:
            known = {name: np.nan_to_num(self.causes[name][seen.rows]) for name in basis.causes}
            seen.columns[basis] = basis.columns(known)
        return seen.columns[basis]

    def _multipliers(self, basis: Basis, seen: Observations) -> Array:
        return np.array([self.multiplier(basis, member) for member in self.members])[seen.members]

    def _sensitivities(self, seen: Observations, scatter: Scatter) -> tuple[Array, PassRecord]:
        """How each forecast moves with each coefficient, once the filter has reacted."""
        predictors = self.predictors(seen)
        trace, lines = self.trace(seen, predictors, scatter)
        columns = []
        for basis in self.bases:
            multipliers = self._multipliers(basis, seen)[:, None]
            if basis.role == "bend":
                column = basis.at(trace.point) / trace.slope[:, None]
            elif basis.role == "loading":
                skill = [0, 1 + len(self.slots)]
                departure = np.vecdot(lines[:, skill], trace.weights[:, skill]) / (
                    basis.coefficients[0] or 1e-9
                )
                column = (predictors.shared + departure)[:, None]
            else:
                column = self._columns(basis, seen)
            columns.append(column * multipliers)
        return after_reaction(seen, lines, trace, np.hstack(columns)), trace

    def _within_bounds(self, solution: Array) -> Array:
        """With each bend only flattening, and the other coefficients moved to make up for that."""
        for basis in self.bases:
            if basis.role == "bend" and basis.variance:
                own = self.places(basis)
                excess = _flattening(solution[own]) - solution[own]
                pull = np.linalg.lstsq(self.covariance[own, own], excess)[0]
                solution = solution + self.covariance[:, own] @ pull
                solution[own] = _flattening(solution[own])
        return solution

    def settle(self) -> None:
        """Work out the covariance from what has been shown so far."""
        _, self.covariance = self.shown.posterior(*self._priors())

    def _priors(self) -> Array:
        """A row of the coefficients' centres, and one of their variances."""
        priors = [(basis.centre, basis.variance) for basis in self.bases]
        return np.repeat(priors, [len(basis.coefficients) for basis in self.bases], axis=0).T

    def _solve(self, shown: Likelihood, prune: bool) -> Array:
        """The posterior mean, with pooled bases' variances set by MacKay's evidence rule."""
        bases = self.bases
        sizes = [len(basis.coefficients) for basis in bases]
        firsts = np.cumsum([0, *sizes[:-1]])
        for turn in range(12):
            solution, self.covariance = shown.posterior(*self._priors())
            if turn == 11:
                break
            squares = np.add.reduceat(solution**2, firsts).tolist()
            doubts = np.add.reduceat(self.covariance.diagonal(), firsts).tolist()
            for basis, count, square, doubt in zip(bases, sizes, squares, doubts, strict=True):
                if not basis.pooled or not basis.variance:
                    continue
                determined = max(count - doubt / basis.variance, 1e-9)
                if basis.evidence_needed:
                    wald = square / (basis.variance * max(1 - determined / count, 1e-9))
                    basis.variance = min(max(square / determined, 1e-7), _WIDEST_VARIANCE)
                    if prune and turn == 9 and wald < basis.evidence_needed - 1:
                        basis.variance = 0.0
                else:
                    basis.variance = min(
                        (square + basis.usual_variance) / (determined + 1.0), _WIDEST_VARIANCE
                    )
        return solution


def _flattening(changes: Array) -> Array:
    """A bend's changes of slope, such that each side only flattens, and never to zero."""
    slopes = np.clip(1.0 + changes.reshape(2, -1).cumsum(axis=1), 0.12, 1.0)
    kept: Array = np.diff(np.minimum.accumulate(slopes, axis=1), prepend=1.0).ravel()
    return kept
