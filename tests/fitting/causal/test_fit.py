import math

import numpy as np
import pytest

from flowband import FlowbandError, Game
from flowband.fitting import evaluate_causal, fit_causal

KNOB = {"type": "float", "min": 0, "max": 10, "initial": 5}


def game(kind="real", causes=None, value=1.0, **rest):
    factors = {"y": {"kind": kind, "caused_by": causes or {"x": "+"}} | rest.pop("y", {})}
    return Game(
        knobs={"x": KNOB} | rest.pop("knobs", {}),
        factors=factors | rest.pop("factors", {}),
        target={"factor": "y", "value": value},
        **rest,
    )


def playtest(players=80, rounds=30, seed=0):
    """A generator, a log with random settings, and each row's player's skill."""
    rng = np.random.default_rng(seed)
    player = np.arange(players * rounds) // rounds
    return (
        rng,
        {"player": player, "x": rng.uniform(0, 10, len(player))},
        rng.normal(size=players)[player],
    )


def slope(model, link=lambda value: value, **where):
    low, high = (link(model.predict({"x": x}, **where)["y"]) for x in (3, 7))
    return (high - low) / 4


@pytest.mark.parametrize(
    ("kind", "draw", "link"),
    [
        ("real", lambda rng, line: rng.normal(line, 0.5), lambda mean: mean),
        ("positive", lambda rng, line: np.exp(line) * rng.gamma(5, 0.2, len(line)), math.log),
        (
            "count",
            lambda rng, line: rng.poisson(np.exp(line) * rng.gamma(4, 0.25, len(line))),
            math.log,
        ),
        ("binary", lambda rng, line: rng.logistic(line) > 0, lambda p: math.log(p / (1 - p))),
    ],
)
def test_a_planted_effect_and_spread_are_recovered(kind, draw, link):
    rng, log, skill = playtest(150)
    log["y"] = draw(rng, 1 + 0.3 * (log["x"] - 5) + 0.6 * (skill - skill.mean()))
    fit = fit_causal(log, game(kind, value=0.5))
    assert slope(fit.model, link) == pytest.approx(0.3, rel=0.12)
    assert link(fit.model.predict()["y"]) == pytest.approx(1, abs=0.12)
    assert fit.factors[0].between_players == pytest.approx(0.6, rel=0.2)
    assert (fit.adaptive, fit.cautions) == (False, [])
    if kind == "count":
        assert fit.model.equations.factors["y"].noise.dispersion == pytest.approx(0.25, rel=0.3)
    if kind != "binary":
        assert evaluate_causal(fit.model, log, part="test").factors[0].coverage == pytest.approx(
            0.9, abs=0.03
        )


def test_a_staircases_log_gives_the_true_effect_and_drift():
    rng, rows = np.random.default_rng(0), []
    for player in range(120):
        skill, x = rng.normal(), 5.0
        for _ in range(50):
            y = 0.5 * (x - 5) - skill + rng.normal(0, 0.5)
            rows.append((player, x, y))
            x, skill = min(max(x - 0.5 * np.sign(y), 0), 10), skill + rng.normal(0, 0.1)
    log = dict(zip(("player", "x", "y"), np.array(rows).T, strict=True))
    fit = fit_causal(log, game(value=0))
    assert np.polyfit(log["x"], log["y"], 1)[0] < 0.15
    assert fit.adaptive
    assert slope(fit.model) == pytest.approx(0.5, abs=0.05)
    assert fit.factors[0].drift == pytest.approx(0.1, rel=0.3)


def test_curves_interactions_and_ceilings_are_found():
    def truth(x, z, skill=0.0):
        return 10 * np.tanh(0.06 * np.sqrt(x) * z + 0.3 * skill)

    rng, log, skill = playtest(120)
    log["z"] = rng.uniform(0, 10, len(skill))
    log["y"] = rng.normal(truth(log["x"], log["z"], skill - skill.mean()), 0.4)
    model = fit_causal(log, game(causes={"x": "+", "z": "+"}, knobs={"z": KNOB})).model
    for x, z in ((1, 2), (1, 9), (9, 2), (5, 5), (9, 9)):
        assert model.predict({"x": x, "z": z})["y"] == pytest.approx(truth(x, z), abs=0.5)


def test_a_chain_is_averaged_over_its_noisy_middle():
    rng, log, _ = playtest()
    log["m"] = rng.normal(0.4 * log["x"], 1.0)
    log["y"] = rng.poisson(np.exp(0.7 * log["m"]))
    model = fit_causal(
        log, game("count", {"m": "+"}, factors={"m": {"caused_by": {"x": "+"}}})
    ).model
    assert model.predict()["y"] == pytest.approx(math.exp(0.7 * 2 + 0.7**2 / 2), rel=0.08)


def test_a_middle_measured_with_noise_hides_no_effect():
    rng, log, _ = playtest()
    log["m"], log["y"] = rng.normal(log["x"], 4.0), rng.normal(0.5 * log["x"], 0.5)
    fit = fit_causal(log, game(causes={"m": "+"}, factors={"m": {"caused_by": {"x": "+"}}}))
    assert slope(fit.model) == pytest.approx(0.5, rel=0.1)
    assert fit.cautions == ["x acts on y beyond its listed causes."]


def test_a_precise_signal_shows_skill_and_is_not_needed():
    rng, log, skill = playtest(150)
    log["pace"] = rng.normal(skill, 0.2)
    log["y"] = rng.logistic(1.5 * skill + 0.4 * (log["x"] - 5)) > 0
    model = fit_causal(log, game("binary", value=0.5, factors={"pace": {"caused_by": ["x"]}})).model
    by_pace, by_wins = model.tuner(), model.tuner()
    for _ in range(3):
        by_pace.observe({"pace": 1.5})
    for won in [1] * 9 + [0] + [1] * 5:
        by_wins.observe({"y": won})
    assert by_pace.predict()["y"] == pytest.approx(0.9, abs=0.06)
    assert by_wins.predict()["y"] == pytest.approx(0.9, abs=0.08)


def test_two_players_who_make_up_wins_do_not_veto_a_signal_in_a_small_tuned_log():
    def is_shared(seed):
        rng, log, skill = playtest(24, 40, seed)
        tuned = 5 - 2 * skill * (1 - 0.8 ** np.tile(np.arange(40), 24))
        log["x"] = np.clip(rng.normal(tuned, 0.5), 0, 10)
        lead = skill + 0.5 * (log["x"] - 5)
        log["pace"] = rng.normal(lead, 0.2)
        log["y"] = (rng.logistic(lead) > 0) | (skill <= np.unique(skill)[1])
        fit = fit_causal(log, game("binary", value=0.5, factors={"pace": {"caused_by": ["x"]}}))
        return any(each.signals for each in fit.factors)

    assert sum(map(is_shared, range(10))) >= 5


def test_stereotypes_are_partly_pooled():
    rng, log, skill = playtest(121, 10)
    log["type"] = np.where(
        log["player"] == 120, "rare", np.where(log["player"] % 2, "keen", "casual")
    )
    skill = np.where(log["type"] == "rare", 3, skill + 1.2 * (log["type"] == "keen") - 0.6)
    log["y"] = rng.normal(0.3 * log["x"] + skill, 0.5)
    model = fit_causal(log, game(causes={"x": "+", "type": "?"}, traits={"type": {}})).model
    at = {
        kind: model.predict(traits={"type": kind})["y"] - model.predict()["y"]
        for kind in ("keen", "casual", "rare", "new")
    }
    assert at["keen"] - at["casual"] == pytest.approx(1.2, abs=0.45)
    assert 0 < at["rare"] < 2.5
    assert at["new"] == 0


def test_many_levels_are_pooled_and_stay_out_of_the_save():
    rng, log, skill = playtest(60, 200)
    hardness = rng.normal(0, 1, 200)
    log["level"] = np.arange(len(skill)) % 200
    log["x"] = np.clip(5 - 1.5 * hardness[log["level"]] + rng.normal(0, 1, len(skill)), 0, 10)
    log["y"] = rng.normal(0.3 * log["x"] + hardness[log["level"]] + 0.5 * skill, 0.7)
    model = fit_causal(log, game(causes={"x": "+", "level": "?"}, context={"level": {}})).model
    found = [model.predict(context={"level": level})["y"] for level in range(200)]
    assert slope(model) == pytest.approx(0.3, abs=0.03)
    assert np.std(found - hardness) < 0.2
    assert len(model.tuner().save()) < 1500


@pytest.mark.parametrize(
    ("setting", "reason"),
    [
        (lambda log: 0 * log["x"] + 4, "never varies"),
        (lambda log: log["level"] * 2.0, "only with level"),
    ],
)
def test_an_effect_that_the_log_cannot_tell_is_named_and_guessed(setting, reason):
    rng, log, skill = playtest(20)
    log["level"] = np.arange(len(skill)) % 5
    log["x"], log["y"] = setting(log), rng.normal(5 + skill - 0.3 * log["level"], 0.5)
    fit = fit_causal(log, game(causes={"x": "+", "level": "?"}, context={"level": {}}))
    assert reason in fit.cautions[0]
    assert "drawn at random" in fit.cautions[0]
    assert not fit.effects[0].identified
    assert slope(fit.model) > 0
    as_played = fit.model.predict({"x": log["x"][3]}, {"level": 3})["y"]
    assert as_played == pytest.approx(log["y"][3::5].mean(), abs=0.3)


def test_a_wrong_sign_yields_to_the_log():
    rng, log, _ = playtest(20)
    log["y"] = rng.normal(-0.5 * log["x"], 0.5)
    fit = fit_causal(log, game())
    assert slope(fit.model) == pytest.approx(-0.5, rel=0.1)
    assert "against its stated sign" in fit.cautions[0]


def test_a_time_limit_does_not_flatten_the_effect():
    rng, log, _ = playtest()
    log["y"] = np.minimum(rng.lognormal(0.4 * log["x"], 0.5), 20)
    model = fit_causal(log, game("positive", y={"cutoff": 20})).model
    for x in (5, 7, 8):
        logged = np.minimum(rng.lognormal(0.4 * x, 0.5, 10**5), 20).mean()
        assert model.predict({"x": x})["y"] == pytest.approx(logged, rel=0.05)


def test_counts_in_lumps_and_over_exposures():
    rng, log, skill = playtest(60, 60)
    log["seconds"] = rng.uniform(1, 3, len(skill))
    log["y"] = 10 * rng.poisson(
        log["seconds"] * np.exp(0.25 * (log["x"] - 5) + 0.4 * (skill - skill.mean())) / 5
    )
    model = fit_causal(log, game("count", y={"exposure": "seconds"})).model
    assert model.predict()["y"] == pytest.approx(2, rel=0.12)
    assert slope(model, math.log) == pytest.approx(0.25, rel=0.15)


class TestAwkwardLogs:
    @pytest.fixture
    def log(self):
        rng, log, skill = playtest(30, 15)
        return log | {"y": rng.normal(2 + 0.5 * log["x"] + skill, 0.5)}

    def test_gaps_spread_nowhere(self, log):
        rating = np.where(np.arange(450) % 9 == 0, 9 - 0.5 * log["y"].clip(0, 9), np.nan)
        fair = {"fair": {"role": "rating", "scale": [0, 9], "caused_by": {"y": "-"}}}
        sparse = fit_causal(log | {"fair": rating, "unused": rating}, game(factors=fair))
        assert sparse.model.predict()["y"] == fit_causal(log, game()).model.predict()["y"]
        assert [each.rows for each in sparse.factors] == [450, 50]
        assert sparse.model.predict()["fair"] == pytest.approx(
            9 - sparse.model.predict()["y"] / 2, abs=0.1
        )

    def test_a_factor_with_no_column_is_looked_through(self, log):
        fit = fit_causal(log, game(causes={"m": "+"}, factors={"m": {"caused_by": {"x": "+"}}}))
        assert slope(fit.model) == pytest.approx(0.5, rel=0.1)
        assert "m has 0 usable rows" in fit.cautions[0]

    def test_units_change_nothing(self, log):
        def predicted(scale):
            return (
                fit_causal(log | {"y": log["y"] * scale}, game(value=scale)).model.predict(
                    {"x": 2}
                )["y"]
                / scale
            )

        assert predicted(1e-5) == pytest.approx(predicted(1e9), rel=1e-5)

    def test_a_wild_outlier_changes_little(self, log):
        clean = fit_causal(log, game()).model
        log["y"][100] = 1e15
        assert slope(fit_causal(log, game()).model) == pytest.approx(slope(clean), rel=0.05)

    @pytest.mark.parametrize(
        ("kind", "value"), [("real", -3), ("positive", 7), ("count", 0), ("binary", 1)]
    )
    def test_a_constant_is_predicted(self, log, kind, value):
        model = fit_causal(log | {"y": np.full(450, value)}, game(kind, value=0.5)).model
        assert model.predict({"x": 9})["y"] == pytest.approx(value, abs=0.002)

    def test_one_row_a_player_and_one_player(self, log):
        for player in (np.arange(450), np.zeros(450, int)):
            assert slope(fit_causal(log | {"player": player}, game()).model) == pytest.approx(
                0.5, abs=0.1
            )

    def test_a_log_must_say_who_played(self, log):
        log["UserID"] = log.pop("player")
        with pytest.raises(FlowbandError, match="--player"):
            fit_causal(log, game())
        assert "one row" in fit_causal(log | {"player": np.arange(450)}, game()).cautions[0]

    def test_too_few_rows_are_refused(self, log):
        with pytest.raises(FlowbandError, match="too few"):
            fit_causal({name: column[:3] for name, column in log.items()}, game())

    def test_the_stored_encoding_holds_in_another_log(self, log):
        log["level"] = np.array(["a", "b", "c"])[np.arange(450) % 3]
        log["y"] += 3.0 * (log["level"] == "c")
        model = fit_causal(log, game(causes={"x": "+", "level": "?"}, context={"level": {}})).model
        later = log | {"level": np.where(log["level"] == "a", "unseen", log["level"])}
        assert (
            evaluate_causal(model, log).factors[0].error
            < evaluate_causal(model, later).factors[0].error
            < 1
        )


def test_an_effect_that_needs_its_cause_stays_calm_without_it():
    rng, log, skill = playtest()
    log["hits"] = rng.poisson(0.4 * np.exp(0.2 * (log["x"] - 5) + 0.4 * (skill - skill.mean())))
    log["y"] = rng.binomial(log["hits"], 0.5)
    hits = {"hits": {"kind": "count", "caused_by": {"x": "+"}}}
    model = fit_causal(log, game("count", {"hits": "+"}, 0.2, factors=hits)).model
    tuner = model.tuner()
    tuner.observe({"hits": 0, "y": 0})
    assert model.predict()["y"] == pytest.approx(0.2, rel=0.15)
    assert tuner.predict()["y"] == pytest.approx(0.2, rel=0.3)


def test_a_signal_of_the_moment_is_not_shared():
    """Crowding foretells the next second's hits, but is gone before a decision could use it."""
    rng, log, _ = playtest(30, 200)
    crowding = np.zeros(len(log["x"]))
    for row in range(1, len(crowding)):
        crowding[row] = 0.9 * crowding[row - 1] + rng.normal(0, 0.4)
    log["crowd"], log["y"] = crowding, rng.normal(0.3 * log["x"] + crowding, 1.0)
    fit = fit_causal(log, game(factors={"crowd": {"caused_by": ["x"]}}))
    assert [each.signals for each in fit.factors] == [(), ()]


def test_many_levels_in_a_long_log_do_not_hide_that_players_differ():
    rng, log, skill = playtest(60, 900)
    log["level"] = np.tile(np.arange(900), 60)
    line = 0.2 * (log["x"] - 5) + 0.5 * skill + rng.normal(0, 0.7, 900)[log["level"]]
    log["y"] = rng.logistic(line) > 0
    causes = {"x": "+", "level": "?"}
    fit = fit_causal(log, game("binary", causes, 0.5, context={"level": {}}))
    assert fit.factors[0].between_players == pytest.approx(0.5, abs=0.15)


def test_a_choice_that_the_log_never_played_is_learned_in_play():
    """It is far stronger than the two that were played, whose average the fit must guess."""
    rng, log, skill = playtest()
    log["boss"] = rng.choice(["imp", "ogre"], len(skill))
    log["y"] = rng.normal(0.3 * (log["x"] - 5) + (log["boss"] == "ogre") + 0.5 * skill, 0.3)
    knobs = {"boss": {"choices": ["imp", "ogre", "dragon"], "initial": "imp"}}
    tuner = fit_causal(log, game(causes={"x": "+", "boss": "?"}, knobs=knobs)).model.tuner()
    truth = {"imp": 0.0, "ogre": 1.0, "dragon": 2.0}
    for boss in ["imp", "ogre"] * 5 + ["dragon"] * 3:
        tuner.observe({"y": truth[boss]}, {"x": 5, "boss": boss})
    expected = {boss: tuner.predict({"x": 5, "boss": boss})["y"] for boss in truth}
    assert expected == pytest.approx(truth, abs=0.25)
