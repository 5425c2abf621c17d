"""The clients' calls give what Python's give, and play goes on while the service is away."""

import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from flowband import CausalModel, SkillModel
from tests.clients.games import CLIENTS, INITIAL
from tests.service.calls import ARENA, post
from tests.service.kills import history
from tests.service.processes import Server


def test_a_game_gets_the_settings_that_python_gives(game, folder):
    tuner = CausalModel.load(folder / "arena.toml").tuner()
    game.open()
    game("control", {"offset": 0.5})
    tuner.control(offset=0.5)
    for deaths in (0, 1, 0, 6):
        game("observe", {"deaths": deaths})
        game("adjust", {"context": {"level": 'a\\"b\n'}})
        game("event", "respawn")
        tuner.observe({"deaths": deaths})
        tuner.adjust(context={"level": 'a\\"b\n'})
        state = game.flush()
        assert state["settings"] == pytest.approx(tuner.event("respawn"), rel=1e-12)
    assert (state["errors"], state["decided"]) == ([], 9)


def test_a_game_gets_the_challenges_that_python_gives(game, folder):
    player = SkillModel.load(folder / "puzzles.json").player()
    game.open("puzzles")
    for outcome in (1, 1, 0):
        game("next", 0.7)
        challenge = game.flush()["challenge"]
        assert challenge == player.next(0.7)
        game("observeChallenge", challenge, outcome)
        player.observe(challenge, outcome)
    game.flush()
    plan = game("ask", "plan", {"curve": [0.9, 0.6], "length": 3})["result"]
    assert plan["challenges"] == player.plan([0.9, 0.6], 3).challenges


def test_a_deal_waits_in_the_queue_and_gives_the_target_that_python_gives(game, folder, network):
    player, targets = SkillModel.load(folder / "puzzles.json").player(), [0.1, 0.2, 0.95]
    dealt = player.deal(game.player, targets, salt="spring")
    network.become("down")
    game.open("puzzles", url=network.url)
    game("deal", targets, "spring")
    game("next")
    game.open("puzzles", saved=game.save())
    state = game.flush()
    assert (state["dealt"], state["challenge"], state["errors"]) == (dealt, player.next(), [])
    game("deal", [], "spring")
    assert game.flush()["dealt"] is None


def test_play_goes_on_through_a_restart_of_the_service_and_of_the_game(game, server):
    game.open()
    game("observe", {"deaths": 20})
    game("adjust", {"context": {"level": "1"}})
    held = game.flush()["settings"]
    assert held != INITIAL
    server.kill()
    try:
        game("observe", {"deaths": 0})
        while game("flush", 0.05)["online"]:
            pass
        for _ in range(120):
            game("observe", {"deaths": 0})
            game("adjust")
        state = game("save")
        assert (state["settings"], state["queued"]) == (held, 122)
    finally:
        server.start()
    game.open(saved=state["result"])
    state = game.flush()
    assert state["settings"]["enemies"] == held["enemies"] + 2
    assert server.http.get(game.path).json()["observations"] == 122
    late = history(server.http, game.path)[-2]["arguments"]
    assert (late["settings"], late["context"]) == (pytest.approx(held), {"level": "1"})


def test_a_round_is_reported_under_the_settings_that_it_began_with(game, server):
    game.open()
    assert game("beginRound")["result"] == INITIAL
    game("observe", {"deaths": 20})
    game("adjust")
    assert game.flush()["settings"] != INITIAL
    game("observe", {"deaths": 1})
    game.flush()
    assert history(server.http, game.path)[-1]["arguments"]["settings"] == INITIAL


def test_a_running_client_finds_the_service_again(game, server):
    game.open()
    game("observe", {"deaths": 1})
    game.flush()
    server.kill()
    game("observe", {"deaths": 1})
    server.start()
    assert game.flush()["online"]
    assert server.http.get(game.path).json()["observations"] == 2


def test_a_call_whose_answer_was_lost_counts_once(game, server):
    passed_on = []

    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            reply = server.http.post(self.path, content=body)
            passed_on.append(reply.json()["replies"][0]["counted"])
            if len(passed_on) > 1:
                self.send_response(200)
                self.end_headers()
                self.wfile.write(b"<h1>Sign in</h1>" if len(passed_on) == 2 else reply.content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        game.open(url=f"http://127.0.0.1:{proxy.server_port}")
        game("observe", {"deaths": 1})
        game.flush()
        proxy.shutdown()
    assert passed_on == [True, False, False]


def test_calls_return_while_the_service_hangs(game):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        game.open(url=f"http://127.0.0.1:{silent.getsockname()[1]}")
        game("adjust")
        silent.settimeout(60)
        with silent.accept()[0]:
            state = game("observe", {"deaths": 1})
    # Still online: the first request had neither been answered nor timed out.
    assert (state["queued"], state["online"], state["settings"]) == (2, True, INITIAL)


def test_a_refused_call_is_reported_and_the_rest_get_through(game, server):
    game.open(token="fbp.0.wrong")
    for values in ({"deaths": 1}, {"death": 1}, {"x" * 300_000: 1}, {"deaths": 2}):
        game("observe", values)
    while not game("flush", 0.05)["errors"]:
        pass
    game("token", post(server.http, f"{game.path}/token")["token"])
    token, misspelt, large = game.flush()["errors"]
    assert ("token" in token, "'death'" in misspelt, "limit" in large) == (True, True, True)
    assert server.http.get(game.path).json()["observations"] == 2


def test_a_game_with_no_back_end_enrols_its_player(game, server):
    player = game.open(player=None, token=None)["result"]
    game("observe", {"deaths": 1})
    game.flush()
    assert server.http.get(f"{ARENA}/players/{player}").json()["observations"] == 1


def test_the_example_runs(programs, tmp_path):
    with Server(CLIENTS.parent / "examples/arena/game.toml", "--db", tmp_path / "x.db") as server:
        run = subprocess.run([*programs[1], server.url], capture_output=True, text=True, timeout=60)
        assert (run.returncode, run.stderr, "Round 5" in run.stdout) == (0, "", True)
        [player] = server.http.get("/v1/models/game/players").json()["players"]
    assert player["observations"] == 5


def test_the_model_in_service_is_fetched(game, server):
    game.open()
    assert game("fetchModel")["result"]["data"] == server.http.get("/v1/models/arena/data").text
    game.open("no such model", token="none")
    assert not game("fetchModel")["result"].get("data")
