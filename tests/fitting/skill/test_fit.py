"""Planted truths, and the inputs that break other libraries."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from examples.puzzles.simulate import Learner
from flowband import FlowbandError
from flowband.fitting import evaluate_skill, fit_skill
from tests.tailoring.models import KINDS, PUZZLES, fitted, played, puzzle_log


def frame(rows):
    return pd.DataFrame(rows, columns=["player", "challenge", "outcome"])


@pytest.mark.parametrize("kind", KINDS)
def test_it_beats_elo_and_the_challenge_mean_on_other_players(kind):
    own, elo, mean = evaluate_skill(fitted("filter", kind), puzzle_log(kind, 2, 150)).scores
    assert own.loss < elo.loss < mean.loss


@pytest.mark.parametrize(
    ("kind", "found"),
    [("binary", "binary"), ("graded", "graded"), ("real", "continuous"), ("seconds", "continuous")],
)
def test_the_kind_of_outcome_is_recognised(kind, found):
    model, outcomes = fitted("filter", kind), puzzle_log(kind)["outcome"]
    assert (model.scale.kind, model.scale.logarithmic) == (found, kind == "seconds")
    result = evaluate_skill(model, puzzle_log(kind))
    assert result.expected.mean() == pytest.approx(outcomes.mean(), abs=0.05 * outcomes.std())
    assert model.player().forecast("level-1").spread == pytest.approx(outcomes.std(), rel=0.6)


def test_where_lower_is_better_a_strong_player_is_quicker():
    model = fitted("filter", "seconds")
    weak, strong = (model.player_at(share).forecast("level-1").mean for share in (0.1, 0.9))
    assert strong < weak


def test_features_forecast_challenges_that_nobody_has_played():
    rng, player = np.random.default_rng(0), fitted().player()
    crowd = [Learner(rng) for _ in range(300)]
    truth, told, blind = np.transpose(
        [
            (
                np.mean([learner.chance(puzzle) for learner in crowd]),
                player.forecast(puzzle.id, puzzle.skill, features={"size": puzzle.size}).mean,
                player.forecast(puzzle.id, puzzle.skill).mean,
            )
            for puzzle in PUZZLES[12:]
        ]
    )
    assert np.abs(told - truth).mean() < 0.7 * np.abs(blind - truth).mean()


def test_harder_later_levels_and_retries_are_not_taken_for_harm_from_practice():
    rng, rows = np.random.default_rng(0), []
    for player in range(200):
        talent = rng.normal()
        for level in range(12):
            chance = expit(talent + rng.normal() + 1.5 - 0.25 * level)
            losses = min(rng.geometric(chance) - 1, 12)
            rows += [(player, level, 0)] * losses + [(player, level, 1)] * int(losses < 12)
    outlook = fit_skill(frame(rows)).model.player().outlook(range(12))
    truth = expit(rng.normal(0, 2**0.5, (5000, 1)) + 1.5 - 0.25 * np.arange(12)).mean(axis=0)
    for plays in (5, 15):  # Nobody here learns anything.
        errors = outlook.expected(np.arange(12), plays, 0, plays) - truth
        assert abs(errors.mean()) < 0.06
        assert errors.std() < 0.06
    assert np.abs(outlook.now() - truth).mean() < 0.12


def tailored_fit(difficulty, plays, gain=0.0):
    """A fit to players who were given the level that suited them, and its difficulties."""
    rng, rows = np.random.default_rng(0), []
    for player in range(200):
        talent, rating = rng.normal(0, 1.1), 0.0
        for play in range(plays):
            margins = gain * play / (play + 15) - difficulty
            level = np.abs(rating + margins - logit(0.7)).argmin()
            won = int(rng.random() < expit(talent + margins[level]))
            rating += (won - expit(rating + margins[level])) / (1 + 0.21 * play)
            rows.append((player, level, won))
    fit = fit_skill(frame(rows))
    return fit, difficulty[[int(name) for name in fit.model.challenges]]


def test_a_tailored_log_keeps_its_difficulties_apart():
    fit, truth = tailored_fit(np.linspace(-4, 2.5, 27), 40)
    found = -logit(fit.model.player().outlook().now())
    assert np.corrcoef(found, truth)[0, 1] > 0.95
    assert 0.6 < found.std() / truth.std() < 1.2  # A new player's doubt flattens it by a sixth.
    assert "followed earlier results" in fit.notes[-1]


def test_levels_that_only_veterans_met_stay_hard_for_a_newcomer():
    fit, truth = tailored_fit(np.linspace(-3.5, 5, 35), 50, gain=3.0)
    found = -logit(fit.model.player().outlook().now())
    assert 0.63 < found.std() / truth.std() < 1.2


def test_the_correction_catches_sudden_insight_and_is_dropped_where_it_cannot_help():
    rng = np.random.default_rng(0)
    player, play = np.divmod(np.arange(200 * 50), 50)
    knows = play > rng.geometric(0.03, 200)[player]
    log = frame(
        {"player": player, "challenge": 1, "outcome": rng.random(len(play)) < 0.3 + 0.68 * knows}
    )
    assert fit_skill(log).model.engine.parameters.network.biases
    noise = log[:3000].assign(outcome=rng.random(3000) < 0.5)
    assert not fit_skill(noise).model.engine.parameters.network.biases


def test_a_seed_fixes_the_fit_and_the_order_of_rows_does_not_matter():
    shuffled = puzzle_log().sample(frac=1, random_state=0)
    assert fit_skill(shuffled, features=["size"]).model.fingerprint == fitted().fingerprint


@pytest.mark.parametrize("method", ["filter", "elo"])
@pytest.mark.parametrize("constant", [0, 1, 2.5, -1e30])
def test_a_constant_outcome_is_predicted(method, constant):
    player = fit_skill(puzzle_log()[:80].assign(outcome=constant), method).model.player()
    player.observe("level-1", 1)
    assert player.forecast("level-1")[:3] == player.forecast("new")[:3] == (constant,) * 3


@pytest.mark.parametrize(
    "rows",
    [
        [(1, "a", 1)],
        [(1, "a", 1), (1, "b", 0)],
        [(1, "a", 0.3), (2, "a", 7.5), (3, "b", -2)],
        [(n, "a", n % 2) for n in range(50)],
        [(1, n % 3, n % 2) for n in range(2100)],
    ],
    ids=["one row", "one player", "three numbers", "one row each", "one long history"],
)
def test_the_thinnest_logs_give_finite_forecasts(rows):
    model = fit_skill(frame(rows)).model
    assert np.isfinite([model.player().forecast("a"), model.player().forecast("z", ahead=5)]).all()


def test_a_challenge_that_everyone_failed():
    log = puzzle_log().copy()
    log.loc[log["challenge"] == "level-1", "outcome"] = 0
    model = fit_skill(log).model
    winner, loser = model.player(), model.player()
    assert 0 < winner.forecast("level-1").mean < 0.1
    winner.observe("level-1", 1)
    loser.observe("level-1", 0)
    assert (loser.outlook().now() < winner.outlook().now()).all()


def test_gaps_spread_nowhere():
    log = puzzle_log().astype({"outcome": float, "size": float}).assign(unused=np.nan)
    log.loc[::7, "size"], log.loc[::5, "skill"] = np.nan, None
    assert fit_skill(log, features=["size"]).model.fingerprint == fitted().fingerprint
    log.loc[:9, "outcome"], log.loc[20, "challenge"] = np.nan, None
    fit = fit_skill(log, "elo")
    assert fit.rows == len(log) - 11
    assert "10 rows" in fit.notes[-1]


def test_impossible_rows_are_counted_and_named():
    log = frame([(1, "a", 2), (1, "b", 0), (2, "a", 5), (2, "b", 1), (3, "a", 0)])
    fit = fit_skill(log.assign(tries=[4, 0, 3, 0, 2]), attempts="tries")
    assert fit.rows == 2
    assert "3 rows" in fit.notes[1]
    assert "2 with no attempts, 2 with more wins than attempts" in fit.notes[1]


@pytest.mark.parametrize("kind", ["real", "seconds"])
def test_a_change_of_units_changes_nothing_else(kind):
    log = puzzle_log(kind)
    scaled = log.assign(outcome=log["outcome"] * 1e-5, size=log["size"] * 1e9)
    model = fit_skill(scaled, features=["size"], lower_is_better=kind == "seconds").model
    expected = evaluate_skill(fitted("filter", kind), log[:80]).expected
    assert evaluate_skill(model, scaled[:80]).expected * 1e5 == pytest.approx(expected, abs=0.05)


def test_a_wild_outlier_in_the_log_hardly_matters():
    log = puzzle_log("real").copy()
    log.loc[100, "outcome"] = 1e12
    clean, model = fitted("filter", "real"), fit_skill(log, features=["size"]).model
    assert played(model, "real").outlook().now() == pytest.approx(
        played(clean, "real").outlook().now(), abs=10
    )


def test_a_feature_that_is_constant_or_repeats_another_is_dropped():
    log = puzzle_log().assign(twice=2 * puzzle_log()["size"] + 1, same=3)
    fit = fit_skill(log, features=["size", "twice", "same"])
    assert [note.split("'")[1] for note in fit.notes if "Dropped" in note] == ["twice", "same"]
    player = fit.model.player()
    assert player.forecast("level-1", features={"twice": 0, "same": 9}) == player.forecast(
        "level-1"
    )


def test_memory_follows_the_rows_and_not_the_grid():
    rng, rows = np.random.default_rng(0), 20_000
    log = frame({"player": np.arange(rows) // 2, "challenge": np.arange(rows) * 7 % 10_000})
    fitted()  # Compilation is not what is measured.
    tracemalloc.start()
    fit_skill(log.assign(outcome=rng.integers(0, 2, rows)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000 * 10_000 * 1.5


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "filtre"}, "Did you mean 'filter'"),
        ({"kind": "stars"}, "unknown kind"),
        ({"rank": 3}, "cp method"),
        ({"method": "elo", "features": ["size"]}, "cannot use features"),
        ({"features": ["sizes"]}, "size"),
        ({"features": ["outcome"]}, "known before"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(FlowbandError, match=words):
        fit_skill(puzzle_log(), **options)
