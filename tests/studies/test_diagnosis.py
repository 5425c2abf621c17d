import numpy as np
import pingouin
import pytest

from flowband import CausalModel
from flowband.core.errors import FlowbandError
from flowband.studies import diagnose_tuning
from flowband.tuning.decision_log import write_decisions
from flowband.tuning.description import Game
from tests.studies.simulated import LINEAR, delta_rule_logs


@pytest.mark.parametrize(
    ("rate", "verdict"),
    [
        (0, "too slow"),
        (2e-5, "too slow"),
        (1e-3, "converging"),
        (1e-2, "thrashing"),
        (1.0, "thrashing"),
        (1e9, "thrashing"),
    ],
)
def test_the_delta_rule_is_judged_by_its_rate(rate, verdict):
    assert diagnose_tuning(delta_rule_logs(rate)).verdicts == {"damage": verdict}


def logs_of(errors):
    return {
        str(player): [{"call": "observe", "values": {"y": e}, "expected": {"y": 0}} for e in row]
        for player, row in enumerate(errors.tolist())
    }


def test_a_steady_offset_is_bias_and_a_fading_one_is_slowness():
    noise = np.random.default_rng(0).normal(size=(30, 40))
    assert diagnose_tuning(logs_of(noise + 1)).verdicts == {"y": "biased"}
    assert diagnose_tuning(logs_of(noise + np.linspace(2, 0.7, 40))).verdicts == {"y": "too slow"}
    assert diagnose_tuning(logs_of(noise[:1, :8])).verdicts == {"y": "too few"}
    assert diagnose_tuning(logs_of(0 * noise)).verdicts == {"y": "converging"}


def test_rare_events_and_a_wild_value_are_no_fault():
    rng = np.random.default_rng(1)
    assert (
        diagnose_tuning(logs_of((rng.random((40, 60)) < 0.1) - 0.1)).verdicts["y"] == "converging"
    )
    noise = rng.normal(size=(30, 40))
    noise[3, 30] = 1e9
    assert diagnose_tuning(logs_of(noise)).verdicts["y"] == "converging"


def test_the_figures_agree_with_pingouin():
    errors = np.random.default_rng(2).choice([-1.0, 2.0], (20, 10))
    (found,) = diagnose_tuning(logs_of(errors)).equations
    late = errors[:, 5:]
    assert found.bias.p == pytest.approx(pingouin.ttest(late.mean(axis=1), 0).p_val.iloc[0])
    theirs = pingouin.corr(errors[:, 4:-1].ravel(), late.ravel()).r.iloc[0]
    assert (found.persistence.r, found.positive) == pytest.approx((theirs, np.mean(late > 0)))


def tuned(slopes):
    rng, model, logs = np.random.default_rng(3), CausalModel(LINEAR), {}
    for player, slope in enumerate(slopes):
        tuner = model.tuner(record=True)
        for _ in range(48):
            tuner.observe({"damage": 4 + slope * tuner.adjust()["enemies"] + rng.normal(0, 2)})
        logs[str(player)] = tuner.log
    return logs


def test_the_tuner_converges_and_stays_on_target(tmp_path):
    write_decisions(tmp_path / "decisions.jsonl", tuned(np.linspace(1.4, 2.8, 12)))
    found = diagnose_tuning(tmp_path / "decisions.jsonl")
    assert found.verdicts == {"damage": "converging"}
    assert found.target.observed.value > 0.7
    assert not any(knob.stuck for knob in found.knobs)


def test_players_beyond_the_knobs_range_are_stuck():
    found = diagnose_tuning(tuned([0.4] * 4 + [2] * 4))
    assert [(k.knob, k.bound, k.stuck, k.players) for k in found.knobs] == [
        ("enemies", "max", 4, 8)
    ]
    assert found.target.observed.value < 0.55
    assert found.target.out_of_reach.value > 0.3


def test_one_players_log_is_judged_in_blocks():
    found = diagnose_tuning(delta_rule_logs(1.2e-2, players=1, rounds=200)["0"])
    assert found.verdicts == {"damage": "thrashing"}
    assert "runs of ten" in found.warnings[0]


@pytest.mark.parametrize(
    "log",
    [
        [],
        7,
        [3],
        [{"call": "observe"}],
        [{"call": "observe", "values": {"y": "x"}, "expected": {"y": 1}}],
    ],
)
def test_other_things_are_refused(log):
    with pytest.raises(FlowbandError):
        diagnose_tuning(log)


def test_a_count_is_set_against_its_target_as_a_rate():
    factor = {"exposure": "seconds", "coefficients": {"enemies": 0.1}, "intercept": 0}
    game = Game(LINEAR.knobs, {"hits": factor}, {"factor": "hits", "value": 3})
    rng, tuner = np.random.default_rng(0), CausalModel(game).tuner(record=True)
    for _ in range(80):
        rate = np.exp(0.1 * tuner.adjust()["enemies"])
        tuner.observe({"hits": rng.poisson(20 * rate), "seconds": 20})
    assert abs(diagnose_tuning(tuner.log).target.late_miss.value) < 0.3
