from contextlib import ExitStack

import pytest
from starlette.testclient import TestClient

from flowband.service import Options, create_app
from tests.service.models import write_game, write_puzzles
from tests.service.processes import Cluster, postgres_programs


@pytest.fixture(scope="session")
def cluster():
    pytest.importorskip("psycopg")
    if not postgres_programs():
        pytest.skip("PostgreSQL's initdb is not installed")
    with Cluster() as running:
        yield running


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "players.db")
    return request.getfixturevalue("cluster").new_database()


@pytest.fixture
def arena(tmp_path):
    return write_game(tmp_path / "arena.toml")


@pytest.fixture
def puzzles(tmp_path):
    return write_puzzles(tmp_path / "puzzles.json")


@pytest.fixture
def start(arena, puzzles, tmp_path):
    """Starts a service in this process, and gives a client for it. Each has its own cache."""
    with ExitStack() as stack:

        def started(db=str(tmp_path / "players.db"), **options):
            app = create_app([arena, puzzles], Options(db=db, **options))
            key = {"Authorization": f"Bearer {options['key']}"} if "key" in options else {}
            return stack.enter_context(TestClient(app, "http://127.0.0.1", headers=key))

        yield started


@pytest.fixture
def http(start, db):
    return start(db)
