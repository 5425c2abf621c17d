"""The starts and ends of levels, made into one row for each try."""

from collections import deque
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from flowband.core.arrays import Array, Mask
from flowband.core.errors import FlowbandError
from flowband.core.words import counted
from flowband.logs.cells.arrays import Rows
from flowband.logs.cells.table import CellTable
from flowband.logs.request import Request, require
from flowband.logs.vendors.vendor import when

_SAME_ENDING = 5.0
"""So many seconds after a failure, "completed" closes that try. Later, it wins the next."""


def as_tries(table: CellTable, names: dict[str, str], request: Request) -> CellTable:
    """`names` gives the column of each of the vendor's fields."""
    step = names["step"]
    if table.matches(step, "start|end|verdict").any():
        table = table.leave_out(table.matches(step, "game over"), "the whole game, not a level")
    table = table.leave_out(~table.matches(step, ".+"), "not a level's start or end")
    player, challenge = (request.column(table, role) for role in ("player", "challenge"))
    if not (player and challenge):
        return table
    pairs = (table.coded(player)[0].astype(np.int64) << 32) + table.coded(challenge)[0]
    times = np.arange(len(pairs), dtype=np.float64)
    if clock := request.options.get("time"):
        times = table.seconds(require(table, clock))
    twice = _told_twice(table, names, request, pairs, times)
    table = table.leave_out(twice, "the end of a try that another event ends too")
    starts = table.matches(step, "start")
    abandoned = _abandoned(pairs[~twice], times[~twice], starts)
    kept = ~starts | abandoned
    table, abandoned = table.select(kept), abandoned[kept]
    outcome = request.renamed.get("outcome")
    if not outcome or outcome != names.get("outcome"):
        return table.leave_out(abandoned, "started and never ended")
    table = _noting_assumed_wins(table, names)
    if "outcome" in request.wanted:
        _check_both_results(table.select(~abandoned), outcome)
    if request.options.get("abandoned") == "skip":
        return table.leave_out(abandoned, "started and never ended")
    if abandoned.any():
        table = table.noting(
            f"Counted as lost {counted(int(abandoned.sum()), 'start')} with no end; "
            "--abandoned skip leaves them out."
        )
    lost = when(table.cells[step], "start", "0")
    return replace(table, cells={**table.cells, outcome: pc.coalesce(lost, table.cells[outcome])})


def _noting_assumed_wins(table: CellTable, names: dict[str, str]) -> CellTable:
    count = int(table.matches(names["assumed"], ".+").sum()) if "assumed" in names else 0
    note = f"Counted as won {counted(count, 'completion')} with no result.success."
    return table.noting(note) if count else table


def _check_both_results(ends: CellTable, outcome: str) -> None:
    """Where a game says only "won", or only "lost", the silent ends are no fair sample to drop."""
    codes, results = ends.coded(outcome)
    silent = codes < 0
    if silent.any() and len(results) < 2:
        raise FlowbandError(
            f"{ends.place(int(silent.argmax()))}: a level ends with no word of success, and the "
            "others all have one result. Name the column that tells it with --outcome."
        )


def _told_twice(
    table: CellTable, names: dict[str, str], request: Request, pairs: Rows, times: Array
) -> Mask:
    """Of a verdict and a plain end with no start between them, the one that tells less."""
    verdicts, starts = (table.matches(names["step"], step) for step in ("verdict", "start"))
    twice = np.zeros(len(pairs), np.bool_)
    if not verdicts.any():
        return twice
    results = table.numbers(names["outcome"])
    assumed = table.matches(names["assumed"], ".+") if "assumed" in names else twice.copy()
    stated = np.where(assumed, np.nan, results)
    order = np.lexsort((starts, times, pairs))
    first, second = order[:-1], order[1:]
    one_try = (pairs[first] == pairs[second]) & ~starts[first] & ~starts[second]
    one_try &= verdicts[first] != verdicts[second]
    one_try &= ~(np.abs(stated[first] - stated[second]) > 0)
    one_try &= ~(
        (stated[first] == 0) & assumed[second] & (times[second] - times[first] > _SAME_ENDING)
    )
    outcome = require(table, request.renamed.get("outcome", names["outcome"]))
    tells = ~np.isnan(stated) if outcome == names["outcome"] else table.coded(outcome)[0] >= 0
    last_paired = -1
    for earlier, later in zip(first[one_try].tolist(), second[one_try].tolist(), strict=True):
        if earlier != last_paired:
            twice[later if tells[earlier] else earlier] = True
            last_paired = later
    return twice


def _abandoned(pairs: Rows, times: Array, starts: Mask) -> Mask:
    """The starts that no end answers before the same player starts the same level again.

    A retry often starts in the second of the last failure, so order within a moment is not trusted.
    """
    abandoned = starts.copy()
    order = np.lexsort((~starts, times, pairs))
    waiting: deque[int] = deque()
    last_pair, last_time = None, None
    columns = (each.tolist() for each in (order, pairs[order], times[order], starts[order]))
    for row, pair, time, is_start in zip(*columns, strict=True):
        if pair != last_pair:
            waiting.clear()
        elif time != last_time and waiting:
            waiting = deque([waiting[-1]])  # Only the latest start can still be answered.
        last_pair, last_time = pair, time
        if is_start:
            waiting.append(row)
        elif waiting:
            abandoned[waiting.popleft()] = False
    return abandoned
