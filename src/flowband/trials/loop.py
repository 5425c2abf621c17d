"""The closed loop: a controller chooses, a player plays, and the controller sees the result."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import pairwise
from multiprocessing.reduction import ForkingPickler
from typing import Any, NamedTuple, Protocol
from zlib import crc32

import numpy as np

from flowband.core.arrays import Array
from flowband.trials.course import Action, Course, Turn
from flowband.trials.protocol import Settings, users_code

_PLAYERS_A_TASK = 12


class Controller(Protocol):
    """Keeps one player on target."""

    def choose(self, turn: Turn) -> Action: ...
    def observe(self, action: Action, turn: Turn, observations: list[Any]) -> None: ...


Method = Callable[[Course, Settings], Controller]
"""Gives a new controller for a course and a player's traits."""


class Runs(NamedTuple):
    """A row for each player: the true expected outcome by round, and the mean movement."""

    expected: Array
    movement: Array


def seeds_for(purpose: str, seed: int, count: int) -> list[int]:
    """Each purpose has its own players, so that nothing is judged on those it was tuned on."""
    states = np.random.SeedSequence([seed, crc32(purpose.encode())]).generate_state(count)
    return [int(state) >> 1 for state in states]


def traits_of(player: object) -> Settings:
    return getattr(player, "traits", None) or {}


@users_code("a simulated round")
def run_players(course: Course, method: Method, seeds: Sequence[int], quick: bool = False) -> Runs:
    """Take each player through the course. `quick` accepts a rougher truth, for a search."""
    runs = Runs(np.zeros((len(seeds), len(course.turns))), np.zeros(len(seeds)))
    for row, seed in enumerate(seeds):
        player = course.game.player(seed)
        controller, actions = method(course, traits_of(player)), []
        for turn in course.turns:
            actions.append(action := controller.choose(turn))
            runs.expected[row, turn.round] = course.truth(player, action, turn, seed, quick)
            controller.observe(action, turn, course.play(player, action, turn))
        if not quick and len(actions) > 1:
            runs.movement[row] = np.mean([course.movement(*pair) for pair in pairwise(actions)])
    return runs


def misses(course: Course, expected: Array, best: Array | float = 0.0) -> Array:
    """The distance of each round from its target; or below `best`, where the aim is the maximum."""
    if course.turns[0].target is None:
        return best - expected
    return np.asarray(abs(expected - [turn.target for turn in course.turns]))


class Runner:
    """Runs methods on one course, in this process or in a pool of them."""

    def __init__(self, course: Course, pool: ProcessPoolExecutor | None = None) -> None:
        self.course, self._pool = course, pool

    def run(
        self, methods: Sequence[Method], seeds: Sequence[int], quick: bool = False
    ) -> Iterator[Runs]:
        """Each method in turn, on the same players."""
        if self._pool is None:
            yield from (run_players(self.course, each, seeds, quick) for each in methods)
            return
        groups = [seeds[at : at + _PLAYERS_A_TASK] for at in range(0, len(seeds), _PLAYERS_A_TASK)]
        submit = self._pool.submit
        for tasks in [[submit(_work, each, group, quick) for group in groups] for each in methods]:
            yield Runs(*map(np.concatenate, zip(*(task.result() for task in tasks), strict=True)))

    def errors(self, methods: Sequence[Method], seeds: Sequence[int]) -> Array:
        """A quick estimate of each method's error."""
        runs = self.run(methods, seeds, quick=True)
        return np.array([misses(self.course, each.expected).mean() for each in runs])


@contextmanager
def running(course: Course, jobs: int = 1) -> Iterator[Runner]:
    """A runner with this many processes. Its results are the same for any number."""
    if jobs == 1:
        yield Runner(course)
        return
    with users_code("sending the game to other processes (with jobs=1 it stays in this one)"):
        ForkingPickler.dumps(course)
    # A forked child would inherit the progress bar's thread in whatever state it was in.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _adopt, (course,))
    try:
        yield Runner(course, pool)
    finally:
        pool.shutdown(cancel_futures=True)


_adopted: list[Course] = []
"""In a worker: the course, which crosses between processes once rather than with each task."""


def _adopt(course: Course) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _adopted.append(course)


def _work(method: Method, seeds: Sequence[int], quick: bool) -> Runs:
    return run_players(_adopted[0], method, seeds, quick)
