"""Exported tuners, run for real, against the Python original and against one another."""

import json
import math
import random
from pathlib import Path

import numpy as np
import pytest

from flowband import CausalModel
from flowband.games.slime.host import SlimeHost
from tests.export.models import (
    ARENA,
    FUN,
    HOSTILE,
    RACE,
    SIEGE,
    bent_and_borrowing,
    described,
    fitted_levels,
)

STORED = Path(__file__).parents[1] / "fixtures" / "stored" / "exported-tuner-1.json"
LANGUAGES = ["js", "csharp", "c", "c++"]
MODELS = {
    "arena": lambda: described(ARENA),
    "siege": lambda: described(SIEGE),
    "race": lambda: described(RACE),
    "fun": lambda: described(FUN),
    "levels": fitted_levels,
    "slime": SlimeHost.load_model,
    "bent": bent_and_borrowing,
}


def any_setting(knob, rng):
    if knob.choices:
        return rng.choice(knob.choices)
    return (
        rng.randint(knob.min, knob.max) if knob.type == "int" else rng.uniform(knob.min, knob.max)
    )


def any_givens(specs, rng):
    def value(given):
        listed = [*given.choices[:20], "unseen", "other"]
        return rng.choice([*listed, None]) if given.type == "choice" else rng.uniform(0, 300)

    return {name: value(given) for name, given in specs.items() if rng.random() < 0.5}


def any_control(game, rng):
    name, knob = rng.choice(list(game.knobs.items()))
    order = knob.choices.index if knob.choices else None
    ends = sorted([any_setting(knob, rng), any_setting(knob, rng)], key=order)
    offsets = ["normal"] if game.target.maximize else [0.1, "hard" if game.target.harder else 0]
    return rng.choice(
        [
            {"mode": rng.choice(["on", "on", "frozen", "off"])},
            {"offset": rng.choice(offsets)},
            {"pins": {name: any_setting(knob, rng)}},
            {"bounds": {name: ends}},
            {"traits": any_givens(game.traits, rng)},
            {"pins": {name: None}},
            {"bounds": {name: None}},
            {"mode": "on"},
        ]
    )


def script(model, seed, rounds=40):
    """Calls with everything that they can take, and what the Python tuner answered."""
    rng, game, clock = random.Random(seed), model.game, 0.0
    tuner, player = model.tuner(), model.sample_player(np.random.default_rng(seed))
    events = [knob.event for knob in game.knobs.values() if knob.event]

    def call(name, *given, **options):
        return name, given, options, getattr(tuner, name)(*given, **options), tuner.pending

    for turn in range(rounds):
        clock += rng.choice([60, 60, 60, 60, 9000])
        yield call("adjust", any_givens(game.context, rng), progress=turn / rounds, at=clock)
        if events and rng.random() < 0.5:
            yield call("event", rng.choice(events))
        name, knob = rng.choice(list(game.knobs.items()))
        differing = {name: any_setting(knob, rng)} if rng.random() < 0.2 else {}
        seen = player.play(tuner.settings | differing, tuner.context)
        seen = {k: v for k, v in seen.items() if k not in game.factors or rng.random() < 0.8}
        yield call("observe", seen, differing, id=str(rng.randrange(200)), at=clock + 30)
        yield call("predict", differing, any_givens(game.context, rng))
        if rng.random() < 0.3:
            yield call("control", **any_control(game, rng))


def near(answer):
    if isinstance(answer, dict):
        return {name: near(each) for name, each in answer.items()}
    return pytest.approx(answer, rel=1e-6, abs=1e-6) if isinstance(answer, float) else answer


def follow(running, calls):
    """Each answer and save. Every seventh call is made of a tuner resumed from the last save."""
    tuner, record = running.tuner(), []
    for number, (name, given, options, *_) in enumerate(calls):
        if number % 7 == 6:
            record.append(saved := tuner.save())
            tuner = running.tuner(saved)
        record.append((getattr(tuner, name)(*given, **options), tuner.pending))
        assert running.problem == ""
    return record


@pytest.mark.parametrize("name", MODELS)
def test_it_answers_as_python_does_through_saves(exported, name):
    model = MODELS[name]()
    for seed in range(3):
        calls = list(script(model, seed))
        answers = [
            each for each in follow(exported(model, "js"), calls) if not isinstance(each, str)
        ]
        for (answer, pending), (*call, wanted, waiting) in zip(answers, calls, strict=True):
            assert (answer, pending) == (near(wanted), near(waiting)), (seed, call)


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_languages_agree_to_the_last_bit(exported, language):
    model = described(SIEGE)
    calls = list(script(model, 5, rounds=80))
    assert follow(exported(model, language), calls) == follow(exported(model, "js"), calls)


def seasoned(running, deaths=6):
    tuner = running.tuner()
    for _ in range(12):
        tuner.observe({"deaths": round(deaths * tuner.adjust()["enemies"] / 4)})
    return tuner


def within_bounds(settings, game):
    return settings.keys() == game.knobs.keys() and all(
        settings[name] in knob.choices if knob.choices else knob.min <= settings[name] <= knob.max
        for name, knob in game.knobs.items()
    )


@pytest.mark.parametrize("language", LANGUAGES[:3])
def test_a_bad_call_is_named_and_changes_nothing(exported, language):
    running = exported(described(SIEGE), language)
    tuner = running.tuner()
    tuner.observe({"won": 1})
    before = tuner.save()
    bad = [
        *(lambda x=x: tuner.observe({"won": 1, "time": x}) for x in (-1, math.inf, 1e200, "3")),
        lambda: tuner.observe({"wno": 1}),
        lambda: tuner.observe({"unfair": 1}),
        lambda: tuner.observe({"hits": 3}),
        lambda: tuner.observe({"hits": 3, "seconds": 0}),
        lambda: tuner.observe({"won": 1}, duration=math.nan),
        lambda: tuner.observe({"won": 1}, at=math.inf),
        lambda: tuner.observe({"won": 1}, {"waves": 2.5}),
        lambda: tuner.observe({"won": 1}, {"boss": "nobody"}),
        lambda: running.ask("adjust", 1.5, None),
        lambda: running.ask("adjust", None, None, "lag", "slow"),
        lambda: running.ask("adjust", None, None, "map", "moat", "waves", 3),
        lambda: running.ask("event", "never"),
        lambda: running.ask("mode", "sideways"),
        lambda: running.ask("offset", math.nan),
        lambda: running.ask("pin", "waves", 91),
        lambda: running.ask("pin", "won", 1),
        lambda: running.ask("bound", "waves", 9, 3),
    ]
    for number, call in enumerate(bad):
        call()
        assert running.problem, number
        assert tuner.save() == before, number


@pytest.mark.parametrize("language", LANGUAGES[:3])
def test_wild_values_never_give_settings_out_of_bounds(exported, language):
    model, rng = described(SIEGE), random.Random(0)
    running, wild = exported(model, language), [0, 1e-99, 1e-9, 1, 1e9, 1e100]
    tuner = running.tuner()
    for _ in range(150):
        values = {name: rng.choice(wild) for name in ("hits", "time", "seconds")}
        tuner.observe(values | {"won": rng.random(), "fair": math.nan}, at=rng.choice(wild))
        assert within_bounds(tuner.adjust({"lag": rng.choice(wild)}), model.game)
        tuner = running.tuner(tuner.save())
        assert running.problem == ""


@pytest.mark.parametrize("language", LANGUAGES[:3])
def test_a_damaged_save_starts_afresh(exported, language):
    model, rng = described(SIEGE), random.Random(0)
    running = exported(model, language)
    tuner = running.tuner()
    fresh = tuner.save()
    tuner.observe({"won": 0})
    saved = tuner.save()
    cuts = [0, 50, *rng.sample(range(len(saved)), 60), *range(len(saved) - 16, len(saved))]
    damaged = [saved[:at] + "~" + saved[at + 1 :] for at in cuts] + [saved[:at] for at in cuts[1:]]
    for text in [*damaged, "null", "{}", " ", "火" * 99, saved + "x", model.tuner().save()]:
        tuner = running.tuner(text)
        assert "save is damaged" in running.problem, text
        assert tuner.save() == fresh
    assert running.tuner(saved + "\r\n").save() == saved


def test_a_save_is_json(exported):
    envelope = json.loads(seasoned(exported(described(ARENA), "js")).save())
    assert (envelope["flowband"], envelope["format"]) == ("exported tuner", 1)


def test_a_save_carries_over_to_a_refit_as_in_python(exported):
    def carried(old, new):
        tuner, rng = old.tuner(), random.Random(0)
        for level in range(40):
            tuner.observe({"won": rng.random() < 0.25}, {"moves": 3}, {"level": str(level)})
        resumed = new.tuner(tuner.save())
        return resumed.predict(), resumed.adjust({"level": "5"}), resumed.observations

    old, new = fitted_levels(), fitted_levels(310, 0.3)
    expected, *rest = carried(exported(old, "js"), exported(new, "js"))
    assert (near(expected), *rest) == carried(old, new)
    assert expected["won"] < new.predict()["won"] - 0.1


def test_a_chain_of_factors_carries_over_from_no_data_to_a_fit(exported):
    def carried(old, new):
        tuner, player = old.tuner(), fitted.sample_player(np.random.default_rng(0))
        for _ in range(5):
            tuner.observe(player.play({}))
        return new.tuner(tuner.save()).predict()

    fitted = bent_and_borrowing()
    signs = CausalModel(fitted.game)
    assert carried(exported(signs, "js"), exported(fitted, "js")) == near(carried(signs, fitted))


def test_a_save_outlives_changes_to_the_game(exported):
    tuner = seasoned(exported(described(ARENA), "js"), deaths=0.8)
    assert tuner.control(pins={"weapon": "triple"}, offset=0.5)["enemies"] > 6
    knobs = {
        "fog": {"type": "float", "min": 0, "max": 1, "initial": 0.25},
        "weapon": {"choices": ["homing", HOSTILE[4], "single", "triple"]},
        "enemies": {"type": "int", "min": 1, "max": 6},
    }
    factors = {"score": {"caused_by": {"fog": "-"}}, **ARENA["factors"]}
    running = exported(described(ARENA, knobs=knobs, factors=factors), "js")
    resumed = running.tuner(tuner.save())
    assert running.problem == ""
    assert resumed.settings == {"fog": 0.25, "weapon": "triple", "enemies": 6}
    assert resumed.adjust()["weapon"] == "triple"
    assert resumed.observations == 12


def test_a_save_from_the_first_release_resumes(exported):
    tuner = exported(described(ARENA), "js").tuner(STORED.read_text())
    assert (tuner.observations, tuner.settings["weapon"]) == (12, "triple")
    assert tuner.settings["enemies"] > 6
    assert tuner.predict()["deaths"] == pytest.approx(2, abs=0.7)
    assert not tuner.observe({"deaths": 1}, id="round-11")
