"""Starting and stopping."""

import signal
import socket

import pytest

from tests.service.calls import ADA, KEY, bearer, post
from tests.service.processes import Server


def test_it_stops_cleanly_and_logs_no_secret_and_no_player(arena, tmp_path):
    (tmp_path / "key").write_text(KEY + "\n")
    with Server(arena, "--db", tmp_path / "x.db", "--key-file", tmp_path / "key") as server:
        assert server.http.post(f"{ADA}/adjust").status_code == 401
        server.http.headers.update(bearer(KEY))
        token = post(server.http, f"{ADA}/token")["token"]
        server.http.post(f"{ADA}/observe?key={KEY}", content="{", headers=bearer(token))
        server.process.send_signal(signal.SIGINT)
        server.process.wait(60)
        assert (
            server.log() == f"Serving the API and dashboard at {server.url}\nflowband: stopped.\n"
        )
    assert [each.name for each in tmp_path.glob("x.db*")] == ["x.db"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--host", "0.0.0.0"], "needs a key"),
        (["missing.json"], "cannot be read"),
        (["other/arena.json"], "both be served as 'arena'"),
        (["--db", "arena.toml"], "not a database"),
        (["--db", "."], "cannot be opened"),
        (["--db", "mysql://me:hunter2@/game"], "postgresql://"),
        (["--db", "postgresql://me:hunter2%zz@/game?host=FOLDER"], "not a valid URL"),
        (["--db", "postgresql://me:hunter2@/game?host=FOLDER"], "cannot be opened"),
    ],
)
def test_a_bad_start_says_why(flowband, arena, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FLOWBAND_KEY", raising=False)
    monkeypatch.delenv("FLOWBAND_DB", raising=False)
    words = [word.replace("FOLDER", str(tmp_path)) for word in words]
    status, _, notices = flowband("serve", arena, *words, "--port", 0)
    assert (status, message in notices, "hunter2" in notices) == (2, True, False), notices


def test_a_port_in_use_is_named(flowband, arena, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, notices = flowband("serve", arena, "--port", port, "--db", tmp_path / "x.db")
    assert (status, f"port {port}" in notices) == (2, True)
