"""The dashboard, and other pages' attempts on the service, in a real browser."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.browser import browser, page  # noqa: F401
from tests.service.calls import ADA, ARENA, KEY, SOLVER, post
from tests.service.processes import Server

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

MARKUP = '<img src=x onerror="window.ran = 1">'
CLIENT = Path(__file__).parents[2] / "clients" / "javascript"


def test_a_designer_signs_in_reads_a_history_and_freezes(page, arena, puzzles, tmp_path):  # noqa: F811
    with Server(arena, puzzles, "--db", tmp_path / "x.db", key=KEY) as server:
        http, marked = server.http, f"{ARENA}/players/{quote(MARKUP, safe='')}"
        for _ in range(3):
            last = post(http, f"{marked}/observe", values={"deaths": 40}, adjust=True)
        post(http, f"{SOLVER}/next", target=0.5, among=[{"id": MARKUP, "skill": "keys"}])
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(server.url)
        for key, trouble in [("wrong", "That key was refused."), (KEY, "")]:
            page.fill("#key", key)
            page.click("text=Open")
            expect(page.locator("#trouble")).to_have_text(trouble)

        expect(page.locator("#counts [data-status='too hard'] strong")).to_have_text("1")
        post(http, f"{ADA}/observe", values={"deaths": 2}, adjust=True)
        expect(page.locator("#counts [data-status='on target'] strong")).to_have_text("1")
        page.click("#counts [data-status='too hard']")
        expect(page.locator("#player-rows button")).to_have_text([MARKUP])
        page.click("#player-rows button")
        expect(page.locator("#name")).to_have_text(MARKUP)
        expect(page.locator("#history tr").first).to_contain_text(last["decision"]["reason"])
        expect(page.locator("#chart circle")).to_have_count(3)

        page.click("text=Freeze this player")
        expect(page.locator("#summary")).to_contain_text("frozen")
        assert http.get(marked).json()["controls"]["mode"] == "frozen"
        page.click("text=Freeze all")
        expect(page.locator("#frozen")).to_be_visible()
        assert http.get(ARENA).json()["frozen"]
        with page.expect_download() as download:
            page.click("#export")
        assert download.value.path().read_bytes() == http.get(f"{ARENA}/events.csv").content

        page.select_option("#model", "puzzles")
        expect(page.locator("#player-rows button")).to_have_text(["ada"])
        page.click("#player-rows button")
        expect(page.locator("#history")).to_contain_text(f"Chose {MARKUP}")
        assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
        assert all(url.removeprefix("blob:").startswith(server.url) for url in requested)
        server.kill()
        expect(page.locator("#trouble")).to_contain_text("not answering")


@pytest.fixture
def site():
    """A game's own site, holding the JavaScript client. It has two names, so two origins."""
    handler = partial(SimpleHTTPRequestHandler, directory=CLIENT)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        threading.Thread(target=files.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{files.server_port}", f"http://localhost:{files.server_port}"
        files.shutdown()


def test_only_an_allowed_page_can_use_the_service(page, site, arena, tmp_path):  # noqa: F811
    play = """async (url) => {
        const { FlowbandClient } = await import("./flowband.mjs");
        const client = new FlowbandClient({ url, model: "arena", player: "ada" });
        client.observe({ deaths: 9 });
        client.adjust();
        await client.flush(30000);
        return client.settings;
    }"""
    meddle = """async (ada) => {
        const blind = { method: "POST", mode: "no-cors", body: '{"values": {"deaths": 1}}' };
        await fetch(`${ada}/observe`, blind);
        return fetch(ada).then(() => "read", () => "hidden");
    }"""
    allowed, other = site
    with Server(arena, "--db", tmp_path / "x.db", "--allow-origin", allowed) as server:
        page.goto(allowed)
        assert page.evaluate(play, server.url) == server.http.get(ADA).json()["settings"]
        page.goto(other)
        assert page.evaluate(meddle, server.url + ADA) == "hidden"
        assert server.http.get(ADA).json()["observations"] == 1
