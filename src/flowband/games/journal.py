"""Logs that survive a crash: a row is on disk once it is added, and is never half there."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from flowband.core.errors import FlowbandError
from flowband.core.files import replacing
from flowband.core.plain import plain
from flowband.logs import csv_lines

Row = Mapping[str, object]

_TAIL_BYTES = 2**16


class Journal:
    """A CSV log that one player after another adds to. Without a path it keeps nothing."""

    def __init__(self, path: Path | None, columns: Sequence[str]) -> None:
        self._path, self._columns = path, tuple(dict.fromkeys(columns))
        self._last: Sequence[Row] = ()
        self._header = next(csv_lines(self._columns, ()))
        if path is not None and path.is_file():
            with path.open("rb") as file:
                found = file.readline(_TAIL_BYTES)
            if found and found != self._header.encode():
                raise FlowbandError(
                    f"{path}: holds other columns than this game logs. Choose another folder."
                )
        if path is not None:
            _append(path, "", self._header)

    def add(self, rows: Sequence[Row], durable: bool = True) -> None:
        """Add rows. Unless `durable`, they survive a crash of the game but not of the machine."""
        self._last = rows
        if self._path is not None:
            _append(self._path, self._text(rows), self._header, durable)

    def amend(self, values: Row) -> None:
        """Fill in cells of the rows that were added last, such as ratings that came after them."""
        before, self._last = self._last, [{**row, **values} for row in self._last]
        if self._path is None or not before:
            return
        with replacing(self._path) as scratch:
            head, found, tail = self._path.read_bytes().rpartition(self._text(before).encode())
            amended = self._text(self._last).encode()
            scratch.write_bytes(head + amended + tail if found else tail + amended)

    def _text(self, rows: Sequence[Row]) -> str:
        cells = ([row.get(column) for column in self._columns] for row in rows)
        return "".join(list(csv_lines(self._columns, cells))[1:])


def add_json_lines(path: Path, entries: Iterable[Row]) -> None:
    _append(path, "".join(json.dumps(plain(entry)) + "\n" for entry in entries), "")


def _append(path: Path, text: str, header: str, durable: bool = True) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            size = file.seek(0, os.SEEK_END)
            start = file.seek(max(0, size - _TAIL_BYTES))
            # A power cut or a full disk may have left half a line.
            whole = start + file.read().rfind(b"\n") + 1
            if whole < size:
                file.truncate(whole)
            file.write((text if whole else header + text).encode())
            file.flush()
            if durable:
                os.fsync(file.fileno())
    except OSError as error:
        raise FlowbandError(f"{path}: cannot be written ({error.strerror}).") from None
