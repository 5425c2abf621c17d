"""CSV and its relatives. Every cell is read as text, and a stray quote is refused."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from flowband.core.errors import FlowbandError
from flowband.logs import limits
from flowband.logs.arrays import Cells, from_bytes, take, to_numpy
from flowband.logs.formats.batch import Batch
from flowband.logs.formats.header import Header, find_header
from flowband.logs.request import Request
from flowband.logs.spellings import TOTAL
from flowband.logs.table import Origin

_MOST_REMARKS = 10


def delimited_batches(blocks: Iterator[bytes], file: str, request: Request) -> Iterator[Batch]:
    first = next(blocks)
    header = find_header(first, file, request)
    body = b"".join(first.split(b"\n", header.lines)[header.lines :])
    splitter = _Splitter(file, header)
    for rows in splitter.whole_rows(chain([body], blocks)):
        yield splitter.split(rows)
    if splitter.remarks:
        numbers = ", ".join(map(str, splitter.remarks))
        yield Batch.remark(f"Left out {file}, {splitter.unit} {numbers}: a remark or a total.")


class _Splitter:
    """Splits a file's blocks into cells, keeping count of where it is."""

    def __init__(self, file: str, header: Header) -> None:
        self.file, self.header = file, header
        self.lines = self.rows = header.lines
        self.unit = "line"
        self.remarks: list[int] = []
        separator = re.escape(header.separator)
        cell = rf'(?:"(?:[^"]|"")*" *|[^"\r\n{separator}][^\r\n{separator}]*|)'
        self.well_quoted = rf"\A(?:{cell}(?:[\r{separator}]{cell})*\n)*"

    def whole_rows(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """The same text, cut only between rows."""
        rest = b""
        for block in chain(blocks, [b"\n"]):
            text = self._close_up(rest + block)
            end = self._end_of_rows(text)
            rest = text[end:]
            if end:
                yield text[:end]
            if len(rest) > limits.LONGEST_LINE:
                break
        if b'"' in rest:
            raise FlowbandError(
                f"{self.file}, line {self.lines + 1}: a quote opens a cell and does not close it. "
                'Close it, and write a quote within a cell as "".'
            )
        limits.check(len(rest), limits.LONGEST_LINE, "bytes in a line", self.file)

    def _end_of_rows(self, text: bytes) -> int:
        """Where the last whole and well-quoted row ends."""
        end = text.rfind(b"\n") + 1
        if b'"' not in text:
            return end
        # The test is many times quicker than the search, and nearly always enough.
        if pc.match_substring_regex(from_bytes(text[:end]), self.well_quoted + r"\z")[0].as_py():
            return end
        rest = pc.replace_substring_regex(
            from_bytes(text), self.well_quoted, "", max_replacements=1
        )
        return len(text) - len(rest[0].as_buffer())

    def _close_up(self, text: bytes) -> bytes:
        """Arrow sees no quote that follows a space."""
        separator = self.header.separator.encode()
        if b'"' not in text or separator + b' "' not in text:
            return text
        mark = re.escape(separator)
        return re.sub(mark + b' "(?=[^"\r\n' + mark + b"])", separator + b'"', text)

    def split(self, text: bytes) -> Batch:
        names, lines = self.header.names, text.count(b"\n")
        limits.check(lines * len(names), limits.MOST_GRID_CELLS, "empty cells in a run", self.file)
        ragged: list[Any] = []

        def set_aside(row: Any) -> str:
            ragged.append(row)
            return "skip"

        table = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            csv.ParseOptions(
                delimiter=self.header.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        count = len(table) + len(ragged)
        if count != lines:
            self.unit = "row"  # A cell spans lines, so count as a spreadsheet does.
        numbers: Any = range(self.rows + 1, self.rows + 1 + count)
        if ragged:
            self._judge(ragged)
            numbers = np.delete(np.array(numbers), [row.number - 1 for row in ragged])
        self.lines, self.rows = self.lines + lines, self.rows + count
        columns = table.columns
        if b" " in text:
            columns = [pc.ascii_trim_whitespace(column) for column in columns]
        if len(empty := _empty_rows(columns)):
            full = np.delete(np.arange(len(table)), empty)
            columns, numbers = [take(each, full) for each in columns], np.array(numbers)[full]
        origin = Origin(self.file, self.unit, numbers)
        return Batch(origin, dict(zip(names, columns, strict=True)), self.header.decimal)

    def _judge(self, ragged: list[Any]) -> None:
        """A row of another width is let pass only if it is plainly no record."""
        for row in ragged:
            cells = [cell.strip('" \t') for cell in row.text.split(self.header.separator)]
            if not any(cells):
                continue
            remark = len(cells) == 1 or cells[0].startswith("#") or re.fullmatch(TOTAL, cells[0])
            if not remark or len(self.remarks) == _MOST_REMARKS:
                raise FlowbandError(
                    f"{self.file}, {self.unit} {self.rows + row.number}: has {row.actual_columns} "
                    f"cells, and the header has {row.expected_columns}. Mend the row; a cell that "
                    f"holds {self.header.separator!r} needs quotes around it."
                )
            self.remarks.append(self.rows + row.number)


def _empty_rows(columns: list[Cells]) -> Any:
    rows = np.flatnonzero(to_numpy(pc.binary_length(columns[0]), np.int32) == 0)
    for column in columns[1:]:
        if len(rows):
            rows = rows[to_numpy(pc.binary_length(take(column, rows)), np.int32) == 0]
    return rows
