"""Migrations, the indexes that keep a large database quick, and a database stored earlier."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from flowband import FlowbandError
from flowband.service.storage import database_at, listings, schema, tables
from tests.service.calls import ADA, ARENA, post

STORED = Path(__file__).parents[1] / "fixtures" / "stored" / "service-database-1.sql"


def migrated(db):
    with closing(database_at(db)) as database:
        schema.migrate(database)
        with database.transaction(writing=False):
            return database.query("SELECT version FROM flowband_migrations ORDER BY 1")


def test_migrations_run_once_whole_and_never_backwards(db, monkeypatch):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(migrated, [db] * 4)) == [[(1,)]] * 4
    added = "ALTER TABLE flowband_players ADD COLUMN note TEXT"
    with monkeypatch.context() as later:
        later.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, (added, "not SQL")])
        with pytest.raises(Exception, match="syntax"):
            migrated(db)
        schema.MIGRATIONS[-1] = (added,)
        assert migrated(db) == [(1,), (2,)]
    with pytest.raises(FlowbandError, match="Upgrade Flowband"):
        migrated(db)


@pytest.mark.parametrize(
    ("query", "index"),
    [
        (lambda db: tables.results(db, [("arena", "ada", "observe", "1")]), "flowband_event_ids"),
        (lambda db: listings.players(db, "arena", "too hard", "", 5), "flowband_statuses"),
    ],
)
def test_a_search_goes_by_its_own_index(db, monkeypatch, query, index):
    explain = "EXPLAIN " if db.startswith("postgresql") else "EXPLAIN QUERY PLAN "
    migrated(db)
    asked = []
    with closing(database_at(db)) as database, database.transaction(writing=True):
        with monkeypatch.context() as patch:
            patch.setattr(database, "query", lambda *statement: asked.append(statement) or [])
            query(database)
        [(sql, parameters)] = asked
        assert index in str(database.query(explain + sql, parameters))


def test_a_database_from_the_first_release_opens(start, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript(STORED.read_text())
    http = start(str(tmp_path / "old.db"))
    state = http.get(ADA).json()
    assert (state["observations"], state["settings"]) == (2, {"enemies": 2, "speed": 1.5})
    assert not post(http, f"{ADA}/observe", id="second", values={"deaths": 5})["counted"]
    assert len(http.get(f"{ARENA}/events.csv").text.splitlines()) == 3
