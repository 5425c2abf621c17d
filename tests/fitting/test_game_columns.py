import numpy as np
import pytest
from numpy.testing import assert_array_equal

from flowband.core.errors import FlowbandError
from flowband.fitting.adaptive import follows_results
from flowband.fitting.game_columns import read_game_log
from flowband.studies import design_study
from flowband.tuning.description import Game

GAME = Game(
    knobs={
        "enemies": {"type": "int", "min": 1, "max": 12},
        "weapon": {"choices": ["single", "homing"]},
    },
    context={"level": {"choices": ["9"]}},
    factors={
        "deaths": {"exposure": "seconds", "caused_by": ["enemies", "weapon", "level"]},
        "fair": {"role": "rating", "scale": [0, 9], "missing": [-1], "caused_by": ["deaths"]},
    },
    derived={"unfair": {"type": "distance", "of": ["fair"], "centre": 5}},
    target={"factor": "fair", "value": 5},
)
ROWS = {
    "enemies": [1, 2, 20],
    "weapon": ["homing", "single", None],
    "level": [2, 9, 2],
    "deaths": [4, 0, 1],
    "seconds": [2, 5, 0],
    "fair": [0, -1, 7],
}


def test_columns_follow_the_description():
    columns = read_game_log(ROWS, GAME)
    assert columns.game.context["level"].choices == ("9", "2")
    assert_array_equal(columns.values["level"], [1, 0, 1])
    assert_array_equal(columns.values["weapon"], [1, 0, np.nan])
    assert_array_equal(columns.values["deaths"], [2, 0, np.nan])
    assert_array_equal(columns.values["unfair"], [5, np.nan, 2])
    assert "outside 1 to 12 in 1 row" in " ".join(columns.notes)


def test_an_absent_factor_is_missing_and_noted():
    columns = read_game_log({name: ROWS[name] for name in ROWS if name != "fair"}, GAME)
    assert np.isnan(columns.values["unfair"]).all()
    assert "no column 'fair'" in " ".join(columns.notes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weapon": ["single", "homming", "single"]}, "'homming'. Did you mean 'homing'"),
        ({"fair": [0, 99, 1]}, r"cannot be 99.*missing = \[99\]"),
        ({"deaths": [0, -2, 1]}, "cannot be -2"),
        ({"seconds": [1, -1, 1]}, "negative"),
    ],
)
def test_impossible_values_are_refused(change, message):
    with pytest.raises(FlowbandError, match=message):
        read_game_log(ROWS | change, GAME)


def played(choose, players=30, rounds=12, seed=0):
    rng, rows = np.random.default_rng(seed), []
    for player in range(players):
        skill, enemies, deaths = rng.normal(0, 0.4), 6, 3
        for turn in range(rounds):
            enemies = choose(rng, player * rounds + turn, enemies, deaths)
            deaths = rng.poisson(np.exp(0.2 * enemies - skill - 0.02 * turn))
            rows.append((player, enemies, "single", deaths, 1))
    names = ("player", "enemies", "weapon", "deaths", "seconds")
    return read_game_log(dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)), GAME)


def test_a_staircase_follows_results():
    def staircase(rng, row, enemies, deaths):
        return int(np.clip(enemies + np.sign(3 - deaths), 1, 12))

    assert follows_results(played(staircase))


@pytest.mark.parametrize("players", [30, 600])
def test_random_counterbalanced_ramped_and_fixed_settings_do_not(players):
    planned = design_study(GAME, players=players, rounds=12).assignments["enemies"]
    for choose in (
        lambda rng, *_: int(rng.integers(1, 13)),
        lambda rng, row, *_: planned[row],
        lambda rng, row, *_: 1 + row % 12,
        lambda rng, row, *_: 1 + row // 12 % 12,
    ):
        assert not follows_results(played(choose, players))
