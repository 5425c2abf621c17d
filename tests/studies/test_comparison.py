import numpy as np
import pandas as pd
import pingouin
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from statsmodels.stats.proportion import proportion_confint, proportions_ztest

from flowband import CausalModel
from flowband.core.errors import FlowbandError
from flowband.fitting import fit_skill
from flowband.studies import Ability, Fun, Layout, Retention, compare_groups
from flowband.tuning.description import Game
from tests.logs import exports
from tests.studies.simulated import LINEAR, clustered, owners

DAY = 86_400


def trial(seed=0, players=60, effect=0.0, heavy=True):
    rng = np.random.default_rng(seed)
    who = owners(rng, players, rows=6, heavy=heavy)
    tuned = who % 2
    group, fun = np.where(tuned, "a tuner", "control"), clustered(rng, who) + effect * tuned
    return pd.DataFrame({"player": who, "group": group, "fun": fun})


def only(log, measure="fun", **options):
    (found,) = compare_groups(log, "group", measure, **options).measures
    return found


def test_two_groups_agree_with_pingouin_on_the_players_means():
    log = trial(effect=0.8)
    means = log.groupby(["group", "player"]).fun.mean()
    tuned, control = means["a tuner"], means["control"]
    found = only(log)
    difference, welch = (
        found.differences[0],
        pingouin.ttest(tuned, control, correction=True).iloc[0],
    )
    assert (difference.against, difference.verdict) == ("control", "higher")
    assert difference.raw.value / difference.raw.error == approx(welch["T"])
    assert difference.effect_size == approx(
        pingouin.compute_effsize(tuned, control, eftype="hedges")
    )
    assert difference.rank_p == approx(pingouin.mwu(tuned, control).p_val.iloc[0])
    mean, one = found.groups[1].mean, pingouin.ttest(tuned, 0).iloc[0]
    assert (mean.p, mean.df) == approx((one.p_val, one.dof))
    assert (mean.low, mean.high) == approx(tuple(one.CI95), abs=0.005)
    assert found.row_wise_anova.p == approx(pingouin.anova(log, "fun", "group").p_unc[0])
    assert found.groups[1].row_wise_mean == approx(log.fun[log.group == "a tuner"].mean())


def test_shares_and_the_split_agree_with_other_libraries():
    log = pd.DataFrame({"group": ["a"] * 450 + ["b"] * 550, "kept": np.arange(1000) % 7 < 2})
    log.loc[:60, "kept"] = True
    study = compare_groups(log, "group", "kept")
    tests = pingouin.chi2_independence(log, "group", "kept", correction=False)[2]
    found = study.measures[0]
    assert found.row_wise_chi_square.p == approx(tests.pval[0])
    wilson = proportion_confint(log.kept[:450].sum(), 450, method="wilson")
    assert (found.groups[0].mean.low, found.groups[0].mean.high) == approx(wilson)
    assert study.split.uneven
    assert study.split.test.p == approx(proportions_ztest(450, 1000, 0.5, prop_var=0.5)[1])
    assert not compare_groups(log, "group", "kept", split={"a": 9, "b": 11}).split.uneven
    assert "no player column" in study.warnings[0]


def test_marginal_means_undo_an_unlucky_mix_of_traits():
    log = trial(players=120, heavy=False)
    log["kind"] = np.where((log.player % 2 == 1) ^ (log.player % 10 < 2), "keen", "casual")
    log["fun"] -= 2 * (log.kind == "keen")
    found = only(log, layout=Layout(traits="kind"))
    assert found.differences[0].raw.p < 0.001 < 0.05 < found.differences[0].adjusted.p
    fit = smf.ols("fun ~ group + kind", log).fit()
    for group in found.groups:
        assert group.marginal_mean.value == approx(
            fit.predict(log.assign(group=group.group)).mean()
        )


def test_an_effect_for_one_trait_and_a_gap_that_grows_are_found():
    log = trial(players=120, heavy=False)
    log["kind"] = np.where(log.player % 4 < 2, "keen", "casual")
    tuned, turn = log.group == "a tuner", log.groupby("player").cumcount()
    log["fun"] += tuned * (1.5 * (log.kind == "keen") + 0.3 * (turn - 2.5))
    found = only(log, layout=Layout(traits="kind"))
    assert max(found.by_trait[0].p_adjusted, found.by_round.p_adjusted) < 0.01
    assert [each.p_adjusted["a tuner"] < 0.05 for each in found.by_trait[0].slices] == [False, True]
    assert [each.level for each in found.by_round.slices] == list("123456")
    assert found.trends[1].against_control.value == approx(0.3, abs=0.07)


def test_a_baseline_sharpens_the_comparison_and_its_gaps_lose_nobody():
    log = trial(heavy=False)
    log["fun"] += 3 * np.sin(log.player * 5.0)
    log["before"] = log.groupby("player").fun.transform("first")
    later = log.groupby("player").tail(5)
    by_column = only(later, layout=Layout(baseline="before")).differences[0]
    by_rounds = only(log, layout=Layout(baseline_rounds=1)).differences[0]
    assert by_rounds.adjusted.error == approx(by_column.adjusted.error)
    assert by_column.adjusted.error < 0.5 * by_column.raw.error
    gappy = later.assign(before=later.before.where(later.player > 5))
    assert only(gappy, layout=Layout(baseline="before")).players == 60


def crossover(orders, carry_over=0.0):
    rng = np.random.default_rng(0)
    who, second = np.repeat(np.arange(len(orders)), 2), np.tile([0, 1], len(orders))
    on = (np.repeat(orders, 2) + second) % 2
    fun = rng.normal(0, 2, len(orders))[who] + rng.normal(0, 0.3, len(who)) + 0.5 * on + second
    fun += carry_over * second * (1 - on)
    return pd.DataFrame({"player": who, "group": np.where(on, "on", "off"), "fun": fun})


def test_a_crossover_compares_players_with_themselves_and_removes_practice():
    log = crossover([0] * 30 + [1] * 10)
    found, pairs = only(log), log.pivot(index="player", columns="group", values="fun")
    difference = found.differences[0]
    assert difference.raw.p == approx(
        pingouin.ttest(pairs.on, pairs.off, paired=True).p_val.iloc[0]
    )
    assert difference.rank_p == approx(pingouin.wilcoxon(pairs.on, pairs.off).p_val.iloc[0])
    assert difference.adjusted.low < 0.5 < difference.adjusted.high < difference.raw.value
    assert found.carry_over.p > 0.05
    assert only(crossover([0, 1] * 20, carry_over=6)).carry_over.p < 0.01


def test_one_order_for_all_and_stray_switches_are_warned_of():
    assert "same order" in compare_groups(crossover([0] * 20), "group", "fun").warnings[0]
    log = trial(heavy=False)
    log.loc[3, "group"] = "a tuner"
    study = compare_groups(log, "group", "fun")
    assert not study.crossover
    assert "1 of the players" in study.warnings[0]
    assert study.measures[0].groups[0].rows == 180


def test_too_few_is_told_from_no_difference():
    assert only(trial(players=8)).differences[0].verdict == "too few"
    assert only(trial(players=600)).differences[0].verdict == "no clear difference"
    unanimous = {"group": list("aabb"), "fun": [3, 3, 4, 4]}
    assert only(unanimous).differences[0].verdict == "too few"
    lone = only({"group": list("aaab"), "fun": [1, 2, 3, 9]}).differences[0]
    assert (lone.raw.value, lone.verdict) == (approx(7), "too few")


def test_a_wild_outlier_is_named():
    log = trial(heavy=False)
    log.loc[log.player == 7, "fun"] = 5e4
    outlier = only(log).outlier
    assert (outlier.player, outlier.group) == ("7", "a tuner")
    assert abs(outlier.differences_without["a tuner"].value) < 1
    assert only(trial()).outlier is None


EVENTS = pd.DataFrame(
    [
        *[("ann", "a", t) for t in (0, 600, 900, DAY + 5, DAY + 65, 7 * DAY + 1)],
        *[("bob", "a", t) for t in (0, DAY - 1, 2 * DAY, 10 * DAY)],
        ("cat", "b", 100),
        ("cat", None, 100 + DAY),
        *[("dan", "b", t) for t in (7 * DAY, 8 * DAY + 9)],
        ("eve", "b", 9.5 * DAY),
    ],
    columns=["player", "group", "time"],
)


def summary(study):
    return {
        each.name: ([(g.players, approx(g.mean.value)) for g in each.groups], each.censored)
        for each in study.measures
    }


def test_retention_censors_recent_arrivals():
    assert summary(compare_groups(EVENTS, retention=Retention())) == {
        "retention_1": ([(2, 0.5), (2, 1)], 1),
        "retention_7": ([(2, 0.5), (1, 0)], 2),
        "minutes_played_by_day_7": ([(2, 8), (1, 0)], 2),
    }


def test_retention_counts_everyone_assigned():
    assigned = {
        "player": ["ann", "bob", "cat", "dan", "idle", "late"],
        "group": list("aabbbb"),
        "time": [0, 0, 0, 7 * DAY, 0, 9.9 * DAY],
    }
    study = compare_groups(EVENTS.drop(columns="group"), retention=Retention([1], assigned))
    assert summary(study)["retention_1"] == ([(2, 0.5), (3, 2 / 3)], 1)
    assert study.split.players == {"a": 2, "b": 4}
    assert "never assigned" in study.notes[-1]


def test_the_fun_equation_is_recovered_with_its_peak():
    log = trial(players=200, heavy=False)
    log["fair"] = np.random.default_rng(0).integers(10, size=len(log))
    log["fun"] += 0.31 * log.fair - 0.582 * abs(log.fair - 5) + 4.801
    found = compare_groups(log, fun=Fun()).fun
    theirs = smf.ols("fun ~ fair + abs(fair - 5)", log).fit().params
    assert (found.intercept, found.fair.value, found.deviation.value) == approx(tuple(theirs))
    assert list(found.row_wise.values()) == approx(list(theirs))
    assert (found.slope_below.value, found.slope_above.value) == approx((0.892, -0.272), abs=0.05)
    assert (found.peaked, found.peak, found.best_centre) == (True, 5, 5)
    shifted = compare_groups(log.assign(fair=log.fair + 2), fun=Fun()).fun
    assert (shifted.peaked, shifted.best_centre_low, shifted.best_centre_high) == (False, 7, 7)


def test_ability_shows_the_progress_that_a_tuner_hides():
    rng, model, rows = np.random.default_rng(0), CausalModel(LINEAR), []
    for player in range(16):
        tuner = model.tuner()
        for turn in range(30):
            enemies = tuner.adjust()["enemies"]
            damage = 4 + 2 * enemies - 0.4 * turn * (player % 2) + rng.normal()
            tuner.observe({"damage": damage})
            rows.append((player, "learner" if player % 2 else "control", enemies, damage))
    log = pd.DataFrame(rows, columns=["player", "group", "enemies", "damage"])
    study = compare_groups(log, "group", "damage", ability=Ability(model, {"enemies": 10}))
    seen, ability = (each.trends[1].against_control.value for each in study.measures)
    assert ability == approx(-0.4, abs=0.05)
    assert abs(seen) < 0.05
    assert len(study.abilities["3"]) == 30


def test_ability_under_a_skill_model():
    rng = np.random.default_rng(0)
    who = owners(rng, 20, rows=20)
    log = pd.DataFrame({"player": who, "group": who % 2, "challenge": rng.integers(3, size=400)})
    log["outcome"] = rng.random(400) < 0.3 + 0.5 * log.group
    ability = Ability(fit_skill(log, method="elo").model, challenge="1")
    assert compare_groups(log, ability=ability).measures[0].differences[0].verdict == "higher"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Say what to compare"),
        ({"measure": "fnu"}, "Did you mean 'fun'"),
        ({"measure": "fun", "group": "player"}, "60 groups"),
        ({"measure": "fun", "layout": Layout(control="contorl")}, "Did you mean 'control'"),
        ({"measure": "fun", "layout": Layout(crossover=True)}, "no crossover"),
        ({"measure": "fun", "split": {"control": 1}}, "no share"),
        ({"measure": "fun", "alpha": 5}, "between 0 and 1"),
        ({"retention": Retention()}, "needs a clock"),
        ({"fun": Fun(fair="player", centre=99)}, "both sides"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(FlowbandError, match=message):
        compare_groups(trial(), **options)


@pytest.mark.parametrize(
    "factor", [{"kind": "binary", "intercept": -2}, {"exposure": "seconds", "intercept": -1}]
)
def test_harder_settings_alone_are_no_difference_in_ability(factor):
    factors = {"hit": {"coefficients": {"enemies": 0.2}, **factor}}
    model = CausalModel(Game(LINEAR.knobs, factors, {"factor": "hit", "value": 0.5}))
    rng = np.random.default_rng(0)
    who = owners(rng, 40, rows=25)
    enemies = np.where(who % 2, 12, 6)
    mean = np.exp(factor["intercept"] + 0.2 * enemies)
    hit = rng.poisson(3 * mean) if "exposure" in factor else rng.random(1000) < mean / (1 + mean)
    log = {"player": who, "group": who % 2, "enemies": enemies, "hit": hit, "seconds": [3] * 1000}
    seen, ability = compare_groups(log, measure="hit", ability=Ability(model)).measures
    assert seen.differences[0].p_adjusted < 1e-4 < 0.05 < ability.differences[0].p_adjusted
    assert ability.groups[1].mean.value == approx(model.predict({})["hit"], rel=0.12)


def test_retention_from_a_firebase_export(tmp_path):
    plays = [
        play._replace(at=play.at + DAY * (turn % 3) * (int(play.player[1:]) % 2))
        for turn, play in enumerate(exports.simulated_plays(12, 6))
    ]
    (tmp_path / "events.json").write_text(exports.firebase(plays))
    until = max(play.at for play in plays) + 3 * DAY
    study = compare_groups(
        tmp_path / "events.json", "firebase_exp_1", retention=Retention([1], until=until)
    )
    assert summary(study)["retention_1"] == ([(6, 0), (6, 1)], 0)
