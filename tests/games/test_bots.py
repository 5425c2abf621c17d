"""Bots differ and learn, the knobs can reach them, and the shipped models suit them."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from flowband.games import GAMES, load_game
from flowband.games.hosting import Sitting
from flowband.trials import check_game

SEEDS = range(500, 530)


def ease(name, bot, replays=30, **changes):
    """The result expected at the initial settings, or in a middling battle. Higher is better."""
    game = load_game(name)
    if name == "spells":
        return bot.expected(next(each for each in game.challenges if each.count("golem") == 2))
    settings = {k: knob.initial for k, knob in game.description.knobs.items()} | changes
    (value,) = bot.expected(settings, replays=replays).values()
    return value if name == "slime" else -value


@pytest.mark.parametrize("name", GAMES)
def test_each_game_meets_the_trial_protocol(name):
    assert len(check_game(load_game(name)).turns) == load_game(name).rounds


@pytest.mark.parametrize("name", GAMES)
def test_talent_shows_in_play(name):
    bots = [load_game(name).player(seed) for seed in SEEDS]
    assert spearmanr([bot.talent for bot in bots], [ease(name, bot) for bot in bots])[0] > 0.6


@pytest.mark.parametrize("name", GAMES)
def test_bots_learn_by_playing(name):
    game, gains = load_game(name), []
    for seed in SEEDS[:10]:
        bot, host = game.player(seed), game.host(Sitting(group="fixed", seed=seed))
        before = ease(name, bot, 200)
        for _ in range(2 if name == "starfighter" else 10):
            host.begin()
            bot.sit(host)
        gains.append(ease(name, bot, 200) - before)
    assert np.mean(gains) > 2 * np.std(gains) / np.sqrt(len(gains))


@pytest.mark.parametrize("name", ["slime", "starfighter"])
def test_the_knobs_can_reach_the_target_for_nearly_everyone(name):
    game = load_game(name)
    target, signs = game.description.target, game.description.signs(game.description.target.factor)
    wanted, easy, hard = -target.value, {}, {}
    for knob_name, knob in game.description.knobs.items():
        if signs.get(knob_name, "?") != "?":
            ends = (knob.choices[0], knob.choices[-1]) if knob.choices else (knob.min, knob.max)
            hardens = (signs[knob_name] == "+") == (target.harder == "higher")
            easy[knob_name], hard[knob_name] = ends if hardens else ends[::-1]
    bots = [game.player(seed) for seed in SEEDS]
    reached = [ease(name, bot, **hard) < wanted < ease(name, bot, **easy) for bot in bots]
    assert np.mean(reached) > 0.9


@pytest.mark.parametrize("name", GAMES)
def test_the_shipped_model_gives_a_strong_bot_a_harder_game_than_a_weak_one(name):
    game = load_game(name)
    bots = sorted((game.player(seed) for seed in SEEDS), key=lambda bot: bot.talent)
    judge, verdicts = bots[len(bots) // 2], []
    for bot in (bots[1], bots[-2]):
        host = game.host(Sitting())
        for _ in range(1 if name == "starfighter" else 4):
            host.begin()
            bot.sit(host)
            host.end()
        host.begin()
        if name == "spells":
            hidden = [each.startswith(("shade", "phantom")) for each in host.battle.monsters]
            verdicts.append(-sum(hidden))
        else:
            settings = host.sortie.in_force() if name == "starfighter" else host.settings
            verdicts.append(ease(name, judge, 100, **settings))
    assert verdicts[0] > verdicts[1]


@pytest.mark.parametrize("name", ["slime", "starfighter"])
def test_the_shipped_model_was_fitted_to_the_present_description(name):
    game = load_game(name)
    assert game.host.load_model().game.to_dict() == game.description.to_dict()
