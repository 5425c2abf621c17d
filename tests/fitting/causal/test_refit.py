import dataclasses
import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.proving import ordinary, run, wide
from flowband import CausalModel, FlowbandError, Game
from flowband.cli.main import main
from flowband.core import documents
from flowband.fitting import fit_causal

KNOB = {"type": "float", "min": 0, "max": 10, "initial": 5}
GAME = Game(
    knobs={"x": KNOB},
    context={"level": {"type": "choice"}},
    factors={
        "y": {"kind": "real", "caused_by": {"x": "+", "level": "?"}},
        "aim": {"kind": "real", "role": "metric", "caused_by": {"x": "-", "level": "?"}},
    },
    target={"factor": "y", "value": 0},
)
EFFECTS = np.random.default_rng(0).normal(size=200)


def played(levels, players=60, seed=0, slope=0.5, effects=EFFECTS, rounds=20):
    rng = np.random.default_rng(seed)
    player = np.arange(players * rounds) // rounds
    x, level = rng.uniform(0, 10, len(player)), rng.choice(levels, len(player))
    truth = slope * (x - 5) + effects[level] + rng.normal(0, 0.7, players)[player]
    return pd.DataFrame(
        {
            "player": [f"{seed}-{each}" for each in player],
            "x": x,
            "level": [f"L{each}" for each in level],
            "y": rng.normal(truth, 0.6),
            "aim": rng.normal(-2 * truth, 0.6),
        }
    )


def level_error(model, levels, effects=EFFECTS):
    found = np.array([model.predict(context={"level": f"L{n}"})["y"] for n in levels])
    return np.std(found - effects[levels])


def slope_of(model):
    return (model.predict({"x": 8})["y"] - model.predict({"x": 2})["y"]) / 6


def stored(model):
    return CausalModel.from_text(model.to_text())


def forgetful(model):
    """As release 0.1.0 wrote them, with no record of the fit."""
    return CausalModel(model.game, model.equations)


@pytest.fixture(scope="module", params=[24, 120], ids=["few levels", "many levels"])
def first(request):
    levels = np.arange(request.param)
    log = played(levels, 5 * request.param // 2)
    return levels, log, stored(fit_causal(log, GAME).model)


@pytest.mark.parametrize("kept", [stored, forgetful])
@pytest.mark.parametrize("game", [None, GAME])
def test_levels_that_the_new_log_lacks_are_kept_and_new_ones_learned(first, kept, game):
    levels, _, old = first
    later = np.array([*levels[:9], 150, 151, 152])
    model = stored(fit_causal(played(later, seed=1), game, start=kept(old)).model)
    assert model.game.choices("level")[: len(levels)] == old.game.choices("level")
    assert level_error(model, np.union1d(levels, later)) < 1.5 * level_error(old, levels) + 0.03
    again = fit_causal(played(later, seed=2), start=model).model
    assert level_error(again, np.union1d(levels, later)) < 1.5 * level_error(old, levels) + 0.03


def test_rows_are_counted_once(first):
    levels, log, old = first
    same = fit_causal(log, start=old)
    assert same.model.to_text() == old.to_text()
    assert f"had counted {len(log):,} rows" in " ".join(same.notes)
    more = played(levels, 30, seed=1)
    alone = fit_causal(more, start=old)
    together = fit_causal(pd.concat([log, more]), start=old)
    assert slope_of(together.model) == pytest.approx(slope_of(alone.model), abs=1e-6)
    fresh = fit_causal(pd.concat([log, more]), GAME)
    errors = [next(e.error for e in fit.effects if e.factor == "aim") for fit in (together, fresh)]
    assert errors[0] == pytest.approx(errors[1], rel=0.3)


def test_players_who_play_on_add_their_later_rounds(first):
    levels, _, _ = first
    log = played(levels, 100, seed=3)
    old = fit_causal(log.groupby("player").head(12), GAME).model
    fit = fit_causal(log, start=old)
    assert "had counted 1,200 rows of 2,000" in " ".join(fit.notes)
    assert level_error(fit.model, levels) < level_error(old, levels)


def test_a_log_at_one_setting_takes_nothing_from_what_a_playtest_showed(first):
    levels, _, old = first
    log = played(levels, seed=1, slope=0.0).assign(x=5.0)
    for start in (old, forgetful(old)):
        assert slope_of(fit_causal(log, start=start).model) == pytest.approx(0.5, rel=0.05)


def test_a_few_rows_move_little_and_a_factor_that_is_no_longer_logged_stays(first):
    levels, _, old = first
    log = played(levels, 2, seed=1, rounds=5).drop(columns="aim")
    model = fit_causal(log, start=old).model
    assert slope_of(model) == pytest.approx(slope_of(old), rel=0.02)
    assert model.predict({"x": 9})["aim"] == pytest.approx(old.predict({"x": 9})["aim"], abs=0.1)
    model = fit_causal(played(levels, seed=1).drop(columns="aim"), start=forgetful(old)).model
    assert model.predict({"x": 9})["aim"] == pytest.approx(old.predict({"x": 9})["aim"], abs=0.01)


def test_a_level_that_has_changed_is_fitted_as_it_now_is(first):
    levels, _, old = first
    effects = EFFECTS + 3.0 * (np.arange(200) == 4)
    model = fit_causal(played(levels[:20], seed=1, effects=effects), start=old).model
    moved = [each.predict(context={"level": "L4"})["y"] for each in (old, model)]
    assert moved[1] - moved[0] == pytest.approx(3.0, abs=0.4)


@pytest.mark.parametrize("refit", [False, True])
def test_the_two_lives_of_a_level_in_one_log_are_not_averaged(first, refit):
    levels, _, old = first
    effects = EFFECTS + 3.0 * (np.arange(200) == 4)
    log = pd.concat([played(levels[:12], seed=1), played(levels[:12], 30, 2, effects=effects)])
    fit = fit_causal(log, GAME, start=old if refit else None)
    assert "level = L4" in " ".join(fit.notes)
    assert level_error(fit.model, levels[:12], effects) < 0.15


def test_a_changed_description_is_fitted_afresh_with_the_old_levels(first):
    levels, _, old = first
    wider = dataclasses.replace(GAME, knobs={"x": KNOB | {"max": 20}})
    model = fit_causal(played(levels[:9], seed=1), wider, start=old).model
    assert level_error(model, levels) < 1.5 * level_error(old, levels) + 0.03
    assert model.predict({"x": 15})["y"] > model.predict({"x": 10})["y"] + 1


def test_generations_of_a_tuners_own_log_do_no_harm():
    game = ordinary(3, signals=True)
    model = fit_causal(game.playtest(), game.description).model
    before = run(game, model.as_compiled().tuner).error
    for generation in range(4):
        players = [f"{generation} {n}" for n in range(20)]
        model = fit_causal(run(game, model.as_compiled().tuner, players).log, start=model).model
    assert run(game, model.as_compiled().tuner).error < 1.05 * before


@pytest.mark.parametrize(
    "seed",
    [145, 268, 174],
    ids=["two signals of another trait", "one that ties", "wins held on target"],
)
def test_a_short_tuned_log_does_not_hide_that_players_differ(seed):
    game = wide(seed)
    model = CausalModel(game.description, compiled=True)
    outcome, *_ = fit_causal(run(game, model.tuner, range(19)).log, start=model).factors
    assert outcome.signals == ()
    assert outcome.between_players == pytest.approx(abs(game.measures["outcome"].slope), rel=0.3)


def test_the_command_needs_no_description_and_a_damaged_history_is_named(first, tmp_path):
    levels, _, old = first
    old.save(tmp_path / "old.json")
    played(levels[:5], seed=1).to_csv(tmp_path / "log.csv", index=False)
    paths = [str(tmp_path / name) for name in ("log.csv", "old.json", "new.json")]
    assert main(["fit", paths[0], "--from", paths[1], "-o", paths[2]]) == 0
    assert len(CausalModel.load(paths[2]).game.choices("level")) == len(levels)
    body = json.loads(old.to_text())["body"] | {"history": ["History", {"groups": ["eval", 1]}]}
    with pytest.raises(FlowbandError, match="damaged"):
        fit_causal(paths[0], start=CausalModel.from_text(documents.seal("causal model", 2, body)))
