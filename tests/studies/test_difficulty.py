import re

import numpy as np
import pandas as pd
import pingouin
import pytest
import scikit_posthocs
from pytest import approx

from flowband.core.errors import FlowbandError
from flowband.reports.studies.difficulty import difficulty_report
from flowband.studies import study_difficulty
from tests.studies.simulated import clustered, owners


def battles(slope, players=32, rows=11, seed=0):
    """Five-point ratings, and scores of 0, 1 or 2: ties everywhere."""
    rng = np.random.default_rng(seed)
    who = owners(rng, players, rows)
    rating = rng.integers(1, 6, len(who))
    score = np.clip(np.round(1 - slope * (rating - 3) + 0.5 * clustered(rng, who)), 0, 2)
    return pd.DataFrame({"player": who, "difficulty": rating, "outcome": score, "age": who % 3})


def test_row_wise_tests_agree_with_pingouin_and_scikit_posthocs():
    log = battles(0.06)
    study = study_difficulty(log, demographics="age")
    kruskal = pingouin.kruskal(log, "outcome", "difficulty").iloc[0]
    ours = study.row_wise_kruskal_wallis
    assert (ours.statistic, ours.p) == approx((kruskal.H, kruskal.p_unc))
    spearman = pingouin.corr(log.difficulty, log.outcome, method="spearman").iloc[0]
    assert (study.trend.row_wise.r, study.trend.row_wise.test.p) == approx(
        (spearman.r, spearman.p_val)
    )
    dunnett = scikit_posthocs.posthoc_dunnett(log, "outcome", "difficulty", 1, to_matrix=False)
    assert [each.row_wise_p_adjusted for each in study.dunnett] == approx(
        list(dunnett.sort_index()), abs=0.003
    )
    scores = [group.outcome for _, group in log.groupby("difficulty")]
    steps = scikit_posthocs.posthoc_mannwhitney(scores, use_continuity=False).to_numpy()
    holm = pingouin.multicomp(np.diag(steps, 1), method="holm")[1]
    assert [each.row_wise_p_adjusted for each in study.adjacent] == approx(list(holm))
    ages = pingouin.kruskal(log.groupby("player").mean(), "outcome", "age").iloc[0]
    assert study.demographics[0].test.p == approx(ages.p_unc)
    assert [each.median for each in study.levels] == [each.median() for each in scores]


def test_dunnett_by_player_is_the_classical_test_when_rows_are_players_of_equal_spread():
    rating = np.repeat(np.arange(5), 400)
    noise = np.tile(np.random.default_rng(0).normal(size=400), 5)
    log = {"difficulty": rating, "outcome": noise - 0.05 * rating}
    for pair in study_difficulty(log).dunnett:
        assert pair.p_adjusted == approx(pair.row_wise_p_adjusted, abs=0.003)
        assert pair.p_adjusted > pair.difference.p


def test_a_planted_fall_and_a_planted_demographic_gap_are_found():
    log = battles(0.35, players=60)
    log["keen"] = log.player % 2
    log["outcome"] += log.keen
    study = study_difficulty(log, demographics=["age", "keen"])
    assert study.trend.high < -0.3
    assert all(each.p_adjusted < 0.05 and each.difference.value < 0 for each in study.adjacent)
    assert [each.p_adjusted < 0.05 for each in study.demographics] == [False, True]


def test_a_slider_is_cut_into_bands_and_unrated_rows_are_noted():
    log = battles(0.3)
    log["difficulty"] += np.random.default_rng(0).random(len(log))
    log.loc[:9, "difficulty"] = np.nan
    study = study_difficulty(log)
    assert len(study.levels) == 5
    assert "Left out 10 rows" in study.notes[-1]


def test_constant_columns_give_no_figures():
    study = study_difficulty(battles(0).assign(outcome=1), demographics="age")
    assert study.trend.undefined == "outcome is constant"
    assert np.isnan([study.row_wise_kruskal_wallis.p, study.dunnett[0].p_adjusted]).all()
    with pytest.raises(FlowbandError, match="'difficulty' has fewer than two values"):
        study_difficulty(battles(0).assign(difficulty=3))


def test_a_narrow_interval_is_printed_with_two_ends():
    log = battles(0, players=300)
    log["outcome"] = log.difficulty + np.random.default_rng(0).normal(0, 0.1, len(log))
    [sentence] = difficulty_report(study_difficulty(log)).how_sure
    link, low, high = map(float, re.findall(r"0\.\d+", sentence))
    assert 0.97 < low < high < 0.99
    assert low <= link <= high
