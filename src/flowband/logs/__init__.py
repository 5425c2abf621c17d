"""Files and data frames to checked columns: the one reader behind every command.

`read_log` takes a source through these steps:

    formats    a file or a frame, as batches of cells
    gather     the columns that the request needs, as one `Table`
    events     a vendor's events as plays; or, for a plain table, `margins` drops its totals
    ordering   rows grouped by player, in time order: a `Log`

Cells become `labels`, `numbers` or `times` only when a caller asks for them.
"""

from typing import TYPE_CHECKING

from flowband.core.lazy import lazy_names
from flowband.logs.options import EVERY_COLUMN, LogSource, ReadOptions

if TYPE_CHECKING:
    from flowband.logs.labels import Labels
    from flowband.logs.log import Log
    from flowband.logs.read import read_log
    from flowband.logs.write import csv_lines, write_log

__all__ = [
    "EVERY_COLUMN",
    "Labels",
    "Log",
    "LogSource",
    "ReadOptions",
    "csv_lines",
    "read_log",
    "write_log",
]
__getattr__, _ = lazy_names(
    __name__,
    {
        "Labels": "labels",
        "Log": "log",
        "read_log": "read",
        "csv_lines": "write",
        "write_log": "write",
    },
)
