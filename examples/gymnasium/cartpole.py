"""A Gymnasium environment as a game for `flowband simulate`. It needs `pip install gymnasium`.

    flowband simulate examples/gymnasium/cartpole.py:CartPole --effort 0.05 --players 40

The knobs are attributes of the environment, and a player is a policy with a shaky hand.
"""

import gymnasium
import numpy as np

from flowband import Game

LONGEST = 200


class CartPole:
    description = Game(
        name="CartPole",
        knobs={
            "force_mag": {"type": "float", "min": 6, "max": 40, "initial": 18},
            "tau": {"type": "float", "min": 0.01, "max": 0.05, "initial": 0.025},
        },
        factors={
            "steps": {
                "kind": "positive",
                "cutoff": LONGEST,
                "caused_by": {"force_mag": "-", "tau": "-"},
            }
        },
        target={"factor": "steps", "value": 50, "harder": "lower"},
    )
    rounds = 15
    replays = 6

    def player(self, seed):
        return Balancer(seed)


class Balancer:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.slips = self.rng.uniform(0.1, 0.35)
        self.env = gymnasium.make("CartPole-v1", max_episode_steps=LONGEST)

    def play(self, settings, context):
        result = self.replay(settings, context, int(self.rng.integers(2**31)))
        self.slips *= 0.99
        return result

    def replay(self, settings, context, seed):
        """One episode. All its luck comes from `seed`, and it leaves the player as they were."""
        for name, value in settings.items():
            setattr(self.env.unwrapped, name, value)
        hand = np.random.default_rng([seed, 1])
        (state, _), steps, over = self.env.reset(seed=seed), 0, False
        while not over:
            push_right = state[2] + 0.3 * state[3] > 0
            action = int(push_right != (hand.random() < self.slips))
            state, _, fell, timed_out, _ = self.env.step(action)
            steps, over = steps + 1, fell or timed_out
        return {"steps": steps}
