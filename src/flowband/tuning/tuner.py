"""One player's tuner: `observe` what happened, and `adjust` the settings."""

import zlib
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from flowband.core import documents
from flowband.core.arrays import Array
from flowband.core.values import Moment, as_id, as_seconds
from flowband.tuning import carrying
from flowband.tuning.adjusting import Adjusting, Context
from flowband.tuning.controls import ControlChanges
from flowband.tuning.description import Value
from flowband.tuning.estimate import Estimate
from flowband.tuning.inputs import Reading, Settings
from flowband.tuning.search import Search, View
from flowband.tuning.solvers import Solver

if TYPE_CHECKING:
    from flowband.tuning.model import CausalModel

KIND, FORMAT = "tuner", 1
IDS_KEPT = 256


class Tuner(Adjusting):
    """Get one from `CausalModel.tuner`."""

    def __init__(self, model: "CausalModel", solver: Solver = "auto") -> None:
        super().__init__(model, solver)
        self.observations = 0
        self._estimate = Estimate(model.network)
        self._traits: dict[str, Value | None] = {}
        self._ids: dict[int, None] = {}

    @property
    def traits(self) -> Settings:
        return {name: value for name, value in self._traits.items() if value is not None}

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
        reading = self.model.inputs.reading(values, duration)
        known, surroundings = self._known(settings, context)
        now = None if at is None else as_seconds(at)
        if id is not None:
            digest = zlib.crc32(as_id(id, "id").encode(errors="replace"))
            if digest in self._ids:
                return False
            self._ids[digest] = None
            if len(self._ids) > IDS_KEPT:
                del self._ids[next(iter(self._ids))]
        if now is not None:
            self._pass_time(now)
        if 1.0 in reading.present:
            self._learn(known, surroundings, reading)
        self.observations += 1
        return True

    def predict(
        self, settings: Mapping[str, Any] | None = None, context: Context | None = None
    ) -> dict[str, float]:
        """Each factor's expected value for this player. It changes nothing."""
        known, surroundings = self._known(settings, context)
        estimate = self._estimate
        column = np.array(known + self.model.blank_nodes)[:, None]
        self.model.network.expect(column, estimate.weights_in(surroundings), estimate.units)
        return self.model.named_nodes(column[:, 0])

    def control(
        self, *, traits: Mapping[str, Any] | None = None, **changes: Unpack[ControlChanges]
    ) -> Settings:
        """Switch off or freeze, offset the target, pin or bound knobs, or set traits."""
        given = {} if traits is None else self.model.inputs.givens(traits, "trait")
        settings = super().control(**changes)
        if {**self._traits, **given} != self._traits:
            self._traits, self._news = {**self._traits, **given}, True
        return settings

    def save(self) -> str:
        """JSON text, for the game's own save file."""
        body = self._to_data() | {
            "observations": self.observations,
            "plays": self._estimate.plays,
            "traits": self._traits,
            "ids": "".join(f"{digest:08x}" for digest in self._ids),
            "belief": self._estimate.to_data(),
            "summary": carrying.summarize(self._estimate, self._plain_column()),
        }
        return documents.seal(KIND, FORMAT, body)

    def resume(self, saved: str) -> None:
        with documents.unseal(saved, KIND, FORMAT, "saved player", documents.LARGEST_SAVE) as body:
            self._restore(body)
            self.observations, self._estimate.plays = (
                int(body["observations"]),
                float(body["plays"]),
            )
            self._traits = self.model.inputs.surviving(body["traits"], "trait")
            ids = body["ids"][-8 * IDS_KEPT :]
            self._ids = {int(ids[start : start + 8], 16): None for start in range(0, len(ids), 8)}
            if body["model"] == self.model.fingerprint:
                self._estimate.restore(body["belief"])
            else:
                carrying.take_up(self._estimate, self._plain_column(), body["summary"])

    def view(self, context: Mapping[str, Value | None], daring: float = 0.0) -> View:
        """This player as a decision in that context sees them."""
        estimate = self._estimate
        column = np.array(self._row(self._steering.values, context) + self.model.blank_nodes)
        spread = np.sqrt(estimate.variance()) * (estimate.beliefs.seen > 0)
        return View(column, estimate.weights_in(context, daring), estimate.units, spread)

    def _search(self, daring: float = 0.0) -> Search:
        return Search(self.model, [self.view(self._context, daring)])

    def _rest(self, breaks: float) -> None:
        self._estimate.rest(breaks)

    def _row(self, knobs: list[float], context: Mapping[str, Value | None]) -> list[float]:
        givens = self.model.given_values(context, self._traits) if self.model.game.givens else []
        return [*knobs, *givens, self._estimate.plays]

    def _plain_column(self) -> Array:
        """The settings in force in no particular context, which any fit of the game can read."""
        return np.array(self._row(self._steering.values, {}) + self.model.blank_nodes)

    def _known(
        self, settings: Mapping[str, Any] | None, context: Context | None
    ) -> tuple[list[float], Mapping[str, Value | None]]:
        knobs, surroundings, inputs = self._steering.values, self._context, self.model.inputs
        if settings is not None:
            knobs = self.model.knob_values(settings, knobs)
        if context is not None:
            surroundings = {**surroundings, **inputs.givens(context, "context")}
        return self._row(knobs, surroundings), surroundings

    def _learn(
        self, known: list[float], context: Mapping[str, Value | None], reading: Reading
    ) -> None:
        model, estimate = self.model, self._estimate
        if model.network.passing:
            estimate.meet(context)
        rounds = model.rounds_in(reading.duration)
        values, present, exposure = model.arrays_of(known, reading)
        gaps = model.network.has_gaps(reading.present)
        estimate.learn(values, present, exposure, rounds, gaps)
        self._rust *= 0.5**rounds
        self._news = True
