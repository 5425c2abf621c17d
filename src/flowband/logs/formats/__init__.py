"""Each kind of source as a `Table`."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa

from flowband.core.errors import FlowbandError
from flowband.logs.request import Request
from flowband.logs.table import Origin, Table


def load(source: object, request: Request) -> Table:
    name, unit, first = "the data frame", "row", 1
    if isinstance(source, str | os.PathLike):
        name = str(source)
        if not Path(source).is_file():
            raise FlowbandError(f"{name}: no such file.")
        if name.endswith(".parquet"):
            import pyarrow.parquet

            data = pyarrow.parquet.read_table(name)
        else:
            from pyarrow import csv

            unit, first = "line", 2
            types = dict.fromkeys(csv.open_csv(name).schema.names, pa.string())
            data = csv.read_csv(name, convert_options=csv.ConvertOptions(column_types=types))
    else:
        data = pa.table(source)
    cells = {each.strip(): data[each] for each in data.column_names}
    origin = Origin(name, unit, range(first, first + len(data)))
    return Table(name, cells, np.arange(len(data)), [origin], list(cells), ".")
