"""What the simulated players share: a hidden skill that grows with play."""

import math

import numpy as np


def logistic(x):
    return 1 / (1 + math.exp(-x))


class Learner:
    """Skill starts from a standard normal, rises by a gain of the player's own, and wanders."""

    def __init__(self, game, seed):
        self.game = game
        self.rng = rng = np.random.default_rng(seed)
        self.skill = rng.normal()
        self.quirk = rng.normal()
        self.room = game.gain * rng.lognormal(0, 0.4)
        self.rounds = 0

    def expected(self, settings, context):
        return self.game.means(self, settings, context)

    def play(self, settings, context):
        seen = self.game.draw(self, self.expected(settings, context), settings)
        learned = self.room / self.game.learning_rounds
        self.room -= learned
        self.skill += learned + self.game.wander * self.rng.normal()
        self.rounds += 1
        return seen


class SimulatedGame:
    """Subclasses give `description`, `means(player, settings, context)` and `draw`."""

    rounds = 60
    gain = 0.8
    learning_rounds = 30
    wander = 0.02

    def player(self, seed):
        return Learner(self, seed)
