"""The three reference games, played by bots: how near the target, and how fast.

The three trials take some minutes each on one core, nearly all of it spent tuning the rivals.
"""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, run
from flowband.games import GAMES, load_game
from flowband.games.hosting import Sitting
from flowband.trials import Simulation, simulate

PLAYERS = 100
SEED = 2027
"""The games were designed on seeds 0 and 1."""
FRAME = 1 / 60


def trial(name: str, playtesters: int, effort: float, players: int = PLAYERS) -> Simulation:
    return simulate(name, players=players, playtesters=playtesters, effort=effort, seed=SEED)


def ratios(name: str, result: Simulation) -> Iterator[Figure]:
    ours, *others = result.scores
    yield Figure(f"{name}: Flowband's error", ours.error, detail=f"in {result.factor}")
    follower = min(map(result.score, ("Tuned staircase", "Tuned Elo")), key=lambda each: each.error)
    bounds = {"Fixed settings": 0.5, follower.name: 0.7, "Thesis's method": 0.5}
    for score in others:
        low, high = score.ratio_interval
        detail = f"theirs {score.error:.3g}; 95% interval {low:.2f} to {high:.2f}"
        label = f"{name}: as a share of {score.name!r}"
        yield Figure(label, score.ratio, at_most=bounds.get(score.name), detail=detail)


def slime(data: Path | None) -> Iterator[Figure]:
    yield from ratios("slime", trial("slime", 150, effort=1))


def starfighter(data: Path | None) -> Iterator[Figure]:
    yield from ratios("starfighter", trial("starfighter", 60, effort=0.15, players=60))


def spells(data: Path | None) -> Iterator[Figure]:
    result = trial("spells", 300, effort=1)
    yield from ratios("spells", result)
    fixed = best_fixed_sequence()
    label = "spells: as a share of the best fixed sequence of battles"
    yield Figure(label, result.scores[0].error / fixed, at_most=0.5, detail=f"theirs {fixed:.3g}")


def best_fixed_sequence() -> float:
    """The error of one run of battles for all, each the best at its step for 40 other bots.

    One battle played eleven times cannot follow a curve, so this is the fairer fixed rival.
    """
    game = load_game("spells")
    tuning = [game.player(seed) for seed in range(40)]
    judged = [game.player(seed) for seed in range(SEED, SEED + PLAYERS)]
    misses = []
    for target in game.target.sample(game.rounds):
        best = min(
            game.challenges,
            key=lambda each: sum(abs(bot.expected(each, 100) - target) for bot in tuning),
        )
        misses += [abs(bot.expected(best) - target) for bot in judged]
        for bot in tuning + judged:
            bot.play(best)
    return float(np.mean(misses))


def speed(data: Path | None) -> Iterator[Figure]:
    """Whole tuned sittings, with each call into Flowband timed as the game makes it."""
    for name in GAMES:
        game = load_game(name)
        model = game.host.load_model()
        sit(game, model, 0)
        runs = [[sit(game, model, seed) for seed in range(1, 6)] for _ in range(3)]
        pace = max(sum(each[0] for each in run) / sum(each[1] for each in run) for run in runs)
        yield Figure(f"{name}: times real time, tuned and headless", pace, at_least=200)
        # A call's time is its best of three identical runs, which leaves out the machine's hiccups.
        means = {}
        for call in runs[0][0][2]:
            times = [np.concatenate([each[2][call] for each in run]) for run in runs]
            means[call], slowest = np.min(times, axis=0).mean(), float(np.min(times, axis=0).max())
            label = f"{name}: slowest {call}, as a share of a 60 Hz frame"
            in_play = call != "plan"  # A plan is made between battles, behind a title card.
            bound = 0.1 if in_play else None
            yield Figure(label, slowest / FRAME, at_most=bound, detail=f"{slowest * 1e6:,.0f} us")
        if "adjust" in means:
            both = float(means["observe"] + means["adjust"])
            label = f"{name}: a mean observe and adjust, as a share of a frame"
            yield Figure(label, both / FRAME, at_most=0.1, detail=f"{both * 1e6:,.0f} us")


def sit(game, model, seed: int) -> tuple[float, float, dict[str, list[float]]]:
    """The seconds played, the seconds that took, and the time of each call."""
    calls: dict[str, list[float]] = {}
    bot, host = game.player(seed), game.host(Sitting(model=Timed(model, calls), seed=seed))
    played, start = 0.0, time.perf_counter()
    for _ in range(host.rounds):
        host.begin()
        bot.sit(host)
        host.end()
        played += host.seconds
    return played, time.perf_counter() - start, calls


class Timed:
    """Stands in for a model, and for the tuner or player that it gives, timing their calls."""

    def __init__(self, inner: object, calls: dict[str, list[float]]) -> None:
        self._inner, self._calls = inner, calls

    def __getattr__(self, name: str) -> object:
        member = getattr(self._inner, name)
        if name in ("tuner", "player"):
            return lambda **options: Timed(member(**options), self._calls)
        if name not in ("observe", "adjust", "explain", "plan"):
            return member

        def timed(*arguments: object, **options: object) -> object:
            start = time.perf_counter()
            result = member(*arguments, **options)
            self._calls.setdefault(name, []).append(time.perf_counter() - start)
            return result

        return timed


if __name__ == "__main__":
    run(slime, starfighter, spells, speed)
