import json

import numpy as np
import pandas as pd
import pytest

from flowband import FlowbandError
from flowband.fitting.skill.cp_cells import Cells
from flowband.reports.html import render
from flowband.reports.studies.tensor import tensor_report
from flowband.studies import tensor_trials as trials
from flowband.studies.tensor import study_tensor
from tests.tensor.battles import battles
from tests.tensor.planted import plant

QUICK = {"components": [2], "repetitions": 1}


@pytest.fixture(scope="module")
def study():
    return study_tensor(battles(), step="battle", components=[2, 8], repetitions=3)


def test_the_two_measures_by_hand():
    where = np.zeros((2, 3), int)
    split = trials.HeldOutCells(
        Cells(where, np.array([8.0, 10]), ()), Cells(where, np.array([9.0, 13]), ())
    )
    score = trials.explained([split], trials.overall_mean)
    assert score.about_zero == pytest.approx(100 * (1 - 16 / 250))
    assert score.about_mean == pytest.approx(100 * (1 - 16 / 8))


def test_the_baseline_about_zero_follows_from_the_cell_means(study):
    means = pd.DataFrame(battles()).groupby(["player", "skill", "battle"]).outcome.mean()
    assert (study.shape, study.cells) == ((32, 8, 11), len(means))
    expected = 100 * means.mean() ** 2 / (means**2).mean()
    assert study.baseline.about_zero == pytest.approx(expected, abs=0.2)
    assert -1 < study.baseline.about_mean < 0


def test_the_tensor_wins_where_players_learn(study):
    for row in study.comparisons:
        rivals = (row.unfolded.about_mean, row.time_averaged.about_mean)
        assert row.tensor.about_mean > max(rivals) + 2 > 10


def test_more_data_and_a_longer_past_help(study):
    for points in (study.amount_of_data, study.hidden_future):
        first, last = (
            point.tensor[2].about_mean - point.baseline.about_mean
            for point in (points[0], points[-1])
        )
        assert last > first + 5
    assert [point.setting for point in study.number_of_players] == [6, 11, 16, 21, 27, 32]


def test_nothing_is_explained_in_noise():
    log = battles()
    log["outcome"] = np.random.default_rng(0).permutation(log["outcome"])
    row = study_tensor(log, components=[4], repetitions=1).comparisons[0]
    assert max(each.about_mean for each in (row.tensor, row.unfolded, row.time_averaged)) < 1


def test_least_squares_overfits_as_in_the_paper():
    few, many = study_tensor(battles(), components=[2, 8], repetitions=1, shrink=False).comparisons
    assert few.tensor.about_mean > many.tensor.about_mean + 20
    assert many.tensor.about_mean > many.unfolded.about_mean


def test_a_hidden_future_is_whole_and_leaves_the_past():
    ((shown, hidden),) = trials.hidden_future(
        Cells(*plant((30, 4, 6), 1).cells), 2, np.random.default_rng(0)
    )
    targets = np.unique(hidden.indices[:, 0])
    assert len(targets) == 3
    assert set(shown.indices[np.isin(shown.indices[:, 0], targets), 2]) == {0, 1}


def test_a_constant_outcome_has_no_variance_to_explain():
    log = battles(players=6)
    study = study_tensor(log | {"outcome": np.ones(len(log["player"]))}, **QUICK)
    assert np.isnan(study.comparisons[0].tensor.about_mean)
    assert "no variance" in render(tensor_report(study))


def test_forecasts_worse_than_the_mean_explain_none_of_the_variance():
    log = pd.DataFrame(battles())
    log["outcome"] = np.random.default_rng(0).normal(size=len(log))
    study = study_tensor(log, step="battle", **QUICK)
    assert study.comparisons[0].tensor.about_mean < 0
    assert "explains none of the variance" in tensor_report(study).findings[0]


def test_a_large_log_is_sampled_and_says_so():
    study = study_tensor(battles(players=100), most_cells=2000, **QUICK)
    assert 2000 <= study.cells < 2100
    assert f"{study.shape[0]} of the 100 players" in study.notes[-1]


def test_rows_with_no_step_are_left_out():
    log = battles(players=6)
    log["battle"] = np.where(log["battle"] == 3, np.nan, log["battle"])
    study = study_tensor(log, step="battle", **QUICK)
    assert study.shape[2] == 10
    assert any("no battle" in note for note in study.notes)


@pytest.mark.parametrize(
    ("players", "options", "message"),
    [
        (1, {}, "at least 2 players"),
        (5, {"components": [0]}, "components must be"),
        (5, {"components": []}, "components is empty"),
        (5, {"repetitions": 0}, "repetitions must be"),
        (5, {"steps": 0}, "steps must be"),
        (5, {"step": "batle"}, "battle"),
    ],
)
def test_bad_input_is_refused(players, options, message):
    with pytest.raises(FlowbandError, match=message):
        study_tensor(battles(players), **options)


def test_the_command_gives_json_and_a_page(flowband, tmp_path):
    log, page = tmp_path / "log.csv", tmp_path / "study.html"
    pd.DataFrame(battles(players=8)).to_csv(log, index=False)
    options = ("--components", 2, "--repetitions", 1, "--json", "--report", page)
    status, output, _ = flowband("study", "tensor", log, *options)
    assert status == 0
    assert set(json.loads(output)["comparisons"][0]["tensor"]) == {"about_zero", "about_mean"}
    assert page.read_text().count("<svg") == 4
