"""The filter's one-step-ahead loss on a log, as a function of its table and rates."""

import numpy as np
from numpy.typing import NDArray

from flowband.core.belief import span
from flowband.fitting.skill.passes import run_pass
from flowband.fitting.skill.plays import Codes, Plays
from flowband.fitting.skill.tape import NOTES, Gradient, Rows, Scratch, Tape
from flowband.tailoring.engine import Array
from flowband.tailoring.filter import layout
from flowband.tailoring.filter.layout import Dynamics

_STRETCH = 512


class Objective:
    """Holds the pass's scratch, so one thread at a time may use it.

    The table has a row for the population, then for each challenge, each skill and each feature.
    """

    def __init__(self, plays: Plays, features: Array, rank: int) -> None:
        self.plays, self.rank = plays, rank
        first_skill = 1 + len(plays.catalogue.entries)
        first_feature = first_skill + len(plays.catalogue.skills)
        count = features.shape[1]
        self.shape = (first_feature + count, layout.profile_length(rank))
        self.rows = Rows(
            plays.starts,
            plays.challenges,
            plays.skill_sets,
            *plays.skills,
            features.ravel(),
            plays.standard,
            plays.attempts,
            plays.pauses,
            count,
            first_skill,
            first_feature,
        )
        blocks = 2 + max(map(len, plays.skill_names))
        self._tape = Tape(
            profiles=np.zeros((_STRETCH, self.shape[1])),
            slots=np.zeros((_STRETCH, blocks), np.int64),
            sources=np.zeros((_STRETCH, blocks + count), np.int64),
            weights=np.ones((_STRETCH, blocks + count)),
            work=np.zeros((_STRETCH, layout.work_at(blocks, rank))),
            beliefs=np.zeros((_STRETCH, blocks * span(rank))),
            notes=np.zeros((_STRETCH, NOTES)),
        )
        state = layout.block_length(rank) + first_feature * layout.block_length(layout.LOCAL_AXES)
        lengths = (state, state, rank, rank, blocks * rank, self.shape[1])
        self._scratch = Scratch(*map(np.zeros, lengths))

    def gradient(self, table: Array, dynamics: Dynamics, players: Codes) -> tuple[float, Gradient]:
        """These players' loss, and its derivatives by the table and the rates."""
        flat = Gradient(np.zeros(table.size), np.zeros(len(dynamics.rates)))
        loss = self._run(table, dynamics, players, flat, np.zeros((0, 0), np.float32))
        return loss, Gradient(flat.table.reshape(table.shape), flat.rates)

    def inputs(self, table: Array, dynamics: Dynamics, players: Codes) -> NDArray[np.float32]:
        """The correction's inputs for each of these players' rows."""
        count = int((self.plays.starts[players + 1] - self.plays.starts[players]).sum())
        record = np.empty((count, layout.INPUTS), np.float32)
        self._run(table, dynamics, players, Gradient(np.zeros(0), np.zeros(0)), record)
        return record

    def _run(
        self,
        table: Array,
        dynamics: Dynamics,
        players: Codes,
        gradient: Gradient,
        record: NDArray[np.float32],
    ) -> float:
        model = (self.plays.scale, dynamics, table.ravel())
        return run_pass(*model, self.rows, players, self._tape, self._scratch, gradient, record)
