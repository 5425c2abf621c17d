"""The default engine: finds a play's profile and blocks, and hands them to the kernels."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from flowband.tailoring.catalogue import Catalogue, Entry
from flowband.tailoring.engine import Forecast, Survey
from flowband.tailoring.filter import layout
from flowband.tailoring.filter.correction import Correction
from flowband.tailoring.filter.parameters import Parameters
from flowband.tailoring.filter.state import BLANK, Block, State
from flowband.tailoring.filter.steps import Steps
from flowband.tailoring.filter.survey import FilterSurvey, Gathered
from flowband.tailoring.scale import Scale

Sighting = tuple[Entry, float, Steps, list[float], list[Block], list[float]]
"""A play and its pause; and its steps, profile, blocks and work."""


class FilterEngine:
    method: ClassVar[str] = "filter"

    def __init__(self, catalogue: Catalogue, scale: Scale, parameters: Parameters) -> None:
        self.catalogue, self.scale, self.parameters = catalogue, scale, parameters
        self._correction = Correction(parameters.network)
        self._profiles: dict[Entry, list[float]] = {}
        # Unrolling takes some milliseconds: better now than inside a frame.
        counts = {len(entry.skills) for entry in catalogue.entries.values()}
        self._steps = {count: Steps.of(scale, parameters, count) for count in counts}

    def __reduce__(self) -> tuple[Any, ...]:
        """Unrolled steps cannot be sent to another process, so it makes its own."""
        return type(self), (self.catalogue, self.scale, self.parameters)

    def profile(self, entry: Entry) -> list[float]:
        """A challenge's bias, shapes, slopes and loadings."""
        profile = self._profiles.get(entry)
        if profile is None:
            profile = self.parameters.profile(self.catalogue, entry)
            if entry == self.catalogue.entries.get(entry.id):
                self._profiles[entry] = profile
        return profile

    def start(self, standing: float = 0.0) -> State:
        shared = [0.0] * layout.block_length(self.parameters.dynamics.rank)
        for axis, share in enumerate(self.parameters.ability):
            shared[layout.BELIEF + axis] = standing * share
        return State(shared)

    def forecast(self, state: State, entry: Entry, pause: float) -> Forecast:
        _, _, steps, profile, _, work = state.sighting = self._sight(state, entry, pause)
        correction = self.parameters.network.offset
        if self._correction.units:
            correction = float(self._correction(np.fromiter(work, float, layout.INPUTS)))
        return Forecast._make(steps.forecast(profile, work, (correction,))[0])

    def observe(
        self, state: State, entry: Entry, outcome: float, attempts: float, pause: float
    ) -> None:
        sighting: Sighting | None = state.sighting
        if sighting is None or sighting[:2] != (entry, pause) or sighting[4][0] is not state.shared:
            sighting = self._sight(state, entry, pause)
        _, _, steps, profile, blocks, work = sighting
        shared, own, *skills = steps.observe(profile, work, (outcome, attempts, pause), *blocks)
        state.shared, state.challenges[entry.id] = shared, own
        for i, block in enumerate(skills):
            state.skills[entry.skills[i]] = block

    def gather(self, entries: Sequence[Entry]) -> Gathered:
        profiles = [self.profile(entry) for entry in entries]
        return Gathered.of(entries, profiles, self.parameters.dynamics)

    def survey(self, state: State, pool: Gathered, pause: float) -> Survey:
        model = (self.scale, self.parameters, self._correction)
        return FilterSurvey(*model, pool, *pool.flatten(state), pause)

    def pack(self, state: State) -> dict[str, Any]:
        return state.to_dict()

    def unpack(self, packed: Any) -> State:
        return State.from_dict(packed, self.parameters.dynamics.rank)

    def to_dict(self) -> dict[str, Any]:
        return self.parameters.to_dict()

    @classmethod
    def from_dict(cls, body: Mapping[str, Any], catalogue: Catalogue, scale: Scale) -> Self:
        return cls(catalogue, scale, Parameters.from_dict(body, catalogue))

    def _sight(self, state: State, entry: Entry, pause: float) -> Sighting:
        blocks = [state.shared, state.challenges.get(entry.id, BLANK)]
        for skill in entry.skills:
            blocks.append(state.skills.get(skill, BLANK))
        count, profile = len(entry.skills), self.profile(entry)
        if count not in self._steps:
            self._steps[count] = Steps.of(self.scale, self.parameters, count)
        steps = self._steps[count]
        return entry, pause, steps, profile, blocks, steps.sight(profile, (pause,), *blocks)[0]
