"""Follows each page of the manual from top to bottom, in a folder that holds `examples/`.

A block with `title="NAME"` is saved as that file. Python blocks run as one program, and each
`flowband` line of a shell block runs in its place. A block marked `no-run` is passed over.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:|#)([^)#]+)")
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def steps(page):
    for language, marks, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if "no-run" in marks:
            continue
        if title := re.search(r'title="(.+?)"', marks):
            yield "file", (title[1], text)
        elif language == "python":
            yield "python", text
        elif language == "sh":
            lines = text.replace("\\\n", " ").splitlines()
            yield from (("command", line) for line in lines if line.startswith("flowband "))


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=name)
def test_the_examples_run(page, tmp_path, monkeypatch, flowband):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    program = {"__name__": "__main__"}
    for kind, step in steps(page):
        if kind == "file":
            Path(step[0]).write_text(step[1], encoding="utf-8")
        elif kind == "python":
            exec(compile(step, name(page), "exec"), program)  # noqa: S102
        else:
            status, _, notices = flowband(*shlex.split(step, comments=True)[1:])
            assert status == 0, f"{step}\n{notices}"


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_lead_somewhere(page):
    links = LINK.findall(BLOCK.sub("", page.read_text(encoding="utf-8")))
    assert [link for link in links if not (page.parent / link).exists()] == []
