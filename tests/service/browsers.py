"""One way to work a page, with a real pointer and keys, in Chromium and in Firefox.

Playwright cannot drive Debian's Firefox, so that is spoken to in WebDriver BiDi.
"""

import json
import shutil
import subprocess
from contextlib import closing, contextmanager
from itertools import count

import pytest

from tests.service.processes import eventually, free_port, listening

_MIDDLE_OF = """(selector) => {
    const node = document.querySelector(selector);
    if (!node?.checkVisibility() || node.closest("[aria-disabled=true]")) return null;
    node.scrollIntoView({ block: "center" });
    const { x, y, width, height } = node.getBoundingClientRect();
    return [Math.round(x + width / 2), Math.round(y + height / 2)];
}"""
_VISIBLE_TEXTS = """(selector) => [...document.querySelectorAll(selector)]
    .filter((node) => node.checkVisibility()).map((node) => node.textContent)"""
_KEYS = {"Tab": "\ue004", "Enter": "\n", "Space": " ", "Home": "\ue011", "ArrowRight": "\ue014"}

# The page does the waiting. Asking it again and again from here costs far more.
_UNTIL = """async (given) => {{
    for (let tries = 0; tries < 800; tries++) {{
        const found = ({check})(given);
        if (found) return found;
        await new Promise((resolve) => setTimeout(resolve, 50));
    }}
    return null;
}}"""
# A new profile would spend most of its first minute on these.
_FIREFOX_SETTINGS = {
    "fission.autostart": False,
    "dom.ipc.processCount": 1,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
    "browser.startup.page": 0,
    "browser.translations.enable": False,
    "browser.ml.enable": False,
    "network.process.enabled": False,
    "layout.frame_rate": 10,
    "ui.caretBlinkTime": 0,
    "ui.prefersReducedMotion": 1,
}


class Tab:
    def texts(self, selector):
        return self.run(_VISIBLE_TEXTS, selector)

    def wait_for(self, selector, words=""):
        check = f"([at, words]) => ({_VISIBLE_TEXTS})(at).some((each) => each.includes(words))"
        assert self.until(check, [selector, words]), self.texts(selector)

    def until(self, check, given):
        return self.run(_UNTIL.format(check=check), given)

    def wait_for_all(self, selector, texts):
        assert self._until_texts(selector, "===", texts), self.texts(selector)

    def wait_for_change(self, selector):
        assert self._until_texts(selector, "!==", self.texts(selector))

    def _until_texts(self, selector, relation, texts):
        now = f"JSON.stringify(({_VISIBLE_TEXTS})(at))"
        return self.until(f"([at, all]) => {now} {relation} JSON.stringify(all)", [selector, texts])

    def point_at(self, selector):
        self.move(*self.until(_MIDDLE_OF, selector))

    def click(self, selector):
        self.point_at(selector)
        self.press()
        self.release()

    def fill(self, selector, text):
        self.click(selector)
        self.run("(selector) => document.querySelector(selector).select()", selector)
        self.type(text)

    def choose(self, selector, value):
        """A browser draws a menu outside the page, where no pointer reaches."""
        change = """([selector, value]) => {
            const menu = Object.assign(document.querySelector(selector), { value });
            menu.dispatchEvent(new Event("change"));
        }"""
        self.run(change, [selector, value])


class ChromiumTab(Tab):
    def __init__(self, page):
        self._page = page
        self.go, self.reload, self.run = page.goto, page.reload, page.evaluate
        self.move, self.press, self.release = page.mouse.move, page.mouse.down, page.mouse.up
        self.type, self.key = page.keyboard.type, page.keyboard.press

    def resize(self, width, height):
        self._page.set_viewport_size({"width": width, "height": height})

    def double_click(self, selector):
        self._page.dblclick(selector, delay=100)


class FirefoxTab(Tab):
    def __init__(self, firefox):
        self._firefox = firefox
        self._context = firefox.send("browsingContext.create", type="tab")["context"]

    def close(self):
        self._send("browsingContext.close")

    def go(self, url):
        self._send("browsingContext.navigate", url=url, wait="complete")

    def reload(self):
        self._send("browsingContext.reload", wait="complete")

    def resize(self, width, height):
        self._send("browsingContext.setViewport", viewport={"width": width, "height": height})

    def run(self, function, argument=None):
        call = f"(async () => JSON.stringify(await ({function})({json.dumps(argument)}) ?? null))()"
        target = {"context": self._context}
        done = self._firefox.send(
            "script.evaluate", expression=call, target=target, awaitPromise=True
        )
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"])

    def move(self, x, y):
        self._act("pointer", {"type": "pointerMove", "x": x, "y": y})

    def press(self):
        self._act("pointer", {"type": "pointerDown", "button": 0})

    def release(self):
        self._act("pointer", {"type": "pointerUp", "button": 0})

    def double_click(self, selector):
        self.point_at(selector)
        click = [{"type": each, "button": 0} for each in ("pointerDown", "pointerUp")]
        self._act("pointer", *click, {"type": "pause", "duration": 200}, *click)

    def type(self, text):
        keys = text.replace("\n", "\ue007")
        self._act(
            "key", *({"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp"))
        )

    def key(self, name):
        self.type(_KEYS[name])

    def _act(self, device, *actions):
        self._send(
            "input.performActions", actions=[{"type": device, "id": device, "actions": actions}]
        )

    def _send(self, method, **parameters):
        return self._firefox.send(method, context=self._context, **parameters)


class Firefox:
    def __init__(self, connection):
        self._connection, self._numbers = connection, count()
        self.thrown = []
        """What scripts threw."""
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])

    def send(self, method, **parameters):
        command = {"id": next(self._numbers), "method": method, "params": parameters}
        self._connection.send(json.dumps(command))
        while (message := json.loads(self._connection.recv(120)))["type"] == "event":
            if message["params"]["type"] == "javascript" and message["params"]["level"] == "error":
                self.thrown.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def running_firefox(program, folder):
    from websockets.sync.client import connect

    port = free_port()
    settings = (f'user_pref("{k}", {json.dumps(v)});' for k, v in _FIREFOX_SETTINGS.items())
    (folder / "user.js").write_text("\n".join(settings))
    options = ["--headless", "--no-remote", "--profile", folder, f"--remote-debugging-port={port}"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([program, *options], **quiet) as process:
        try:
            eventually(lambda: listening(port), seconds=120)
            url = f"ws://127.0.0.1:{port}/session"
            with connect(
                url, proxy=None, max_size=None, ping_interval=None, open_timeout=120
            ) as connection:
                yield Firefox(connection)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("firefox is not on PATH")
    with running_firefox(program, tmp_path_factory.mktemp("firefox")) as running:
        yield running


@pytest.fixture(params=["chromium", "firefox"])
def blank_tab(request):
    if request.param == "chromium":
        yield ChromiumTab(request.getfixturevalue("page"))
        return
    firefox = request.getfixturevalue("firefox")
    with closing(FirefoxTab(firefox)) as tab:
        yield tab
    assert firefox.thrown == []
