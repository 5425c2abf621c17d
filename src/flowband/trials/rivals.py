"""Each rival at its best: what the search may vary, and where it starts."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np

from flowband.core.arrays import Array
from flowband.runtime.player.elo import EloRates
from flowband.tailoring.methods.elo import EloEngine
from flowband.tailoring.model import SkillModel
from flowband.trials.controllers import DeltaRule, Tailored
from flowband.trials.course import ChallengeCourse, KnobCourse
from flowband.trials.ladders import Ladder, Path, Rail, probe, rails_of, ranking_of
from flowband.trials.loop import Method
from flowband.trials.regression import Sizes
from flowband.trials.search import CrossEntropySearch, between
from flowband.trials.staircase import FixedDifficulty, LadderElo, Rungs, Staircase, Steps
from flowband.tuning.description import Game
from flowband.tuning.godmode import CONSTANT, Rates

Stairs = tuple[Steps, Ladder]

_PLAYERS_PROBED = 24
_KNOBS_TRIED_ALONE = 3
_STEP_FIELDS = 8
_STEP_STARTS = [
    [0.5, first, last, 0.4, power, 0.0, 0.5, 0.3]
    for (first, last), power in product([(0.8, 0.45), (0.6, 0.2), (0.6, 0.6)], [0.0, 1.0])
]


@dataclass(frozen=True)
class Entrant:
    """A method, with the settings that it was given."""

    name: str
    method: Method = field(repr=False)
    settings: dict[str, Any] = field(default_factory=dict)


class Rivals:
    """The rivals for one course. Each is tuned when it is first asked for."""

    def __init__(self, search: CrossEntropySearch) -> None:
        self._search, self._course = search, search.runner.course
        self._probed = search.players("probe", _PLAYERS_PROBED)

    def fixed(self) -> Entrant:
        action = self._ladder(np.tile(self._best_place, 2)).at(self._best_place[0], None)
        settings = action if isinstance(action, dict) else {"challenge": action}
        return Entrant("Fixed settings", partial(FixedDifficulty, action), settings)

    def plain_staircase(self) -> Entrant:
        """Every knob together, from about its initial value, a tenth of its range at a time."""
        places = [rail.initial_place() for rail in self._rails.values()] or [0.5]
        steps = Steps(start=float(np.mean(places)))
        ladder = self._ladder(np.repeat([0.0, 1.0], len(self._rails)))
        return Entrant("Plain staircase", partial(Staircase, ladder, steps), {"step": steps.first})

    def staircase(self) -> Entrant:
        return self._staircase_entrant("Tuned staircase", self._best_staircase)

    def even_staircase(self) -> Entrant:
        """The usual kind, whose steps neither decay nor follow the size of the miss."""

        def parts(point: Array) -> Stairs:
            steps, ladder = self._staircase_parts(point)
            return replace(steps, first=steps.last, power=0.0), ladder

        return self._staircase_entrant("Even-step staircase", self._best_steps(parts))

    def ladder_elo(self) -> Entrant:
        """Elo along the best staircase's path. The search also sets the ends of its scale."""
        _, ladder = self._best_staircase
        rungs = [ladder.at(height, None) for height in np.linspace(0, 1, 17).tolist()]
        means = probe(self._course, rungs, self._probed)
        known = [*means, *(turn.target or 0.0 for turn in self._course.turns)]
        low, high = min(known), max(known)

        def parts(point: Array) -> tuple[Rungs, EloRates]:
            below, above = (between(each, 0.01, 5) * (high - low or 1.0) for each in point[2:])
            rates = EloRates(between(point[0], 0.03, 20), 0.0, between(point[1], 0.003, 3))
            return Rungs(means, low - below, high + above), rates

        starts = [np.array([k, 0.6, ends, ends]) for k in (0.3, 0.55, 0.8) for ends in (0.2, 0.7)]
        best = self._search.best("Elo", lambda at: partial(LadderElo, ladder, *parts(at)), starts)
        scale, rates = parts(best)
        settings = {"K": rates.player, "shrink": rates.shrink}
        return Entrant("Tuned Elo", partial(LadderElo, ladder, scale, rates), settings)

    def challenge_elo(self, fitted: SkillModel) -> Entrant:
        """Elo with the difficulties of a fit, and its three rates tuned in the closed loop."""
        engine = fitted.engine
        assert isinstance(engine, EloEngine)

        def rates(point: Array) -> EloRates:
            own, skill, shrink = (between(each, 0.003, 5) for each in point)
            return engine.rates._replace(player=own, skill=skill, shrink=shrink)

        def make(point: Array) -> Method:
            tuned = EloEngine(engine.catalogue, engine.scale, rates(point), engine.difficulties)
            return partial(Tailored, SkillModel(tuned))

        starts = [np.array([k, s, 0.5]) for k in (0.5, 0.7, 0.85) for s in (0.1, 0.7)]
        best = self._search.best("Elo", make, starts)
        settings = dict(zip(("K", "K for a skill", "shrink"), rates(best), strict=False))
        return Entrant("Tuned Elo", make(best), settings)

    def delta_rule(self, linear: Game, sizes: Sizes) -> Entrant:
        """The thesis's method, with a rate for each coefficient that suits its input."""

        def rates(point: Array) -> Rates:
            constant, slope = (between(each, 1e-5, 1) for each in point[:2])
            scaled = {}
            for name, terms in sizes.items():
                boost = between(point[2], 0.01, 100) if name == linear.target.factor else 1.0
                if linear.factors[name].role == "performance":
                    boost = between(point[3], 0.01, 100)
                scaled[name] = {term: boost * slope / size for term, size in terms.items()}
                scaled[name][CONSTANT] = boost * constant
            return scaled

        def make(point: Array) -> Method:
            return partial(DeltaRule, linear, rates(point))

        starts = [np.array([c, s, 0.5, 0.5]) for c in (0.5, 0.7, 0.85) for s in (0.2, c - 0.1)]
        best = self._search.best("the thesis's method", make, starts)
        return Entrant("Thesis's method", make(best), {"rates": rates(best)})

    @cached_property
    def _rails(self) -> dict[str, Rail]:
        return rails_of(self._course, self._probed) if isinstance(self._course, KnobCourse) else {}

    @cached_property
    def _ranking(self) -> Ladder:
        assert isinstance(self._course, ChallengeCourse)
        return ranking_of(self._course, self._probed)

    def _ladder(self, ends: Array) -> Ladder:
        """A path through the knobs' places: those at the bottom, then those at the top."""
        if not self._rails:
            return self._ranking
        return Path(self._rails, *(half.tolist() for half in np.split(ends, 2)))

    @cached_property
    def _best_place(self) -> Array:
        def make(point: Array) -> Method:
            return partial(FixedDifficulty, self._ladder(np.tile(point, 2)).at(point[0], None))

        initial = np.array([rail.initial_place() for rail in self._rails.values()] or [0.5])
        starts = [initial, *(np.full(len(initial), place) for place in np.linspace(0, 1, 11))]
        return self._search.best("fixed settings", make, starts)

    @cached_property
    def _unit(self) -> float:
        """A quarter of the span of outcomes, so that step sizes do not depend on units."""
        ladder = self._ladder(np.repeat([0.0, 1.0], len(self._rails)))
        ends = probe(self._course, [ladder.at(0.2, None), ladder.at(0.8, None)], self._probed)
        return float(np.ptp(ends)) / 2.4 or 1.0

    def _staircase_parts(self, point: Array) -> Stairs:
        start, first, last, halving, power, band, weight, lead = point[:_STEP_FIELDS].tolist()
        steps = Steps(
            start,
            between(first, 0.001, 1),
            between(last, 0.001, 1),
            between(halving, 0.3, 100),
            1.2 * power,
            1.5 * band**2,
            between(weight, 0.2, 5),
            self._unit,
            0.75 * lead,
        )
        return steps, self._ladder(point[_STEP_FIELDS:])

    @cached_property
    def _best_staircase(self) -> Stairs:
        return self._best_steps(self._staircase_parts)

    def _staircase_entrant(self, name: str, stairs: Stairs) -> Entrant:
        steps, ladder = stairs
        settings = asdict(steps) | {"from": ladder.at(0.0, None), "to": ladder.at(1.0, None)}
        return Entrant(name, partial(Staircase, ladder, steps), settings)

    def _best_steps(self, parts: Callable[[Array], Stairs]) -> Stairs:
        def make(point: Array) -> Method:
            steps, ladder = parts(point)
            return partial(Staircase, ladder, steps)

        starts = [
            np.concatenate([[start], steps[1:], ends])
            for start, ends in self._first_paths()
            for steps in _STEP_STARTS
        ]
        return parts(self._search.best("the staircase", make, starts))

    def _first_paths(self) -> Sequence[tuple[float, Array]]:
        """Starts and paths to begin with: all knobs together, and the strongest alone."""
        best, count = self._best_place, len(self._rails)
        if count <= 1:
            return [(best[0], np.repeat([0.0, 1.0], count))]
        paths = [
            (float(best.mean()), np.repeat([0.0, 1.0], count)),
            (0.5, np.clip(np.concatenate([best - 0.35, best + 0.35]), 0.0, 1.0)),
        ]
        effects = [-rail.effect for rail in self._rails.values()]
        for index in np.argsort(effects)[:_KNOBS_TRIED_ALONE]:
            ends = np.tile(best, 2)
            ends[[index, count + index]] = 0.0, 1.0
            paths.append((best[index], ends))
        return paths
