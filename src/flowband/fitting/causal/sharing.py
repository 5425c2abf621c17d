"""Puts one skill behind a factor and the signals that reflect it.

A precise signal, such as accuracy, shows both a player's skill and the knobs' curves long before a
noisy outcome, such as wins. So the most precise factor leads, and each of the others needs only a
level and a loading on it. Wherever the log shows that one differs, it keeps a shape or a level of
its own, so a misleading signal ends with no say.
"""

import copy
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np

from flowband.core.arrays import Array, Indices
from flowband.fitting.causal.bases import Basis
from flowband.fitting.causal.design import Design
from flowband.fitting.causal.regression import Member, Regression
from flowband.fitting.causal.training import Trained
from flowband.fitting.causal.variation import Variation
from flowband.tuning.description import Game
from flowband.tuning.equations.forms import PLAYS

MOST_SIGNALS = 3
_CLEAR = 2.5
"""Standard errors by which a likeness must stand out."""
_DEPARTURE_EVIDENCE = 11.0
_WINSORIZED = 0.1


class Profile(NamedTuple):
    """A factor as it was fitted alone."""

    levels: Array
    """Each player's, or NaN."""
    response: Array
    """What the knobs do, at some rows of the log."""
    clarity: float
    """How much an average round tells, against the spread of skill."""
    responsive: bool


def profile_of(game: Game, trained: Trained, owners: Indices) -> Profile:
    regression, seen, trace = trained.regression, trained.seen, trained.trace
    players = owners[seen.rows]
    weights = np.bincount(players, trace.information, owners[-1] + 1)
    reading = trace.information * trace.weights[:, 0] + trace.step
    levels = np.bincount(players, reading, len(weights)) / np.where(weights > 0, weights, np.nan)
    rows = np.arange(0, len(owners), max(len(owners) // 5000, 1))
    response, wald = np.zeros(len(rows)), 0.0
    for basis in regression.bases:
        if basis.role == "cause" and basis.cause in game.knobs:
            values = {basis.cause: np.nan_to_num(regression.causes[basis.cause][rows])}
            response += basis.columns(values) @ basis.coefficients
            places = regression.places(basis)
            wald += float(basis.coefficients**2 @ regression.precisions[places]) - len(
                basis.coefficients
            )
    share = regression.members[0].series.usable.mean()
    spread = trained.scatter.block.covariance[0][0] + response.var()
    return Profile(
        levels, response, share * spread * np.mean(1 / trace.noise), wald > 4 * _CLEAR**2
    )


def is_lasting(trained: Trained, rounds: float) -> bool:
    """Whether a player's level is skill, which outlasts `rounds`, and not the moment."""
    block = trained.scatter.block
    return block.weights[0].drift * rounds <= block.covariance[0][0]


def _correlation(first: Array, second: Array) -> tuple[float, int]:
    both = np.isfinite(first + second)
    if both.sum() < 4 or not np.ptp(first[both]) or not np.ptp(second[both]):
        return 0.0, 0
    return float(np.corrcoef(first[both], second[both])[0, 1]), int(both.sum())


def likeness(anchor: Profile, signal: Profile) -> float:
    """Above 1 if players who do well in one do so in the other, or if the knobs move both alike."""
    by_player, players = _correlation(anchor.levels, signal.levels)
    by_knobs = abs(_correlation(anchor.response, signal.response)[0]) * signal.responsive
    return max(abs(by_player) * min(players, 100) ** 0.5 / _CLEAR, by_knobs / 0.7)


def total_gain(gains: Array) -> float:
    """Of sharing, from each run's. Winsorized, so that one false player cannot veto it."""
    gains = gains[gains != 0]  # Such a run holds signals alone.
    if not len(gains):
        return 0.0
    return float(gains.clip(*np.quantile(gains, [_WINSORIZED, 1 - _WINSORIZED])).sum())


def _first_loading(lead: Profile, other: Profile) -> float:
    if lead.responsive and abs(_correlation(lead.response, other.response)[0]) > 0.3:
        return float(np.polyfit(lead.response, other.response, 1)[0])
    both = np.isfinite(lead.levels + other.levels)
    return (
        float(np.polyfit(lead.levels[both], other.levels[both], 1)[0]) if both.sum() > 3 else 0.01
    )


def joined(
    game: Game,
    anchor: str,
    alone: Mapping[str, Trained],
    profiles: Mapping[str, Profile],
    watched: Collection[str],
    new_design: Callable[[str], Design],
) -> tuple[Regression, Variation]:
    """One regression for these factors, in the order given, started from their fits alone."""
    names = list(alone)
    knobs = {
        name: {b.cause for b in alone[name].regression.bases if b.cause in game.knobs}
        for name in names
    }
    lead = max(names, key=lambda name: (len(knobs[name] & knobs[anchor]), profiles[name].clarity))
    members = {name: copy.copy(alone[name].regression.members[0]) for name in names}
    for member in members.values():
        member.outcomes = 0
    leading = members[lead].design = copy.deepcopy(members[lead].design)
    for name in names:
        if name != lead:
            loading = _first_loading(profiles[lead], profiles[name]) or 0.01
            members[name].design = _following(
                game, members[name], new_design(name), leading, loading
            )
            if name not in watched:
                members[name].design.personal = []
    causes = alone[lead].regression.causes
    regression = Regression(list(members.values()), causes, names.index(lead))
    series = [member.series for member in members.values()]
    variation = Variation(series, len(regression.slots), names.index(anchor), names.index(lead))
    for name in sorted(names, key=lambda name: name == lead):
        variation.take_up(alone[name].variation.values)
    variation.loadings = np.array([member.loading for member in members.values()])
    return regression, variation


def _following(
    game: Game, member: Member, design: Design, leading: Design, loading: float
) -> Design:
    """A fresh design for the member, in which what it shares with the lead is only a departure."""
    name, fitted = member.name, member.design
    listed = (
        {basis.cause for basis in design.bases}
        | {each.cause for each in design.levels}
        | set(game.traits)
    )
    common = {cause for cause in listed if cause in game.knobs or cause in game.givens}
    shared = {PLAYS}
    for basis in leading.bases:
        if basis.role in ("practice", "start") or (
            basis.role in ("cause", "pair", "side") and common >= set(basis.causes)
        ):
            basis.sharers += (name,)
            shared.add(basis.cause)
    for basis in design.bases:
        if basis.role == "level":
            basis.coefficients[:] = basis.centre = fitted.bases[0].coefficients[0]
        elif shared >= set(basis.causes) or basis.role == "start":
            basis.departure, basis.pooled, basis.centre, basis.variance = True, True, 0.0, 0.02
            basis.evidence_needed = max(
                basis.evidence_needed, _DEPARTURE_EVIDENCE + len(basis.coefficients)
            )
            basis.coefficients[:] = 0.0
    design.personal = [
        cause for cause in design.personal if cause not in shared or cause not in leading.personal
    ]
    ends = np.array([0.0, 1.0])
    design.bases.append(
        Basis(
            "loading",
            PLAYS,
            ends,
            np.ones((2, 1)),
            4 * loading**2 + 0.01,
            centre=loading,
            owner=name,
        )
    )
    design.levels = copy.deepcopy(fitted.levels)
    for levels in leading.levels:
        if levels.cause in listed:
            table = levels.effects[:, None].copy()
            design.bases.append(
                Basis("cause", levels.cause, None, table, 4 * loading**2, owner=name)
            )
    design.bases += [copy.deepcopy(basis) for basis in fitted.bases if basis.role == "bend"]
    return design
