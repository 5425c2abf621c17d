"""A real browser for tests. Import both fixtures: `from tests.browser import browser, page`."""

import shutil

import pytest

_QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=program, args=_QUIET)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A Playwright page. The test fails if a script on it throws."""
    context = browser.new_context(viewport={"width": 1200, "height": 900})
    page = context.new_page()
    thrown = []
    page.on("pageerror", thrown.append)
    yield page
    context.close()
    assert thrown == []
