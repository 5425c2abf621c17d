"""Each call counts once, a refused one changes nothing, and an erased player is gone."""

import asyncio
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from urllib.parse import quote

import pytest

from flowband import CausalModel
from flowband.fitting.loading import open_model
from flowband.service import downloads
from flowband.service.metrics import Metrics
from flowband.service.registry import served_model
from flowband.service.served_models import PlayerCall
from flowband.service.storage import database_at
from flowband.service.storage.schema import migrate
from flowband.service.writer import Job, Writer
from tests.service.calls import ADA, ARENA, SOLVER, post
from tests.service.live import Live
from tests.service.processes import eventually

ROUND = {"values": {"deaths": 7}}


def everything(db):
    with closing(database_at(db)) as database, database.transaction(writing=False):
        tables = ("events", "players", "snapshots")
        return [row for name in tables for row in database.query(f"SELECT * FROM flowband_{name}")]


def test_a_repeat_counts_once_and_gets_the_first_answer(http):
    assert post(http, f"{ADA}/observe", id=7, **ROUND) == {"counted": True, "observations": 1}
    first = post(http, f"{ADA}/adjust", id=7)
    post(http, f"{ADA}/control", id="c", mode="frozen")
    post(http, f"{ADA}/control", mode="on")
    post(http, f"{ADA}/observe", adjust=True, **ROUND)
    state = http.get(ADA).json()
    assert post(http, f"{ADA}/observe", id="7", **ROUND) == {"counted": False, "observations": 2}
    assert post(http, f"{ADA}/adjust", id=7)["decision"] == first["decision"]
    assert not post(http, f"{ADA}/control", id="c", mode="frozen")["counted"]
    assert http.get(ADA).json() == state
    assert post(http, f"{ARENA}/players/bo/observe", id=7, **ROUND)["counted"]


def test_an_id_is_known_however_long_ago_it_came(http):
    for start in (0, 200, 0):
        calls = [{"call": "observe", "id": start + n, **ROUND} for n in range(200)]
        replies = post(http, f"{ADA}/batch", calls=calls)["replies"]
    assert replies == [{"counted": False, "observations": 400}] * 200


BAD = [
    (f"{ADA}/observe", '{"values": {"death": 1}}', "Did you mean 'deaths'"),
    (f"{ADA}/observe", '{"values": {"deaths": -1}}', "0 or more"),
    (f"{ADA}/observe", '{"values": {"deaths": NaN}}', "values.deaths"),
    (
        f"{ADA}/observe",
        '{"values": {"deaths": "3"}}',
        "values.deaths: Input should be a valid integer or",
    ),
    (f"{ADA}/observe", '{"values": {"deaths": 1}, "setings": {}}', "setings"),
    (f"{ADA}/observe", '{"values": {"deaths": 1}, "adjust": {"progress": 2}}', "progress"),
    (f"{ADA}/observe", '{"values": {"deaths": 1}, "id": "\\u0000"}', "id"),
    (f"{ADA}/observe", '{"values": {"deaths": 1}, "id": "\\ud800"}', "JSON"),
    (f"{ADA}/observe", '{"values": {"deaths": 1}, "id": "%s"}' % ("x" * 257), "256"),
    (f"{ADA}/observe", '{"challenge": "a", "outcome": 1}', "causal model"),
    (f"{ADA}/observe", '{"values": ' + "[" * 100_000, "JSON"),
    (f"{ADA}/observe", "", "needs 'values'"),
    (f"{ADA}/next", '{"target": 0.7}', "with no next"),
    (f"{ADA}/control", '{"mode": "off", "pins": {"enemies": 99}}', "99"),
    (f"{ARENA}/players/new/observe", '{"values": {"deaths": -1}}', "0 or more"),
    (f"{ARENA}/players/{'x' * 257}/adjust", "{}", "player's id"),
    (f"{ARENA}/players/a%00b/adjust", "{}", "player's id"),
    (f"{ARENA}/players/%ff/adjust", "{}", "UTF-8"),
    (f"{SOLVER}/observe", '{"challenge": "level-1", "outcome": 2}', "outcome"),
    (f"{SOLVER}/adjust", "{}", "with no adjust"),
    (f"{SOLVER}/plan", '{"curve": [0.5], "length": 100000}', "length"),
    (f"{SOLVER}/plan", '{"curve": [0.5], "length": 2, "story": "/no/such.toml"}', "unknown"),
]


@pytest.mark.parametrize("cache", [0, 10])
def test_bad_input_is_explained_and_changes_nothing(start, db, cache):
    http = start(db, cache=cache)
    post(http, f"{ADA}/observe", **ROUND)
    before = everything(db), http.get(ADA).json(), post(http, f"{ADA}/forecast")
    for path, body, words in BAD:
        reply = http.post(path, content=body)
        assert (reply.status_code, list(reply.json())) == (422, ["detail"]), body[:80]
        assert words in reply.json()["detail"]
    assert (everything(db), http.get(ADA).json(), post(http, f"{ADA}/forecast")) == before


def test_a_batch_counts_whole_or_not_at_all(http, db):
    good = [
        {"call": "observe", "player": "ada", "id": 1, **ROUND},
        {"call": "adjust", "player": "ada"},
        {"call": "observe", "player": 7, **ROUND},
    ]
    for bad in ({"call": "event", "player": "ada", "name": "?"}, {"call": "adjust"}, {"call": "?"}):
        reply = http.post(f"{ARENA}/batch", json={"calls": [*good, bad]})
        assert (reply.status_code, reply.json()["index"]) == (422, 3)
        assert everything(db) == []
    replies = post(http, f"{ARENA}/batch", calls=[*good, good[0]])["replies"]
    assert [each["counted"] for each in replies] == [True, True, True, False]
    assert http.get(f"{ARENA}/players/7").json()["observations"] == 1


def test_a_refused_request_leaves_the_others_in_its_commit_standing(db, arena):
    def observe(name, deaths):
        return PlayerCall("ada", "observe", name, {"values": {"deaths": deaths}})

    adjust, forecast = (
        PlayerCall("ada", "adjust", None, {}),
        PlayerCall("ada", "forecast", None, {}),
    )
    jobs = [
        [observe("a", 9), adjust],
        [observe("b", 5)],
        [observe("c", 0), adjust, observe("d", -1)],
        [observe("c", 3), forecast],
    ]
    tuner = CausalModel.load(arena).tuner()
    tuner.observe({"deaths": 9})
    tuner.adjust()
    tuner.observe({"deaths": 5})
    tuner.observe({"deaths": 3})
    with closing(database_at(db)) as database:
        migrate(database)
        writer = Writer(database, {"arena": served_model(open_model(arena))}, 0, Metrics())
        *_, refused, last = writer.commit([Job("arena", calls) for calls in jobs])
        assert refused.index == 2
        assert last == [{"counted": True, "observations": 3}, {"expected": tuner.predict()}]
        assert writer.commit([Job("arena", [forecast])]) == [last[1:]]


def test_a_stored_call_is_answered_while_the_next_is_stuck(arena, tmp_path):
    commits, arrived, freed = count(), threading.Event(), threading.Event()

    def commit(*given):
        if next(commits):
            assert freed.wait(10)
        else:
            assert arrived.wait(10)
        return Writer.commit(store._writer, *given)

    async def three_jobs():
        job = Job("arena", [PlayerCall("ada", "observe", None, ROUND)])
        first = asyncio.create_task(store.submit(job))
        await asyncio.sleep(0.01)
        later = asyncio.gather(store.submit(job), store.submit(Job("arena", [])))
        await asyncio.sleep(0)
        arrived.set()
        replies = [await first]
        freed.set()
        return replies + await later

    with Live(arena, tmp_path / "x.db") as live:
        store = live.service.store
        store._writer.commit = commit
        [first], [second], empty = live.run(three_jobs())
    assert (first["observations"], second["observations"], empty) == (1, 2, [])


def test_asking_about_a_stranger_stores_nothing(http, db):
    post(http, f"{SOLVER}/forecast", challenge="level-1")
    post(http, f"{SOLVER}/plan", curve=0.7, length=2)
    assert http.get(SOLVER).status_code == 404
    assert everything(db) == []


def test_ids_are_kept_exactly(http):
    names = ["007", "7", "a/b", "a%2Fb", "ada/observe", "Ada", "é 🎮", "'; DROP TABLE x; --", "%s?"]
    for name in names:
        path = f"{ARENA}/players/{quote(name, safe='')}"
        assert post(http, f"{path}/observe", id=name, **ROUND)["observations"] == 1
        assert not post(http, f"{path}/observe", id=name, **ROUND)["counted"]
        assert http.get(path).json()["player"] == name
    page = http.get(f"{ARENA}/players", params={"limit": 5}).json()
    rest = http.get(f"{ARENA}/players", params={"start": page["next"]}).json()
    assert [each["player"] for each in page["players"] + rest["players"]] == sorted(names)


def test_an_erased_player_is_gone_from_every_process(start, db, arena):
    one, other = start(db), start(db)
    post(one, f"{ARENA}/players/bo/adjust")
    others = everything(db)
    post(one, f"{ADA}/observe", id="a", adjust=True, **ROUND)
    assert other.delete(ADA).json() == {"erased": True}
    assert other.delete(ADA).json() == {"erased": False}
    assert everything(db) == others
    # The new player reaches the sequence number at which the first process holds the old one.
    tuner = CausalModel.load(arena).tuner()
    for name in "ab":
        tuner.observe({"deaths": 0})
        assert post(other, f"{ADA}/observe", id=name, values={"deaths": 0})["counted"]
    assert post(one, f"{ADA}/forecast")["expected"] == tuner.predict()


PRIVATE = f"{ARENA}/players/someone-private"


def traces(folder):
    """Read in another process: closing a database's file here would drop SQLite's locks on it."""
    count = (
        "import sys; print(sum(b'someone-private' in open(f, 'rb').read() for f in sys.argv[1:]))"
    )
    return int(subprocess.check_output([sys.executable, "-c", count, *folder.glob("players.db*")]))


def test_erasing_leaves_no_trace_in_sqlite_files(start, tmp_path):
    http = start()
    post(http, f"{PRIVATE}/observe", id="first", adjust=True, **ROUND)
    assert traces(tmp_path)
    http.delete(PRIVATE)
    assert not traces(tmp_path)
    assert (tmp_path / "players.db").stat().st_mode & 0o077 == 0


def test_erasing_during_an_export_leaves_no_trace(start, tmp_path, monkeypatch):
    http, under_way, erased = start(), threading.Event(), threading.Event()
    post(http, f"{PRIVATE}/observe", at=1, **ROUND)
    post(http, f"{ADA}/observe", at=1, **ROUND)

    def slowly(moment):
        under_way.set()
        erased.wait(60)
        return moment

    monkeypatch.setattr(downloads, "as_seconds", slowly)
    with ThreadPoolExecutor(1) as pool:
        export = pool.submit(http.get, f"{ARENA}/events.csv")
        assert under_way.wait(60)
        http.delete(PRIVATE)
        left = traces(tmp_path)
        erased.set()
    assert (left, "ada" in export.result().text) == (0, True)


def test_erased_bytes_go_once_another_program_stops_reading(start, tmp_path):
    http = start()
    post(http, f"{PRIVATE}/observe", **ROUND)
    with closing(sqlite3.connect(tmp_path / "players.db")) as backup:
        backup.execute("BEGIN")
        backup.execute("SELECT count(*) FROM flowband_events").fetchall()
        assert http.delete(PRIVATE).json() == {"erased": True}
        assert traces(tmp_path)
    eventually(lambda: not traces(tmp_path), seconds=10)


def test_a_batch_may_hold_an_observation_that_adjusts(http):
    calls = [{"call": "observe", "adjust": True, **ROUND}, {"call": "event", "name": "?"}]
    assert http.post(f"{ADA}/batch", json={"calls": calls}).json()["index"] == 1
    [reply] = post(http, f"{ADA}/batch", calls=calls[:1])["replies"]
    assert (reply["observations"], reply["settings"]["enemies"]) == (1, 2)


def test_a_batch_from_before_an_erasure_is_refused(http):
    batch = {"calls": [{"call": "observe", **ROUND}], "erased": 0}
    post(http, f"{ADA}/batch", **batch)
    for _ in range(2):
        http.delete(ADA)
        refusal = http.post(f"{ADA}/batch", json=batch)
        assert (refusal.status_code, http.get(ADA).status_code) == (410, 404)
        batch["erased"] = refusal.json()["erased"]
        post(http, f"{ADA}/batch", **batch)


def test_an_adjustment_and_its_replacement_make_one_step_in_either_order(http):
    for player, order in {"ada": 1, "bo": -1}.items():
        path = f"{ARENA}/players/{player}"
        for adjustment in [{"id": "first"}, {"id": "second", "replaces": "first"}][::order]:
            post(http, f"{path}/batch", calls=[{"call": "observe", "values": {"deaths": 0}}] * 9)
            assert post(http, f"{path}/adjust", **adjustment)["settings"]["enemies"] == 6
        assert http.get(path).json()["controls"]["pins"] == {}


def test_a_damaged_snapshot_is_rebuilt_from_the_events(start, tmp_path):
    http = start(cache=0)
    post(http, f"{ADA}/control", pins={"speed": 1.5})
    post(http, f"{ADA}/observe", adjust=True, **ROUND)
    before = http.get(ADA).json(), post(http, f"{ADA}/forecast")
    with closing(sqlite3.connect(tmp_path / "players.db")) as connection, connection:
        connection.execute("UPDATE flowband_snapshots SET saved = substr(saved, 1, 100)")
    assert (http.get(ADA).json(), post(http, f"{ADA}/forecast")) == before
