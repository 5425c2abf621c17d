"""The default engine: finds a play's profile and blocks, and hands them to the kernels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from flowband.tailoring.catalogue import Catalogue, Entry
from flowband.tailoring.engine import Forecast, Survey, finite
from flowband.tailoring.filter import layout
from flowband.tailoring.filter.beliefs import Play, learn, look, trace
from flowband.tailoring.filter.correction import Correction
from flowband.tailoring.filter.outcomes import centred, conclude, judge, summarise
from flowband.tailoring.filter.parameters import Parameters
from flowband.tailoring.filter.survey import FilterSurvey, Gathered
from flowband.tailoring.scale import Scale, standardise

_BLANK = [0.0] * layout.block_length(layout.LOCAL_AXES)


class Sighting(NamedTuple):
    entry: Entry
    pause: float
    play: Play
    mean: float
    variance: float


@dataclass(slots=True)
class State:
    """`numbers` holds the shared block, a blank one, and then the others in order of first play."""

    numbers: list[float]
    challenges: dict[str, int] = field(default_factory=dict)
    skills: dict[str, int] = field(default_factory=dict)
    sighting: Sighting | None = None
    """The last forecast's work, which an `observe` of the same play need not do again."""


class FilterEngine:
    method: ClassVar[str] = "filter"

    def __init__(self, catalogue: Catalogue, scale: Scale, parameters: Parameters) -> None:
        self.catalogue, self.scale, self.parameters = catalogue, scale, parameters
        self._dynamics, self._rank = parameters.dynamics, parameters.dynamics.rank
        self._correction = Correction(parameters.network)
        self._blank = layout.block_length(self._rank)
        self._profiles: dict[Entry, list[float]] = {}

    def profile(self, entry: Entry) -> list[float]:
        """A challenge's bias, shapes, slopes and loadings."""
        profile = self._profiles.get(entry)
        if profile is None:
            profile = self.parameters.profile(self.catalogue, entry)
            if entry == self.catalogue.entries.get(entry.id):
                self._profiles[entry] = profile
        return profile

    def start(self, standing: float = 0.0) -> State:
        numbers = [0.0] * self._blank + _BLANK
        for axis, share in enumerate(self.parameters.ability):
            numbers[layout.BELIEF + axis] = standing * share
        return State(numbers)

    def forecast(self, state: State, entry: Entry, pause: float) -> Forecast:
        _, _, play, mean, variance = state.sighting = self._look(state, entry, pause)
        work: Any = play.work
        summarise(self.scale, play.profile, mean, variance, work)
        correction = self.parameters.network.offset
        if self._correction.units:
            correction = float(self._correction(np.fromiter(work, float, layout.INPUTS)))
        scatter = self.parameters.scatter
        return Forecast(*conclude(self.scale, scatter, play.profile, mean, work, correction, 0.0))

    def observe(
        self, state: State, entry: Entry, outcome: float, attempts: float, pause: float
    ) -> None:
        sighting = state.sighting
        if sighting is None or sighting.entry != entry or sighting.pause != pause:
            sighting = self._look(state, entry, pause)
        state.sighting = None
        _, _, play, mean, variance = sighting
        for block in range(1, play.blocks):
            if play.slots[block] == self._blank:
                play.slots[block] = self._add_block(state, entry, block)
        bounded, standard = self.scale.bounded, standardise(self.scale, outcome)
        expected, step, shrink = judge(bounded, play.profile, mean, variance, standard, attempts)
        learn(self._rank, state.numbers, play, pause, step, shrink)
        trace(state.numbers, play, centred(bounded, standard), standard - expected)

    def gather(self, entries: Sequence[Entry]) -> Gathered:
        return Gathered.of(entries, [self.profile(entry) for entry in entries], self._dynamics)

    def survey(self, state: State, pool: Gathered, pause: float) -> Survey:
        slots = pool.slots(state.challenges, state.skills, self._blank)
        model = (self.scale, self.parameters, self._correction)
        return FilterSurvey(*model, pool, np.array(state.numbers), slots, pause)

    def pack(self, state: State) -> dict[str, Any]:
        def blocks(slots: dict[str, int]) -> dict[str, list[float]]:
            return {name: state.numbers[at : at + len(_BLANK)] for name, at in slots.items()}

        shared = state.numbers[: self._blank]
        return {"shared": shared, "challenges": blocks(state.challenges), "skills": blocks(state.skills)}

    def unpack(self, packed: Any) -> State:
        state = State(_block(packed["shared"], self._blank, None) + _BLANK)
        for slots, name in ((state.challenges, "challenges"), (state.skills, "skills")):
            for key, block in packed[name].items():
                slots[key] = len(state.numbers)
                state.numbers += _block(block, len(_BLANK), state.numbers)
        return state

    def to_dict(self) -> dict[str, Any]:
        return self.parameters.to_dict()

    @classmethod
    def from_dict(cls, body: Mapping[str, Any], catalogue: Catalogue, scale: Scale) -> Self:
        return cls(catalogue, scale, Parameters.from_dict(body, catalogue))

    def _look(self, state: State, entry: Entry, pause: float) -> Sighting:
        slots, shares = [0, state.challenges.get(entry.id, self._blank)], [1.0, 1.0]
        for skill in entry.skills:
            slots.append(state.skills.get(skill, self._blank))
            shares.append(1.0 / len(entry.skills))
        blocks, rank = len(slots), self._rank
        work = [0.0] * layout.work_at(blocks, rank)
        play = Play(self.profile(entry), blocks, slots, shares, work, [0.0] * rank, [0.0] * rank)
        mean, variance = look(self._dynamics, state.numbers, play, pause, 0.0, 0.0, 0.0)
        return Sighting(entry, pause, play, mean, variance)

    def _add_block(self, state: State, entry: Entry, block: int) -> int:
        at = len(state.numbers)
        if block == 1:
            state.challenges[entry.id] = at
        else:
            state.skills[entry.skills[block - 2]] = at
        state.numbers += _BLANK
        return at


def _block(stored: Any, length: int, shared: list[float] | None) -> list[float]:
    """A saved block, whose counters may not be negative nor ahead of the shared block's."""
    block = finite(stored, length)
    now = shared or block
    sane = min(block[: layout.TRACE]) >= 0 and math.hypot(*block[layout.TRACE :]) < 1e6
    if not sane or block[layout.LAST_STEP] > now[layout.PLAYS] or block[layout.LAST_CLOCK] > now[layout.LAST_CLOCK]:
        raise ValueError("its belief is impossible")
    return block
