"""schemathesis, given the OpenAPI document, finds no 5xx and no reply outside it."""

import pytest

from tests.service.calls import KEY
from tests.service.fuzzing import fuzz
from tests.service.processes import Server


def test_no_request_breaks_the_schema(arena, puzzles, db, tmp_path):
    pytest.importorskip("schemathesis")
    with Server(arena, puzzles, "--db", db, key=KEY) as server:
        run = fuzz(server, tmp_path, "fuzzing", 8)
        assert run.returncode == 0, run.stdout + run.stderr + server.log()
        assert 'route="control",status="200"' in server.http.get("/metrics").text
        assert KEY not in server.log()
