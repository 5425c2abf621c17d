"""Plays a log to the run time's own kernels, compiled: each row is forecast, and then learned."""

from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numba
import numpy as np

from flowband.cluster import on_a_worker
from flowband.compiler.backends import backend
from flowband.core.arrays import Array, Indices
from flowband.core.progress import Progress, silent
from flowband.core.quitting import Quitting, quit_tables
from flowband.fitting.quitting.recording import QuitRecord, quit_record, record_quitting
from flowband.fitting.skill.plays import Plays
from flowband.runtime.kernels import Floats, Ints, kernel
from flowband.runtime.player.campaign import CampaignTables
from flowband.runtime.player.choice import TargetCurve, choice_for
from flowband.runtime.player.machine import (
    ATTEMPTS,
    BLOCKS_A_PLAY,
    FIRST_FEATURE,
    OUTCOME,
    Capacities,
    PlayerMachine,
    machine_for,
)
from flowband.runtime.player.methods import foresee, take_in
from flowband.runtime.player.plays import clear_attempt, resolve, with_skill
from flowband.runtime.player.saving import reset
from flowband.tailoring.methods.catalogue import Catalogue, Entry
from flowband.tailoring.methods.engine import Engine

_ROWS_A_CALL = 32_768
_UNSEEN_KEY = 0.5
"""Every name's key is whole."""


class ReplayedLog(NamedTuple):
    # For each distinct entry:
    keys: Floats
    skill_starts: Ints
    skills: Floats
    features: Floats
    # For each player, and then for each row:
    starts: Ints
    entries: Ints
    outcomes: Floats
    attempts: Floats
    pauses: Floats
    forecasts: Floats
    abilities: Floats
    quits: QuitRecord


class RowForecasts(NamedTuple):
    """What `Player.forecast` gives before each row."""

    mean: Array
    low: Array
    high: Array
    spread: Array
    abilities: Array
    """For each player: their expected outcome, after their last row, at an unseen challenge."""


@kernel
def replay_players(machine: PlayerMachine, log: ReplayedLog, first: int, stop: int) -> None:
    features = machine.model.roster.features.count
    attempt = machine.attempt.row
    for player in range(first, stop):
        reset(machine, 0.0)
        for row in range(log.starts[player], log.starts[player + 1]):
            entry = log.entries[row]
            clear_attempt(machine)
            for k in range(log.skill_starts[entry], log.skill_starts[entry + 1]):
                with_skill(machine, log.skills[k])
            for i in range(features):
                attempt[FIRST_FEATURE + i] = log.features[entry * features + i]
            resolve(machine, log.keys[entry], log.pauses[row])
            foresee(machine, 0.0)
            log.forecasts[4 * row] = machine.mean
            log.forecasts[4 * row + 1] = machine.low
            log.forecasts[4 * row + 2] = machine.high
            log.forecasts[4 * row + 3] = machine.spread
            attempt[OUTCOME] = log.outcomes[row]
            attempt[ATTEMPTS] = log.attempts[row]
            take_in(machine)
            record_quitting(machine.model.quitting, machine.habits, log.quits, row)
        clear_attempt(machine)
        resolve(machine, _UNSEEN_KEY, 0.0)
        foresee(machine, 0.0)
        log.abilities[player] = machine.mean


def replay(
    engine: Engine,
    plays: Plays,
    progress: Progress = silent,
    quitting: Quitting | None = None,
    quits: QuitRecord | None = None,
) -> RowForecasts:
    """Every player starts as new. With `quitting`, `quits` is filled in too."""
    run, key = backend([replay_players], compiled=True), engine.catalogue.key
    entries, of_row = _entries(engine.catalogue, plays)
    forecasts, abilities = np.empty((len(plays), 4)), np.empty(plays.players)
    columns: list[Any] = [each.astype(np.int32) for each in (plays.starts, of_row)]
    columns += [np.asarray(each, float) for each in (plays.outcomes, plays.attempts, plays.pauses)]
    log = ReplayedLog._make(
        [
            [key(entry.id) for entry in entries],
            [0, *accumulate(len(entry.skills) for entry in entries)],
            [key(skill) for entry in entries for skill in entry.skills],
            list(chain.from_iterable(entry.features for entry in entries)),
            *columns,
            forecasts.ravel(),
            abilities,
            quits or quit_record(0),
        ]
    )
    names = len(set(log.keys)) + len(set(log.skills))  # type: ignore[call-overload]
    longest = int(np.diff(plays.starts).max())
    rooms = Capacities(blocks=min(names, longest * BLOCKS_A_PLAY) + BLOCKS_A_PLAY)
    tables = engine.tables._replace(quitting=quit_tables(quitting if quits else None))
    log, tables = run.build(log), run.build(tables)

    def play(players: tuple[int, int]) -> int:
        machine = run.build(
            machine_for(tables, choice_for(0, CampaignTables(), TargetCurve()), rooms)
        )
        run.kernel(replay_players)(machine, log, *players)
        return int(plays.starts[players[1]])

    cuts = np.searchsorted(plays.starts, [*range(0, len(plays), _ROWS_A_CALL), len(plays)])
    with ThreadPoolExecutor(1 if on_a_worker.get() else numba.config.NUMBA_NUM_THREADS) as threads:
        for done in threads.map(play, pairwise(np.unique(cuts).tolist())):
            progress("Forecasting", done, len(plays))
    return RowForecasts._make([*forecasts.T, abilities])


def _entries(catalogue: Catalogue, plays: Plays) -> tuple[list[Entry], Indices]:
    """The distinct challenges as they were played and as the model knows them, and each row's."""
    ids, present = list(plays.catalogue.entries), np.bincount(plays.challenges) > 0
    of_row, examples = (present.cumsum() - 1)[plays.challenges], np.empty(present.sum(), np.intp)
    examples[of_row] = np.arange(len(plays))
    for column in (plays.skill_sets, *plays.features.T):
        if (column != column[examples][of_row]).any():
            values, codes = np.unique(column, return_inverse=True)
            keys = of_row * len(values) + codes
            _, examples, of_row = np.unique(keys, return_index=True, return_inverse=True)
    entries = [
        catalogue.entry(
            ids[plays.challenges[row]],
            plays.skill_names[plays.skill_sets[row]],
            dict(zip(catalogue.features, plays.features[row].tolist(), strict=False)),
        )
        for row in examples
    ]
    return entries, of_row
