"""Logs that survive a crash: a row is on disk once it is added, and is never half there."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from flowband.core.errors import FlowbandError
from flowband.core.files import replacing
from flowband.core.plain import plain
from flowband.logs import csv_lines

Row = Mapping[str, object]

_LONGEST_LINE = 2**16


class Journal:
    """A CSV log that one player after another adds to. Without a path it keeps nothing."""

    def __init__(self, path: Path | None, columns: Sequence[str]) -> None:
        self._path, self._columns = path, tuple(dict.fromkeys(columns))
        self._last: Sequence[Row] = ()
        if path is not None:
            self._open(path)

    def add(self, rows: Sequence[Row], durable: bool = True) -> None:
        """Add rows. Unless `durable`, they survive a crash of the game but not of the machine."""
        self._last = rows
        if self._path is not None:
            _append(self._path, self._text(rows), durable)

    def amend(self, values: Row) -> None:
        """Fill in cells of the rows that were added last, such as ratings that came after them."""
        before, self._last = self._last, [{**row, **values} for row in self._last]
        if self._path is None or not before:
            return
        with replacing(self._path) as scratch:
            head, found, tail = self._path.read_bytes().rpartition(self._text(before).encode())
            amended = self._text(self._last).encode()
            scratch.write_bytes(head + amended + tail if found else tail + amended)

    def _open(self, path: Path) -> None:
        """Check the header, and mend the last line if a power cut or a full disk tore it."""
        header = next(csv_lines(self._columns, ())).encode()
        with _opened(path) as file:
            file.seek(0)
            first = file.readline(_LONGEST_LINE)
            if first.rstrip() != header.rstrip() and not header.startswith(first):
                raise FlowbandError(
                    f"{path}: holds other columns than this game logs. Choose another folder."
                )
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - _LONGEST_LINE))
            lines, end, last = file.read().rpartition(b"\n")
            if end and last.count(b",") >= header.count(b","):
                file.write(b"\r\n")
            else:
                file.truncate(start + len(lines + end))
                file.write(b"" if end else header)

    def _text(self, rows: Sequence[Row]) -> str:
        cells = ([row.get(column) for column in self._columns] for row in rows)
        return "".join(list(csv_lines(self._columns, cells))[1:])


def add_json_lines(path: Path, entries: Iterable[Row]) -> None:
    _append(path, "".join(json.dumps(plain(entry)) + "\n" for entry in entries), durable=True)


def _append(path: Path, text: str, durable: bool) -> None:
    with _opened(path) as file:
        file.write(text.encode())
        file.flush()
        if durable:
            os.fsync(file.fileno())


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            yield file
    except OSError as error:
        raise FlowbandError(f"{path}: cannot be written ({error.strerror}).") from None
