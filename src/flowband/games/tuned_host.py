"""The host of a game with knobs. The tuned group has a tuner, and the others never touch one."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

from flowband import CausalModel, FlowbandError, Game, Knob
from flowband.core.files import PathLike
from flowband.games.hosting import Gauge, Host, Insight, Rating, Sitting
from flowband.games.journal import add_json_lines
from flowband.tuning.description import Value

DECISIONS_LOG = "decisions.jsonl"

_load_game = cache(Game.load)


class TunedHost(Host):
    folder: ClassVar[Path]
    """Holds game.toml and model.json."""
    measure: ClassVar[str]
    span: ClassVar[tuple[float, float]]
    """The target factor in a player's words, and the range to draw it in."""
    rounds = 5
    ratings = (
        Rating("fun", "How much fun was that?", {0: "no fun", 9: "great fun"}),
        Rating(
            "fair",
            "How fair was it?",
            {0: "the computer had the advantage", 5: "an even match", 9: "you had the advantage"},
        ),
    )

    def __init__(self, sitting: Sitting, extra_columns: Sequence[str] = ()) -> None:
        self.game = game = _load_game(self.folder / "game.toml")
        measured = [name for name, factor in game.factors.items() if factor.role != "rating"]
        self._columns = [*game.knobs, *game.ambiance, *extra_columns, *measured]
        super().__init__(sitting, self._columns)
        self._tuner: Any = None
        if sitting.adaptive:
            model = sitting.model or self.load_model()
            traits = {
                name: sitting.answers[name] for name in model.game.traits & sitting.answers.keys()
            }
            self._tuner = model.tuner(traits=traits, record=sitting.folder is not None)
            factors = model.game.factors
            self._heeded = {*factors, *(factor.exposure for factor in factors.values())}
        self._decisions: list[Any] = []
        self._observed: list[float | None] = []
        self._written = 0

    @classmethod
    def load_model(cls, path: PathLike | None = None) -> CausalModel:
        model = CausalModel.load(path or cls.folder / "model.json")
        game = _load_game(cls.folder / "game.toml")
        for name, knob in game.knobs.items():
            if not _within(model.game.knobs.get(name), knob):
                raise FlowbandError(
                    f"{path}: {game.name} needs the knob {name!r}, no wider than it is in "
                    f"{cls.folder / 'game.toml'}. Start from a copy of that file."
                )
        return model

    def end(self) -> None:
        super().end()
        self._write_decisions()

    def rate(self, ratings: Mapping[str, float]) -> None:
        super().rate(ratings)
        if ratings:
            self._observe(ratings)
            self._write_decisions()

    def insight(self) -> Insight | None:
        if not self._decisions:
            return None
        last = self._decisions[-1]
        settings = last.settings | last.pending
        expected = [decision.expected for decision in self._decisions]
        usual = last.factor == self.game.target.factor
        return Insight(
            self.measure if usual else last.factor,
            self.span if usual else (0.0, 2.0 * round(max(map(abs, expected)), 1) or 1.0),
            wanted=[
                each.expected if each.target is None else each.target for each in self._decisions
            ],
            expected=expected,
            observed=self._observed if usual else (),
            gauges=[_gauge(name, knob, settings[name]) for name, knob in self.game.knobs.items()],
            reason=str(last),
        )

    def _adjust(self) -> dict[str, Value]:
        """The settings to ask of the game now, those that wait for an event included."""
        if self._tuner is None or self.practising:
            initial = {name: knob.initial for name, knob in self.game.knobs.items()}
            return initial | dict({} if self.practising else self._scheduled())
        self._tuner.adjust()
        self._decisions.append(self._tuner.explain())
        self._observed.append(None)
        return {**self._tuner.settings, **self._tuner.pending}

    def _observe(
        self, values: Mapping[str, float], settings: Mapping[str, Value] | None = None
    ) -> None:
        if self._tuner is not None and not self.practising:
            known = {name: value for name, value in values.items() if name in self._heeded}
            self._tuner.observe(known, settings=settings)

    def _event(self, name: str) -> None:
        if self._tuner is not None and self._tuner.pending:
            self._tuner.event(name)

    def _show_outcome(self, value: float | None) -> None:
        """What came of the last decision, for the insight."""
        if self._observed and not self.practising:
            self._observed[-1] = value

    def _write_decisions(self) -> None:
        if self._tuner is not None and self.sitting.folder is not None:
            fresh, self._written = self._tuner.log[self._written :], len(self._tuner.log)
            entries = ({"player": self.sitting.player, **entry} for entry in fresh)
            add_json_lines(self.sitting.folder / DECISIONS_LOG, entries)


def _gauge(name: str, knob: Knob, value: Value) -> Gauge:
    label = name.replace("_", " ")
    if isinstance(value, str):
        return Gauge(label, (knob.choices.index(value) + 1) / len(knob.choices), value)
    return Gauge(label, (value - knob.min) / (knob.max - knob.min), f"{float(f'{value:.3g}'):g}")


def _within(knob: Knob | None, widest: Knob) -> bool:
    if knob is None or knob.type != widest.type:
        return False
    return (
        set(knob.choices) <= set(widest.choices)
        and widest.min <= knob.min <= knob.max <= widest.max
    )
