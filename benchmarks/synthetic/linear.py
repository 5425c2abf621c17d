"""Random games with one stated linear equation, for judging solvers."""

import numpy as np

from flowband import Game


def linear_game(knobs, seed):
    """The target lies from a fifth of one adjustment's reach away to a little beyond it."""
    rng = np.random.default_rng(seed)
    slopes = {f"k{i}": float(rng.normal() * rng.lognormal(0, 0.5)) for i in range(knobs)}
    knob = {"type": "int", "min": 0, "max": 10, "initial": 5, "max_change": 1}
    reach = sum(map(abs, slopes.values()))
    aim = 5 * sum(slopes.values()) + float(rng.choice([-1, 1]) * rng.uniform(0.2, 1.1)) * reach
    return Game(
        knobs=dict.fromkeys(slopes, knob),
        factors={"y": {"caused_by": list(slopes), "coefficients": slopes, "intercept": 0.0}},
        target={"factor": "y", "value": aim},
    )
