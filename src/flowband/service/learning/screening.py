"""Which players' results are too implausible to learn from.

A player is measured in three ways for each factor: how badly the model forecasts them, how far they
stand from a typical player, and how far its misses lie to one side, as they do when a result is at
odds with the other signals. Norms say how far honest players go in each. They are handed from one
refit to the next, so a crowd that arrives later is measured by the players before it, and cannot
set the norms by being many.

Made-up wins stay within those norms, since any one of their players might have been lucky. They
show only together, as more luck than so many players could have had.
"""

from collections.abc import Mapping
from typing import NamedTuple, TypedDict

import numpy as np
from scipy.special import logsumexp
from scipy.stats import chi2, false_discovery_control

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
    passed = _within(sample, losses, norms_of(sample, losses, among & passed))
    for each in losses.values():
        chances = _chances_of_bias(sample, each, among & passed)
        tested = ~np.isnan(chances)
        passed[tested] = false_discovery_control(chances[tested]) > _FALSE_DISCOVERIES
    return passed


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
