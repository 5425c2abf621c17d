"""A puzzle game of many levels in a fixed order, of uneven difficulty, with one knob."""

import numpy as np

from benchmarks.synthetic.players import SimulatedGame, logistic
from flowband.tuning.description import Game


class Puzzle(SimulatedGame):
    """Each level is played once, with extra moves granted before it starts."""

    description = Game(
        name="Puzzle",
        knobs={"extra_moves": {"type": "int", "min": -12, "max": 12, "initial": 0}},
        context={"level": {}},
        factors={"won": {"kind": "binary", "caused_by": {"extra_moves": "+", "level": "?"}}},
        target={"factor": "won", "value": 0.7, "harder": "lower"},
    )
    learning_rounds = 400
    wander = 0.004

    def __init__(self, levels=2000):
        self.rounds = levels
        uneven = np.random.default_rng(0).normal(0, 0.7, levels) + np.linspace(0, 0.6, levels)
        self.difficulty = {str(level + 1): each for level, each in enumerate(uneven.tolist())}

    def context(self, round):
        return {"level": str(round + 1)}

    def means(self, player, settings, context):
        ease = 0.8 + 0.5 * player.skill - self.difficulty[context["level"]]
        return {"won": logistic(ease + 0.22 * settings["extra_moves"])}

    def draw(self, player, means, settings):
        return {"won": int(player.rng.random() < means["won"])}
