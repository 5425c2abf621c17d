"""A simulated log in the shape of the paper's: learners casting spells through battles."""

import numpy as np

SPELLS = ["fire", "water", "acid", "ice", "lightning", "earth", "force", "undeath"]


def battles(players=32, count=11, casts=8, seed=0):
    """Columns of a log, with each row's true expected outcome, which is graded 0, 1 or 2.

    Players differ in where they start, and in how fast they learn each half of the spells.
    """
    rng = np.random.default_rng(seed)
    player, battle, _ = np.indices((players, count, casts)).reshape(3, -1)
    spell = rng.integers(len(SPELLS), size=len(player))
    start, pace = rng.uniform(0.05, 0.35, players), rng.uniform(0, 0.6, (players, 2))
    chance = start[player] + pace[player, spell % 2] * (1 - np.exp(-battle / 4))
    return {
        "player": player,
        "battle": battle + 1,
        "challenge": [f"{SPELLS[each]} imp" for each in spell],
        "skill": [SPELLS[each] for each in spell],
        "outcome": rng.binomial(2, chance),
        "expected": 2 * chance,
    }
