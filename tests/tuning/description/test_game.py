import copy
import dataclasses
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowband import Curve, Factor, FlowbandError, Game, Knob, Target

ARENA = Path(__file__).parents[3] / "examples" / "arena" / "game.toml"
FULL = tomllib.loads("""
name = "Full"
genre = "sports"
break_seconds = 0
max_easing = 0.25
knobs.speed = { type = "float", min = 0, max = 2, max_change = 0, max_harder = 0.1, event = "go" }
knobs.lives = { type = "int", min = -3, max = 0, initial = 0, node = "avatar_parameters" }
knobs.delay = { choices = [0, 0.5, 100], initial = 0.5, applies = "easier", event = "spawn" }
context.level = { choices = [1, 2, "boss"] }
ambiance.volume = { min = 0, max = 1 }
traits.gamer = {}
derived.gap = { type = "difference", of = ["speed", "lives"] }
derived.unfair = { type = "distance", of = "fair", centre = 5 }
derived.band = { type = "bins", of = ["fair"], edges = [4, 7] }
limits.hits = { max = 0 }
target = { factor = "fair", value = [5, 4], by = "level", table = { boss = 3 }, harder = "lower" }
[factors]
fun = { role = "rating", caused_by = ["unfair", "band", "volume", "gamer"] }
fair = { role = "rating", scale = [0, 9], missing = [-1], caused_by = { hits = "-", level = "?" } }
hits = { exposure = "seconds", coefficients = { gap = 0.2, delay = { "100" = 1 } }, intercept = 0 }
""")


def changed(path, value, data=None):
    """Arena's tables, with one entry set, or with None removed."""
    data = copy.deepcopy(data) if data else tomllib.loads(ARENA.read_text())
    *above, key = path.split(".")
    table = data
    for each in above:
        table = table.setdefault(each, {})
    table.pop(key) if value is None else table.update({key: value})
    return data


def test_a_file_and_plain_python_give_the_same_game():
    game = Game(
        name="Arena",
        knobs={
            "enemies": Knob("int", 4, min=np.int64(1), max=12.0, max_change=2),
            "weapon": Knob(choices=["single", "triple", "homing"]),
        },
        context={"level": {}},
        factors={
            "deaths": {"kind": "count", "caused_by": {"enemies": "+", "weapon": "?", "level": "?"}}
        },
        target=Target("deaths", 2, harder="higher"),
    )
    assert game == Game.load(ARENA)
    assert type(game.knobs["enemies"].max) is int


def test_defaults_follow_from_what_is_given_and_zero_stays_zero():
    game = Game.from_dict(FULL)
    speed, hits = game.knobs["speed"], game.factors["hits"]
    assert (speed.initial, speed.applies, speed.max_change) == (1.0, "event", 0)
    assert (game.knobs["lives"].initial, game.break_seconds, game.limits["hits"].max) == (0, 0, 0)
    assert (game.knobs["delay"].choices, game.knobs["delay"].initial) == (
        ("0", "0.5", "100"),
        "0.5",
    )
    assert (hits.kind, hits.caused_by, hits.intercept) == ("count", {"gap": "+", "delay": "?"}, 0)
    assert [each.type for each in game.givens.values()] == ["choice", "float", "choice"]


def test_every_field_survives_writing():
    game = Game.from_dict(FULL)
    assert Game.from_dict(game.to_dict()) == game == dataclasses.replace(game)
    assert Game.from_dict(tomllib.loads(game.to_toml())) == game


AWKWARD = st.text("a1 .=#\"'\\[]{}\n\t\x00\x7fé雪🎮", min_size=1, max_size=8)


@given(AWKWARD, AWKWARD)
def test_any_accepted_text_stays_text_in_toml(name, choice):
    knobs = {f'"{name}.x': {"choices": [choice, choice + "\x7f\\"]}}
    try:
        game = Game(knobs, {"y": {"caused_by": list(knobs)}}, Target("y", 1))
    except FlowbandError as error:
        assert "control character" in str(error)
    else:
        assert Game.from_dict(tomllib.loads(game.to_toml())) == game


def test_causes_come_first_and_signs_multiply_along_paths():
    game = Game.from_dict(FULL)
    order = game.order()
    assert set(order) == {*game.factors, *game.derived}
    assert all(c not in order[i:] for i, name in enumerate(order) for c in game.causes(name))
    signs = {"hits": "-", "level": "?", "gap": "-", "delay": "?", "speed": "-", "lives": "+"}
    assert game.influences("fair") == signs


def test_paths_that_disagree_have_no_sign():
    factors = {"a": {"caused_by": {"k": "+"}}, "b": {"caused_by": {"a": "-", "k": "+"}}}
    game = Game({"k": Knob("int", min=0, max=1)}, factors, Target("b", 0))
    assert game.influences("b") == {"a": "-", "k": "?"}


@pytest.mark.parametrize(
    "spelling",
    [
        'value = { level = { "1" = 1, boss = 4 } }',
        'value = { "1" = 1, boss = 4 }',
        'value = { by = "level", table = { "1" = 1, boss = 4 } }',
        'by = "level"\nvalue = { "1" = 1, boss = 4 }',
        'by = "level"\ntable = { "1" = 1, boss = 4 }',
    ],
)
def test_each_spelling_of_a_table(spelling):
    target = Game.from_dict(
        changed("target", tomllib.loads(f'factor = "deaths"\n{spelling}'))
    ).target
    assert [target.wanted(0, {"level": each}) for each in (1, "boss", "other")] == [1, 4, None]


def test_a_curve_serves_what_the_table_does_not_list():
    target = Game.from_dict(FULL).target
    assert [target.wanted(0.5, each) for each in ({}, {"level": 1}, {"level": "boss"})] == [
        4.5,
        4.5,
        3,
    ]
    assert Target("x", Curve([1, 2], tolerance=0.5)).tolerance == 0.5
    assert Target("x", {"shape": "ramp", "start": 1, "end": 3}).wanted(0.5, {}) == 2
    assert Target("x", maximize=True).wanted(0, {}) is None


def test_harder_is_asked_for_only_where_it_is_needed():
    plain = changed("target.harder", None)
    assert Game.from_dict(plain).target.harder is None
    easier = {"type": "int", "min": 1, "max": 9, "applies": "easier", "event": "spawn"}
    needs = {
        "target.too_hard_cost": 3,
        "max_easing": 0,
        "knobs.enemies.max_harder": 0,
        "knobs.enemies": easier,
    }
    for path, value in needs.items():
        with pytest.raises(FlowbandError, match='add harder = "higher"'):
            Game.from_dict(changed(path, value, plain))


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("knob", {}, "Did you mean 'knobs'"),
        ("format", 2, "reads format 1"),
        ("target", None, "target is missing"),
        ("knobs", [1], "knobs must be a table"),
        ("genre", "shoter", "Did you mean 'shooter'"),
        ("knobs.enemies.maxchange", 1, "knobs.enemies: unknown key .* Did you mean 'max_change'"),
        ("knobs.enemies.caused_by", ["deaths"], "knobs.enemies: cannot have a cause"),
        ("knobs.enemies.node", "game_metrics", "a knob can have no cause"),
        ("factors.enemies", {"caused_by": ["deaths"]}, "both knobs and factors"),
        ("knobs.enemies.type", None, "type is missing"),
        ("knobs.enemies.max", None, "needs both min and max"),
        ("knobs.enemies.max", 1, "must be below max"),
        ("knobs.enemies.max", float("nan"), "finite number"),
        ("knobs.enemies.max", "12", "finite number"),
        ("knobs.enemies.initial", 0, "must lie from 1 to 12"),
        ("knobs.enemies.max_change", 0.5, "whole number"),
        ("knobs.enemies.applies", "event", "needs the event"),
        ("knobs.weapon.initial", "singel", "Did you mean 'single'"),
        ("knobs.weapon.choices", [1, "1"], "stands 2 times"),
        ("knobs.weapon.choices", list(range(300)), "limit is 256"),
        ("factors.deaths.kind", "counts", "Did you mean 'count'"),
        ("factors.deaths.caused_by", ["enemys"], "factors.deaths: .* Did you mean 'enemies'"),
        ("factors.deaths.caused_by", {"enemies": 0.3}, "Sizes go under coefficients"),
        ("factors.deaths.caused_by", ["level"], "no knob reaches 'deaths'"),
        ("factors.deaths.caused_by", ["enemies", "deaths"], "cycle: deaths -> deaths"),
        ("factors.deaths.coefficients", {"enemies": -1}, "opposite sign"),
        ("factors.deaths.coefficients", {"weapon": 1}, "a choice needs a table"),
        ("factors.deaths.coefficients", {"weapon": {"homin": 1}}, "Did you mean 'homing'"),
        ("factors.deaths.scale", [9, 0], r"\[lowest, highest\]"),
        ("factors.deaths.kind", "binary", "from 0 to 1"),
        ("derived.gap", {"type": "difference", "of": ["enemies", "weapon"]}, "is a choice"),
        ("derived.gap", {"type": "bins", "of": "deaths", "edges": [3, 1]}, "must rise"),
        ("limits.death", {"max": 1}, "Did you mean 'deaths'"),
        ("target.factor", "death", "target: unknown factor"),
        ("target.value", None, "give a value"),
        ("target.maximize", True, "Keep one"),
        ("target.value", {"levl": {"1": 2}}, "Did you mean 'level'"),
        ("traits", {f"t{n}": {} for n in range(257)}, "limit is 256"),
    ],
)
def test_a_fault_is_refused_with_its_place_and_cure(path, value, message):
    with pytest.raises(FlowbandError, match=message):
        Game.from_dict(changed(path, value))


def test_a_long_cycle_is_spelt_out():
    with pytest.raises(FlowbandError, match="cycle: fun -> fair -> unfair -> fun"):
        Game.from_dict(
            changed(
                "factors.fair.caused_by",
                ["hits", "fun"],
                changed("derived.band", {"type": "distance", "of": "hits"}, FULL),
            )
        )


def test_a_table_must_cover_the_listed_choices():
    with pytest.raises(FlowbandError, match="nothing for level '1'"):
        Game.from_dict(changed("target.value", None, FULL))


def paths(table, above=""):
    for key, value in table.items():
        yield above + key
        if isinstance(value, dict):
            yield from paths(value, f"{above}{key}.")


@pytest.mark.parametrize("junk", [True, "x", -1, 1e400, [], [[1]], {"a": {"b": []}}, {1: 2}, b"x"])
def test_junk_in_any_field_raises_nothing_else(junk):
    refused = 0
    for path in paths(FULL):
        try:
            game = Game.from_dict(changed(path, junk, FULL))
        except FlowbandError:
            refused += 1
        else:
            assert Game.from_dict(tomllib.loads(game.to_toml())) == game
    assert refused > 50


def test_an_error_names_the_file(tmp_path):
    (tmp_path / "g.toml").write_text(ARENA.read_text().replace("initial = 4", "initial = 40"))
    with pytest.raises(FlowbandError, match=r"g\.toml: knobs\.enemies: initial"):
        Game.load(tmp_path / "g.toml")


def test_causes_follow_from_nodes_and_pass_through_empty_ones():
    game = Game(
        genre="sports",
        knobs={
            "gravity": Knob("float", min=1, max=2, node="environment"),
            "brain": Knob(choices=["low", "high"], node="npc_intelligence"),
            "unplaced": Knob("int", min=0, max=1),
        },
        traits={"age": {}},
        ambiance={"sound": {}},
        factors={
            "reach": Factor(node="avatar_performance"),
            "margin": Factor(node="game_metrics"),
            "fun": Factor(node="fun"),
            "time": Factor(node="game_metrics", caused_by=["unplaced"]),
        },
        target=Target("margin", 0),
    )
    assert {name: set(game.causes(name)) for name in game.factors} == {
        "reach": {"age", "gravity"},
        "margin": {"reach", "brain", "gravity"},
        "fun": {"age", "sound", "margin", "time"},
        "time": {"unplaced"},
    }
    assert [each.role for each in game.factors.values()] == [
        "performance",
        "metric",
        "rating",
        "metric",
    ]
