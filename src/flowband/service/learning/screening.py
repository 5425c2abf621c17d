"""Which players' results are too implausible to learn from.

A player is measured in three ways for each factor: how badly the model forecasts them, how far they
stand from a typical player, and how far its misses lie to one side, as they do when a result is at
odds with the other signals. Norms say how far honest players go in each. They are handed from one
refit to the next, so a crowd that arrives later is measured by the players before it, and cannot
set the norms by being many.

Made-up wins stay within those norms, since any one of their players might have been lucky. They
show only together, as more luck than so many players could have had, or beside the same player's
other results.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypedDict

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import logsumexp
from scipy.stats import chi2, false_discovery_control, rankdata

from flowband.core.arrays import Array, Mask
from flowband.service.learning.losses import Losses
from flowband.service.learning.sample import PlayerSample

HOLD_SECONDS = 86_400
"""How long norms hold against most new players. By then, the game has likely changed."""
_DEVIATIONS = 4
_BAD_LUCK = 20
"""The deviance, in usual rows, that anyone may have on top. One rare event is no lie."""
_LEAST_SPREAD = 0.1
_FULL_WEIGHT_ROWS = 40
_FEWEST_VETERANS = 10
_FALSE_DISCOVERIES = 0.5
"""Mild, since a fit loses little with a lucky player, and chances are overstated severalfold."""
_TILTS = np.linspace(-4, 4, 81)


class Fences(TypedDict):
    unit: float
    """A usual row's deviance."""
    misfit: float
    leads: list[float]
    biases: list[float]
    """Each of these two is the lowest mean, the usual and the highest."""


class Norms(TypedDict):
    factors: dict[str, Fences]
    made: float
    """When the last row that they rest on was received."""
    outnumbered: float | None
    """Since when most of those who play have failed them."""


class Screened(NamedTuple):
    plausible: Mask
    """By player."""
    standing: Norms | None
    """The earlier norms, where they have been outnumbered and must not be renewed."""


def screen(
    sample: PlayerSample, losses: Mapping[str, Losses], norms: Norms | None, now: float
) -> Screened:
    present = sample.present()
    if norms is None:
        return Screened(_by_majority(sample, losses, present), None)
    passed = _within(sample, losses, norms)
    active = sample.keep(sample.received > norms["made"]).present()
    if 2 * (passed & active).sum() >= active.sum():
        return Screened(passed & _by_majority(sample, losses, passed), None)
    # A change to the game reaches those who were playing before it. A crowd of newcomers does not.
    veterans = active & sample.keep(sample.received <= norms["made"]).present()
    changed = veterans.sum() >= _FEWEST_VETERANS and passed[veterans].mean() < 0.5
    since = norms["outnumbered"] or now
    if changed or now > since + HOLD_SECONDS:
        return Screened(_by_majority(sample, losses, active), None)
    return Screened(passed, {**norms, "outnumbered": since})


def norms_of(sample: PlayerSample, losses: Mapping[str, Losses], players: Mask) -> Norms:
    factors: dict[str, Fences] = {}
    for name, each in losses.items():
        rows, deviances, *sums = _by_player(sample, each)
        if not (met := players & (rows > 0)).any():
            continue
        weights, means = np.minimum(rows[met], _FULL_WEIGHT_ROWS), deviances[met] / rows[met]
        usual = np.minimum(means, _quantile(means, weights, 0.85))
        unit = max(float(np.average(usual, weights=weights)), 1.0 if each.natural else 1e-100)
        *_, misfit = _ends(np.log(np.maximum(means / unit, 0.1)), weights)
        leads, biases = (_ends(total[met] / rows[met] / np.sqrt(unit), weights) for total in sums)
        factors[name] = Fences(
            unit=unit, misfit=float(np.exp(min(misfit, 50))), leads=leads, biases=biases
        )
    return Norms(factors=factors, made=float(sample.received.max()), outnumbered=None)


def _by_majority(sample: PlayerSample, losses: Mapping[str, Losses], among: Mask) -> Mask:
    """Twice, since the first norms are loosened by those whom they then catch."""
    passed = _within(sample, losses, norms_of(sample, losses, among))
    norms = norms_of(sample, losses, among & passed)
    passed = _within(sample, losses, norms)
    passed &= _consistent(sample, losses, norms, among & passed)
    for each in losses.values():
        chances = _chances_of_bias(sample, each, among & passed)
        tested = ~np.isnan(chances)
        passed[tested] = false_discovery_control(chances[tested]) > _FALSE_DISCOVERIES
    return passed


def _consistent(
    sample: PlayerSample, losses: Mapping[str, Losses], norms: Norms, among: Mask
) -> Mask:
    """Whether a player's lead in each factor suits their lead in the factor that is most like it.

    A model that has found no skill behind both sees nothing odd in a player who wins and never
    hits. Yet one such player in a small log is enough to hide that skill from the fit.
    """
    rows, leads = np.full((2, len(norms["factors"]), len(among)), np.nan)
    for factor, (name, fences) in enumerate(norms["factors"].items()):
        counts, _, totals, _ = _by_player(sample, losses[name])
        rows[factor] = np.where(among & (counts > 0), counts, np.nan)
        leads[factor] = totals / rows[factor] / np.sqrt(fences["unit"])
    passed = np.ones(len(among), np.bool_)
    for factor, other, rising in _likest(leads):
        both = np.isfinite(leads[factor] + leads[other])
        pair, counts = leads[[factor, other]][:, both], rows[[factor, other]][:, both]
        # Either will do, since a factor at its floor or ceiling says nothing of the other.
        passed[both] &= _on_curve(pair, counts, rising) | _on_curve(
            pair[::-1], counts[::-1], rising
        )
    return passed


def _on_curve(leads: Array, rows: Array, rising: bool) -> Mask:
    """Whether the first of two leads is about that of players who are alike in the second.

    The curve need only be monotone. A straight line would blame the weakest and the best.
    """
    order, weights = np.argsort(leads[1]), np.minimum(rows[0], _FULL_WEIGHT_ROWS)
    gaps = leads[0].copy()
    gaps[order] -= isotonic_regression(gaps[order], weights=weights[order], increasing=rising).x
    low, _, high = _ends(gaps, weights)
    slope = leads[0].std() / max(leads[1].std(), _LEAST_SPREAD)
    by_luck = gaps**2 <= _BAD_LUCK * (1 / rows[0] + slope**2 / rows[1])
    return np.asarray(by_luck | ((low <= gaps) & (gaps <= high)))


def _likest(leads: Array) -> Iterator[tuple[int, int, bool]]:
    """Each factor, the one that ranks players most like it, and whether the two rise together."""
    middles = (np.isfinite(leads).sum(axis=1, keepdims=True) + 1) / 2
    ranks = np.nan_to_num(rankdata(leads, axis=1, nan_policy="omit") / middles - 1)
    agreements = ranks @ ranks.T
    np.fill_diagonal(agreements, 0)
    for factor, row in enumerate(agreements):
        if row.any():
            other = int(abs(row).argmax())
            yield factor, other, bool(row[other] > 0)


def _chances_of_bias(sample: PlayerSample, losses: Losses, among: Mask) -> Array:
    """How often luck would put a player's misses as far to one side. NaN for those not tested.

    It is Chernoff's bound for rows drawn from everyone's. A normal curve would take a rare loss in
    a short history for a lie.
    """
    rows, _, _, biases = _by_player(sample, losses)
    chances, met = np.full(len(rows), np.nan), among & (rows > 0)
    pooled = losses.biases[met[sample.owners[losses.rows]]]
    if not pooled.any():
        return chances
    tilts = _TILTS / np.sqrt(np.mean(pooled**2))
    cumulants = np.array([logsumexp(tilt * pooled) for tilt in tilts]) - np.log(len(pooled))
    rates = (np.outer(biases[met] / rows[met], tilts) - cumulants).max(axis=1).clip(0)
    # A long history would show the model's own small faults, so it counts as a usual one.
    weights = np.minimum(rows[met], _FULL_WEIGHT_ROWS)
    deviances = 2 * rates * np.minimum(rows[met], _quantile(rows[met], weights, 0.5))
    overdispersion = max(_quantile(deviances, weights, 0.5) / chi2.median(1), 1.0)
    chances[met] = np.exp(-deviances / overdispersion / 2)
    return chances


def _within(sample: PlayerSample, losses: Mapping[str, Losses], norms: Norms) -> Mask:
    passed = sample.present()
    for name, fences in norms["factors"].items():
        if name in losses:
            rows, deviances, leads, biases = _by_player(sample, losses[name])
            passed &= deviances / fences["unit"] <= rows * fences["misfit"] + _BAD_LUCK
            for total, (low, usual, high) in (leads, fences["leads"]), (biases, fences["biases"]):
                means = total / np.maximum(rows, 1) / np.sqrt(fences["unit"])
                by_luck = rows * (means - usual) ** 2 <= _BAD_LUCK
                passed &= by_luck | ((low <= means) & (means <= high))
    return passed


def _by_player(sample: PlayerSample, losses: Losses) -> list[Array]:
    owners = sample.owners[losses.rows]
    weights = None, losses.deviances, losses.leads, losses.biases
    return [np.bincount(owners, each, len(sample.players)).astype(float) for each in weights]


def _ends(values: Array, weights: Array) -> list[float]:
    """Each side has its own spread, read one deviation out. Few players give wider ends."""
    low, middle, high = (_quantile(values, weights, at) for at in (0.16, 0.5, 0.84))
    reach = _DEVIATIONS * (1 + 5 / len(values))
    below, above = (max(spread, _LEAST_SPREAD) for spread in (middle - low, high - middle))
    return [middle - reach * below, middle, middle + reach * above]


def _quantile(values: Array, weights: Array, at: float) -> float:
    return float(np.quantile(values, at, weights=weights, method="inverted_cdf"))
