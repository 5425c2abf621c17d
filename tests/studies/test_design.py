import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pingouin
import pytest
from scipy import stats

from flowband.core.errors import FlowbandError
from flowband.studies import Aim, design_study
from flowband.studies.design.orders import counterbalanced
from flowband.tuning.description import Game


def game_of(knobs):
    return Game(knobs, {"margin": {"caused_by": list(knobs)}}, {"factor": "margin", "value": 0})


SLIME = game_of(
    {
        "ai": {"choices": ["dim", "fair", "sharp"]},
        "gravity": {"type": "int", "min": 1, "max": 2},
        "jump": {"type": "float", "min": -1, "max": 1},
        "speed": {"type": "int", "min": -4, "max": 4},
    }
)


def planned(game=SLIME, **options):
    return pd.DataFrame(design_study(game, **options).assignments)


def test_the_thesis_has_54_combinations_dealt_evenly_to_136_players():
    plan = planned(players=136)
    assert set(plan.value_counts(list(SLIME.knobs))) == {2, 3}
    assert len(plan.value_counts(list(SLIME.knobs))) == 54
    assert sorted(set(plan.speed)) == [-4, 0, 4]
    assert len(design_study(SLIME, levels={"jump": 5}).combinations) == 90


def test_stopping_early_leaves_the_levels_balanced():
    plan = planned(players=54)
    for arrived in range(6, 54):
        for knob in SLIME.knobs:
            assert np.ptp(plan[knob][:arrived].value_counts()) <= 2


@pytest.mark.parametrize("size", [2, 3, 4, 5, 6])
def test_each_condition_takes_each_place_and_follows_each_other_equally(size):
    plan = counterbalanced(size, 2 * size, size)
    assert all(set(np.bincount(column)) == {2} for column in plan.T)
    follows = Counter(pair for row in plan.tolist() for pair in pairwise(row))
    assert len(follows) == size * (size - 1)
    assert set(follows.values()) == {2}


@pytest.mark.parametrize(("players", "rounds"), [(20, 5), (60, 3), (3, 54), (7, 60), (1, 108)])
def test_leftover_players_keep_the_conditions_even(players, rounds):
    assert np.ptp(np.bincount(counterbalanced(54, players, rounds).ravel(), minlength=54)) <= 1


def test_too_large_a_factorial_becomes_a_latin_hypercube():
    game = game_of({f"k{i}": {"type": "float", "min": 0, "max": 1} for i in range(9)})
    design = design_study(game, players=20, rounds=2)
    assert (design.kind, design.factorial_size) == ("space-filling", 3**9)
    settings = pd.DataFrame(design.assignments)[list(game.knobs)]
    assert all(sorted((settings[k] * 40).astype(int)) == list(range(40)) for k in game.knobs)
    assert np.abs(np.triu(settings.corr(), 1)).max() < 0.25


@pytest.mark.parametrize("seed", range(5))
def test_blocks_balance_each_stratum_and_the_whole(seed):
    kinds = np.random.default_rng(seed).choice(["casual", "average", "hard core"], 55)
    roster = {"player": [f"p{n:02}" for n in range(55)], "kind": list(kinds)}
    plan = planned(players=roster, groups=["control", "tuned"], stratify="kind", seed=seed)
    assert list(plan.kind) == list(kinds)
    assert np.ptp(pd.crosstab(plan.kind, plan.group).to_numpy(), axis=1).max() <= 1
    assert np.ptp(plan.group.value_counts()) == 1


def test_weights_and_seeds():
    first, again, other = (planned(players=30, groups={"a": 2, "b": 1}, seed=s) for s in (0, 0, 1))
    assert Counter(first.group) == {"a": 20, "b": 10}
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize("effect", [0.2, 0.5, 1.2])
def test_players_needed_agree_with_pingouin(effect):
    needed = design_study(SLIME, aim=Aim(effect=effect)).needed
    assert needed.in_each_group == math.ceil(pingouin.power_ttest(d=effect, power=0.8))
    paired = pingouin.power_ttest(d=effect, power=0.8, contrast="paired")
    assert needed.in_a_crossover == math.ceil(paired)
    theirs = pingouin.power_corr(r=0.1**0.5, power=0.8, alpha=0.05 / 4)
    assert abs(needed.to_validate - theirs) < 2


def test_more_rounds_need_fewer_players_and_give_the_promised_power():
    count = design_study(SLIME, rounds=5).needed.in_each_group
    assert count < design_study(SLIME).needed.in_each_group
    rng = np.random.default_rng(0)
    rounds = rng.normal(size=(2, 2000, count, 1)) + rng.normal(size=(2, 2000, count, 5))
    means = rounds.mean(axis=3) / np.sqrt(2)
    assert np.mean(stats.ttest_ind(means[0] + 0.5, means[1], axis=1).pvalue < 0.05) == (
        pytest.approx(0.8, abs=0.03)
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"players": 0}, "players must be"),
        ({"players": 10**9}, "players must be"),
        ({"rounds": 0}, "rounds must be"),
        ({"levels": {"jmup": 2}}, "Did you mean 'jump'"),
        ({"players": 9, "stratify": "kind"}, "roster"),
        ({"groups": {"a": 1, "b": 1000}}, "simpler ratio"),
        ({"groups": ["a"]}, "two or more groups"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(FlowbandError, match=message):
        design_study(SLIME, **options)
