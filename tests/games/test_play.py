"""Each game from its menu to its end, through key events."""

import os
import subprocess
import sys
from functools import partial

import pandas as pd
import pytest

from flowband.games.enrolment import CONSENT, enrol
from flowband.games.hosting import Sitting
from flowband.tuning.decision_log import read_decisions, replay

pygame = pytest.importorskip("pygame", reason="playing needs the play extra")

from flowband.games import load_game  # noqa: E402
from flowband.games.front.flow import play  # noqa: E402
from tests.games.keyboard import Keyboard  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:no fast renderer")


@pytest.fixture(autouse=True)
def no_screen(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")


def rounds_in(folder):
    return pd.read_csv(folder / "rounds.csv")


def pace(frame):
    return [(pygame.K_LEFT, pygame.K_RIGHT)[frame // 2 % 2], *[pygame.K_TAB] * (frame in (8, 10))]


def weave(frame):
    keys = [pygame.K_SPACE, (pygame.K_UP, pygame.K_DOWN)[frame // 5 % 2]]
    return keys + [pygame.K_TAB] * (frame in (70, 72))


def cast(frame):
    return [pygame.K_1 + frame % 3, *[pygame.K_TAB] * (frame in (8, 10))]


def leave_after(frames):
    return lambda frame: [pygame.K_ESCAPE] * (frame == frames - 1)


def test_slime_is_played_to_its_end_and_eases_for_a_poor_player(tmp_path):
    keys = Keyboard(pace)
    assert play("slime", Sitting(folder=tmp_path), wait=keys) == 5
    log = rounds_in(tmp_path)
    assert keys.visits["end"] == 1
    assert log["quit"].tolist() == [0] * 5
    assert log["margin"].iloc[0] < 0
    assert log["npc_speed"].iloc[-1] < log["npc_speed"].iloc[0]
    assert log["reaction"].notna().all()


def test_starfighter_is_played_to_its_end_on_the_thesis_clock(tmp_path):
    keys = Keyboard(weave)
    play("starfighter", Sitting(folder=tmp_path), rounds=1, wait=keys)
    (row,) = rounds_in(tmp_path).itertuples()
    assert (row.round_time, row.quit, keys.visits["end"]) == (300, 0, 1)
    seconds = pd.read_csv(tmp_path / "seconds.csv")
    assert len(seconds) == 300
    assert seconds["kills"].sum() == row.kills > 20
    calls = read_decisions(tmp_path / "decisions.jsonl")["you"]
    adjustments = [call for call in calls if call["call"] == "adjust"]
    assert len(adjustments) == 20
    assert sum("damage" in call.get("values", ()) for call in calls) == 300
    model = load_game("starfighter").host.load_model()
    assert replay(model, calls) == [call["settings"] for call in adjustments]


def test_the_quest_is_played_to_its_end(tmp_path):
    keys = Keyboard(cast)
    assert play("spells", Sitting(folder=tmp_path), wait=keys) == 11
    assert keys.visits["story"] >= 12
    assert keys.visits["briefing"] == keys.visits["end"] == 1
    log, casts = rounds_in(tmp_path), pd.read_csv(tmp_path / "casts.csv")
    assert log.groupby("round").size().tolist() == [6] * 11
    assert not log["quit"].any()
    assert casts.groupby("round")["effect"].sum().min() >= 12


def test_a_turn_is_lost_after_ten_seconds(tmp_path):
    play("spells", Sitting(folder=tmp_path), rounds=1, wait=Keyboard(leave_after(60)))
    (late,) = pd.read_csv(tmp_path / "casts.csv").itertuples()
    assert (late.seconds, late.effect) == (10, 0)
    assert pd.isna(late.spell)


@pytest.mark.parametrize("name", ["slime", "starfighter", "spells"])
def test_a_study_logs_answers_ratings_and_the_length_of_a_round_ended_early(name, tmp_path):
    keys = Keyboard(leave_after(21))
    play(name, enrol(name, tmp_path, player="007"), rounds=2, consent=CONSENT, wait=keys)
    log = pd.read_csv(tmp_path / "rounds.csv", dtype={"player": str})
    assert keys.visits["practice"] == 1
    assert log["round"].tolist() == [1, 2]
    assert log.loc[0, ["player", "age", "gamer_type"]].tolist() == ["007", "20 to 29", "average"]
    assert (log.iloc[:, -2:] == 4).all(axis=None)
    assert log["quit"].tolist() == [1, 1]
    played = 2 if name == "spells" else 5  # A battle's clock starts after three seconds.
    assert log["round_time"].tolist() == pytest.approx([played] * 2, abs=0.05)


def test_questions_and_ratings_may_be_skipped(tmp_path):
    keys = Keyboard(leave_after(3), question=[pygame.K_RETURN], rating=[pygame.K_ESCAPE])
    play("slime", enrol("slime", tmp_path), rounds=1, consent=CONSENT, wait=keys)
    assert rounds_in(tmp_path)[["age", "gender", "fun", "fair"]].isna().all(axis=None)


def test_nothing_is_recorded_without_consent(tmp_path):
    keys = Keyboard(pace, consent=[pygame.K_n])
    assert (
        play("slime", enrol("slime", tmp_path, groups=["tuned"]), consent=CONSENT, wait=keys) == 0
    )
    assert list(keys.visits) == ["consent"]
    assert rounds_in(tmp_path).empty
    assert not (tmp_path / "decisions.jsonl").exists()


@pytest.mark.parametrize(("consent", "opens"), [(None, True), (CONSENT, False)])
def test_tab_opens_the_overlay_but_not_in_a_study(consent, opens):
    corners = []

    def look(frame):
        corners.append(pygame.display.get_surface().get_at((5, 5)))
        return {2: [pygame.K_TAB], 4: [pygame.K_ESCAPE]}.get(frame, [])

    play("slime", Sitting(), rounds=1, consent=consent, wait=Keyboard(look))
    assert (corners[-1] != corners[-3]) == opens


def test_a_pause_stops_the_clock(tmp_path):
    def pause_once(frame):
        return [(pygame.K_p, pygame.K_ESCAPE)[keys.visits["pause"]]] * (frame == 4)

    keys = Keyboard(pause_once)
    play("slime", Sitting(folder=tmp_path), rounds=1, wait=keys)
    assert keys.visits["pause"] == 1
    assert rounds_in(tmp_path)["round_time"][0] == pytest.approx(9 * 0.25, abs=0.05)


def test_closing_the_window_logs_the_round(tmp_path):
    def close(frame):
        if frame == 8:
            pygame.event.post(pygame.event.Event(pygame.QUIT))
        return []

    play("starfighter", Sitting(folder=tmp_path), wait=Keyboard(close))
    assert rounds_in(tmp_path)[["round_time", "quit"]].values.tolist() == [[2, 1]]


def test_a_crash_while_rating_keeps_the_round(tmp_path):
    script = f"""
import os, pygame
from flowband.games.enrolment import CONSENT, enrol
from flowband.games.front.flow import play
from tests.games.keyboard import Keyboard
keys = Keyboard(lambda frame: [pygame.K_ESCAPE] * (frame == 12))
wait = lambda screen: os._exit(9) if screen == "rating" else keys(screen)
play("slime", enrol("slime", {str(tmp_path)!r}), consent=CONSENT, wait=wait)
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == 9
    assert rounds_in(tmp_path)["round_time"].tolist() == [3]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["slim"], "Did you mean 'slime'"),
        (["slime", "--player", "ada"], "Add --study"),
        (["slime", "--rounds", "0"], "1 or more"),
        (["spells", "--rounds", "12"], "only 11"),
        (["slime", "--study", "logs", "--groups", "tune"], "Did you mean 'tuned'"),
        (["slime", "--study", "logs", "--consent", "empty.txt"], "is empty"),
        (["slime", "--model", "arena.toml"], "needs the knob 'npc_level'"),
        (["slime"], "No window can be opened"),
    ],
)
def test_the_command_refuses_bad_input(words, message, flowband, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "absent")
    (tmp_path / "empty.txt").write_text(" \n")
    flowband("init", "-o", "arena.toml")
    status, _, notices = flowband("play", *words)
    assert status == 2
    assert message in notices


def test_the_command_runs_a_study(flowband, tmp_path, monkeypatch):
    keys = Keyboard(leave_after(5))
    monkeypatch.setattr("flowband.games.front.flow.play", partial(play, wait=keys))
    (tmp_path / "consent.txt").write_text("A long statement. " * 100)
    options = ["--player", "ada", "--rounds", 1, "--consent", tmp_path / "consent.txt"]
    status, _, notices = flowband("play", "slime", "--study", tmp_path, *options)
    assert (status, keys.visits["end"]) == (0, 1)
    assert "Logged 1 round of player ada" in notices
