"""Each command, from files to a table, JSON and a page."""

import json

import numpy as np
import pandas as pd
import pytest

from flowband.tuning.decision_log import write_decisions
from flowband.tuning.description import Game
from tests.studies.simulated import delta_rule_logs, owners, playtest, shooter

MARKUP = "<b>$x$</b>"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    log = playtest(rng, owners(rng, 40, rows=6))
    log["group"] = np.where(log.player % 2, MARKUP, "control")
    log["kind"] = np.where(log.player % 3, "casual", "keen")
    log["fun"] = 6 - abs(log.fair - 5) + log.player % 2
    log["difficulty"] = np.clip(log.deaths.round(), 1, 5)
    log["time"] = log.groupby("player").cumcount() * 50_000
    log.to_csv("log.csv", index=False)
    (tmp_path / "game.toml").write_text(shooter(deaths={"accuracy": "-", "colour": "+"}).to_toml())
    write_decisions("decisions.jsonl", delta_rule_logs(1.0, players=6, rounds=30))
    return tmp_path


@pytest.mark.parametrize(
    ("words", "finding"),
    [
        ("design", "over all 81 combinations"),
        (
            "design --game game.toml --players 9 --rounds 2 --levels 4 speed=2",
            "has 96 combinations",
        ),
        ("design --roster log.csv --groups a b --stratify kind", "which is too few"),
        ("validate log.csv --game game.toml", "Perhaps missing: enemies -> deaths"),
        (
            "compare log.csv --group group --measure fun --trait kind --fair fair --retention 1",
            f"fun is higher in {MARKUP} than in control",
        ),
        ("diagnose decisions.jsonl", "Thrashing: damage"),
        (
            "difficulty log.csv --outcome accuracy --demographic kind",
            "outcome falls as difficulty rises",
        ),
    ],
)
def test_each_study_prints_draws_and_gives_json(files, flowband, words, finding):
    status, printed, _ = flowband("study", *words.split(), "--report", "page.html")
    assert status == 0
    assert finding in printed
    page = (files / "page.html").read_text()
    assert "<table" in page
    assert MARKUP not in page
    assert isinstance(json.loads(flowband("study", *words.split(), "--json")[1]), dict)


def test_files_are_written(files, flowband):
    flowband("study", "design", "game.toml", "--players", 81, "--rounds", 2, "-o", "plan.csv")
    assert pd.read_csv("plan.csv").shape == (162, 6)
    flowband("study", "validate", "log.csv", "-o", "revised.toml")
    assert Game.load("revised.toml").causes("deaths") == ("accuracy",)


@pytest.mark.parametrize("rows", [1, 2, 7, 13])
@pytest.mark.parametrize(
    "words",
    [
        "validate log.csv",
        "compare log.csv --measure fun --trait kind --baseline speed --retention --fair fair",
        "compare log.csv --measure fun gaps --trait kind --baseline-rounds 1",
        "compare log.csv --group weapon --measure fun gaps --trait kind",
        "difficulty log.csv --performance fun --demographic kind gaps",
    ],
)
@pytest.mark.filterwarnings("error")
def test_tiny_logs_say_too_few_or_are_refused(files, flowband, words, rows):
    pd.read_csv("log.csv").head(rows).assign(gaps=np.nan).to_csv("log.csv", index=False)
    status, printed, _ = flowband("study", *words.split(), "--report", "page.html")
    assert status == 2 or "too few" in printed


@pytest.mark.parametrize(
    "words",
    [
        "design --levels many",
        "design --power 2",
        "validate log.csv --game absent.toml",
        "compare log.csv --measure kind",
        "compare log.csv --measure fun --split control",
        "compare log.csv --measure fun --reference speed=1",
        "diagnose log.csv",
        "difficulty log.csv",
    ],
)
def test_bad_input_exits_2(files, flowband, words):
    status, printed, notices = flowband("study", *words.split())
    assert (status, printed) == (2, "")
    assert notices.startswith("flowband: ")
