"""Who is set aside, among planted players whose every forecast is known."""

import numpy as np
import pytest
from scipy.special import expit

from flowband.service.learning.losses import _losses
from flowband.service.learning.sample import PlayerSample
from flowband.service.learning.screening import screen


def set_aside(true_chances, rounds, forecast, seed=0):
    """By player. `rounds` is one number for all, or one for each."""
    players = len(true_chances)
    owners = np.repeat(np.arange(players), rounds)
    won = np.random.default_rng(seed).random(len(owners)) < true_chances[owners]
    expected, ones = np.full(len(owners), forecast), np.ones(len(owners))
    losses = _losses("binary", np.arange(len(owners)), won * 1.0, expected, expected, ones)
    sample = PlayerSample([None] * players, [""] * players, owners, ones, ones, {}, [])
    return ~screen(sample, {"won": losses}, None, 0.0).plausible


@pytest.mark.parametrize("seed", range(3))
def test_made_up_wins_are_set_aside_though_each_might_be_luck(seed):
    lying = np.arange(1000) < 50
    aside = set_aside(np.where(lying, 0.93, 0.65), 40, 0.65, seed)
    assert aside[lying].mean() > 0.7
    assert aside[~lying].mean() < 0.02


@pytest.mark.parametrize("rounds", [1, 2, 5, 40])
@pytest.mark.parametrize(("true", "forecast"), [(0.7, 0.7), (0.95, 0.95), (0.9, 0.98), (1, 0.9)])
def test_honest_players_stay_however_short_their_play_and_rare_their_losses(rounds, true, forecast):
    assert set_aside(np.full(2000, true), rounds, forecast).mean() < 0.005


def test_long_histories_are_not_blamed_for_a_small_fault_of_the_model():
    veteran = np.arange(1000) < 50
    aside = set_aside(np.where(veteran, 0.78, 0.7), np.where(veteran, 1000, 20), 0.7)
    assert not aside[veteran].any()


def set_aside_by_signal(skills, true_chances, rounds, seed, signalled=1.0):
    """Wins and times, under a model that forecasts each alone and so misses nobody by much."""
    rng, players = np.random.default_rng(seed), len(skills)
    owners = np.repeat(np.arange(players), rounds)
    rows, ones = np.arange(len(owners)), np.ones(len(owners))
    chances, seconds = true_chances[owners], np.exp(-0.5 * skills)[owners]
    won, taken = rng.random(len(rows)) < chances, seconds * rng.lognormal(0, 0.1, len(rows))
    timed = owners < signalled * players
    losses = {
        "won": _losses("binary", rows, won * 1.0, chances, ones / 2, ones),
        "seconds": _losses("positive", *(x[timed] for x in (rows, taken, seconds, ones, ones))),
    }
    sample = PlayerSample([None] * players, [""] * players, owners, ones, ones, {}, [])
    return ~screen(sample, losses, None, 0.0).plausible


@pytest.mark.parametrize("seed", range(5))
def test_a_slow_player_who_wins_like_the_best_is_set_aside_in_a_small_log(seed):
    skills = np.linspace(-2, 2, 30)
    chances = expit(1.5 * skills)
    chances[4] = chances.max()
    assert np.flatnonzero(set_aside_by_signal(skills, chances, 40, seed)).tolist() == [4]


@pytest.mark.parametrize("rounds", [1, 5, 40, 400])
@pytest.mark.parametrize("signalled", [1.0, 0.5, 0.001])
def test_the_weakest_and_the_best_stay_where_wins_level_off(rounds, signalled):
    skills = np.random.default_rng(1).normal(size=1000)
    aside = set_aside_by_signal(skills, expit(3 * skills), rounds, 0, signalled)
    assert aside.mean() < 0.005
