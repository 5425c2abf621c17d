"""How closely an export follows its model: both take the same simulated players through a game."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from flowband.core.errors import FlowbandError
from flowband.core.progress import Progress
from flowband.export.rehearsal import Rehearsal
from flowband.fitting.opening import Model
from flowband.trials.controllers import Tailored, Tuned
from flowband.trials.course import Course, Turn, course_of
from flowband.trials.loop import Controller, misses, run_players, seeds_for
from flowband.trials.populations import CausalPopulation, SkillPopulation
from flowband.tuning.model import CausalModel

WORST_RATIO = 1.2
_PLAYERS, _ROUNDS, _CHALLENGES = 8, 25, 16
_SECOND_OPINION = 6
"""Once two runs part, luck decides their errors: a poor ratio is retried on many more players."""


@dataclass(frozen=True)
class Fidelity:
    """Error is the mean distance of a player's true expected outcome from the target.

    Where the target is a maximum, it is the distance below the best that either reached.
    """

    players: int
    rounds: int
    same_decisions: float
    """The share of rounds in which both chose alike, a number to 0.1% of its knob's range."""
    error: float
    original_error: float

    @property
    def ratio(self) -> float:
        if math.isclose(self.error, self.original_error):
            return 1.0
        return self.error / self.original_error if self.original_error else math.inf


def measure(model: Model, machine: Any, seed: int, progress: Progress) -> Fidelity:
    """Refuses an export whose error is over `WORST_RATIO` times the model's own."""
    course, rehearsal = course_of(_population(model), _ROUNDS), Rehearsal(model, machine)
    for players in (_PLAYERS, _PLAYERS * _SECOND_OPINION):
        seeds = seeds_for(f"export {players}", seed, players)
        fidelity = _compare(course, model, rehearsal, seeds, progress)
        if fidelity.ratio <= WORST_RATIO:
            return fidelity
    raise FlowbandError(
        f"This model cannot be exported faithfully: on simulated players, the export's error in "
        f"{course.factor!r} is {fidelity.error:.3g} where Python's is "
        f"{fidelity.original_error:.3g}. Use `flowband serve` for it."
    )


def _population(model: Model) -> Any:
    if isinstance(model, CausalModel):
        return CausalPopulation(model)
    population = SkillPopulation(model)
    # Kernels are slow in Python, so the choice is among a few that span the range of difficulty.
    ranked = np.argsort(model.player().outlook().now())
    places = np.unique(ranked[np.linspace(0, len(ranked) - 1, _CHALLENGES).astype(int)])
    population.challenges = tuple(model.challenges[place] for place in places)
    return population


class _Noting:
    """A controller that notes its decisions."""

    def __init__(self, model: Any, decisions: list[Any], course: Course, traits: Any) -> None:
        kind = Tuned if hasattr(model, "game") else Tailored
        self._controller: Controller = kind(model, course, traits)
        self._decisions = decisions

    def choose(self, turn: Turn) -> Any:
        self._decisions.append(decision := self._controller.choose(turn))
        return decision

    def observe(self, action: Any, turn: Turn, observations: list[Any]) -> None:
        self._controller.observe(action, turn, observations)


def _compare(
    course: Course, model: Any, rehearsal: Rehearsal, seeds: list[int], progress: Progress
) -> Fidelity:
    ours: list[Any] = []
    theirs: list[Any] = []
    methods = partial(_Noting, rehearsal, ours), partial(_Noting, model, theirs)
    runs = []
    for done, seed in enumerate(seeds):
        progress("Comparing with Python", done, len(seeds))
        runs.append([run_players(course, method, [seed], True).expected[0] for method in methods])
    expected = np.array(runs)
    errors = misses(course, expected, expected.max(axis=(1, 2), keepdims=True)).mean(axis=(0, 2))
    same = [_are_alike(model, *pair) for pair in zip(ours, theirs, strict=True)]
    return Fidelity(len(seeds), _ROUNDS, float(np.mean(same)), *errors.tolist())


def _are_alike(model: Any, one: Any, other: Any) -> bool:
    return one == other or (
        isinstance(model, CausalModel)
        and all(
            one[name] == other[name]
            if knob.choices
            else abs(one[name] - other[name]) <= 1e-3 * (knob.max - knob.min)
            for name, knob in model.game.knobs.items()
        )
    )
