"""The controllers that carry a model: Flowband's two, and the thesis's."""

from typing import TYPE_CHECKING, Any

from flowband.trials.course import Action, ChallengeCourse, Course, KnobCourse, Turn
from flowband.trials.protocol import Settings
from flowband.tuning.description import Game
from flowband.tuning.godmode import Rates, initialize_model

if TYPE_CHECKING:
    from flowband.tailoring.model import SkillModel
    from flowband.tuning.model import CausalModel


class Tuned:
    """Flowband's tuner. Every event that a knob may wait for comes between two rounds."""

    def __init__(self, model: "CausalModel", course: Course | None, traits: Settings) -> None:
        self._game = game = model.game
        self.tuner = model.tuner(traits={k: v for k, v in traits.items() if k in game.traits})
        self._measured = {*game.factors, *game.exposures}

    def choose(self, turn: Turn) -> Action:
        context = {name: value for name, value in turn.context.items() if name in self._game.givens}
        self.tuner.adjust(context=context, progress=turn.progress)
        for event in self._game.events if self.tuner.pending else ():
            self.tuner.event(event)
        return dict(self.tuner.settings)

    def observe(self, action: Action, turn: Turn, observations: list[Any]) -> None:
        for seen in observations:
            values = {name: value for name, value in seen.items() if name in self._measured}
            in_force = {name: seen[name] for name in action if name in seen}
            if values:
                self.tuner.observe(values, settings=in_force or None)


class Tailored:
    """A skill model's player, who is given the challenge whose forecast is nearest the target."""

    def __init__(self, model: "SkillModel", course: Course, traits: Settings) -> None:
        assert isinstance(course, ChallengeCourse)
        model = model.compile()
        self._own = course.game.tailor(model) if hasattr(course.game, "tailor") else None
        self._player = model.player()
        known = set(model.challenges)
        among = [each for each in course.challenges if each in known]
        self._among = None if len(among) == len(known) else among

    def choose(self, turn: Turn) -> Action:
        assert turn.target is not None
        if self._own:
            return self._own.choose(turn.round, turn.target)
        return self._player.next(turn.target, among=self._among)

    def observe(self, action: Action, turn: Turn, observations: list[Any]) -> None:
        if self._own:
            self._own.observe(action, observations)
            return
        for outcome in observations:
            self._player.observe(action, outcome)


class DeltaRule:
    """The thesis's method, through its three calls."""

    def __init__(self, linear: Game, rates: Rates, course: Course, traits: Settings) -> None:
        assert isinstance(course, KnobCourse)
        self._course, self._state = course, dict(traits)
        self.godmode = initialize_model(linear, self._state, rates)

    def choose(self, turn: Turn) -> Action:
        self._state.update(turn.context)
        return self.godmode.update_manipulated_factors(turn.progress)

    def observe(self, action: Action, turn: Turn, observations: list[Any]) -> None:
        for seen in observations:
            self._state.update({name: seen.get(name, value) for name, value in action.items()})
            for name in self.godmode.game.factors:
                self._state[name] = self._course.rate(name, seen)
            self.godmode.update_model()
        self._state.update(action)
