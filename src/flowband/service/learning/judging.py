"""Whether a new model is better than the one in service, on players who are in no fit."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from flowband import SkillModel
from flowband.core.arrays import Array, Mask
from flowband.fitting.loading import Model
from flowband.service.learning.losses import Losses
from flowband.service.learning.sample import PlayerSample
from flowband.service.learning.screening import Norms

FEWEST_JUDGES = 5
_SURE_BETTER, _SURE_WORSE = 0.8, 0.95
"""The first is mild, since a refit has all that the old model had and more."""
_SURE_OVERTURNED = 0.99
_LONGEST_VOTE = 100
"""A judge with more rows than this counts for no more."""
_OLDEST_ROW = 0.1
"""Its weight, beside the latest. A model is wanted for the game as it is now."""
_WORST_ROW = 50
"""In usual rows' deviances."""


class RefitVerdict(NamedTuple):
    better: bool
    judges: int
    gain: float
    """The share of the old model's deviance that the new one saves."""
    factor: str
    error: float
    error_before: float
    """Root mean squares for `factor`, in the game's units."""


def is_judge(alias: str) -> bool:
    """One player in four, for good."""
    return int(alias[-2:], 16) % 4 == 0


def aimed_at(model: Model) -> list[str]:
    """The measured factors that the targets are, or are derived from."""
    if isinstance(model, SkillModel):
        return ["outcome"]
    game = model.game
    names = [target.factor for target in game.targets]
    for name in names:
        names += game.derived[name].of if name in game.derived else ()
    return names


def judge(
    sample: PlayerSample,
    rows: Mask,
    old: Mapping[str, Losses],
    new: Mapping[str, Losses],
    norms: Norms,
    aims: list[str],
    overturns: bool,
) -> RefitVerdict:
    """The new model must be better over all, and not shown to be worse at what is aimed at.

    Precise signals tell two models apart long before a noisy outcome does, so they have half the
    say. But play that is on target is forecast as well with the knobs' effects wrong, and signals
    cannot show that. So a model that `overturns` them must be clearly better at the aim itself.
    Each player is one observation, since their rows are not independent.
    """
    lengths = np.bincount(sample.owners[rows], minlength=len(sample.players))
    judges = lengths > 0
    votes = np.minimum(_LONGEST_VOTE / lengths[judges], 1.0)
    weights, times = np.zeros(len(sample)), sample.received[rows]
    weights[rows] = _OLDEST_ROW ** (1 - np.searchsorted(np.sort(times), times) / len(times))
    names = [name for name in old if name in norms["factors"] and rows[old[name].rows].any()]
    aims = [name for name in aims if name in names] or names
    signals = [name for name in names if name not in aims]

    def totals(losses: Mapping[str, Losses], factors: list[str]) -> Array:
        total = np.zeros(len(lengths))
        for name in factors:
            places, deviances = losses[name].rows, losses[name].deviances
            held = np.minimum(deviances / norms["factors"][name]["unit"], _WORST_ROW)
            total += np.bincount(sample.owners[places], held * weights[places], len(total))
        return np.asarray(total[judges] * votes / max(len(factors), 1))

    def error(losses: Losses) -> float:
        return float(np.sqrt(np.average(losses.errors**2, weights=weights[losses.rows])))

    aimed, aimed_before = totals(new, aims), totals(old, aims)
    after, before = aimed + totals(new, signals), aimed_before + totals(old, signals)
    better = _above_0(before - after, _SURE_BETTER)
    if overturns:
        better &= _above_0(aimed_before - aimed, _SURE_OVERTURNED)
    return RefitVerdict(
        better and not _above_0(aimed - aimed_before, _SURE_WORSE),
        int(judges.sum()),
        float(1 - after.sum() / max(before.sum(), 1e-9)),
        aims[0],
        error(new[aims[0]]),
        error(old[aims[0]]),
    )


def _above_0(differences: Array, sure: float) -> bool:
    count = len(differences)
    margin = stdtrit(count - 1, sure) * differences.std(ddof=1) / np.sqrt(count)
    return bool(differences.mean() > margin)
