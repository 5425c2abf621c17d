"""A controller that knows a simulated game's true equations, and everything but who is playing.

It is a particle filter over the game's own players, and each round it takes the settings with the
least expected miss. It does not plan ahead, so it is near the best possible rather than a bound.
"""

import numpy as np

PARTICLES = 1500
TRIES = 60


class Oracle:
    def __init__(self, course, traits):
        self.course, self.game = course, course.game
        self.crowd = self.game.player(0, PARTICLES)
        self.rng = np.random.default_rng(1)
        self.before = None

    def choose(self, turn):
        def miss(settings):
            means = self.crowd.expected(settings, turn.context)
            return abs(means[self.course.factor] - turn.target).mean()

        # Like the staircase, it may start anywhere, and then keeps to each knob's largest change.
        best = self.before or self.course.random_action(self.rng)
        least = miss(best)
        for _ in range(TRIES if self.before else 10 * TRIES):
            settings = self._near(best, 10 ** self.rng.uniform(-2, -0.3))
            if (found := miss(settings)) < least:
                best, least = settings, found
        self.before = best
        return best

    def _near(self, settings, reach):
        near = dict(settings)
        for name, knob in self.course.description.knobs.items():
            if knob.choices:
                if self.rng.random() < 0.3:
                    near[name] = knob.choices[self.rng.integers(len(knob.choices))]
                continue
            low, high = knob.min, knob.max
            if self.before and knob.max_change:
                low = max(low, self.before[name] - knob.max_change)
                high = min(high, self.before[name] + knob.max_change)
            value = near[name] + self.rng.normal() * reach * (knob.max - knob.min)
            near[name] = min(max(round(value) if knob.type == "int" else value, low), high)
        return near

    def observe(self, action, turn, observations):
        means = self.crowd.expected(action, turn.context)
        weights = np.cumsum(self.game.likelihood(observations[0], means) + 1e-300)
        marks = (np.arange(PARTICLES) + self.rng.random()) / PARTICLES * weights[-1]
        kept = np.searchsorted(weights, marks)
        for name, value in vars(self.crowd).items():
            if isinstance(value, np.ndarray):
                setattr(self.crowd, name, value[kept])
        self.crowd.learn()
