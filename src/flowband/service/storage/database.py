"""One connection that comes back by itself, and the little in which the two databases differ."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any, ClassVar

Key = tuple[str, str]
"""A model's name and a player's id."""


class DatabaseError(Exception):
    """The database is away, full or locked. A commit that raised this may still have landed."""


class Database(ABC):
    """Not for two threads at once. Queries mark their parameters with `?`."""

    failure: type[Exception]
    """What the driver raises."""
    begin_reading: str
    begin_writing: str
    spelling: ClassVar[dict[str, str]]
    """The words that stand for those in braces in the schema."""

    def __init__(self) -> None:
        self._connection: Any = None

    @abstractmethod
    def _connect(self) -> Any: ...

    @abstractmethod
    def lock(self, keys: Iterable[Key]) -> None:
        """Keep other processes off these players until the transaction ends."""

    @abstractmethod
    def rows(self, *types: str) -> str:
        """A SELECT over one parameter, a JSON array of rows. Its columns are c0, c1 and so on.

        Many rows then take one statement: one trip to a server, and one wait for Python's lock.
        """

    @abstractmethod
    def scrub(self) -> bool:
        """Clear committed deletions out of the database's own journal. False if it must wait."""

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        cursor = self._connection.execute(sql, parameters)
        return list(cursor.fetchall()) if cursor.description else []

    def pipeline(self) -> AbstractContextManager[object]:
        """A block of queries that give no rows. A server gets them all without waiting for each."""
        return nullcontext()

    def describe(self, error: Exception) -> str:
        return " ".join(str(error).split())

    @contextmanager
    def transaction(self, *, writing: bool) -> Iterator[None]:
        """Commit durably if the block ends well. A reader sees one moment throughout."""
        try:
            self._begin(self.begin_writing if writing else self.begin_reading)
            try:
                yield
            except BaseException:
                with suppress(self.failure):
                    self.query("ROLLBACK")
                raise
            self.query("COMMIT")
        except self.failure as error:
            self.close()
            raise DatabaseError(self.describe(error)) from None

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(self.failure):
                connection.close()

    def _begin(self, statement: str) -> None:
        if self._connection is not None:
            try:
                self.query(statement)
                return
            except self.failure:  # The server may have restarted while this lay idle.
                self.close()
        self._connection = self._connect()
        self.query(statement)
