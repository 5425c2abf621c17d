"""SQLite: a file, with nothing to set up."""

import os
import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import ClassVar

from flowband.service.limits import DATABASE_SECONDS
from flowband.service.storage.database import Database, DatabaseError, Key

_SETTINGS = (
    "synchronous = FULL",  # Sync at every commit.
    "fullfsync = ON",  # Without it, macOS stops at the drive's cache.
    "secure_delete = ON",  # Overwrite what is erased.
    "temp_store = MEMORY",  # Or each insert of many rows copies its pages to a temporary file.
    "cache_size = -4096",
    "wal_autocheckpoint = 4000",
    "journal_size_limit = 67108864",
)


class Sqlite(Database):
    failure = sqlite3.Error
    begin_reading = "BEGIN"
    begin_writing = "BEGIN IMMEDIATE"
    spelling: ClassVar = {
        "name": "TEXT",
        "clustered": "WITHOUT ROWID",
        "mode_in_result": "json_extract(result, '$.controls.mode')",
    }

    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = Path(path).absolute()

    def _connect(self) -> sqlite3.Connection:
        with suppress(OSError):  # It exists, or SQLite is about to say what is wrong.
            self._path.parent.mkdir(parents=True, exist_ok=True)
            os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, 0o600))
        connection = sqlite3.connect(
            self._path, timeout=DATABASE_SECONDS, isolation_level=None, check_same_thread=False
        )
        _use_write_ahead_log(connection)
        for setting in _SETTINGS:
            connection.execute(f"PRAGMA {setting}")
        return connection

    def lock(self, keys: Iterable[Key]) -> None:
        """A writer already holds the whole file."""

    def rows(self, *types: str) -> str:
        columns = (f"json_extract(value, '$[{i}]') AS c{i}" for i in range(len(types)))
        # The WHERE tells SQLite's parser that a following ON CONFLICT is no join.
        return f"SELECT {', '.join(columns)} FROM json_each(?) WHERE true"

    def scrub(self) -> bool:
        """A reader holds the log in place, and no write can go on while this waits for them."""
        try:
            with closing(self._connect()) as connection:
                connection.execute("PRAGMA busy_timeout = 50")
                blocked, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        except self.failure as error:
            raise DatabaseError(self.describe(error)) from None
        return not blocked

    def describe(self, error: Exception) -> str:
        return f"{self._path}: {error}"


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """The switch does not wait for a lock, so two processes on a new file must take turns."""
    deadline = time.monotonic() + DATABASE_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
