"""Players on the equations of a GODMODE file, who differ, learn and give noisy signals."""

import numpy as np

DIFFERENCE = 0.3
NOISE = 0.3
SECONDS_A_ROUND = 15


class ThesisGame:
    """Five rounds of five minutes, observed each second and adjusted every fifteen, as in 4.2.

    Each player's coefficients differ from the file's by 30%, but for those of fairness itself.
    Each signal has noise of 30% of its size at the initial settings. Practice is worth about half
    a point of fairness. Players rate fairness only where `rated`, as in a playtest.
    """

    rounds = 100

    def __init__(self, description, rated=False):
        self.description, self.rated = description, rated
        self.factors = list(description.order())
        self.top = self.factors.index(description.target.factor)
        self.inputs = [
            (name, choice)
            for name, knob in description.knobs.items()
            for choice in knob.choices or [None]
        ]
        self.direct = np.array(
            [[*self._row(n, self.inputs), description.factors[n].intercept] for n in self.factors]
        )
        self.links = np.array(
            [self._row(n, [(c, None) for c in self.factors]) for n in self.factors]
        )
        spread = np.linalg.inv(np.eye(len(self.factors)) - self.links)
        initial = {name: knob.initial for name, knob in description.knobs.items()}
        self.sizes = abs(spread @ self.direct @ self.encode(initial))
        self.sizes[self.top] = 0.0
        helps = np.sign(spread[self.top]) * self.sizes
        self.practice = 0.5 * helps / (spread[self.top] @ helps)

    def _row(self, name, inputs):
        stated = self.description.factors[name].coefficients
        return [
            stated.get(cause, 0.0) if choice is None else stated.get(cause, {}).get(choice, 0.0)
            for cause, choice in inputs
        ]

    def encode(self, settings):
        values = (
            settings[n] if choice is None else settings[n] == choice for n, choice in self.inputs
        )
        return np.array([*values, 1.0], dtype=float)

    def player(self, seed):
        return ThesisPlayer(self, seed)


class ThesisPlayer:
    def __init__(self, game, seed):
        self.game = game
        self.rng = rng = np.random.default_rng(seed)
        differs = DIFFERENCE * (np.arange(len(game.factors)) != game.top)[:, None]
        self.direct = game.direct * (1 + differs * rng.normal(size=game.direct.shape))
        links = game.links * (1 + differs * rng.normal(size=game.links.shape))
        self.spread = np.linalg.inv(np.eye(len(links)) - links)
        self.room = game.practice * rng.lognormal(0, 0.4)

    def _means(self, settings):
        return self.spread @ (self.direct @ self.game.encode(settings))

    def expected(self, settings, context):
        return dict(zip(self.game.factors, self._means(settings).tolist(), strict=True))

    def least_miss(self, adjustments):
        """No controller can do better: the distance of the target from all that is in reach."""
        game = self.game.description
        initial = {name: knob.initial for name, knob in game.knobs.items()}
        low = high = start = self._means(initial)[self.game.top]
        for name, knob in game.knobs.items():
            ends = knob.choices or np.clip(
                knob.initial + np.array([-1, 1]) * adjustments * knob.max_change, knob.min, knob.max
            )
            changes = [self._means(initial | {name: end})[self.game.top] - start for end in ends]
            low, high = low + min(changes), high + max(changes)
        return max(low - game.target.value, game.target.value - high, 0.0)

    def play(self, settings, context):
        game = self.game
        noise = self.rng.normal(size=(SECONDS_A_ROUND, len(game.factors))) * NOISE * game.sizes
        signals = self._means(settings) + noise @ self.spread.T
        seconds = [dict(zip(game.factors, row, strict=True)) for row in signals.tolist()]
        ratings = [second.pop(game.factors[game.top]) for second in seconds]
        if game.rated:
            seconds[-1][game.factors[game.top]] = ratings[-1] + self.rng.normal(0, 0.5)
        self.direct[:, -1] += self.room / 50
        self.room -= self.room / 50
        return seconds
