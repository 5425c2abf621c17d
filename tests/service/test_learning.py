"""Refits, with the worker's part done in this process."""

import time
from dataclasses import replace
from functools import partial
from random import Random
from statistics import fmean

import pytest

from benchmarks.proving import ordinary
from flowband import CausalModel
from flowband.fitting import fit_causal
from flowband.service.learning import refitting, screening
from flowband.service.learning.judging import is_judge
from flowband.service.learning.rehearsal import overturns_effects
from flowband.service.learning.sample import alias
from tests.service.live import WORLD, Live, tour
from tests.service.models import deaths, write_puzzles

PANEL = [f"panel {each}" for each in range(15)]


def fitted(players):
    return [each for each in players if not is_judge(alias("salt", str(each)))]


@pytest.fixture
def draft(tmp_path):
    WORLD.draft().save(tmp_path / "puzzles.json")
    return tmp_path / "puzzles.json"


@pytest.fixture
def live(draft, tmp_path):
    with Live(draft, tmp_path / "live.db") as running:
        tour(running, range(60))
        yield running


def fight(live, players, frailty=1.0, level="cave", false=None, rounds=12):
    for player in players:
        dice, calls = Random(f"{player} {frailty}"), []
        own = frailty * dice.lognormvariate(0, 0.3)
        for _ in range(rounds):
            settings = {"enemies": dice.randint(1, 12), "speed": dice.uniform(0.5, 2)}
            values = {"deaths": deaths(dice, settings, own) if false is None else false}
            calls.append(
                ("observe", {"values": values, "settings": settings, "context": {"level": level}})
            )
        live.send(player, *calls)


def usual_deaths(live):
    return live.served.model.predict({"enemies": 10, "speed": 1}, {"level": "cave"})["deaths"]


def chance(live, level):
    return live.served.model.player().forecast(level).mean


@pytest.fixture
def fitted_logs(monkeypatch):
    """The players of each log that is fitted."""
    logs, fit = [], refitting._fit

    def watched(old, sample):
        logs.append({sample.players[each].player for each in sample.owners})
        return fit(old, sample)

    monkeypatch.setattr(refitting, "_fit", watched)
    return logs


def test_a_draft_is_bettered_on_other_players_and_only_once(draft, db, fitted_logs):
    with Live(draft, db) as live:
        tour(live, range(8))
        assert live.refit()["outcome"] == "too few"
        tour(live, range(8, 60))
        before = fmean(WORLD.errors(live.served.model, PANEL))
        live.learn()
        assert (live.served.version, live.served.model.compiled) == (2, True)
        assert fmean(WORLD.errors(live.served.model, PANEL)) < 0.8 * before
        assert fitted_logs == [set(map(str, fitted(range(60))))]
        live.learn()
        assert len(fitted_logs) == 1
        tour(live, set(range(60)) - set(fitted(range(60))))
        report = live.refit()
        assert (report["outcome"], report["judges"]) == ("no better", 60 - len(fitted_logs[0]))
    with Live(draft, db) as restarted:
        assert restarted.served.version == 2


def test_a_model_that_suits_its_own_players_and_not_the_judges_is_not_served(live):
    live.refit()
    upside_down = {level: -each for level, each in WORLD.hardness.items()}
    tour(live, fitted(range(100, 130)), upside_down)
    tour(live, range(130, 160))
    report = live.refit()
    assert (report["outcome"], report["gain"] < 0, live.served.version) == ("no better", True, 2)


@pytest.mark.parametrize(("sign", "outcome"), [("+", "better"), ("-", "no better")])
def test_signals_cannot_vouch_for_a_model_that_reverses_a_knob(
    arena, tmp_path, monkeypatch, sign, outcome
):
    """Speed never moves in this log, so nothing in it shows which way speed acts."""
    signal = (
        "[factors.aim]\nkind = 'real'\nintercept = {}\ncoefficients = {{ enemies = 1 }}\n[target]"
    )
    text = arena.read_text()
    arena.write_text(text.replace("[target]", signal.format(500)))
    other = tmp_path / "other.toml"
    text = text.replace('speed = "+"', f'speed = "{sign}"')
    other.write_text(text.replace("[target]", signal.format(0)))
    monkeypatch.setattr(refitting, "_fit", lambda *_: CausalModel.load(other))
    with Live(arena, tmp_path / "live.db") as live:
        dice = Random(0)
        for player in range(60):
            rounds = [{"deaths": dice.randint(1, 3), "aim": dice.gauss(4, 1)} for _ in range(5)]
            live.send(player, *(("observe", {"values": each}) for each in rounds))
        report = live.refit()
    assert (report["outcome"], report["gain"] > 0.1) == (outcome, True)


def test_a_changed_game_overturns_fitted_effects_and_the_same_game_does_not(arena, tmp_path):
    models = []
    for number, frailty in enumerate((3, 3, 1)):
        with Live(arena, tmp_path / f"{number}.db") as live:
            fight(live, range(40 * number, 40 * number + 40), frailty)
            live.refit()
            models.append(live.served.model)
    old, same, changed = models
    assert (overturns_effects(old, same), overturns_effects(old, changed)) == (False, True)


def test_a_refit_that_misjudges_the_target_overturns_though_its_effects_agree():
    game = ordinary(3, signals=True)
    old, alike = (fit_causal(game.playtest(n), game.description).model for n in (60, 90))
    factors = alike.equations.factors
    lifted = replace(factors["outcome"], level=factors["outcome"].level + 0.7)
    biased = CausalModel(
        alike.game, replace(alike.equations, factors=factors | {"outcome": lifted})
    )
    assert (overturns_effects(old, alike), overturns_effects(old, biased)) == (False, True)


def test_no_level_is_lost_and_only_the_key_adds_one(live):
    live.refit()
    tour(live, range(100, 160), {"level-1": -3, "level-2": 2, "new": 2})
    for player in range(200, 230):
        tour(live, [player], {"invented": 0}, source=player, skill="invented")
    tour(live, [300], {"typo": 0})
    assert live.refit()["outcome"] == "better"
    assert set(live.served.model.challenges) == {*WORLD.hardness, "new"}
    assert not live.served.model.skills
    for version in (3, 1):  # Going back makes no call fail either.
        live.run(live.service.registry.pin("puzzles", version))
        for level in (*WORLD.hardness, "new"):
            chosen = live.send("ada", ("next", {"target": 0.5, "among": [level]}))
            assert chosen["challenge"] == level


def test_one_player_or_one_address_has_a_bounded_say(live, draft, tmp_path):
    easiest = min(WORLD.hardness, key=WORLD.hardness.get)
    with Live(draft, tmp_path / "other.db") as lied_to:
        tour(lied_to, range(60))
        loss = {"challenge": easiest, "outcome": 0}
        one, other = fitted(range(100, 110))[:2]
        lied_to.send(one, *[("observe", loss)] * 1000)
        lied_to.send(other, ("observe", loss | {"attempts": 1000}))
        for player in range(1000, 2000):  # Each is plausible alone.
            lied_to.send(player, ("observe", loss), source=7)
        live.refit()
        assert lied_to.refit()["set_aside"] >= 990
        assert lied_to.served.version == 2
        assert chance(live, easiest) > 0.9
        assert chance(lied_to, easiest) > 0.75


def test_a_crowd_cannot_outvote_earlier_players_until_it_has_lasted_a_day(
    arena, tmp_path, monkeypatch
):
    with Live(arena, tmp_path / "live.db") as live:
        fight(live, range(60))
        fight(live, fitted(range(100, 110))[:3], false=10**9)
        report = live.refit()
        assert (report["outcome"], report["set_aside"]) == ("better", 3)
        assert usual_deaths(live) == pytest.approx(4, rel=0.2)
        fight(live, range(1000, 2000), false=60, rounds=3)
        fight(live, range(2000, 2040))
        assert live.refit()["set_aside"] == 1003
        assert usual_deaths(live) == pytest.approx(4, rel=0.2)
        monkeypatch.setattr(screening, "HOLD_SECONDS", 0)
        monkeypatch.setattr(refitting, "_fit", lambda old, _: old)
        assert live.refit()["set_aside"] < 100


def test_a_change_that_reaches_earlier_players_is_followed_and_no_context_is_lost(arena, tmp_path):
    with Live(arena, tmp_path / "live.db") as live:
        fight(live, range(40))
        live.refit()
        fight(live, range(40), frailty=8, level="lair")
        assert live.refit()["outcome"] == "better"
        model = live.served.model
        assert set(model.game.context["level"].choices) == {"cave", "lair"}
        assert model.predict({"enemies": 10, "speed": 1}, {"level": "lair"})["deaths"] > 20
        assert usual_deaths(live) < 7


def test_rows_that_the_description_has_outgrown_stop_no_refit(arena, tmp_path):
    with Live(arena, tmp_path / "live.db") as live:
        fight(live, range(40))
        odd = {"values": {"deaths": 1}, "settings": {"enemies": 12}, "context": {"level": "NA"}}
        live.send("odd", ("observe", odd | {"at": -1e14}), ("observe", {"values": {}}))
        live.send("old", ("control", {"traits": {"age": 1e12}}), ("observe", odd))
        text = arena.read_text().replace("max = 12", "max = 10")
        arena.write_text(text.replace("[traits.age]", "[factors.new]\nkind = 'real'\n[traits.age]"))
        live.run(live.service.registry.reload("arena"))
        assert live.refit()["version"] == 3
        assert usual_deaths(live) == pytest.approx(4, rel=0.2)


def test_an_erased_player_is_in_no_later_fit_even_one_that_has_begun(live, fitted_logs):
    first, second = map(str, fitted(range(60))[:2])
    erase = partial(live.service.store.erase, "puzzles")
    live.run(erase(first))
    live.worker.meanwhile = partial(erase, second)
    assert (live.refit()["outcome"], live.served.version) == ("overtaken", 1)
    live.worker.meanwhile = partial(erase, "someone else")
    live.learn()
    assert live.served.version == 2
    assert [log & {first, second} for log in fitted_logs] == [{second}, set()]


def test_a_pin_stops_refits_and_overtakes_one_that_has_begun(live, fitted_logs):
    pin = partial(live.service.registry.pin, "puzzles")
    live.worker.meanwhile = partial(pin, 1)
    assert live.refit()["outcome"] == "overtaken"
    live.worker.meanwhile = None
    live.learn()
    assert (live.served.version, len(fitted_logs)) == (1, 1)
    live.run(pin(None))
    live.learn()
    assert live.served.version == 2


def test_the_operators_own_fit_is_judged_only_on_later_rows(live, draft):
    live.refit()
    draft.write_text(live.run(live.service.registry.text("puzzles", 2)))
    live.run(live.service.registry.reload("puzzles"))
    assert live.refit()["reason"].endswith(" and 0.")
    tour(live, range(60))
    assert live.refit()["judges"] == 60 - len(fitted(range(60)))


def test_a_model_with_no_log_behind_it_keeps_its_levels_and_method(tmp_path):
    with Live(write_puzzles(tmp_path / "puzzles.json"), tmp_path / "live.db") as live:
        tour(live, range(40), {"level-0": 2, "level-11": -2})
        assert live.refit()["outcome"] == "better"
        assert (live.served.model.method, len(live.served.model.challenges)) == ("elo", 12)


def test_the_findings_sound_an_alarm_for_a_changed_game_and_not_before(arena, tmp_path):
    with Live(arena, tmp_path / "live.db") as live:
        fight(live, range(40))
        live.refit()
        assert not live.run(live.worker.ask("findings", "arena", 2))["alarms"]["alarming"]
        fight(live, range(40), frailty=3)
        alarms = live.run(live.worker.ask("findings", "arena", 2))["alarms"]
    assert (alarms["alarming"], "deaths" in alarms["answer"][0]) == (True, True)


def test_the_findings_name_a_wall_and_the_better_target(draft, tmp_path, monkeypatch):
    now, dice = time.time(), Random(0)
    with Live(draft, tmp_path / "live.db") as live, monkeypatch.context() as patch:
        for player in map(str, range(240)):
            patch.setattr(time, "time", lambda: now - 30 * 86400 - 3600 * dice.random())
            deal = {"player": player, "targets": [0.5, 0.8], "study": "spring"}
            easy = live.send(player, ("deal", deal))["target"] == 0.8
            patch.setattr(time, "time", lambda: now - 29 * 86400)
            levels = [f"level-{n}" for n in range(10)] * (3 if easy else 1)
            plays = [{"challenge": each, "outcome": int(dice.random() < 0.8)} for each in levels]
            if dice.random() < 0.3:
                plays[4:] = [{"challenge": "level-4", "outcome": 0}] * 3
            else:
                plays.append({"challenge": "level-11", "outcome": 1})
            live.send(player, *(("observe", each) for each in plays))
        patch.undo()
        live.send("today", ("observe", {"challenge": "level-0", "outcome": 1}))
        found = live.run(live.worker.ask("findings", "puzzles", 1))
    assert found["levels"]["answer"][0].startswith("Mend level-4 first")
    assert found["levels"]["rows"][0][:2] == ["level-0", "241"]
    assert [row[0] for row in found["trial"]["rows"]] == ["0.5", "0.8"]
    assert "0.8" in found["trial"]["answer"][0]
