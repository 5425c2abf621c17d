"""A causal model in service: calls on a Tuner."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

from flowband import (
    CausalModel,
    FlowbandError,
    Game,
    Tuner,
)
from flowband.core.plain import plain
from flowband.service.served_models import Data, Salvage, ServedModel


class ServedCausalModel(ServedModel):
    kind = "causal"
    model: CausalModel
    needs: ClassVar = {
        "observe": ("values",),
        **dict.fromkeys(("adjust", "event", "control", "forecast"), ()),
    }
    foreign = frozenset({"challenge", "outcome", "skill", "attempts", "features", "ahead"})
    named = ("values", "settings", "context")

    def __init__(self, model: CausalModel) -> None:
        super().__init__(model)
        self.model = model.as_compiled()
        game = model.game
        self.factor = game.target.factor
        # A switch is always at a bound, and a knob that is held cannot leave one.
        self._roaming = {
            name: knob
            for name, knob in game.knobs.items()
            if knob.type != "choice"
            and knob.max_change != 0
            and not (knob.type == "int" and knob.max - knob.min == 1)
        }
        self.names = {*game.knobs, *game.context, *game.ambiance, *game.factors, *game.exposures}

    def _new(self) -> Tuner:
        return self.model.tuner()

    def _resume(self, live: Tuner, saved: str) -> None:
        live.resume(saved)

    def in_force(self, live: Tuner) -> Data:
        return {"settings": live.settings, "context": live.context | live.traits}

    def ends(self, settings: Data, live: Tuner | None = None) -> dict[str, str]:
        """A knob that is pinned was never free to leave a bound."""
        ends = {
            name: "lowest" if settings[name] == knob.min else "highest"
            for name, knob in self._roaming.items()
            if settings.get(name) in (knob.min, knob.max)
        }
        pins = live.controls.pins if live and ends else {}
        return {name: end for name, end in ends.items() if name not in pins}

    def observed(self, arguments: Data, factor: str) -> float | None:
        return _value_in_round(self.model.game, factor, arguments)

    def salvage(self, arguments: Data) -> Salvage:
        """A round beyond a knob's present bounds is stored as it was played, and not learned.

        Learning it as if it had been played at the bound would blame the player for the knob.
        """
        usable, played, faults = super().salvage(arguments)
        ignored = played["ignored"].get("settings", {})
        beyond = {name: value for name, value in ignored.items() if self._once_valid(name, value)}
        if beyond:
            self.perform(self.start(None), "observe", usable)  # The rest must still be valid.
            played["settings"] = usable["settings"] | beyond
            usable["values"] = {}
        return Salvage(usable, played, faults)

    def _once_valid(self, name: str, value: object) -> bool:
        knob = self.model.game.knobs.get(name)
        return knob is not None and type(value) in ((str,) if knob.choices else (int, float))

    def _check_named(self, newcomer: Tuner, field: str, name: str, value: object) -> None:
        if field != "values":
            newcomer.observe({}, **{field: {name: value}})  # type: ignore[arg-type]
        elif name not in self.model.game.exposures:
            newcomer.observe({name: None})  # The name alone: an impossible value spoils its round.

    def _adjust(
        self, tuner: Tuner, all_frozen: bool = False, rewind: Data | None = None, **arguments: Any
    ) -> Data:
        if rewind and not all_frozen:
            _rewind(tuner, rewind)
        with _frozen(tuner, all_frozen):
            settings = tuner.adjust(**arguments)
        why = tuner.explain()
        decision = vars(why) | {"changes": [each._asdict() for each in why.changes]}
        return {"settings": settings, "pending": tuner.pending, "decision": decision}

    def _event(self, tuner: Tuner, name: str, all_frozen: bool = False) -> Data:
        with _frozen(tuner, all_frozen):
            tuner.event(name)
        return _knobs(tuner)

    def _control(self, tuner: Tuner, **arguments: Any) -> Data:
        tuner.control(**arguments)
        return _knobs(tuner) | {"controls": plain(tuner.controls)}

    def _forecast(self, tuner: Tuner, **arguments: Any) -> Data:
        if "at" in arguments:
            raise FlowbandError("This is a causal model, so forecast takes no 'at'.")
        return {"expected": tuner.predict(**arguments)}

    def _state(self, live: Tuner) -> Data:
        names = ("settings", "pending", "controls", "context", "traits")
        state = {name: plain(getattr(live, name)) for name in names}
        return state | {"explanation": plain(live.explain())} | self._quit_chance(live)


def _value_in_round(game: Game, name: str, arguments: Data) -> float | None:
    """A factor's, a knob's or a derived value, or None where the round does not give it."""
    if derived := game.derived.get(name):
        parts = [_value_in_round(game, each, arguments) for each in derived.of]
        known = [each for each in parts if each is not None]
        if len(known) < len(parts):
            return None
        if derived.type == "difference":
            return known[0] - known[1]
        if derived.type == "distance":
            return abs(known[0] - derived.centre)
        return sum(edge <= known[0] for edge in derived.edges)
    given = arguments.get("context", {}) | arguments.get("settings", {}) | arguments["values"]
    value, factor = given.get(name), game.factors.get(name)
    if not isinstance(value, int | float) or (factor and value in factor.missing):
        return None
    if factor and factor.kind == "count":
        return float(value / (given.get(factor.exposure) or arguments.get("duration", 1)))
    return float(value)


def _knobs(tuner: Tuner) -> Data:
    return {"settings": tuner.settings, "pending": tuner.pending}


def _rewind(tuner: Tuner, settings: Data) -> None:
    """Put knobs back where they stood. A pin takes hold at once, and lifting it moves nothing."""
    if tuner.controls.mode != "on":
        return
    for name, value in tuner.settings.items():
        if settings.get(name, value) != value and name not in tuner.controls.pins:
            with suppress(FlowbandError):  # The knob may have been narrowed since.
                tuner.control(pins={name: settings[name]})
                tuner.control(pins={name: None})


@contextmanager
def _frozen(tuner: Tuner, frozen: bool) -> Iterator[None]:
    """A freeze of all players leaves each one's own mode as it was."""
    held = frozen and tuner.controls.mode == "on"
    if held:
        tuner.control(mode="frozen")
    try:
        yield
    finally:
        if held:
            tuner.control(mode="on")
