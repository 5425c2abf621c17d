"""Files and data frames to checked columns: the one reader behind every command.

`read.py` takes a source through these steps:

    request       what the caller asked for: columns by name, and filters
    formats       a file, a folder or a frame, as batches of cells
    gather        the columns that the request needs, as one table
    partitioning  for a cluster or a log beyond memory, `parts` of whole players, via `runs`
    selection     while a long log is read, only the rows and players that were chosen
    vendors       an analytics service's events as plays
    rows          totals and repeats dropped, and the rest grouped by player, in time order
    cells         the table itself; its cells become ids, numbers or times only when asked for
"""

from typing import TYPE_CHECKING

from flowband.core.lazy import lazy_names
from flowband.logs.options import EVERY_COLUMN, LogSource, ReadOptions

if TYPE_CHECKING:
    from flowband.logs.cells.labels import Labels, in_label_order
    from flowband.logs.log import Log
    from flowband.logs.memory import within_memory
    from flowband.logs.notes import joined_notes
    from flowband.logs.parts import LogParts, log_parts
    from flowband.logs.read import NoRowsError, read_log
    from flowband.logs.rows.shares import player_shares
    from flowband.logs.write import csv_lines, write_log

__all__ = [
    "EVERY_COLUMN",
    "Labels",
    "Log",
    "LogParts",
    "LogSource",
    "NoRowsError",
    "ReadOptions",
    "csv_lines",
    "in_label_order",
    "joined_notes",
    "log_parts",
    "player_shares",
    "read_log",
    "within_memory",
    "write_log",
]
__getattr__, _ = lazy_names(
    __name__,
    {
        "Labels": "cells.labels",
        "in_label_order": "cells.labels",
        "Log": "log",
        "read_log": "read",
        "NoRowsError": "read",
        "LogParts": "parts",
        "log_parts": "parts",
        "joined_notes": "notes",
        "player_shares": "rows.shares",
        "within_memory": "memory",
        "csv_lines": "write",
        "write_log": "write",
    },
)
