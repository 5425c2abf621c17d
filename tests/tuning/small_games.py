"""Small games with known truths, and a loop that plays them."""

import numpy as np

from flowband import CausalModel, Game

ENEMIES = {"type": "int", "min": 1, "max": 20, "initial": 8, "max_change": 3}
SPEED = {"type": "float", "min": 0.0, "max": 10.0, "initial": 5.0}


def counting(knob=None, target=None, **rest):
    """Signs only: more enemies, more deaths."""
    return CausalModel(
        Game(
            knobs={"enemies": ENEMIES | (knob or {})},
            factors={"deaths": {"kind": "count", "caused_by": {"enemies": "+"}}}
            | rest.pop("factors", {}),
            target={"factor": "deaths", "value": 4, "harder": "higher"} | (target or {}),
            **rest,
        )
    )


def line(knob=None, target=None, **rest):
    """Stated: strain = 2 * speed, which starts on its target of 10."""
    strain = {"caused_by": {"speed": "+"}, "coefficients": {"speed": 2.0}, "intercept": 0.0}
    return CausalModel(
        Game(
            knobs={"speed": SPEED | (knob or {})} | rest.pop("knobs", {}),
            factors={"strain": strain} | rest.pop("factors", {}),
            target={"factor": "strain", "value": 10, "harder": "higher"} | (target or {}),
            **rest,
        )
    )


def play(tuner, outcome, rounds, **context):
    """The settings of each round, where `outcome(settings)` gives what is observed."""
    history = []
    for _ in range(rounds):
        history.append(settings := tuner.adjust(**context))
        tuner.observe(outcome(settings))
    return history


def deaths(per_enemy, seed=0):
    rng = np.random.default_rng(seed)
    return lambda settings: {"deaths": int(rng.poisson(per_enemy * settings["enemies"]))}


def strain(slope, noise=0.3, seed=0, scale=1.0):
    rng = np.random.default_rng(seed)
    return lambda s: {"strain": scale * (slope * s["speed"] + rng.normal(0, noise))}
