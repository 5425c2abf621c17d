"""A log with each row's forecast, made before its outcome, and the chance of quitting after it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np
import pyarrow as pa

from flowband.core.arrays import AnyArray, Array
from flowband.core.errors import FlowbandError
from flowband.core.files import PathLike
from flowband.core.progress import Progress, silent
from flowband.fitting.loading import Model, open_model
from flowband.fitting.model_logs import parts_for
from flowband.fitting.scoring.forecasts import ScoredRows, scored_rows
from flowband.logs import EVERY_COLUMN, LogSource, ReadOptions, joined_notes
from flowband.logs.cells.arrays import from_numpy, from_texts
from flowband.logs.formats.folders import natural_order
from flowband.logs.frames import as_frame, is_own_frame, own_columns, source_places, with_columns
from flowband.logs.merging import SortedRows, merged_rows, shelve_rows
from flowband.logs.write import write_tables

_QUIT_BANDS = (0.0, 0.02, 0.05, 0.1, 0.2, 0.5)


@dataclass(frozen=True)
class ScoredLog:
    frame: Any = field(repr=False)
    """A pandas or Polars frame if the log was one, and otherwise an Arrow table.
    None where a log in parts went straight to a file."""
    rows: int
    players: int
    columns: list[str]
    """Those that the model gave."""
    factor: str
    """What `forecast` is of."""
    mean_forecast: float
    mean_outcome: float
    quit_after: float | None
    """In seconds, if the model has a chance of quitting."""
    players_by_quit: dict[float, int]
    """By the least chance of each band: the players whose last row has such a chance."""
    notes: list[str]

    def save(self, path: PathLike) -> None:
        """As Parquet if the name ends so, and otherwise as CSV."""
        if self.frame is None:
            raise FlowbandError("These scores went straight to the file that `out` named. Copy it.")
        write_tables(path, [pa.table(self.frame)])


class ScoredShare(NamedTuple):
    """What some players' rows give."""

    table: pa.Table
    files: list[str]
    places: AnyArray
    """For each row of the table, its file's place and its number in that file."""
    added: list[str]
    factor: str
    totals: Array
    """Rows, players, rows with a forecast and an outcome, the sums of both, and `_QUIT_BANDS`."""
    notes: list[str]


def score_log(
    model: Model | PathLike,
    log: LogSource,
    *,
    out: PathLike | None = None,
    players: bool = False,
    attempts: str | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> ScoredLog:
    """The log's rows, in their own order, with `forecast`, `low`, `high` and, if fitted, `quit`.

    With `players`, a row for each player instead. Every player starts as new. With `out`, the
    table is written to that file, and need not fit in memory.
    """
    opened = open_model(model)
    with parts_for(opened, log, attempts, _also(log, players), progress, **reading) as parts:
        if len(parts) == 1:
            share = score_share(
                opened, parts.sources[0], players, attempts, progress, **parts.reading
            )
            scored = conclude_scores(opened, [share], log, players)
            if out is not None:
                scored.save(out)
            return scored
        how = opened, players, attempts, parts.workers.scratch
        shares, shelved = zip(*parts.each("Forecasting", _shelved_share, *how), strict=True)
        if out is None:
            return _summed_up(opened, shares, pa.concat_tables(merged_rows(shelved)))
        progress("Writing", 0, 1)
        write_tables(out, merged_rows(shelved))
        return _summed_up(opened, shares, None)


def _also(source: LogSource, players: bool) -> list[str]:
    """A frame's own columns are handed back as they are, so they need no reading."""
    return [] if players or is_own_frame(source) else [EVERY_COLUMN]


def _shelved_share(
    source: LogSource,
    model: Model,
    players: bool,
    attempts: str | None,
    folder: Path,
    **reading: Unpack[ReadOptions],
) -> tuple[ScoredShare, SortedRows]:
    """Every part lists all of the log's files, so their places compare."""
    share = score_share(model, source, players, attempts, **reading)
    rows = shelve_rows(share.table, share.places, folder)
    return share._replace(table=None, places=np.empty(0)), rows


def score_share(
    model: Model,
    source: LogSource,
    players: bool = False,
    attempts: str | None = None,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> ScoredShare:
    """The part of the work that a share of the players can do alone."""
    also = _also(source, players)
    scored = scored_rows(model, source, attempts, also, progress, **reading)
    log, added, notes = scored.log, scored.columns, scored.notes
    both = ~np.isnan(added["forecast"] + scored.outcomes)
    sums = [np.sum(each, where=both) for each in (1.0 * both, added["forecast"], scored.outcomes)]
    lasts = scored.last_quits()
    bands = np.histogram(lasts[~np.isnan(lasts)], [*_QUIT_BANDS, 1.0])[0]
    totals = np.array([len(log), len(log.starts) - 1, *sums, *bands], float)
    files, places = source_places(log)
    if players:
        table, places = _players(scored), np.minimum.reduceat(places, log.starts[:-1])
        return ScoredShare(table, files, places, table.column_names, scored.factor, totals, notes)
    order = np.full(log.table.size, -1)
    order[log.table.rows] = np.arange(len(log))
    order = order[order >= 0]
    own = own_columns(log, order) if also else {}
    table = pa.table(with_columns(own, {name: each[order] for name, each in added.items()}))
    return ScoredShare(table, files, places[order], list(added), scored.factor, totals, notes)


def conclude_scores(
    model: Model, shares: Sequence[ScoredShare], source: LogSource, players: bool = False
) -> ScoredLog:
    files = sorted({file for share in shares for file in share.files}, key=natural_order)
    ranks = [np.array([files.index(file) for file in share.files]) for share in shares]
    pairs = zip(ranks, shares, strict=True)
    places = np.concatenate([r[s.places >> 40] << 40 | s.places & 2**40 - 1 for r, s in pairs])
    table = pa.concat_tables([share.table for share in shares], promote_options="permissive")
    if (len(shares) > 1 or players) and (np.diff(places) < 0).any():
        order = np.argsort(places, kind="stable")
        table, places = table.take(from_numpy(order)), places[order]
    return _summed_up(model, shares, as_frame(table, source, None if players else places - 1))


def _summed_up(model: Model, shares: Sequence[ScoredShare], frame: Any) -> ScoredLog:
    rows, count, judged, forecasts, outcomes, *bands = np.sum([s.totals for s in shares], axis=0)
    quitting = model.quitting
    return ScoredLog(
        frame=frame,
        rows=int(rows),
        players=int(count),
        columns=shares[0].added,
        factor=shares[0].factor,
        mean_forecast=float(forecasts / judged) if judged else np.nan,
        mean_outcome=float(outcomes / judged) if judged else np.nan,
        quit_after=quitting.after if quitting else None,
        players_by_quit=dict(zip(_QUIT_BANDS, map(int, bands), strict=True)) if quitting else {},
        notes=joined_notes(share.notes for share in shares),
    )


def _players(scored: ScoredRows) -> pa.Table:
    log, firsts = scored.log, scored.log.starts[:-1]
    both = ~np.isnan(scored.columns["forecast"] + scored.outcomes)
    counts = np.add.reduceat(both.astype(float), firsts)

    def mean(values: Array) -> Array:
        sums = np.add.reduceat(np.where(both, values, 0.0), firsts)
        return np.asarray(sums / np.where(counts > 0, counts, np.nan))

    columns = {"rows": np.diff(log.starts)}
    if log.times is not None:
        columns |= {"first_time": log.times[firsts], "last_time": log.times[log.starts[1:] - 1]}
    columns |= {
        "mean_outcome": mean(scored.outcomes),
        "mean_forecast": mean(scored.columns["forecast"]),
        "ability": scored.abilities,
    }
    if "quit" in scored.columns:
        columns["quit"] = scored.last_quits()
    return pa.table(with_columns({"player": from_texts(log.players)}, columns))
