"""The half of a tuner that decides. One player's tuner and a party's both build on it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

from flowband.core.errors import unknown_name
from flowband.core.plain import plain
from flowband.core.values import Moment, as_seconds
from flowband.tuning.controls import NAMED_OFFSETS, ControlChanges, Controls
from flowband.tuning.decision import Change, Decision
from flowband.tuning.description import Value
from flowband.tuning.explaining import Outcome, explain
from flowband.tuning.inputs import Settings, as_progress
from flowband.tuning.problem import Options
from flowband.tuning.search import Search
from flowband.tuning.solvers import SOLVERS, Solver, solve
from flowband.tuning.steering import Steering

if TYPE_CHECKING:
    from flowband.tuning.model import CausalModel

Context = Mapping[str, Any]
RUST = 1.5
"""After a break the aim is easier by this many on-target margins. Each round halves it."""
_IDLE = {
    "frozen": "The tuner is frozen, so the settings stay.",
    "off": "The tuner is off, so the initial settings hold.",
}


class Adjusting(ABC):
    def __init__(self, model: "CausalModel", solver: Solver) -> None:
        if solver not in SOLVERS:
            raise unknown_name("solver", solver, SOLVERS)
        self.model = model
        self.solver = solver
        self._steering = Steering(model)
        self._context: dict[str, Value | None] = {}
        self._progress = 0.0
        self._last_seen: float | None = None
        self._rust = 0.0
        self._news = True
        """Something has happened that the last decision did not know."""
        self._outcome: Outcome | None = None
        self._decision: Decision | None = None

    @property
    def settings(self) -> Settings:
        """The settings in force."""
        return self._steering.in_force()

    @property
    def pending(self) -> Settings:
        """Changes that wait for their knobs' events."""
        return self._steering.named(self._steering.waiting)

    @property
    def context(self) -> Settings:
        return {name: value for name, value in self._context.items() if value is not None}

    @property
    def controls(self) -> Controls:
        return self._steering.controls

    def adjust(
        self,
        context: Context | None = None,
        *,
        progress: float | None = None,
        at: Moment | None = None,
    ) -> Settings:
        """Choose the next settings. Context and progress hold until they are given again."""
        given = {} if context is None else self.model.inputs.givens(context, "context")
        reached = self._progress if progress is None else as_progress(progress)
        if at is not None:
            self._pass_time(as_seconds(at))
        if given or reached != self._progress:
            earlier = self._context, self._wanted()
            self._context, self._progress = {**self._context, **given}, reached
            self._news |= earlier != (self._context, self._wanted())
        if self._news:
            self._outcome, self._decision, self._news = self._decide(), None, False
        return self.settings

    def event(self, name: str) -> Settings:
        """Put in force the changes that waited for this event."""
        self._fix_decision()
        self._steering.event(name)
        return self.settings

    def control(self, **changes: Unpack[ControlChanges]) -> Settings:
        """Switch off or freeze, offset the target, pin knobs, or bound them for this player."""
        self._fix_decision()
        earlier = self.controls
        self._steering.control(changes)
        self._news |= earlier != self.controls
        return self.settings

    def explain(self) -> Decision:
        """The last decision: what changed, why, and whether the target is in reach."""
        self._fix_decision()
        first = "No adjustment has been made yet, so the settings are as they began."
        return self._decision or Decision(self.settings, self.model.game.target.factor, first)

    @abstractmethod
    def _search(self, daring: float = 0.0) -> Search: ...

    @abstractmethod
    def _rest(self, breaks: float) -> None: ...

    def _fix_decision(self) -> None:
        if self._outcome is not None:
            self._decision, self._outcome = explain(self._outcome, self._steering), None

    def _pass_time(self, now: float) -> None:
        gap = 0.0 if self._last_seen is None else now - self._last_seen
        if gap >= 0.0:
            self._last_seen = now
        if breaks := self.model.breaks_in(gap):
            self._rest(breaks)
            self._steering.sitting_start = list(self._steering.values)
            self._rust, self._news = 1.0, True

    def _wanted(self) -> float | None:
        return self.model.game.target.wanted(self._progress, self._context)

    def _decide(self) -> Outcome:
        model, steering = self.model, self._steering
        search, before, target = self._search(), list(steering.values), self._wanted()
        if target is None and not model.game.target.maximize:
            return Outcome(search, before, before, None, "This context has no target.")
        aim, margin, aside = target, 0.0, ""
        if target is not None:
            margin, offset = model.margin(target, search.views[0].units), steering.controls.offset
            harder = margin * model.harder
            target += NAMED_OFFSETS[offset] * harder if isinstance(offset, str) else offset
            aim = target - RUST * self._rust * harder
            if abs(aim - target) > margin / 2:
                aside = "Aiming a little easier after the break."
        if steering.controls.mode != "on":
            return Outcome(search, before, before, target, _IDLE[steering.controls.mode])
        options = steering.options()
        problem = search.problem(options, aim)
        met = problem.is_met()
        after = before if met else solve(problem, self.solver).tolist()
        near = met or (aim is not None and abs(problem.survey[0, 0] - aim) <= margin)
        if near and model.game.max_easing is not None and search.views[0].spread.any():
            steering.held_on_target()
        stuck = after == before and not near and model.network.unsigned is not None
        if stuck and (trial := self._trial(options, aim)):
            after, aside = trial, "That is a trial, to learn what the change does."
        steering.steer(after)
        return Outcome(search, before, after, target, aside)

    def _trial(self, options: Options, aim: float | None) -> list[float] | None:
        """A move that would help if the knobs of unknown effect were on our side."""
        for daring in (1.0, -1.0):
            after = solve(self._search(daring).problem(options, aim), self.solver)
            if (after != options.start).any():
                return [float(value) for value in after]
        return None

    def _to_data(self) -> dict[str, Any]:
        self._fix_decision()
        return {
            "model": self.model.fingerprint,
            "knobs": self._steering.to_data(),
            "context": self._context,
            "progress": self._progress,
            "last_seen": self._last_seen,
            "rust": self._rust,
            "news": self._news,
            "decision": plain(self._decision),
        }

    def _restore(self, data: Mapping[str, Any]) -> None:
        same_model = data["model"] == self.model.fingerprint
        self._steering.restore(data["knobs"])
        self._context = self.model.inputs.surviving(data["context"], "context")
        self._progress, self._rust = float(data["progress"]), float(data["rust"])
        self._last_seen = None if data["last_seen"] is None else float(data["last_seen"])
        self._news = bool(data["news"]) or not same_model
        if decision := data["decision"]:
            changes = tuple(Change(**change) for change in decision["changes"])
            self._decision = Decision(**{**decision, "changes": changes})
