"""An operator's jobs, in two browsers and at two widths, while players play."""

import random
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from urllib.parse import quote

import pytest

from tests.browser import browser, page  # noqa: F401
from tests.service.browsers import blank_tab, firefox  # noqa: F401
from tests.service.calls import ADA, ARENA, KEY, SOLVER, bearer, post
from tests.service.live import WORLD, Live, tour
from tests.service.models import deaths, write_game, write_puzzles
from tests.service.processes import Server, client

MARKUP = '<img src=x onerror="window.ran = 1">'
ROWS = "#player-rows button"
SIZES = {"desktop": (1280, 900), "phone": (390, 800)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dashboard")


@pytest.fixture(scope="module")
def server(folder):
    models = write_game(folder / "arena.toml"), write_puzzles(folder / "puzzles.json")
    models += (refitted(folder),)
    with Server(*models, "--db", folder / "x.db", key=KEY) as server, ThreadPoolExecutor(1) as pool:
        http, stop = server.http, threading.Event()
        for _ in range(3):
            post(
                http,
                f"{ARENA}/players/{quote(MARKUP, safe='')}/observe",
                values={"deaths": 40},
                adjust=True,
            )
        post(http, f"{ADA}/adjust", context={"level": "cave"})
        post(http, f"{ADA}/observe", values={"deaths": 2}, adjust=True)
        post(http, f"{ARENA}/players/zoe/control", mode="off")
        post(http, f"{SOLVER}/next", target=0.5, among=[{"id": MARKUP, "skill": "keys"}])
        post(http, f"{SOLVER}/observe", challenge="level-3", outcome=2, attempts=5)
        traffic = pool.submit(play, server.url, stop)
        yield server
        stop.set()
        traffic.result()


def refitted(folder):
    """A model that has been refitted, is in a trial, and has a level that has since changed."""
    WORLD.draft().save(folder / "live.json")
    with Live(folder / "live.json", folder / "x.db") as live:
        for player in map(str, range(60)):
            live.send(player, ("deal", {"player": player, "targets": [0.6, 0.8], "study": "s"}))
        tour(live, range(60))
        live.refit()
        tour(live, range(60, 100), WORLD.hardness | {"level-0": 1})
    return folder / "live.json"


def play(url, stop):
    """Regulars play on, and newcomers keep arriving ahead of them in the list."""
    rng, settings = random.Random(0), {}
    with client(url, bearer(KEY)) as http:
        for turn in count():
            player = f"regular-{turn % 5}" if turn % 6 else f"newcomer-{9999 - turn}"
            frailty = 0.1 if player == "regular-0" else 1
            values = {
                "deaths": deaths(rng, settings.get(player, {"enemies": 4, "speed": 1}), frailty)
            }
            reply = http.post(
                f"{ARENA}/players/{player}/observe", json={"values": values, "adjust": True}
            )
            settings[player] = reply.raise_for_status().json()["settings"]
            if stop.wait(0.25):
                return


@pytest.fixture(params=SIZES)
def tab(request, blank_tab, server):  # noqa: F811
    blank_tab.resize(*SIZES[request.param])
    blank_tab.go(server.url)
    blank_tab.fill("#key", "wrong\n")
    blank_tab.wait_for("#trouble", "That key was refused.")
    blank_tab.fill("#key", f"{KEY}\n")
    blank_tab.wait_for(ROWS, "ada")
    return blank_tab


def is_on_screen(tab, selector):
    check = """(selector) => {
        const { top, height } = document.querySelector(selector).getBoundingClientRect();
        return height > 0 && top >= 0 && top + height <= innerHeight;
    }"""
    return tab.run(check, selector)


def fits(tab):
    return tab.run("() => document.documentElement.scrollWidth <= innerWidth")


def back_to_list(tab):
    if tab.texts("#back"):
        tab.click("#back")
    tab.wait_for("#players")


def wait_for_refresh(tab):
    tab.wait_for_change("#misses p")


def test_finding_players_and_reading_their_histories(tab, server):
    tab.wait_for("#misses p", "the middle player's deaths lay")
    tab.wait_for("#bounds p", "enemies at its lowest")
    assert fits(tab)

    tab.click("#counts [data-status='tuning off']")
    tab.wait_for_all(ROWS, ["zoe"])
    tab.fill("#find", "ad")
    tab.wait_for_all(ROWS, ["ada"])
    tab.fill("#find", "bob")
    tab.wait_for("#nobody", "No player's id begins with “bob”")
    assert tab.texts(ROWS) == []
    tab.fill("#find", "ada\n")
    tab.wait_for("#name", "ada")
    assert all("level cave" in row for row in tab.texts("#history tr")[1:])

    back_to_list(tab)
    tab.click("#counts [data-status='at a bound']")
    tab.wait_for("#player-rows tr:first-child", f"{MARKUP}too hardenemies at its lowest")
    tab.click(ROWS)
    tab.wait_for("#name", MARKUP)
    assert (is_on_screen(tab, "#name"), fits(tab)) == (True, True)
    assert len(tab.texts("#chart circle")) == 3
    assert "out of reach" in tab.texts("#history tr")[0]

    tab.choose("#model", "puzzles")
    tab.wait_for_all(ROWS, ["ada"])
    tab.click(ROWS)
    tab.wait_for("#history", f"Chose {MARKUP}")
    link = tab.run("() => document.querySelector('#link').href")
    tab.reload()
    tab.wait_for("#history", "level-3: 2 in 5 attempts")
    tab.go(f"{server.url}/#model=arena&player=bob")
    tab.wait_for("#choose", "Nothing is held on “bob”")
    tab.go(link)
    tab.wait_for("#history", "level-3")

    assert tab.run("() => [window.ran ?? null, document.images.length]") == [None, 0]
    loaded = tab.run("() => performance.getEntriesByType('resource').map((each) => each.name)")
    assert loaded and all(each.startswith((server.url, "data:")) for each in loaded)


def test_a_refresh_takes_neither_the_focus_nor_a_click(tab):
    tab.fill("#find", "regular")
    tab.wait_for_all(ROWS, [f"regular-{n}" for n in range(5)])
    for selector in (ROWS, "#counts button"):
        tab.run("(selector) => document.querySelector(selector).focus()", selector)
        wait_for_refresh(tab)
        assert tab.run("(selector) => document.activeElement.matches(selector)", selector)

    tab.fill("#find", "newcomer")
    tab.wait_for(ROWS, "newcomer")
    tab.point_at(ROWS)
    tab.press()
    pressed = tab.run("() => document.querySelector('#player-rows tr:hover').dataset.key")
    tab.run("() => new Promise((resolve) => setTimeout(resolve, 2500))")  # Over one refresh.
    tab.release()
    tab.wait_for("#name", pressed)


def test_freezing_and_what_goes_wrong_with_it(tab, server, folder):
    http = server.http
    tab.fill("#find", "ada\n")
    tab.wait_for("#name", "ada")
    tab.double_click("#freeze-one")
    tab.wait_for("#summary", "tuning is frozen")
    tab.wait_for("#summary", "1 observation ")
    back_to_list(tab)
    tab.click("#counts [data-status='frozen']")
    tab.wait_for("#counts [aria-pressed='true']", "frozen")
    assert tab.texts(ROWS) == ["ada"]
    post(http, f"{ADA}/control", mode="on")

    tab.double_click("#freeze-all")
    tab.wait_for("#frozen")
    wait_for_refresh(tab)
    assert http.get(ARENA).json()["frozen"]
    with closing(sqlite3.connect(folder / "x.db", timeout=60)) as database:
        database.execute(
            "CREATE TRIGGER full BEFORE INSERT ON flowband_freezes "
            "BEGIN SELECT raise(FAIL, 'disk full'); END"
        )
        tab.click("#freeze-all")
        tab.wait_for("#trouble", "“Unfreeze all” was not confirmed")
        database.execute("DROP TRIGGER full")
    wait_for_refresh(tab)
    assert is_on_screen(tab, "#trouble")
    tab.click("#freeze-all")
    tab.wait_for_all("#frozen, #trouble", [])

    server.process.send_signal(signal.SIGSTOP)
    try:
        tab.wait_for("#trouble", "not answering")
    finally:
        server.process.send_signal(signal.SIGCONT)
    tab.wait_for_all("#trouble", [])


def test_reading_the_findings_and_going_back_a_version(tab, server):
    tab.choose("#model", "live")
    tab.wait_for("#version-rows [aria-current='true']", "% better than version 1")
    tab.wait_for("#findings .alarming[data-key=alarms]", "level-0")
    tab.wait_for("#findings [data-key=trial]", "The trial of targets")
    tab.click("#findings [data-key=levels] summary")
    tab.wait_for("#findings td", "level-3")
    assert fits(tab)

    tab.double_click("#version-rows [data-key='1'] button")
    tab.wait_for("#learning", "Version 1 is pinned")
    assert server.http.get("/v1/models/live").json()["version"] == 1
    tab.click("#version-rows [data-key='2'] button")
    tab.wait_for("#about", "version 2")
    tab.click("#unpin")
    tab.wait_for_all("#unpin", [])
    assert not server.http.get("/v1/models/live/versions").json()["pinned"]
    assert tab.texts("#findings td")  # The table has stayed open.


def test_the_log_is_downloaded(page, server):  # noqa: F811
    page.goto(f"{server.url}/#model=puzzles")
    page.fill("#key", KEY)
    page.click("text=Open")
    with page.expect_download() as download:
        page.click("#export")
    log = server.http.get("/v1/models/puzzles/events.csv").content
    assert download.value.path().read_bytes() == log
