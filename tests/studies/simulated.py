"""Simulated studies with planted truths."""

import numpy as np
import pandas as pd

from flowband.studies.inference.sample import Column, Sample
from flowband.tuning.description import Game
from flowband.tuning.godmode import initialize_model


def owners(rng, players, rows=20, heavy=False):
    """The player of each row. Heavy tails give most players a few rows, and some thousands."""
    sizes = np.full(players, rows)
    if heavy:
        sizes = np.minimum(np.ceil(rng.pareto(1.1, players) * rows / 3), 100 * rows).astype(int)
    return np.repeat(np.arange(players), sizes)


def clustered(rng, who):
    """Noise of variance 1, half of it between players."""
    return (rng.normal(size=who.max() + 1)[who] + rng.normal(size=len(who))) / np.sqrt(2)


def as_sample(frame):
    columns = {}
    for name, cells in frame.drop(columns="player").items():
        if pd.api.types.is_numeric_dtype(cells):
            columns[name] = Column(cells.to_numpy(float))
        else:
            codes, levels = pd.factorize(cells, sort=True)
            columns[name] = Column(codes, tuple(levels))
    return Sample(frame["player"].to_numpy(), columns)


def shooter(**changes):
    """The true graph of `playtest`, with some factors' causes changed."""
    causes = {
        "accuracy": {"speed": "-", "weapon": "?"},
        "deaths": {"accuracy": "-", "enemies": "+"},
        "fair": {"deaths": "-"},
    } | changes
    roles = {"accuracy": "performance", "deaths": "metric", "fair": "rating"}
    return Game(
        knobs={
            "speed": {"type": "float", "min": -9, "max": 9},
            "enemies": {"type": "int", "min": 1, "max": 7},
            "weapon": {"choices": ["single", "triple", "homing"]},
            "colour": {"type": "int", "min": 0, "max": 3},
        },
        factors={name: {"role": roles[name], "caused_by": causes[name]} for name in roles},
        target={"factor": "fair", "value": 5},
    )


def playtest(rng, who):
    """Random settings. `colour` does nothing."""
    speed, enemies = rng.normal(size=len(who)), rng.integers(1, 8, len(who))
    weapon = rng.integers(3, size=len(who))
    accuracy = -0.7 * speed + 0.8 * weapon + clustered(rng, who)
    deaths = -0.7 * accuracy + 0.4 * enemies + clustered(rng, who)
    return pd.DataFrame(
        {
            "player": who,
            "speed": speed,
            "enemies": enemies,
            "weapon": np.array(["single", "triple", "homing"])[weapon],
            "colour": rng.integers(4, size=len(who)),
            "accuracy": accuracy,
            "deaths": deaths,
            "fair": 6 - 0.6 * deaths + clustered(rng, who),
        }
    )


LINEAR = Game(
    knobs={"enemies": {"type": "int", "min": 1, "max": 20, "initial": 8}},
    factors={"damage": {"coefficients": {"enemies": 2.0}, "intercept": 4.0}},
    target={"factor": "damage", "value": 24},
)


def delta_rule_logs(rate, players=20, rounds=60, seed=0):
    """GODMODE's decision logs, for players whose slopes differ from the model's by 30%."""
    rng, logs = np.random.default_rng(seed), {}
    for player in range(players):
        slope, state = 2 * rng.lognormal(0, 0.3), {}
        godmode = initialize_model(LINEAR, state, rates=rate, record=True)
        for _ in range(rounds):
            state["damage"] = 4 + slope * state["enemies"] + rng.normal(0, 2)
            godmode.update_model()
            godmode.update_manipulated_factors()
        logs[str(player)] = godmode.log
    return logs
