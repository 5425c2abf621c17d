"""The best fixed settings, for games that will not adapt (the thesis's section 5.1)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from flowband.core.arrays import Array
from flowband.core.files import PathLike
from flowband.tuning.decision import status_of
from flowband.tuning.inputs import Settings, as_progress
from flowband.tuning.model import CausalModel
from flowband.tuning.search import Search
from flowband.tuning.solvers import Solver, solve
from flowband.tuning.steering import Steering

MOST_CROSSED = 5000


@dataclass(frozen=True)
class FixedSettings:
    case: dict[str, str]
    """The context and traits that these are for. Empty for everyone."""
    settings: Settings
    expected: float
    target: float | None
    status: str


@dataclass(frozen=True)
class Recommendation:
    game: str
    factor: str
    guessed: bool
    """The target's equation has signs but no sizes, so these settings are a guess too."""
    cases: list[FixedSettings]


def recommend(model: CausalModel | PathLike, progress: float = 0.0) -> Recommendation:
    """Settings for a typical player: overall, and for each context and trait."""
    model = model if isinstance(model, CausalModel) else CausalModel.load(model)
    game, steering = model.game, Steering(model)
    cases = []
    for case in _cases(model):
        traits = {name: value for name, value in case.items() if name in game.traits}
        context = {name: value for name, value in case.items() if name not in traits}
        target = game.target.wanted(as_progress(progress), context)
        if target is None and not game.target.maximize:
            continue
        search = Search(model, [model.typical_view(context, traits)])
        best = _best(search, target)
        expected, status = float(search.evaluate(best[:, None])[0, 0]), "on target"
        if target is not None:
            margin = model.margin(target, model.network.units)
            status = status_of(expected - target, margin, game.target.harder)
        settings = steering.named(dict(enumerate(best.tolist())))
        cases.append(FixedSettings(case, settings, expected, target, status))
    path = [game.target.factor, *game.influences(game.target.factor)]
    guessed = any(model.equations[name].source == "signs" for name in path if name in game.factors)
    return Recommendation(game.name, game.target.factor, guessed, cases)


def _best(search: Search, target: float | None) -> Array:
    """A knob's options are closest together where it stands, so a second search is finer."""
    steering = Steering(search.model)
    for _ in range(2):
        options = steering.options_within(whole_range=True)
        solver: Solver = "exact" if math.prod(options.counts) <= MOST_CROSSED else "auto"
        best = solve(search.problem(options, target), solver)
        steering.values = best.tolist()
    return best


def _cases(model: CausalModel) -> Iterator[dict[str, str]]:
    game = model.game
    matter = {game.target.by}
    for watched in (game.target.factor, *game.limits):
        matter.update(game.influences(watched))
    choices = {
        name: given.choices
        for name, given in game.givens.items()
        if given.choices and name in matter
    }
    yield {}
    yield from ({name: choice} for name, each in choices.items() for choice in each)
    if len(choices) > 1 and math.prod(map(len, choices.values())) <= MOST_CROSSED:
        yield from (dict(zip(choices, case, strict=True)) for case in product(*choices.values()))
