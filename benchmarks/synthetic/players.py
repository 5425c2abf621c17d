"""What the simulated players share: a hidden skill that grows with play."""

import numpy as np


def logistic(x):
    return 1 / (1 + np.exp(-x))


class Learner:
    """Skill starts from a standard normal, rises by a gain of the player's own, and wanders.

    With a `crowd`, each number is an array of that many players' numbers.
    """

    def __init__(self, game, seed, crowd=None):
        self.game, self.crowd = game, crowd
        self.rng = rng = np.random.default_rng(seed)
        self.skill = rng.normal(size=crowd)
        self.quirk = rng.normal(size=crowd)
        self.room = game.gain * rng.lognormal(0, 0.4, crowd)
        self.rounds = 0

    def expected(self, settings, context):
        return self.game.means(self, settings, context)

    def play(self, settings, context):
        seen = self.game.draw(self, self.expected(settings, context), settings)
        self.learn()
        return seen

    def learn(self):
        learned = self.room / self.game.learning_rounds
        self.room -= learned
        self.skill += learned + self.game.wander * self.rng.normal(size=self.crowd)
        self.rounds += 1


class SimulatedGame:
    """Subclasses give `description`, `means` and `draw`; and for the oracle, `likelihood`."""

    rounds = 60
    gain = 0.8
    learning_rounds = 30
    wander = 0.02

    def player(self, seed, crowd=None):
        return Learner(self, seed, crowd)
