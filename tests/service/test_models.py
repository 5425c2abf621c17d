"""From events to a log, from the log to a refitted model, and from that back into service."""

import csv
import io
import random

import pytest

from flowband import CausalModel, Game, SkillModel
from flowband.fitting import fit_causal, fit_skill
from flowband.logs import read_log
from flowband.tuning.decision_log import read_decisions, replay
from tests.service.calls import ADA, ARENA, PUZZLES, SOLVER, post
from tests.service.models import GAME, deaths, write_game, write_puzzles


def download(http, path, to):
    to.write_bytes(http.get(path).raise_for_status().content)
    return to


def rows(http, path):
    return list(csv.DictReader(io.StringIO(http.get(path).text)))


def test_the_log_holds_what_each_round_was_played_under(http, tmp_path):
    post(http, f"{ADA}/observe", id="first", values={"deaths": 9})
    post(http, f"{ADA}/control", traits={"age": 30})
    now = post(http, f"{ADA}/adjust", context={"level": "007"})["settings"]["enemies"]
    post(http, f"{ADA}/observe", values={"deaths": 0}, at=5)
    post(http, f"{ADA}/observe", values={}, settings={"enemies": 11}, context={"level": "=1+1"})
    post(http, f"{ADA}/group", study="spring", groups=["tuned"])
    table = rows(http, f"{ARENA}/events.csv?study=spring")
    names = ("enemies", "level", "age", "deaths", "group", "event_id")
    assert [tuple(row[name] for name in names) for row in table] == [
        ("4", "", "", "9", "tuned", "first"),
        (str(now), "007", "30", "0", "tuned", ""),
        ("11", "'=1+1", "30", "", "tuned", ""),
    ]
    log = read_log(download(http, f"{ARENA}/events.csv", tmp_path / "log.csv"), ["player", "level"])
    assert (len(log), log.times) == (3, None)
    assert log.labels("level").names == ["007", "=1+1"]


def test_a_skill_model_is_refitted_from_its_export_and_swapped_in(http, puzzles, tmp_path):
    rng = random.Random(0)
    for player in range(12):
        plays = [(n, level) for n in range(15) for level in range(12)]
        # In truth the order of difficulty is the reverse of the served model's.
        calls = [
            {"challenge": f"level-{level}", "outcome": rng.random() < (level + 0.5) / 12, "at": n}
            for n, level in plays
        ]
        post(
            http,
            f"{PUZZLES}/players/{player}/batch",
            calls=[{"call": "observe", **c} for c in calls],
        )
    log = download(http, f"{PUZZLES}/events.csv", tmp_path / "log.csv")
    assert len(read_log(log, ["player"]).times) == 12 * 180
    model = fit_skill(log, "elo").model
    assert sorted(model.skills) == ["jumps", "keys"]
    model.save(puzzles)
    assert post(http, f"{PUZZLES}/reload")["fingerprint"] == model.fingerprint
    easy, hard = (
        post(http, f"{PUZZLES}/players/3/forecast", challenge=f"level-{n}")["mean"] for n in (11, 0)
    )
    assert easy > 0.7 > 0.3 > hard


def test_a_swap_carries_players_over_as_python_does(http, arena, puzzles):
    tuner, player = CausalModel.load(arena).tuner(), SkillModel.load(puzzles).player()
    for count in (9, 7):
        post(http, f"{ADA}/observe", values={"deaths": count}, adjust=True)
        tuner.observe({"deaths": count})
        tuner.adjust()
        post(http, f"{SOLVER}/observe", challenge="level-9", outcome=1)
        player.observe("level-9", 1)
    write_game(arena, GAME.replace("max = 12", "max = 20").replace("value = 2", "value = 6"))
    write_puzzles(puzzles, spacing=0.2)
    post(http, f"{ARENA}/reload"), post(http, f"{PUZZLES}/reload")
    assert http.get(ADA).json()["settings"] == tuner.settings
    assert (
        post(http, f"{ADA}/adjust")["settings"]
        == CausalModel.load(arena).tuner(tuner.save()).adjust()
    )
    forecast = SkillModel.load(puzzles).player(player.save()).forecast("level-3")
    assert post(http, f"{SOLVER}/forecast", challenge="level-3") == forecast._asdict()


def test_a_player_outlives_the_loss_of_a_knob_that_they_played_under(http, arena):
    post(http, f"{ADA}/observe", values={"deaths": 9}, settings={"speed": 2})
    before = post(http, f"{ARENA}/players/new/forecast")["expected"]["deaths"]
    write_game(arena, GAME.replace("speed", "pace"))
    post(http, f"{ARENA}/reload")
    assert post(http, f"{ADA}/adjust")["observations"] == 1
    assert post(http, f"{ADA}/forecast", settings={"enemies": 4})["expected"]["deaths"] > before
    assert rows(http, f"{ARENA}/events.csv")[0]["speed"] == "2"


def test_a_file_that_is_no_model_of_the_same_kind_is_refused(start, arena, puzzles):
    http = start()
    CausalModel.load(arena).save(puzzles)
    reply = http.post(f"{PUZZLES}/reload")
    assert (reply.status_code, "cannot replace" in reply.text) == (422, True)
    assert post(http, f"{SOLVER}/next", target=0.5)["challenge"] == "level-6"


def test_the_decision_log_replays_to_the_settings_that_were_given(http, arena, tmp_path):
    rng, given = random.Random(3), [{"enemies": 4, "speed": 1.0}]
    for round_ in range(12):
        post(http, f"{ARENA}/freeze", frozen=round_ in (2, 3))
        values = {"deaths": deaths(rng, given[-1], frailty=0.3)}
        given.append(post(http, f"{ADA}/observe", values=values, adjust=True)["settings"])
    log = read_decisions(download(http, f"{ARENA}/decisions.jsonl", tmp_path / "log.jsonl"))["ada"]
    assert [each["settings"] for each in log if each["call"] == "adjust"] == given[1:]
    assert replay(CausalModel.load(arena), log) == given[1:]


def test_the_studies_and_the_causal_fit_read_the_exports(start, arena, tmp_path, flowband):
    http, rng = start(), random.Random(4)
    for player in range(30):
        path = f"{ARENA}/players/{player}"
        tuned = post(http, f"{path}/group", groups=["tuned", "fixed"])["group"] == "tuned"
        settings = {"enemies": 4, "speed": 1}
        for round_ in range(10):
            values = {"deaths": deaths(rng, settings, frailty=3)}
            reply = post(http, f"{path}/observe", id=round_, values=values, adjust=tuned)
            settings = reply.get("settings", settings)
    log = download(http, f"{ARENA}/events.csv", tmp_path / "log.csv")
    decisions = download(http, f"{ARENA}/decisions.jsonl", tmp_path / "log.jsonl")
    assert len(read_log(log, ["player", "deaths"])) == 300
    for words, finding in [
        (["study", "compare", log, "--measure", "deaths"], "tuned"),
        (["study", "diagnose", decisions], "target"),
    ]:
        status, printed, notices = flowband(*words)
        assert (status, finding in printed) == (0, True), notices
    fit_causal(log, Game.load(arena)).model.save(tmp_path / "fitted.json")
    fitted = CausalModel.load(tmp_path / "fitted.json")
    assert fitted.predict({"enemies": 4})["deaths"] == pytest.approx(3 * 0.4 * 4, rel=0.2)
