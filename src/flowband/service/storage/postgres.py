"""PostgreSQL: any number of processes, on any number of machines, share the players."""

import json
import zlib
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar

import psycopg
from psycopg.conninfo import conninfo_to_dict

from flowband.core.errors import FlowbandError
from flowband.service.limits import DATABASE_SECONDS
from flowband.service.storage.database import Database, Key

_LOCK_SPACE = 0x466C6F77
_CONNECTION = {
    "application_name": "flowband",
    "client_encoding": "UTF8",
    "connect_timeout": DATABASE_SECONDS,
    "tcp_user_timeout": 2000 * DATABASE_SECONDS,
    "keepalives_idle": DATABASE_SECONDS,
    "keepalives_interval": 1,
}
# Every query goes by an index. Plans made while the tables were small would not, once they grew.
_PLAN_BY_INDEX = "; ".join(
    f"SET LOCAL {name} = off"
    for name in ("enable_seqscan", "enable_hashjoin", "enable_mergejoin", "jit")
)


class Postgres(Database):
    failure = psycopg.Error
    begin_reading = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_PLAN_BY_INDEX}"
    # Under READ COMMITTED, a query after the lock sees all that the last holder wrote.
    begin_writing = (
        f"BEGIN ISOLATION LEVEL READ COMMITTED; {_PLAN_BY_INDEX}; "
        f"SET LOCAL lock_timeout = '{DATABASE_SECONDS}s'; "
        f"SET LOCAL idle_in_transaction_session_timeout = '{6 * DATABASE_SECONDS}s'; "
        "SELECT set_config('synchronous_commit', 'on', true) "
        "WHERE current_setting('synchronous_commit') = 'off'"
    )
    spelling: ClassVar = {
        "name": 'TEXT COLLATE "C"',
        "clustered": "",
        "mode_in_result": r"""substring(result FROM '"controls":\{"mode":"(\w+)"')""",
    }

    def __init__(self, url: str) -> None:
        super().__init__()
        try:
            self._settings: dict[str, Any] = {**_CONNECTION, **conninfo_to_dict(url)}
            if "@" in f"{self._settings.get('host')}{self._settings.get('dbname')}":
                raise ValueError("part of the password was taken for a name")
        except (psycopg.Error, ValueError):  # Its message would quote the password.
            raise FlowbandError(
                "--db: not a valid URL. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, with "
                "any punctuation in the password percent-encoded."
            ) from None

    def _connect(self) -> Any:
        connection = psycopg.connect(autocommit=True, **self._settings)
        # A pooler gives its own number for the server's process, and may give each transaction
        # another process, which would not know this one's prepared statements.
        if connection.execute("SELECT pg_backend_pid()").fetchone() != (
            connection.info.backend_pid,
        ):
            connection.prepare_threshold = None
        return connection

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        return super().query(sql.replace("?", "%s"), parameters)

    def pipeline(self) -> AbstractContextManager[object]:
        return self._connection.pipeline()  # type: ignore[no-any-return]

    def lock(self, keys: Iterable[Key]) -> None:
        # Taken in order, so that two processes cannot each wait for the other.
        locks = sorted({zlib.crc32("\0".join(key).encode()) >> 1 for key in keys})
        self.query(
            f"SELECT count(pg_advisory_xact_lock({_LOCK_SPACE}, value::int)) "
            "FROM json_array_elements_text(?::json)",
            [json.dumps(locks)],
        )

    def rows(self, *types: str) -> str:
        columns = (f"(value->>{i})::{kind} AS c{i}" for i, kind in enumerate(types))
        return f"SELECT {', '.join(columns)} FROM jsonb_array_elements(?::jsonb)"

    def scrub(self) -> bool:
        """The server's vacuum and its own log's retention decide this."""
        return True

    def describe(self, error: Exception) -> str:
        message = super().describe(error)
        password = self._settings.get("password")
        return f"PostgreSQL: {message.replace(password, '***') if password else message}"
