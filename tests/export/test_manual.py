"""The manual's three programs are run, and say what Python does."""

import subprocess

import pytest

from flowband import CausalModel
from flowband.export.source import translate
from tests.export.running import STRICT, lacking
from tests.test_docs import ROOT, steps

RECIPES = {
    "js": ("arena.mjs", [["node", "main.mjs"]]),
    "csharp": (
        "Arena.cs",
        [["mcs", "-warnaserror", "Program.cs", "Arena.cs"], ["mono", "Program.exe"]],
    ),
    "c": ("arena.h", [["gcc", "-std=c99", *STRICT, "main.c", "-lm"], ["./a.out"]]),
}


@pytest.mark.parametrize("language", RECIPES)
def test_the_program_runs(language, tmp_path):
    if missing := lacking(language):
        pytest.skip(f"{' and '.join(missing)} must be on PATH")
    model, (file, commands) = CausalModel.load(ROOT / "examples/arena/game.toml"), RECIPES[language]
    (tmp_path / file).write_text(translate(model).source(language, "arena"))
    for name, text in (
        step for kind, step in steps(ROOT / "docs/reference/export.md") if kind == "file"
    ):
        (tmp_path / name).write_text(text)
    printed = [subprocess.check_output(command, cwd=tmp_path, text=True) for command in commands]
    tuner = model.tuner()
    tuner.observe({"deaths": 6})
    assert printed[-1] == "{enemies} {weapon}\n".format(**tuner.adjust({"level": "2"}))
