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


def log_odds(chance: Array) -> Array:
    held = np.clip(chance, 1e-3, 1 - 1e-3)
    return np.log(held / (1 - held))
