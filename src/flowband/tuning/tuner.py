"""One player's tuner: `observe` what happened, and `adjust` the settings.

These classes check arguments and give names. All that learns or decides is in `runtime.tuner`.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, TypedDict, Unpack

from flowband.core import fields
from flowband.core.errors import FlowbandError, quote, unknown_name
from flowband.core.groups import deal_target
from flowband.core.quitting import fitted_chance
from flowband.core.saves import read_save, write_save
from flowband.core.values import LARGEST_NUMBER, Moment, as_id, as_number, as_seconds, as_whole
from flowband.runtime.kernels import NONE
from flowband.runtime.tuner.controls import MODES, NAMED_OFFSETS
from flowband.runtime.tuner.explaining import STATUSES
from flowband.runtime.tuner.graph import choice_place
from flowband.runtime.tuner.state import LONGEST_TEXT
from flowband.tuning.base import BaseCausalModel
from flowband.tuning.decision import Change, Controls, Decision, Mode
from flowband.tuning.description import Value
from flowband.tuning.description.checks import check_dealt
from flowband.tuning.inputs import Settings, as_duration, as_mapping, as_share
from flowband.tuning.migration import migrate_save

Context = Mapping[str, Any]
Solver = Literal["auto", "exact", "hill", "lp", "mip"]
SOLVERS: tuple[Solver, ...] = ("auto", "exact", "hill", "lp", "mip")
_PLAIN_NUMBERS = (float, int)


class ControlChanges(TypedDict, total=False):
    """What `control` takes. None lifts a pin or a bound, and what is not named stays."""

    mode: Mode
    offset: float | str
    pins: Mapping[str, Value | None]
    bounds: Mapping[str, Sequence[Value] | None]


class Adjuster:
    """The half of a tuner that decides, which a party has too."""

    def __init__(self, model: BaseCausalModel, solver: Solver = "auto") -> None:
        if solver not in SOLVERS:
            raise unknown_name("solver", solver, SOLVERS)
        self.model, self.solver = model, solver
        self.machine: Any = model.new_machine()
        self._run, self._inputs = model.kernels, model.inputs

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model,), (self.solver, self.save())

    def __setstate__(self, state: tuple[Solver, str]) -> None:
        self.solver = state[0]
        self.resume(state[1])

    @property
    def settings(self) -> Settings:
        """The settings in force."""
        return self._inputs.named(self.machine.knob_state.values)

    @property
    def pending(self) -> Settings:
        """Changes that wait for their knobs' events."""
        return self._inputs.named(self.machine.knob_state.waiting)

    @property
    def context(self) -> Settings:
        return self._held([*self.model.game.context, *self.model.game.ambiance])

    @property
    def dealt(self) -> float | None:
        """The target that a trial has dealt, if any."""
        target: float = self.machine.knob_state.dealt
        return None if target == NONE else target

    @property
    def controls(self) -> Controls:
        knob_state, named = self.machine.knob_state, self._inputs.named
        words = {size: word for word, size in NAMED_OFFSETS.items()}
        lows, highs = named(knob_state.lows), named(knob_state.highs)
        return Controls(
            MODES[knob_state.mode],  # type: ignore[arg-type]
            words.get(knob_state.named_offset, knob_state.offset),
            named(knob_state.pins),
            {name: (lows[name], highs[name]) for name in lows},
        )

    def adjust(
        self,
        context: Context | None = None,
        *,
        progress: float | None = None,
        at: Moment | None = None,
        variety: float | None = None,
        seed: int | None = None,
    ) -> Settings:
        """Choose the next settings. All but `at` hold until they are given again.

        `variety`, from 0 to 1, asks for other settings of the same difficulty, drawn by `seed`.
        """
        arguments = (
            NONE if progress is None else as_share(progress, "progress"),
            NONE if at is None else as_seconds(at),
            NONE if variety is None else as_share(variety, "variety"),
            NONE if seed is None else float(as_whole(seed, "seed", 0, 2**53)),
        )
        if context is not None:
            self._stage_givens(self._inputs.givens(context, "context"))
        self._adjust(*arguments)
        return self._inputs.named(self.machine.knob_state.values)

    def event(self, name: str) -> Settings:
        """Put in force the changes that waited for this event."""
        events = self.model.game.events
        if not isinstance(name, str) or name not in events:
            raise unknown_name("event", name, events)
        self._stage_text(name)
        self._run.fire(self.machine)
        return self.settings

    def control(self, **changes: Unpack[ControlChanges]) -> Settings:
        """Switch off or freeze, offset the target, pin knobs, or bound them for this player."""
        for key in changes:
            if key not in ControlChanges.__annotations__:
                raise unknown_name("control", key, ControlChanges.__annotations__)
        run = self._run
        steps: list[tuple[Any, ...]] = []
        if "mode" in changes:
            if changes["mode"] not in MODES:
                raise unknown_name("mode", changes["mode"], MODES)
            steps.append((run.set_mode, MODES.index(changes["mode"])))
        steps += [(run.set_pin, *pin) for pin in self._by_knob(changes, "pins")]
        steps += [(run.set_bounds, *ends) for ends in self._by_knob(changes, "bounds")]
        if "offset" in changes:
            steps.append((run.set_offset, *self._offset(changes["offset"])))
        for kernel, *arguments in steps:
            kernel(self.machine, *arguments)
        run.obey(self.machine)
        return self.settings

    def deal(self, player: str | int, targets: Iterable[float], *, salt: str) -> float | None:
        """Aim at one of `targets`, drawn by the player's id, and give it so that you can log it.

        It is kept in the save, until the description's target changes or `targets` is empty.
        """
        targets = [as_number(each, "Each target") for each in fields.listed(targets, "targets")]
        check_dealt(self.model.game, targets)
        dealt = deal_target(player, targets, salt=salt)
        self._run.set_dealt(self.machine, NONE if dealt is None else dealt)
        return dealt

    def explain(self) -> Decision:
        """The last decision: what changed, why, and whether the target is in reach."""
        machine, game, named = self.machine, self.model.game, self._inputs.named
        status = STATUSES[self._run.explain(machine)]
        verdict, page = machine.verdict, machine.page
        reason = bytes(page.text[: page.length]).decode(errors="replace")
        if not verdict.made:
            return Decision(self.settings, game.target.factor, reason)
        before, after = named(verdict.before), named(verdict.after)
        pending = {name: after[name] for at, name in enumerate(after) if verdict.waits[at]}
        return Decision(
            after | {name: before[name] for name in pending},
            game.target.factor,
            reason,
            tuple(
                Change(name, before[name], after[name], knob.event if name in pending else None)
                for name, knob in game.knobs.items()
                if before[name] != after[name]
            ),
            pending,
            None if verdict.targets[0] == NONE else verdict.targets[0],
            verdict.was[0],
            verdict.expected[0],
            status,
            verdict.nearest == NONE,
        )

    def save(self) -> str:
        """Text for the game's own save file. Every language's run time reads it."""
        return write_save("tuner", self.to_numbers())

    def resume(self, saved: str) -> None:
        self.from_numbers(*read_save(saved, "tuner", partial(migrate_save, self.model)))

    def to_numbers(self) -> list[float]:
        self._run.save(self.machine)
        return list(self.machine.sheet.numbers[: self.machine.sheet.length])

    def from_numbers(self, version: int, numbers: list[float]) -> None:
        sheet = self.machine.sheet
        if len(numbers) > sheet.room:
            sheet.numbers, sheet.room = list(numbers), len(numbers)
        sheet.numbers[: len(numbers)] = numbers
        sheet.length, sheet.format = len(numbers), version
        self._run.resume(self.machine)

    def _adjust(self, progress: float, at: float, variety: float, seed: float) -> None:
        if self._run.prepare(self.machine, progress, at, variety, seed):
            self._survey()
            if self.solver in ("auto", "hill"):
                self.machine.search.thorough = self.solver == "auto"
                self._run.decide(self.machine)
            else:
                from flowband.tuning.solvers import decide

                decide(self.model, self.machine, self.solver)

    def _survey(self) -> None:
        self._run.survey_player(self.machine)

    def _stage_text(self, text: str) -> None:
        data = text.encode(errors="replace")
        self.machine.call.text[: len(data)] = data
        self.machine.call.text_length = len(data)

    def _stage_givens(self, givens: Mapping[str, Value | None]) -> None:
        for name, value in givens.items():
            if isinstance(value, str):
                self._stage_text(value)
            number = NONE if value is None or isinstance(value, str) else float(value)
            self._run.stage(self.machine, self._inputs.places[name], number)

    def _held(self, names: Sequence[str]) -> Settings:
        game, givens, held = self.model.game, self.machine.givens, {}
        for name in names:
            node = self._inputs.places[name]
            value, at = givens.values[node], (node - len(game.knobs)) * LONGEST_TEXT
            if game.givens[name].type == "choice":
                value = bytes(givens.labels[at : at + givens.label_lengths[node]]).decode(
                    errors="replace"
                )
                # An export's save of format 1 held only the choice's key.
                place = choice_place(self.model.tables, node, givens.values[node])
                value = value or (game.givens[name].choices[place] if place >= 0 else NONE)
            if value != NONE:
                held[name] = value
        return held

    def _by_knob(self, changes: Mapping[str, Any], key: str) -> list[tuple[Any, ...]]:
        inputs, found = self._inputs, []
        for name, given in as_mapping(changes.get(key, {}), key).items():
            if name not in self.model.game.knobs:
                raise unknown_name("knob", name, self.model.game.knobs, key)
            values = [given] if key == "pins" else given
            if given is None:
                numbers = [NONE] * (1 if key == "pins" else 2)
            elif key == "bounds" and (not isinstance(given, list | tuple) or len(given) != 2):
                raise FlowbandError(
                    f"The bounds of {name!r} must be (lowest, highest), not {quote(given)}."
                )
            else:
                numbers = [inputs.setting(name, value) for value in values]
            if numbers[0] > numbers[-1]:
                raise FlowbandError(
                    f"The bounds of {name!r} are the wrong way round: {quote(given)}."
                )
            found.append((inputs.places[name], *numbers))
        return found

    def _offset(self, offset: object) -> tuple[float, bool]:
        target = self.model.game.target
        if isinstance(offset, str) and offset not in NAMED_OFFSETS:
            raise unknown_name("offset", offset, NAMED_OFFSETS)
        size = NAMED_OFFSETS[offset] if isinstance(offset, str) else as_number(offset, "offset")
        if size and isinstance(offset, str) and target.harder is None:
            raise FlowbandError(
                f'The offset {offset!r} needs harder = "higher" or "lower" in the game\'s target.'
            )
        if size and target.maximize:
            raise FlowbandError("A target that is a maximum has no value to offset.")
        return size, isinstance(offset, str)


class Tuner(Adjuster):
    """Get one from `CausalModel.tuner`."""

    @property
    def traits(self) -> Settings:
        return self._held(list(self.model.game.traits))

    @property
    def observations(self) -> int:
        return int(self.machine.observations)

    def observe(
        self,
        values: Mapping[str, Any],
        settings: Mapping[str, Any] | None = None,
        context: Context | None = None,
        *,
        at: Moment | None = None,
        duration: float | None = None,
        id: str | int | None = None,
    ) -> bool:
        """Learn from any subset of the factors. False if this `id` was already observed.

        Pass `settings` or `context` where they differed from those in force.
        """
        machine, inputs = self.machine, self._inputs
        call, places = machine.call, inputs.measured
        staged = call.values
        try:
            for name, value in (
                values if type(values) is dict else as_mapping(values, "values")
            ).items():
                if (
                    type(value) in _PLAIN_NUMBERS
                    and name in places
                    and abs(value) <= LARGEST_NUMBER
                ):
                    staged[places[name]] = value
                else:
                    number = inputs.measure(name, value)
                    staged[places[name]] = number
            length = NONE if duration is None else as_duration(duration, "duration")
            if settings is not None or context is not None:
                self._stage(settings, context)
            now = NONE if at is None else as_seconds(at)
            if id is not None:
                self._stage_text(as_id(id, "id"))
            if self._run.observe(machine, now, length):
                return True
            if call.problem:
                inputs.refuse(call.problem, call.culprit, values)
        except BaseException:
            self._run.begin(machine)
            raise
        return False

    def quit_chance(self) -> float:
        """The chance that the result just observed is the last for the model's `quit_after`."""
        return fitted_chance(self._run.quit_chance(self.machine))

    def predict(
        self, settings: Mapping[str, Any] | None = None, context: Context | None = None
    ) -> dict[str, float]:
        """Each factor's expected value for this player. It changes nothing."""
        self._stage(settings, context)
        self._run.predict(self.machine)
        return self.model.named_nodes(self.machine.glance)

    def control(
        self, *, traits: Mapping[str, Any] | None = None, **changes: Unpack[ControlChanges]
    ) -> Settings:
        """Switch off or freeze, offset the target, pin or bound knobs, or set traits."""
        given = {} if traits is None else self._inputs.givens(traits, "trait")
        settings = super().control(**changes)
        self._stage_givens(given)
        self._run.obey(self.machine)
        return settings

    def _stage(self, settings: object, context: object) -> None:
        numbers = {} if settings is None else self._inputs.settings(settings)
        if context is not None:
            self._stage_givens(self._inputs.givens(context, "context"))
        for place, number in numbers.items():
            self.machine.call.values[place] = number
