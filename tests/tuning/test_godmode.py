import json
import math
from random import Random
from types import SimpleNamespace

import pytest

from flowband import Factor, FlowbandError, Game, Knob, Target
from flowband.tuning.godmode import initialize_model
from tests.tuning.godmode_example import fair, saved


def test_the_delta_rule_has_a_rate_for_each_coefficient(tmp_path):
    state = {}
    godmode = initialize_model(saved(tmp_path), state, {"Ammo": {"Drop": 0.001, "constant": 0.1}})
    shots = godmode.predict()["Shots"]
    state.update(Ammo=2.5, Shots=99)
    godmode.update_model()
    # The error is 2.5 - (0.05 * 20 + 0.5) = 1.
    state["Drop"] = 30
    assert godmode.predict()["Ammo"] == pytest.approx((0.05 + 0.001 * 20) * 30 + 0.5 + 0.1)
    assert godmode.predict()["Shots"] == shots


def test_ratings_gaps_and_zero_coefficients_are_not_learned(tmp_path):
    state = {}
    godmode = initialize_model(saved(tmp_path), state, 0.001)
    before = godmode.predict()
    state.update(Fair=9, Score=50, Deaths=float("nan"), Ammo=None)
    godmode.update_model()
    assert godmode.predict() == before
    state.update(Shots=0)
    godmode.update_model()
    learned = godmode.predict()["Shots"]
    state["Drop"] = 100
    assert godmode.predict()["Shots"] == learned < before["Shots"]


def climbed(start):
    """Section 4.1.2, on the equations worked by hand."""
    now = dict(start)
    while True:
        moves = [{"W": each} for each in ("W1", "W2", "W3")]
        for name, reach, low, high in (("Enemies", 2, 1, 12), ("Drop", 5, 10, 100)):
            near = (each for each in (now[name] - 1, now[name] + 1) if low <= each <= high)
            moves += [{name: each} for each in near if abs(each - start[name]) <= reach]
        best = min((now | move for move in moves), key=lambda each: abs(fair(each) - 5))
        if abs(fair(best) - 5) >= abs(fair(now) - 5) - 1e-9:
            return now
        now = best


def test_hill_climbing_writes_into_the_games_own_object(tmp_path):
    state = SimpleNamespace()
    godmode = initialize_model(saved(tmp_path), state)
    for _ in range(4):
        expected = climbed(vars(state))
        assert godmode.update_manipulated_factors() == expected == vars(state)
    assert fair(vars(state)) == pytest.approx(5, abs=0.01)


def test_it_climbs_to_the_most_fun_through_a_distance():
    game = Game(
        {"ease": Knob("float", 0, 0, 10)},
        {
            "fair": Factor(coefficients={"ease": 1}, intercept=0),
            "fun": Factor(coefficients={"fair": 0.31, "off": -0.582}, intercept=4.801),
        },
        Target("fun", maximize=True),
        derived={"off": {"type": "distance", "of": "fair", "centre": 5}},
    )
    assert initialize_model(game, {}).update_manipulated_factors() == {"ease": pytest.approx(5)}


@pytest.mark.filterwarnings("error")
def test_diverged_equations_leave_the_settings_and_a_valid_log(tmp_path):
    state = {"Ammo": 1.0, "Shots": 3.0, "Score": 1.0, "Deaths": 1.0}
    godmode = initialize_model(saved(tmp_path), state, 10, record=True)
    for _ in range(200):
        godmode.update_model()
    assert godmode.update_manipulated_factors() == {"W": "W1", "Enemies": 6, "Drop": 20}
    log = json.loads(json.dumps(godmode.log, allow_nan=False))
    assert [log[i]["call"] for i in (0, 1, -1)] == ["start", "observe", "adjust"]
    assert log[1]["expected"]["Ammo"] == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("rates", "values", "message"),
    [
        ({"Amo": 1}, {}, "Did you mean 'Ammo'"),
        ({"Ammo": {"const": 1}}, {}, "Did you mean 'constant'"),
        (-1, {}, "0 or more"),
        (0, {"W": "W4"}, "unknown choice of W"),
        (0, {"Ammo": "many"}, "Ammo must be a finite number"),
    ],
)
def test_bad_input_is_refused(rates, values, message, tmp_path):
    with pytest.raises(FlowbandError, match=message):
        godmode = initialize_model(saved(tmp_path), {}, rates)
        godmode.state.update(values)
        godmode.update_model()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rate", [1.0, 1e50])
def test_equations_that_overflow_leave_the_knobs_alone_and_raise_no_warning(rate, tmp_path):
    state = {}
    godmode = initialize_model(saved(tmp_path), state, rate)
    for _ in range(300):
        state.update(Ammo=2.5, Shots=99, Score=50, Deaths=3)
        godmode.update_model()
        before = godmode.settings
        after = godmode.update_manipulated_factors()
    assert not math.isfinite(godmode.predict()["Fair"])
    assert after == before


@pytest.mark.parametrize("seed", [5, 9, 11, 17])
def test_the_climb_ends_where_huge_coefficients_cancel(seed):
    """As they do once the delta rule has thrashed. Rounding makes an idle knob seem to help."""
    dice = Random(seed)
    sizes = {f"k{n}": dice.uniform(-1e9, 1e9) for n in range(3 + seed % 6)}
    knobs = {name: Knob(type="int", min=0, max=9, initial=5) for name in sizes}
    idle = Knob(choices=tuple("abcde"[: 2 + seed % 4]), initial="a")
    intercept = -5 * sum(sizes.values())
    y = Factor(caused_by=dict.fromkeys(sizes, "?"), coefficients=sizes, intercept=intercept)
    game = Game(knobs=knobs | {"idle": idle}, factors={"y": y}, target=Target(factor="y", value=1))
    settings = initialize_model(game, {}).update_manipulated_factors()
    assert [settings[name] for name in sizes] == [5] * len(sizes)
