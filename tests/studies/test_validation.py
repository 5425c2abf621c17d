import tomllib

import numpy as np
import pandas as pd
import pytest

from flowband.core.errors import FlowbandError
from flowband.studies import validate_game
from flowband.tuning.description import Game
from tests.studies.simulated import owners, playtest, shooter


@pytest.fixture(scope="module")
def log():
    rng = np.random.default_rng(0)
    return playtest(rng, owners(rng, 80, rows=12))


def verdicts(study):
    return {(link.cause, link.effect): link.verdict for link in study.links}


def test_the_true_graph_stands(log):
    study = validate_game(log, shooter())
    assert set(verdicts(study).values()) == {"supported"}
    assert all(each.holds for each in study.independences)
    assert not study.proposals
    assert not study.adaptive
    assert Game.from_dict(tomllib.loads(study.revised)) == shooter()


def test_false_links_fall_and_a_missing_one_is_only_proposed(log):
    game = shooter(deaths={"accuracy": "-", "colour": "+"}, fair={"deaths": "-", "accuracy": "+"})
    study = validate_game(log, game)
    assert study.link("colour", "deaths").verdict == "unsupported"
    mediated = study.link("accuracy", "fair")
    assert mediated.correlation.r2 > 0.1
    assert mediated.verdict == "unsupported"
    assert [(each.cause, each.effect) for each in study.proposals] == [("enemies", "deaths")]
    assert "#   'enemies' -> 'deaths' \"+\"" in study.revised
    assert Game.from_dict(tomllib.loads(study.revised)) == shooter(deaths={"accuracy": "-"})


def test_what_only_goes_with_a_missing_cause_is_not_proposed(log):
    study = validate_game(log, shooter(fair={"enemies": "-"}))
    assert sum(not each.holds for each in study.independences) > 1
    assert [(each.cause, each.effect) for each in study.proposals] == [("deaths", "fair")]


def test_a_path_holds_everything_between(log):
    paths = {(path.cause, path.effect): path for path in validate_game(log, shooter()).paths}
    path = paths["speed", "fair"]
    assert set(path.partial.given) == {"accuracy", "deaths"}
    assert abs(path.partial.r) < 0.08 < abs(path.correlation.r)


def test_the_rule_is_adjustable_and_zero_means_zero(log):
    faint = log.assign(fair=log.fair + 0.2 * log.colour)
    game = shooter(fair={"deaths": "-", "colour": "+"})
    assert validate_game(faint, game).link("colour", "fair").verdict == "weak"
    assert validate_game(faint, game, min_r2=0).link("colour", "fair").verdict == "supported"
    with pytest.raises(FlowbandError, match="min_r2"):
        validate_game(log, game, min_r2=10)


def test_wrong_signs_are_caught_for_numbers_and_choices(log):
    study = validate_game(log, shooter(accuracy={"speed": "+", "weapon": "-"}))
    assert study.link("speed", "accuracy").verdict == "wrong sign"
    assert study.link("weapon", "accuracy").verdict == "wrong sign"
    assert 'caused_by = { speed = "?", weapon = "?" }' in study.revised


def test_candidates_are_ranked(log):
    knobs = [each.name for each in validate_game(log, shooter()).candidates if each.node == "knobs"]
    assert knobs[-1] == "colour"
    assert len(knobs) == 4


def test_what_cannot_be_judged_stays(log):
    game = shooter(fair={"deaths": "-", "colour": "?"})
    few = validate_game(log[log.player < 3].groupby("player").head(4), game)
    assert few.link("colour", "fair").verdict == "too few"
    assert "only 3 players" in few.warnings[0]
    flat = validate_game(log.assign(colour=2), game)
    assert flat.link("colour", "fair").partial.undefined == "colour is constant"
    assert Game.from_dict(tomllib.loads(flat.revised)) == game


def test_an_unrecorded_factor_spoils_no_other_test(log):
    study = validate_game(log.drop(columns="accuracy"), shooter())
    assert study.link("enemies", "deaths").verdict == "supported"
    assert study.link("accuracy", "deaths").verdict == "undefined"
    assert not study.proposals


def test_the_last_link_to_the_target_is_kept(log):
    study = validate_game(log, shooter(fair={"colour": "+"}))
    assert "no knob would reach the target" in study.revised
    assert Game.from_dict(tomllib.loads(study.revised)).causes("fair") == ("colour",)


def test_adaptive_play_is_judged_by_the_fitter():
    rng, rows = np.random.default_rng(1), []
    for player in range(40):
        skill, enemies = rng.normal(0, 3), 15
        for _ in range(40):
            deaths = 0.5 * (enemies - 15) - skill + rng.normal()
            rows.append((player, enemies, rng.integers(4), deaths))
            enemies = int(np.clip(enemies - 2 * np.sign(deaths), 0, 30))
    game = Game(
        knobs={name: {"type": "int", "min": 0, "max": 30} for name in ("enemies", "colour")},
        factors={"deaths": {"caused_by": {"enemies": "+", "colour": "?"}}},
        target={"factor": "deaths", "value": 0},
    )
    study = validate_game(
        pd.DataFrame(rows, columns=["player", "enemies", "colour", "deaths"]), game
    )
    assert study.adaptive
    assert study.link("enemies", "deaths").correlation.r2 < 0.1
    assert verdicts(study) == {
        ("enemies", "deaths"): "supported",
        ("colour", "deaths"): "unsupported",
    }


def test_a_cause_with_its_best_value_in_the_middle_is_kept(log):
    game = shooter(fair={"deaths": "-", "colour": "?"})
    study = validate_game(log.assign(fair=log.fair - (log.colour - 1.5) ** 2), game)
    assert abs(study.link("colour", "fair").partial.r) < 0.1
    assert study.link("colour", "fair").verdict == "curved"
    assert Game.from_dict(tomllib.loads(study.revised)) == game
