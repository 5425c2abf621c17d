"""Enrolment, and logs that `fit` and `study` read as they are."""

import json
import runpy
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from flowband import FlowbandError
from flowband.games import load_game
from flowband.games.enrolment import enrol
from flowband.games.playtest import seat_bots
from flowband.studies import design_study

PAPERS = Path(__file__).parents[2] / "examples" / "papers"


def rerun(script, folder, monkeypatch, *options):
    monkeypatch.setattr(sys, "argv", [script, str(folder), *options])
    runpy.run_path(str(PAPERS / script), run_name="__main__")
    return (folder / "index.html").read_text()


def test_groups_are_dealt_evenly_by_id(tmp_path):
    groups = Counter(enrol("slime", tmp_path, seed=seed).group for seed in range(200))
    assert groups.keys() == {"fixed", "tuned"}
    assert 75 < groups["fixed"] < 125


def test_a_design_is_followed_in_order_of_arrival(tmp_path):
    design, logs = tmp_path / "design.csv", tmp_path / "logs"
    design_study(load_game("slime").description, players=11, rounds=2).write(design)
    seat_bots("slime", (enrol("slime", logs, design=design, seed=seed) for seed in range(11)))
    planned = pd.read_csv(design)
    pd.testing.assert_frame_equal(pd.read_csv(logs / "rounds.csv")[planned.columns], planned)
    with pytest.raises(FlowbandError, match="all 11 of its players have played"):
        enrol("slime", logs, design=design)
    with pytest.raises(FlowbandError, match="has played already"):
        enrol("slime", logs, player="3")


def test_a_design_outside_the_knobs_is_refused_by_line(tmp_path):
    design = design_study(load_game("slime").description, players=3).assignments
    design["gravity"][1] = 0
    pd.DataFrame(design).to_csv(tmp_path / "design.csv", index=False)
    with pytest.raises(FlowbandError, match="line 3: gravity cannot be 0"):
        enrol("slime", tmp_path, design=tmp_path / "design.csv")


def test_the_commands_read_a_study_as_it_is(tmp_path, flowband):
    seat_bots("slime", (enrol("slime", tmp_path, seed=seed) for seed in range(16)))
    log, game = tmp_path / "rounds.csv", load_game("slime").host.folder / "game.toml"
    assert flowband("fit", log, "--game", game, "-o", tmp_path / "model.json")[0] == 0
    assert flowband("study", "diagnose", tmp_path / "decisions.jsonl")[0] == 0
    status, output, _ = flowband("study", "compare", log, "--measure", "round_time", "--json")
    assert status == 0
    assert (json.loads(output)["players"], json.loads(output)["control"]) == (16, "fixed")


def test_the_thesis_is_rerun(tmp_path, monkeypatch):
    page = rerun("thesis.py", tmp_path, monkeypatch, "--scale", "0.1")
    assert "Simulated" in page
    assert len(list(tmp_path.glob("*.html"))) == 7
    log = pd.read_csv(tmp_path / "experiment" / "rounds.csv")
    moved = log.groupby("group")[list(load_game("starfighter").description.knobs)].nunique()
    assert (moved.max(axis=1) > 1).to_dict() == {"fixed": False, "godmode": True, "tuned": True}


def test_the_tensor_paper_is_rerun(tmp_path, monkeypatch, flowband):
    page = rerun("tensor_paper.py", tmp_path, monkeypatch, "--repetitions", "1")
    assert "Simulated" in page
    log = pd.read_csv(tmp_path / "rounds.csv")
    assert log[["player", "skill", "round"]].nunique().tolist() == [32, 8, 11]
    assert log["performance"].corr(log["difficulty"]) < -0.2
    assert flowband("fit", tmp_path / "rounds.csv", "--method", "elo", "-o", tmp_path / "m")[0] == 0
