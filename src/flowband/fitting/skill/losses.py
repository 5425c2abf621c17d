"""How forecasts are scored, and the simplest forecast of all."""

import numpy as np

from flowband.core.arrays import Array
from flowband.fitting.skill.plays import Plays

_SUREST = 1e-7
_PRIOR_PLAYS = 2.0


def row_losses(expected: Array, outcomes: Array, chances: bool) -> Array:
    """Log loss for chances, and squared error otherwise."""
    if not chances:
        return (expected - outcomes) ** 2
    chance = np.clip(expected, _SUREST, 1 - _SUREST)
    return -(outcomes * np.log(chance) + (1 - outcomes) * np.log1p(-chance))


def challenge_means(plays: Plays, outcomes: Array) -> Array:
    """Each challenge's mean, drawn a little towards the mean of all, which comes last."""
    overall = np.average(outcomes, weights=plays.attempts)
    sums = plays.by_challenge(outcomes * plays.attempts) + _PRIOR_PLAYS * overall
    return np.append(sums / (plays.by_challenge(plays.attempts) + _PRIOR_PLAYS), overall)


def worth(plays: Plays) -> float:
    """The coin tosses that one grade is worth: more, by as much as it scatters less."""
    if plays.scale.binary or not plays.scale.bounded:
        return 1.0
    means = challenge_means(plays, plays.standard)[plays.challenges]
    coin, scatter = np.mean(means * (1 - means)), np.mean((plays.standard - means) ** 2)
    return float((coin + 1e-3) / (scatter + 1e-3))


def log_odds(chance: Array) -> Array:
    held = np.clip(chance, 1e-3, 1 - 1e-3)
    return np.log(held / (1 - held))
