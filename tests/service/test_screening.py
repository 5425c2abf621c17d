"""Who is set aside, among planted players whose every forecast is known."""

import numpy as np
import pytest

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
