"""Where players are kept: one schema and one set of queries, over SQLite or PostgreSQL."""

from flowband.core.errors import FlowbandError, missing_extra
from flowband.service.storage.database import Database
from flowband.service.storage.sqlite import Sqlite


def database_at(place: str) -> Database:
    """The database that `--db` names. It connects on first use."""
    if place.startswith(("postgresql://", "postgres://")):
        try:
            from flowband.service.storage.postgres import Postgres
        except ImportError:
            raise missing_extra("postgres", "PostgreSQL") from None
        return Postgres(place)
    if "://" in place or "password=" in place or place in ("", ":memory:"):
        raise FlowbandError("--db must be the path of an SQLite file, or a postgresql:// URL.")
    return Sqlite(place)
