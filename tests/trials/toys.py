"""Games small enough that the right figures can be worked out by hand."""

import numpy as np

from flowband import Game


class Dial:
    """The score is `up - down / 2 + bias`, where the bias is uniform from -2 to 2."""

    description = Game(
        name="Dial",
        knobs={
            "up": {"type": "float", "min": 0, "max": 10, "initial": 2, "max_change": 3},
            "down": {"type": "int", "min": 0, "max": 4, "max_change": 1},
        },
        factors={"score": {"caused_by": {"up": "+", "down": "-"}}},
        target={"factor": "score", "value": 4, "harder": "lower"},
    )
    rounds = 12

    def player(self, seed):
        return Turner(seed)


class Turner:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.bias = self.rng.uniform(-2, 2)

    def expected(self, settings, context):
        return {"score": settings["up"] - settings["down"] / 2 + self.bias}

    def play(self, settings, context):
        return {"score": self.expected(settings, context)["score"] + self.rng.normal(0, 0.3)}


class Quiz:
    """Questions of rising difficulty, whose truth comes by replay."""

    challenges = tuple(f"q{level}" for level in (5, 0, 9, 3, 7, 1, 8, 2, 6, 4))
    target = 0.6
    rounds = 10
    replays = 3

    def player(self, seed):
        return Pupil(seed)


class Pupil:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.skill = self.rng.normal(5, 2)

    def replay(self, challenge, seed):
        chance = 1 / (1 + np.exp(0.6 * (int(challenge[1:]) - self.skill)))
        return np.random.default_rng(seed).binomial(40, chance) / 40

    def play(self, challenge):
        return self.replay(challenge, self.rng.integers(2**31))


def with_players(kind, **members):
    """Dial, with other players."""
    return type("Variant", (Dial,), {"player": lambda self, seed: kind(seed), **members})()
