"""Kills a service under load, and audits what it had acknowledged."""

import csv
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import httpx

from flowband import CausalModel
from tests.service.live import draw_judges
from tests.service.models import deaths
from tests.service.processes import Server, client, eventually

SENDERS = 12
PLAYERS = 6


class Audit(NamedTuple):
    acknowledged: int
    resent: int
    """Requests that a kill cut off."""
    lost: int
    doubled: int
    wrong: int
    """Players whose count or belief differs from what Python makes of the same events."""


def survive(server, model_path, kills):
    """Only calls with no answer are sent again, so a lost acknowledged event stays lost."""
    acknowledged, cut_off = [], set()
    stop = threading.Event()
    players = f"/v1/models/{model_path.stem}/players"

    def send(sender):
        rng = random.Random(sender)
        with client(server.url) as http:
            while not stop.is_set():
                player, name = f"p{rng.randrange(PLAYERS)}", f"{rng.getrandbits(64):x}"
                body = {"id": name, "values": {"deaths": rng.randrange(6)}}
                body["adjust"] = rng.random() < 0.05
                if deliver(http, f"{players}/{player}/observe", body):
                    acknowledged.append(name)

    def deliver(http, path, body):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            try:
                return http.post(path, json=body).raise_for_status()
            except httpx.ConnectError:
                time.sleep(0.2)
            except httpx.TransportError:
                cut_off.add(body["id"])
        raise TimeoutError

    rng = random.Random(0)
    with ThreadPoolExecutor(SENDERS) as pool:
        senders = [pool.submit(send, sender) for sender in range(SENDERS)]
        try:
            for _ in range(kills):
                goal = len(acknowledged) + rng.randrange(60, 200)
                eventually(lambda goal=goal: len(acknowledged) > goal)
                server.kill()
                server.start()
        finally:
            stop.set()
    for sender in senders:
        sender.result()

    model, stored, wrong = CausalModel.load(model_path), Counter(), 0
    for number in range(PLAYERS):
        path = f"{players}/p{number}"
        events = history(server.http, path)
        stored.update(event["id"] for event in events if event["call"] == "observe")
        wrong += not matches_python(server.http, path, model, events)
    lost = sum(name not in stored for name in acknowledged)
    return Audit(len(acknowledged), len(cut_off), lost, stored.total() - len(stored), wrong)


def survive_a_refit(model_path, db, step):
    """A learning service dies at this step, under load, and another takes over.

    Gives the rounds acknowledged and lost, and the versions then held and in service.
    """
    path, rng, acknowledged = f"/v1/models/{model_path.stem}", random.Random(0), set()

    def send(http, player, rounds):
        calls = []
        for _ in range(rounds):
            settings = {"enemies": rng.randint(1, 12), "speed": 1}
            values, name = {"deaths": deaths(rng, settings, 3)}, f"{rng.getrandbits(64):x}"
            calls.append({"call": "observe", "id": name, "values": values, "settings": settings})
        http.post(f"{path}/players/{player}/batch", json={"calls": calls}).raise_for_status()
        acknowledged.update(each["id"] for each in calls)

    with Server(model_path, "--db", db) as heir:
        draw_judges(db)
        for player in range(70):
            send(heir.http, player, 10)
        doomed = Server(model_path, "--db", db, "--learn", program=("tests.service.doomed", step))
        with doomed:
            with suppress(httpx.TransportError):
                eventually(lambda: send(doomed.http, rng.randrange(70), 1), seconds=300)
            assert doomed.process.wait() == -signal.SIGKILL
        left = heir.http.get(f"{path}/versions").json()
        eventually(lambda: heir.http.get(path).json()["version"] == left["version"])
        if left["version"] == 1:
            assert heir.http.post(f"{path}/refit").json()["version"] == 2
        send(heir.http, "later", 1)
        log = csv.DictReader(heir.http.get(f"{path}/events.csv").text.splitlines())
        lost = acknowledged - {row["event_id"] for row in log}
    return len(acknowledged), len(lost), (len(left["versions"]), left["version"])


def history(http, path):
    events, query = [], {"limit": 500}
    while page := http.get(f"{path}/history", params=query).json()["events"]:
        events += page
        query["before"] = page[-1]["seq"]
    return events[::-1]


def matches_python(http, path, model, events):
    tuner = model.tuner()
    for event in events:
        getattr(tuner, event["call"])(**event["arguments"])
    state, forecast = http.get(path).json(), http.post(f"{path}/forecast").json()
    served = state["observations"], state["settings"], forecast["expected"]
    return served == (tuner.observations, tuner.settings, tuner.predict())
