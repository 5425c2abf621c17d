"""`flowband serve --learn` with no one's help, on random games. Simulated.

The service's own classes are driven in this process. Error is the mean distance of a player's true
expected outcome from the target. Develop with FIRST_SEED below 1,000, and report from 20,000.
"""

import os
from contextlib import contextmanager
from functools import cache, partial
from itertools import count, islice
from pathlib import Path
from random import Random
from statistics import fmean, geometric_mean
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import proving
from benchmarks.harness import Figure, run
from flowband import CausalModel
from tests.service.live import Live, Puzzles, RemoteTuner

FIRST_SEED, GAMES = int(os.environ.get("FIRST_SEED", 20_000)), int(os.environ.get("GAMES", 20))
SEEDS = range(FIRST_SEED, FIRST_SEED + GAMES)
PLAYERS, JUDGED = range(1, 260), range(200, 260)
PANEL = [f"panel {each}" for each in range(60)]
GENERATIONS, PLAYERS_A_GENERATION = 10, 25


@contextmanager
def service_for(model):
    with TemporaryDirectory() as folder:
        model.save(path := Path(folder, "game.json"))
        with Live(path, Path(folder, "players.db")) as live:
            yield live


def play(game, live, player, lie=None):
    tuner = RemoteTuner(live, player, lie)
    error = proving.run(game, lambda: tuner, [player]).error
    tuner.leave()
    return error


def at_lead(game, dice, lead):
    measures = game.measures | game.distractions
    return {name: each.draw(lead, dice) for name, each in measures.items()}


def absurd(game, dice, values):
    kinds = {name: each.kind for name, each in game.description.factors.items()}
    return {name: 1 if kinds[name] in ("binary", "share") else 10**9 for name in values}


def backwards(game, dice, values):
    """What a player would do who is as far behind as this one is ahead."""
    accuracy = game.measures["accuracy"]
    lead = (
        np.log(values["accuracy"] / (1 - values["accuracy"])) - accuracy.offset
    ) / accuracy.slope
    return at_lead(game, dice, float(np.clip(-lead, -8, 8)))


LIES = {
    "absurd values": absurd,
    "always superb": lambda game, dice, values: at_lead(game, dice, 4.0),
    "random": lambda game, dice, values: at_lead(game, dice, dice.gauss(0, 3)),
    "backwards": backwards,
    "the outcome alone is false": lambda game, dice, values: (
        values | {(name := game.description.target.factor): at_lead(game, dice, 2.0)[name]}
    ),
}
SKILL_LIES = {
    "always won": lambda given: {"outcome": 1},
    "always lost": lambda given: {"outcome": 0},
    "backwards": lambda given: {"outcome": 1 - given["outcome"]},
    "a thousand losses a row": lambda given: {"outcome": 0, "attempts": 1000},
}


def is_liar(player):
    return player % 20 == 7


@cache
def late_error(seed, lie=None):
    """Of the honest among the 200th player and later."""
    game, errors = proving.ordinary(seed, signals=True), {}
    told = lie and partial(LIES[lie], game, Random(seed))
    with service_for(CausalModel(game.description)) as live:
        for player in PLAYERS:
            errors[player] = play(game, live, player, told if is_liar(player) else None)
            live.learn()
    return {player: errors[player] for player in JUDGED}


def late_skill_error(seed, lie=None):
    puzzles, errors = Puzzles(seed), {}
    with service_for(puzzles.draft()) as live:
        for player in PLAYERS:
            errors[player] = puzzles.play_at(live, player, SKILL_LIES.get(is_liar(player) and lie))
            live.learn()
    return errors


def honest(errors):
    return fmean(errors[player] for player in JUDGED if not is_liar(player))


def from_signs(_):
    ratios = {}
    for seed in SEEDS:
        game = proving.ordinary(seed, signals=True)
        rival = proving.run(game, partial(proving.UntunedStaircase, game.description), JUDGED)
        ratios[seed] = fmean(late_error(seed).values()) / rival.error
    worst = max(ratios, key=ratios.get)
    yield Figure(
        f"From signs, players 200 to 259: error over the staircase's, {GAMES} games",
        geometric_mean(ratios.values()),
        at_most=0.4,
        detail=f"worst {ratios[worst]:.2f} (seed {worst})",
    )


def false_results(_):
    """In each game one player in 20 lies, all in the same way."""
    for kind, lies, error, seeds in [
        ("Causal", LIES, late_error, SEEDS),
        ("Skill", SKILL_LIES, late_skill_error, SEEDS[: max(GAMES * 2 // 5, 4)]),
    ]:
        ratios = {lie: [] for lie in lies}
        for seed in seeds:
            lie = list(lies)[seed % len(lies)]
            ratios[lie].append(honest(error(seed, lie)) / honest(error(seed)))
        every = [each for some in ratios.values() for each in some]
        by_lie = ", ".join(f"{lie} {geometric_mean(v):.2f}" for lie, v in ratios.items() if v)
        yield Figure(
            f"{kind}, 5% false: honest players' error over that with none, {len(every)} games",
            geometric_mean(every),
            at_most=1.1,
            detail=f"worst {max(every):.2f}; {by_lie}",
        )


def made_up_wins(_):
    """The lie that is hardest to see: the signals are true, and a win says little."""
    games = ((seed, proving.ordinary(seed, signals=True).description) for seed in count(FIRST_SEED))
    with_wins = (seed for seed, game in games if game.factors[game.target.factor].kind == "binary")
    ratios = [
        honest(late_error(seed, "the outcome alone is false")) / honest(late_error(seed))
        for seed in islice(with_wins, GAMES)
    ]
    yield Figure(
        f"5% make up wins: honest players' error over that with none, {GAMES} games",
        geometric_mean(ratios),
        at_most=1.1,
        detail=f"worst {max(ratios):.2f}",
    )


def causal_lineage(seed):
    game = proving.wide(seed)

    def errors(model):
        return np.abs(proving.run(game, model.tuner, PANEL).misses).mean(axis=1)

    def levels(model):
        return {each for given in model.game.context.values() for each in given.choices}

    return CausalModel(game.description), partial(play, game), errors, levels


def skill_lineage(seed):
    puzzles = Puzzles(seed)
    errors = partial(puzzles.errors, players=PANEL)
    return puzzles.draft(), puzzles.play_at, errors, lambda model: set(model.challenges)


def generations(_):
    """After each refit the model in service meets the same 60 players, who are in no log."""
    with_levels = (seed for seed in count(FIRST_SEED) if proving.wide(seed).levels)
    games = max(GAMES * 2 // 5, 1)
    for kind, lineage, seeds in [
        ("Causal", causal_lineage, islice(with_levels, games)),
        ("Skill", skill_lineage, SEEDS[:games]),
    ]:
        histories, lost = [], 0
        for seed in seeds:
            start, play_one, errors, levels = lineage(seed)
            with service_for(start) as live:
                history = [np.array(errors(live.served.model))]
                for generation in range(GENERATIONS):
                    for each in range(PLAYERS_A_GENERATION):
                        play_one(live, generation * PLAYERS_A_GENERATION + each)
                    known = levels(live.served.model)
                    swapped = live.refit()["version"]
                    history.append(np.array(errors(live.served.model)) if swapped else history[-1])
                    lost += len(known - levels(live.served.model))
            histories.append(history)
        means = np.mean(histories, axis=2)
        steps = np.diff(histories, axis=1)
        swaps = steps[steps.any(axis=2)]
        deviations = swaps.mean(axis=1) / swaps.std(axis=1, ddof=1) * np.sqrt(len(PANEL))
        course = " ".join(f"{each:.2f}" for each in np.exp(np.log(means / means[:, :1]).mean(0)))
        yield Figure(
            f"{kind}, {games} games: error at generation 10 over that at 0",
            geometric_mean(means[:, -1] / means[:, 0]),
            at_most=1,
            detail=course,
        )
        yield Figure(
            f"{kind}: swaps that raised the error by over 3 standard errors",
            int((deviations > 3).sum()),
            at_most=0,
            detail=f"of {len(swaps)}; largest rise {(means[:, 1:] / means[:, :-1]).max() - 1:.1%}",
        )
        yield Figure(f"{kind}: levels lost", lost, at_most=0)


if __name__ == "__main__":
    run(from_signs, false_results, made_up_wins, generations)
