import numpy as np
import pytest

from flowband import FlowbandError
from tests.tuning.small_games import counting, deaths, line, play, strain


def test_off_returns_to_the_initial_settings_and_keeps_learning():
    tuner = counting().tuner()
    play(tuner, deaths(2.0), 5)
    assert tuner.control(mode="off") == {"enemies": 8}
    assert play(tuner, deaths(2.0), 10) == [{"enemies": 8}] * 10
    assert tuner.predict()["deaths"] == pytest.approx(16, rel=0.25)
    tuner.control(mode="on")
    assert tuner.adjust() == {"enemies": 5}


def test_frozen_keeps_the_settings():
    tuner = counting().tuner()
    play(tuner, deaths(2.0), 2)
    held = tuner.control(mode="frozen")
    assert play(tuner, deaths(0.1), 5) == [held] * 5
    assert "frozen" in str(tuner.explain())


def test_a_pinned_knob_leaves_the_work_to_the_others():
    both = {"caused_by": ["speed", "load"], "coefficients": {"speed": 2, "load": 1}, "intercept": 0}
    load = {"type": "int", "min": 0, "max": 10, "initial": 0}
    tuner = line(knobs={"load": load}, factors={"strain": both}).tuner()
    tuner.control(pins={"speed": 2})
    assert tuner.adjust() == {"speed": 2, "load": 6}
    tuner.control(pins={"speed": None, "load": 0})
    assert tuner.adjust()["speed"] == pytest.approx(5, abs=0.05)


def test_offsets_move_the_target():
    def speed(offset):
        tuner = line().tuner()
        tuner.control(offset=offset)
        return tuner.adjust()["speed"]

    assert speed(4) == pytest.approx(7, abs=0.05)
    assert speed("easy") < speed("normal") == speed(0) == 5 < speed("hard")
    with pytest.raises(FlowbandError, match="harder"):
        line(target={"harder": None}).tuner().control(offset="easy")


def test_a_players_own_bounds_are_saved_and_outrank_everything():
    tuner = counting().tuner()
    assert tuner.control(bounds={"enemies": (2, 6)}) == {"enemies": 6}
    resumed = tuner.model.tuner(tuner.save())
    assert max(s["enemies"] for s in play(resumed, deaths(0.05), 10)) == 6
    assert resumed.control(pins={"enemies": 12}) == resumed.control(mode="off") == {"enemies": 6}


def test_changes_towards_harder_may_be_smaller():
    model = counting({"max_harder": 1})
    up, down = (
        np.diff([s["enemies"] for s in play(model.tuner(), deaths(rate), 6)]) for rate in (0.02, 3)
    )
    assert (up.max(), down.min()) == (1, -3)


def test_the_change_in_one_sitting_is_capped():
    tuner, outcome = counting({"max_sitting_change": 2}).tuner(), deaths(0.02)
    reached = []
    for day in range(3):
        for minute in range(8):
            tuner.observe(outcome(tuner.adjust(at=86400 * day + 60 * minute)))
        reached.append(tuner.settings["enemies"])
    assert reached == [10, 12, 14]


def test_losing_on_purpose_gains_only_so_much():
    def lowest(**cap):
        tuner = counting(**cap).tuner()
        held = play(tuner, lambda s: {"deaths": 4 * s["enemies"] / 14}, 40)[-1]["enemies"]
        return held, play(tuner, lambda s: {"deaths": 30}, 20)[-1]["enemies"]

    assert lowest()[1] == 1
    held, least = lowest(max_easing=0.2)
    assert held - 4 <= least < held


def test_a_limit_overrides_the_target():
    pain = {"caused_by": ["speed"], "coefficients": {"speed": 1.0}, "intercept": 0}
    tuner = line(factors={"pain": pain}, limits={"pain": {"max": 4}}).tuner()
    history = play(tuner, lambda s: {"strain": 2 * s["speed"], "pain": 1.5 * s["speed"]}, 20)
    assert history[0]["speed"] <= 4
    assert 3.7 < 1.5 * history[-1]["speed"] <= 4.02
    assert "limit on pain" in str(tuner.explain())


def test_a_change_may_wait_for_its_event():
    tuner = counting({"applies": "event", "event": "respawn"}).tuner()
    tuner.observe({"deaths": 40})
    assert (tuner.adjust(), tuner.pending) == ({"enemies": 8}, {"enemies": 5})
    assert "at the next respawn" in str(tuner.explain())
    assert (tuner.event("respawn"), tuner.pending) == ({"enemies": 5}, {})


@pytest.mark.parametrize(("observed", "now", "waiting"), [(40, 5, {}), (0, 8, {"enemies": 11})])
def test_a_change_may_apply_at_once_only_if_easier(observed, now, waiting):
    tuner = counting({"applies": "easier", "event": "spawn"}).tuner()
    tuner.observe({"deaths": observed})
    assert (tuner.adjust(), tuner.pending) == ({"enemies": now}, waiting)


def test_the_explanation_says_what_changed_and_why():
    tuner = line(target={"value": 6}).tuner()
    tuner.adjust()
    decision = tuner.explain()
    assert (decision.before, decision.target) == (pytest.approx(10), 6)
    assert decision.changes[0][:2] == ("speed", 5)
    assert str(decision).startswith(
        "Expected strain at 10 against a target of 6: too hard. Lowered speed from 5 to 3"
    )


@pytest.mark.parametrize(("aim", "speed"), [("mean", 5.0), ("weakest", 10 / 3)])
def test_a_party_shares_its_knobs(aim, speed):
    model, players = line(), {"strong": strain(1.0), "weak": strain(3.0)}
    party = model.party(players.keys(), aim)
    for _ in range(30):
        party = model.party(party.save())
        settings = party.adjust()
        for name, outcome in players.items():
            party.observe(name, outcome(settings))
    assert party.adjust()["speed"] == pytest.approx(speed, abs=0.2)
    alone = party.leave("weak")
    assert alone.observations == 30
    assert party.adjust()["speed"] > speed + 2
