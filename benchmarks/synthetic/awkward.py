"""Games that break the assumptions of a generalised linear model, each in its own ways."""

import math
from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy import stats

from benchmarks.synthetic.players import Learner, SimulatedGame, logistic
from flowband.tuning.description import Game


class Swarm(SimulatedGame):
    """Overdispersed counts. Enemies saturate, and speed matters more where there are many."""

    description = Game(
        name="Swarm",
        knobs={
            "enemies": {"type": "int", "min": 1, "max": 20, "initial": 7, "max_change": 4},
            "speed": {"type": "float", "min": 0.5, "max": 2.0, "initial": 1.1, "max_change": 0.4},
            "medkits": {"type": "int", "min": 0, "max": 5, "initial": 2, "max_change": 1},
        },
        factors={
            "hits": {"kind": "count", "caused_by": {"enemies": "+", "speed": "+", "medkits": "-"}}
        },
        target={"factor": "hits", "value": 6, "harder": "higher"},
    )

    def means(self, player, settings, context):
        crowd = settings["enemies"] / (settings["enemies"] + 6)
        threat = 15 * crowd * settings["speed"] ** (0.5 + 1.5 * crowd)
        return {"hits": threat * np.exp(-0.55 * player.skill) / (1 + 0.2 * settings["medkits"])}

    def draw(self, player, means, settings):
        return {"hits": int(player.rng.poisson(means["hits"] * player.rng.gamma(5, 1 / 5)))}

    def likelihood(self, seen, means):
        return stats.nbinom.pmf(seen["hits"], 5, 5 / (5 + means["hits"]))


class Duel(SimulatedGame):
    """Wins and losses, with a floor and a ceiling. The two knobs multiply."""

    description = Game(
        name="Duel",
        knobs={
            "aim": {"type": "float", "min": 0.1, "max": 1.0, "initial": 0.5},
            "health": {"type": "int", "min": 20, "max": 200, "initial": 90},
        },
        factors={"won": {"kind": "binary", "caused_by": {"aim": "-", "health": "-"}}},
        target={"factor": "won", "value": 0.65, "harder": "lower"},
    )

    def means(self, player, settings, context):
        threat = math.log(settings["aim"] * settings["health"] / 45)
        edge = 0.5 + 1.2 * player.skill - 1.8 * np.exp(0.2 * player.quirk) * threat
        return {"won": 0.04 + 0.92 * logistic(edge)}

    def draw(self, player, means, settings):
        return {"won": int(player.rng.random() < means["won"])}

    def likelihood(self, seen, means):
        return means["won"] if seen["won"] else 1 - means["won"]


class Racer(Learner):
    """Once, at a round of their own, the knack comes, or the controller passes to a friend."""

    def __init__(self, game, seed, crowd=None):
        super().__init__(game, seed, crowd)
        self.steady = np.full(crowd or (), True)

    def learn(self):
        """The turning point is equally likely to be any round from the 10th to the 49th."""
        super().learn()
        if 10 <= self.rounds < 50:
            turns = self.steady & (self.rng.random(self.crowd) < 1 / (50 - self.rounds))
            self.skill += turns * np.where(self.rng.random(self.crowd) < 2 / 3, 1.2, -1.2)
            self.steady = self.steady & ~turns


class Rally(SimulatedGame):
    """A positive time with a floor and rare crashes, and a sudden change of skill."""

    description = Game(
        name="Rally",
        knobs={
            "bends": {"type": "int", "min": 2, "max": 24, "initial": 11, "max_change": 5},
            "grip": {"type": "float", "min": 0.3, "max": 1.0, "initial": 0.65, "max_change": 0.2},
            "weather": {"choices": ["dry", "rain", "snow"], "initial": "rain"},
        },
        factors={
            "lap": {"kind": "positive", "caused_by": {"bends": "+", "grip": "-", "weather": "+"}}
        },
        target={"factor": "lap", "value": 60, "harder": "higher"},
    )
    slip: ClassVar = {"dry": 1.0, "rain": 1.25, "snow": 1.9}
    gain = 0.4

    def player(self, seed, crowd=None):
        return Racer(self, seed, crowd)

    def means(self, player, settings, context):
        slide = 1 + (self.slip[settings["weather"]] / settings["grip"] - 1) * 0.6
        return {"lap": 25 + 3.4 * settings["bends"] ** 0.8 * slide * np.exp(-0.4 * player.skill)}

    def draw(self, player, means, settings):
        crash = 1.8 if player.rng.random() < 0.04 else 1.0
        return {"lap": means["lap"] * player.rng.gamma(60, 1 / 60) * crash / 1.032}

    def likelihood(self, seen, means):
        scale = means["lap"] / 1.032 / 60
        clean, crashed = (stats.gamma.pdf(seen["lap"], 60, scale=scale * k) for k in (1.0, 1.8))
        return 0.96 * clean + 0.04 * crashed


class Gallery(SimulatedGame):
    """A chain: the knobs set a saturating accuracy, and that sets a noisy count of escapes."""

    description = Game(
        name="Gallery",
        knobs={
            "size": {"type": "float", "min": 10, "max": 60, "initial": 30, "max_change": 10},
            "pace": {"type": "float", "min": 1, "max": 5, "initial": 2.5, "max_change": 1},
            "targets": {"type": "int", "min": 6, "max": 16, "initial": 10, "max_change": 2},
        },
        factors={
            "accuracy": {"role": "performance", "caused_by": {"size": "+", "pace": "-"}},
            "escapes": {"kind": "count", "caused_by": {"accuracy": "-", "targets": "+"}},
        },
        target={"factor": "escapes", "value": 3, "harder": "higher"},
    )

    def means(self, player, settings, context):
        ease = math.log(settings["size"] / 12 / settings["pace"])
        accuracy = logistic(0.4 + 0.8 * player.skill + 1.5 * np.exp(0.2 * player.quirk) * ease)
        return {"accuracy": accuracy, "escapes": settings["targets"] * (1 - accuracy)}

    def draw(self, player, means, settings):
        accuracy = player.rng.beta(30 * means["accuracy"], 30 * (1 - means["accuracy"]))
        escapes = int(player.rng.binomial(settings["targets"], 1 - accuracy))
        return {"accuracy": float(accuracy), "escapes": escapes}

    def likelihood(self, seen, means):
        return stats.beta.pdf(seen["accuracy"], 30 * means["accuracy"], 30 - 30 * means["accuracy"])


class Arena(SimulatedGame):
    """The game of examples/arena: five levels, of which the last has a boss."""

    description = Game.load(Path(__file__).parents[2] / "examples" / "arena" / "game.toml")
    rounds = 40
    weapons: ClassVar = {"single": 1.0, "triple": 0.72, "homing": 0.5}
    levels: ClassVar = {"1": 0.7, "2": 0.9, "3": 1.0, "4": 1.2, "5": 1.8}

    def context(self, round):
        return {"level": str(round % 5 + 1)}

    def means(self, player, settings, context):
        threat = 0.6 * settings["enemies"] ** 0.95 * self.weapons[settings["weapon"]]
        return {"deaths": threat * self.levels[context["level"]] * np.exp(-0.5 * player.skill)}

    def draw(self, player, means, settings):
        return {"deaths": int(player.rng.poisson(means["deaths"] * player.rng.gamma(12, 1 / 12)))}

    def likelihood(self, seen, means):
        return stats.nbinom.pmf(seen["deaths"], 12, 12 / (12 + means["deaths"]))
