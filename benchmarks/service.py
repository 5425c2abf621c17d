"""The service: throughput beside an empty endpoint, a million players, kills, and fuzzing.

Needs wrk and PostgreSQL's programs. All load goes to services that this starts on loopback.
The million players take about 4 GB of the temporary folder while they last.
"""

import os
import re
import sqlite3
import statistics
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import psycopg

from benchmarks.harness import Figure, run
from flowband.service.storage.tables import EventRow, PlayerRow
from tests.service import doomed, fuzzing, kills
from tests.service.calls import ARENA, KEY, metric, post
from tests.service.models import write_game, write_puzzles
from tests.service.processes import Cluster, Server, client

ROUND = '"values": {"deaths": #}'
LOADS = {
    "observe": ("arena", ROUND),
    "observe, skill model": ("puzzles", '"challenge": "level-#", "outcome": 1'),
    "observe and adjust": ("arena", ROUND + ', "adjust": true'),
}
FIRST_PLAYER = 1_000_001
_runs = count(1)


class Load(NamedTuple):
    requests: int
    per_second: float
    median_ms: float
    tail_ms: float


def load(server, kind, players, connections, seconds):
    model, body = LOADS[kind]
    script = Path(__file__).with_name("observe.lua")
    options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "20s", "-s", script]
    words = [model, str(players), str(next(_runs)), body]
    printed = subprocess.check_output(["wrk", *options, server.url, "--", *words], text=True)
    requests, micros, failed, median, tail = map(int, printed.splitlines()[-1].split())
    assert requests and not failed, printed
    return Load(requests, 1e6 * requests / micros, median / 1000, tail / 1000)


@contextmanager
def workplace():
    """A folder, and for each database a function that makes an empty one."""
    with TemporaryDirectory() as name, Cluster() as cluster:
        folder = Path(name)
        makers = {
            "SQLite": lambda: str(folder / f"{next(_runs)}.db"),
            "PostgreSQL": cluster.new_database,
        }
        yield folder, makers


def sync_ms(folder):
    times = []
    with (folder / "sync").open("wb", buffering=0) as file:
        for _ in range(200):
            file.write(bytes(4096))
            start = time.perf_counter()
            os.fsync(file.fileno())
            times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def fitted_puzzles(path):
    """A skill model of the default kind, fitted to simulated plays."""
    from flowband.fitting import fit_skill

    rng = np.random.default_rng(0)
    player, level = np.repeat(np.arange(100), 30), rng.integers(40, size=3000)
    won = rng.normal(size=100)[player] - (level - 20) / 15 > rng.logistic(size=3000)
    names = [f"level-{each}" for each in level]
    log = {"player": player, "challenge": names, "skill": level % 5, "outcome": won}
    fit_skill(log).model.save(path)
    return path


def speed(_):
    """64 connections and 100 players, so that the renewal of snapshots is part of the cost."""
    with workplace() as (folder, makers), ExitStack() as stack:
        yield Figure("Disk: ms to sync 4 KB", sync_ms(folder))
        models = write_game(folder / "arena.toml"), fitted_puzzles(folder / "puzzles.json")
        empty = stack.enter_context(Server(program=["benchmarks.empty_endpoint"]))
        servers = {k: stack.enter_context(Server(*models, "--db", m())) for k, m in makers.items()}
        loads = {(name, kind): [] for name in servers for kind in LOADS}
        yardsticks = []
        for _ in range(3):
            yardsticks.append(load(empty, "observe", 100, 64, 2).per_second)
            for (name, kind), done in loads.items():
                done.append(load(servers[name], kind, 100, 64, 1 if "adjust" in kind else 2))
        yardstick = statistics.median(yardsticks)
        yield Figure("Empty endpoint: requests a second", yardstick)
        for name, server in servers.items():
            acknowledged = sum(each.requests for kind in LOADS for each in loads[name, kind])
            assert metric(server.http, "flowband_events_total") >= acknowledged
        for (name, kind), done in loads.items():
            rate = statistics.median(each.per_second for each in done)
            yield Figure(
                f"{name}: {kind}, as a share of the empty endpoint",
                rate / yardstick,
                at_least=0.3 if "adjust" in kind else 0.25,
                detail=f"{rate:,.0f} a second",
            )


def recycle_log(db):
    """A new PostgreSQL stalls to create each segment of its log. One in service reuses them."""
    with psycopg.connect(db, autocommit=True) as connection:
        connection.execute("ALTER SYSTEM SET min_wal_size = '1GB'")
        connection.execute("SELECT pg_reload_conf()")
        for _ in range(30):
            connection.execute("SELECT pg_logical_emit_message(true, '', ''), pg_switch_wal()")
        connection.execute("CHECKPOINT")


def speed_refit(_):
    """Observe and adjust over four connections, with refits running back to back and with none."""
    with workplace() as (folder, makers), ThreadPoolExecutor(1) as pool:
        arena = write_game(folder / "arena.toml")
        recycle_log(makers["PostgreSQL"]())
        for name, make in makers.items():
            with Server(arena, "--db", make()) as server, client(server.url) as operator:

                def refit_until(stop, operator=operator):
                    outcomes = set()
                    while not stop.is_set():
                        outcomes.add(operator.post(f"{ARENA}/refit", timeout=600).json()["outcome"])
                    assert outcomes & {"better", "no better"}, outcomes

                measure = partial(load, server, "observe and adjust", 1000, 4, 3)
                measure()
                operator.post(f"{ARENA}/refit", timeout=600)  # Its process starts and compiles.
                usual, during = [], []
                for _ in range(5):
                    usual.append(measure().tail_ms)
                    refits = pool.submit(refit_until, stop := threading.Event())
                    during.append(measure().tail_ms)
                    stop.set()
                    refits.result()
            usual, during = statistics.median(usual), statistics.median(during)
            yield Figure(
                f"{name}: 99th percentile of latency during a refit, over the usual",
                during / usual,
                at_most=2,
                detail=f"{during:.1f} and {usual:.1f} ms",
            )


def populate(db, players):
    """Copy the first player, with their events and snapshot, until there are so many."""
    numbers = (
        f"WITH RECURSIVE numbers(n) AS (SELECT {FIRST_PLAYER + 1} UNION ALL "
        f"SELECT n + 1 FROM numbers WHERE n < {FIRST_PLAYER + players - 1})"
    )
    tables = {
        "players": PlayerRow._fields[2:],
        "events": EventRow._fields[2:],
        "snapshots": ["saved"],
    }
    postgres = db.startswith("postgresql")
    connection = psycopg.connect(db) if postgres else sqlite3.connect(db)
    with closing(connection):
        if not postgres:
            connection.execute("PRAGMA journal_mode = OFF")
        for table, columns in tables.items():
            connection.execute(f"CREATE TEMP TABLE one_{table} AS SELECT * FROM flowband_{table}")
            connection.execute(
                f"{numbers} INSERT INTO flowband_{table} SELECT model, CAST(n AS TEXT), "
                f"{', '.join(columns)} FROM numbers CROSS JOIN one_{table}"
            )
        connection.commit()
        if postgres:  # Or it would be doing these during the timing.
            connection.autocommit = True
            connection.execute("VACUUM ANALYZE")
            connection.execute("CHECKPOINT")


def million(name):
    """Each request is for a player drawn from all: nearly always, one who is not in memory."""
    with workplace() as (folder, makers), ExitStack() as stack:
        arena, servers = write_game(folder / "arena.toml"), {}
        for players in (1000, 1_000_000):
            db = makers[name]()
            with Server(arena, "--db", db) as server:
                first = f"{ARENA}/players/{FIRST_PLAYER}/observe"
                post(server.http, first, id="first", values={"deaths": 3}, adjust=True)
            populate(db, players)
            servers[players] = server = stack.enter_context(Server(arena, "--db", db))
            assert server.http.get(ARENA).json()["players"] == players
            while metric(server.http, "flowband_cached_players") < min(0.95 * players, 2000):
                load(server, "observe and adjust", players, 64, 2)
        warm = metric(servers[1_000_000].http, "process_resident_memory_bytes")
        for kind in ("observe", "observe and adjust"):
            rounds = [[load(s, kind, n, 1, 1) for n, s in servers.items()] for _ in range(3)]
            (few, few_tail), (many, many_tail) = np.median(rounds, axis=0)[:, 2:]
            yield Figure(
                f"{name}: latency of {kind}, 1,000,000 players over 1,000",
                many / few,
                at_most=1.5,
                detail=f"{many:.2f} and {few:.2f} ms; p99 {many_tail:.1f} and {few_tail:.1f}",
            )
        met = load(servers[1_000_000], "observe and adjust", 1_000_000, 64, 4).requests
        few, many = (metric(s.http, "process_resident_memory_bytes") for s in servers.values())
        yield Figure(
            f"{name}: MB in memory with 1,000,000 players",
            many / 2**20,
            detail=f"{warm / 2**20:.0f} before {met:,} more came; {few / 2**20:.0f} with 1,000",
        )


def speed_million(_):
    return million("SQLite")


def speed_million_postgres(_):
    return million("PostgreSQL")


def twenty_kills(_):
    with workplace() as (folder, makers):
        arena = write_game(folder / "arena.toml")
        for name, make in makers.items():
            with Server(arena, "--db", make()) as server:
                audit = kills.survive(server, arena, kills=20)
            detail = f"of {audit.acknowledged:,}; {audit.resent} were cut off and sent again"
            yield Figure(f"{name}, 20 kills: events lost", audit.lost, at_most=0, detail=detail)
            yield Figure(f"{name}, 20 kills: events counted twice", audit.doubled, at_most=0)
            yield Figure(f"{name}, 20 kills: players unlike Python's", audit.wrong, at_most=0)


def refit_kills(_):
    """SIGKILL during the fit, inside the commit of its result, and between that and the swap."""
    with workplace() as (folder, makers):
        arena = write_game(folder / "arena.toml")
        for name, make in makers.items():
            runs = [kills.survive_a_refit(arena, make(), step) for step in doomed.STEPS]
            acknowledged, lost, left = zip(*runs, strict=True)
            detail = f"of {sum(acknowledged):,}; versions held and in service: {left}"
            yield Figure(f"{name}, 3 kills: events lost", sum(lost), at_most=0, detail=detail)
            assert left == ((1, 1), (1, 1), (2, 2))


def schema(_):
    with workplace() as (folder, makers):
        models = write_game(folder / "arena.toml"), write_puzzles(folder / "puzzles.json")
        for name, make in makers.items():
            with Server(*models, "--db", make(), key=KEY) as server:
                done = fuzzing.fuzz(server, folder, "coverage,fuzzing", 100)
                if done.returncode:
                    print(done.stdout, done.stderr, server.log())
            cases = re.search(r"\d+ generated.*", done.stdout)[0]
            yield Figure(
                f"{name}: schemathesis's exit status", done.returncode, at_most=0, detail=cases
            )


if __name__ == "__main__":
    run(
        speed, speed_refit, speed_million, speed_million_postgres, twenty_kills, refit_kills, schema
    )
