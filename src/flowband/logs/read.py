"""From a source to a `Log`: load, find the columns, leave out what cannot be used, and sort."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from flowband.core.errors import FlowbandError, quote
from flowband.logs.arrays import Floats
from flowband.logs.events import drop_other_events, drop_repeats, interpret
from flowband.logs.formats import batches, source_name
from flowband.logs.gather import gather
from flowband.logs.log import Log
from flowband.logs.margins import trim_margins
from flowband.logs.options import EVERY_COLUMN, LogSource, ReadOptions
from flowband.logs.ordering import play_order, steps
from flowband.logs.privacy import hide_addresses
from flowband.logs.request import Request, find, require
from flowband.logs.table import Table, counted
from flowband.logs.vendors import SIGNS


def read_log(
    source: LogSource,
    wanted: Iterable[str] = (),
    optional: Iterable[str] = (),
    **reading: Unpack[ReadOptions],
) -> Log:
    """Read the `wanted` columns of a log, and those of `optional` that it has.

    A name is a column's, or one of the roles "player", "challenge", "outcome" and "skill", which
    the options point at columns. The clock and the counters are found without being asked for.
    """
    request = Request(list(wanted), list(optional), reading, signs=SIGNS)
    if isinstance(source, Log):
        return _narrow(source, request)
    try:
        log = _read(source, request)
    except MemoryError:
        raise FlowbandError(
            f"{source_name(source)}: does not fit in memory. Export fewer days or players."
        ) from None
    if not len(log):
        raise FlowbandError(" ".join([f"{log.name}: has no rows to use.", *log.notes[1:]]))
    return log


def _read(source: LogSource, request: Request) -> Log:
    table, vendor = gather(batches(source, request), source_name(source), request)
    if vendor:
        table, request = interpret(
            table.noting(f"It is an export of {vendor.name}."), vendor, request
        )
    else:
        table = drop_repeats(trim_margins(table), request)
    sources = _find_columns(table, request)
    table = _filter(table, request)
    if vendor:
        table = drop_other_events(table, sources, request)
    return _arrange(table, sources, request)


def _narrow(log: Log, request: Request) -> Log:
    """A log that was read before keeps its rows, their order and its names."""
    request = replace(request, options={"columns": {**request.renamed, **log.sources}})
    return replace(log, sources={**log.sources, **_find_columns(log.table, request)})


def _find_columns(table: Table, request: Request) -> dict[str, str]:
    sources = {name: column for name in request.names if (column := request.column(table, name))}
    if EVERY_COLUMN in request.optional:
        taken = {*sources, *sources.values(), *request.renamed.values()}
        listed = (column for column in table.header if column in table.cells)
        sources |= {column: column for column in listed if column not in taken}
    return sources


def _filter(table: Table, request: Request) -> Table:
    for each in request.filters:
        passes = each.passes(table, require(table, each.column), request.options.get("dates"))
        table = table.leave_out(~passes, hide_addresses(f"not {each}"))
    return table


def _arrange(table: Table, sources: dict[str, str], request: Request) -> Log:
    clock, counters = _sorting_columns(table, request)
    if "player" in request.wanted:
        owners = table.coded(sources["player"])[0]
        table, owners = table.leave_out(owners < 0, "no player"), owners[owners >= 0]
    else:
        owners = _owners(table, sources.get("player"))
    dates = request.options.get("dates")
    keys = {column: table.seconds(column, dates) for column in [*clock, *counters]}
    for column in list(keys):
        unknown = np.isnan(keys[column])
        if unknown.all() and column not in (*request.order, request.options.get("time")):
            del keys[column]
        elif unknown.any():
            table = table.leave_out(unknown, f"no {quote(column)}, so no place in the order")
            owners, keys = owners[~unknown], {name: key[~unknown] for name, key in keys.items()}
    rows, newest_first = play_order(owners, list(keys.values()))
    table, owners = table.select(rows), owners[rows]
    times = keys[clock[0]][rows] if clock and clock[0] in keys else None
    if request.order and not clock:
        table, times = _agreeing_clock(table, owners, request)
    log = Log(table, sources, owners, times)
    summary = f"Read {counted(len(log), 'row')}"
    if "player" in sources:
        summary += f" of {counted(len(log.starts) - 1, 'player')}"
    summary += f" from {table.name}"
    if keys:
        summary += f", in order of {' then '.join(map(quote, keys))}"
        summary += " (the newest came first)" if newest_first else ""
    return replace(log, table=replace(table, notes=[summary + ".", *table.notes]))


def _owners(table: Table, column: str | None) -> NDArray[np.int32]:
    """A row that names no player is a player of its own."""
    owners = table.coded(column)[0] if column else np.full(len(table.rows), -1, np.int32)
    nameless = owners < 0
    owners[nameless] = owners.max(initial=-1) + 1 + np.arange(nameless.sum())
    return owners


def _sorting_columns(table: Table, request: Request) -> tuple[list[str], list[str]]:
    """The clock, if it is to sort the rows, and the counters."""
    counters = [require(table, name) for name in request.order]
    if named := request.options.get("time"):
        clock = [require(table, named)]
    else:
        clock = [] if counters else _by_default(table, "time", request)
    return clock, counters or _by_default(table, "order", request)


def _by_default(table: Table, word: str, request: Request) -> list[str]:
    """The column called `word`, unless it was switched off or is asked for as a measure."""
    column = find(word, table.cells, table.name, nested=False)
    measures = (request.renamed.get(name, name) for name in request.names)
    if column is None or request.options.get(word) in ("", [""]):
        return []
    return [] if any(find(name, [column], table.name) for name in measures) else [column]


def _agreeing_clock(
    table: Table, owners: NDArray[np.int32], request: Request
) -> tuple[Table, Floats | None]:
    """Beside counters, a column that is merely called "time" may be a duration, and no clock."""
    for column in _by_default(table, "time", request):
        try:
            times = table.seconds(column, request.options.get("dates"))
        except FlowbandError as error:
            return table.noting(f"Used no clock. {error}"), None
        if not np.isnan(times).any() and not steps(owners, [times])[1].any():
            return table, times
        table = table.noting(f"{quote(column)} is not used as a clock: it breaks that order.")
    return table, None
