import re
import tomllib

import pytest

from flowband import CausalModel, Game
from flowband.tuning.description.layers import GENRES
from flowband.tuning.description.starter import starter


@pytest.mark.parametrize("genre", [None, *GENRES])
def test_each_starter_tunes_as_it_stands(genre, flowband, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert flowband("init", *(["--genre", genre] if genre else []))[0] == 0
    model = CausalModel.load("game.toml")
    assert model.game.genre == genre
    tuner, target = model.tuner(), model.game.target
    first = dict(tuner.adjust())
    for _ in range(8):
        tuner.observe({target.factor: 0 if target.value else 3})
    assert tuner.adjust() != first


def test_the_commented_tables_are_valid():
    options = starter("shooter").partition("caused_by:\n")[2].partition("# Anything")[0]
    tables = "\n".join(re.findall(r"^# (\[.*|\w+ = .*)", options, re.MULTILINE))
    text = starter("shooter") + tables + '\n[factors.pain]\ncaused_by = ["enemies"]'
    game = Game.from_dict(tomllib.loads(text))
    assert [*game.givens, *game.derived, *game.limits] == [
        "level",
        "gamer_type",
        "unfairness",
        "pain",
    ]


def test_nothing_is_overwritten(flowband, tmp_path):
    (tmp_path / "game.toml").write_text("mine")
    status, _, notices = flowband("init", "-o", tmp_path / "game.toml")
    assert (status, (tmp_path / "game.toml").read_text()) == (2, "mine")
    assert "exists" in notices


def test_a_misspelt_genre_writes_nothing(flowband, tmp_path):
    status, _, notices = flowband("init", "--genre", "puzzel", "-o", tmp_path / "game.toml")
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert "Did you mean 'puzzle'" in notices
