import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowband import CausalModel, Game
from flowband.tuning import programming
from flowband.tuning.search import Search
from flowband.tuning.solvers import SOLVERS, solve
from flowband.tuning.steering import Steering


def random_model(seed, knobs, floats=False, kind=None):
    rng = np.random.default_rng(seed)
    specs, slopes = {}, {}
    for name in (f"k{index}" for index in range(knobs)):
        shape = rng.choice(["int", "int", "choice", "float" if floats else "int"])
        if shape == "choice":
            specs[name] = {"choices": ["a", "b", "c"], "initial": "b"}
            slopes[name] = {"a": rng.normal(0, 0.2), "c": rng.normal(0, 0.2)}
        else:
            start, change = int(rng.integers(0, 7)), int(rng.integers(1, 3))
            specs[name] = {
                "type": str(shape),
                "min": 0,
                "max": 6,
                "initial": start,
                "max_change": change,
            }
            slopes[name] = rng.normal(0, 0.15)
    kind = kind or str(rng.choice(["real", "count"]))
    factor = {"kind": kind, "caused_by": list(specs), "coefficients": slopes, "intercept": 0.5}
    target = {
        "factor": "y",
        "value": rng.uniform(0.2, 4),
        "harder": "higher",
        "too_hard_cost": rng.choice([1, 3.0]),
    }
    return CausalModel(Game(knobs=specs, factors={"y": factor}, target=target))


def problem_of(model):
    return Search(model, [model.typical_view()]).problem(
        Steering(model).options(), model.game.target.value
    )


def cost_of(model, problem, point):
    """Judged through `predict`, one setting at a time, apart from any solver's arithmetic."""
    options, goal = problem.options, problem.goal
    miss = model.predict(Steering(model).named(dict(enumerate(point))))["y"] - goal.aim
    chosen = options.values == np.array(point)[options.owner]
    return (
        abs(miss) * (goal.above_cost if miss > 0 else goal.below_cost)
        + problem.prices[chosen].sum()
    )


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_the_exact_search_equals_brute_force(seed, knobs):
    problem = problem_of(model := random_model(seed, knobs))
    grid = itertools.product(*np.split(problem.options.values, problem.options.first[1:]))
    best = min(cost_of(model, problem, point) for point in grid)
    assert cost_of(model, problem, solve(problem, "exact")) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(8))
def test_on_linear_problems_the_mip_is_exact_and_the_others_come_close(seed):
    problem = problem_of(model := random_model(seed, 6, kind="real"))
    costs = {solver: cost_of(model, problem, solve(problem, solver)) for solver in SOLVERS}
    gain = cost_of(model, problem, problem.options.start) - costs["exact"]
    assert costs["mip"] == pytest.approx(costs["exact"], abs=1e-3)
    assert costs["hill"] - costs["exact"] <= 0.05 * gain
    assert costs["lp"] - costs["exact"] <= 0.5 * gain


def test_with_forty_knobs_the_default_matches_the_mip():
    problem = problem_of(model := random_model(0, 40, kind="real"))
    start, ours, best = (
        cost_of(model, problem, p)
        for p in (problem.options.start, solve(problem), solve(problem, "mip"))
    )
    assert start - ours >= 0.99 * (start - best) > 0


@given(st.integers(0, 10**6), st.sampled_from(SOLVERS))
def test_no_solver_breaks_a_bound_or_a_largest_change(seed, solver):
    model = random_model(seed, 3, floats=True)
    tuner, rng = model.tuner(solver=solver), np.random.default_rng(seed)
    for _ in range(3):
        before, after = tuner.settings, tuner.adjust()
        for name, knob in model.game.knobs.items():
            if knob.choices:
                assert after[name] in knob.choices
            else:
                assert knob.min <= after[name] <= knob.max
                assert abs(after[name] - before[name]) <= knob.max_change + 1e-12
                assert type(after[name]).__name__ == knob.type
        tuner.observe({"y": rng.exponential(5)})


@pytest.mark.parametrize("solver", ["lp", "mip"])
@pytest.mark.parametrize("answer", [None, np.nan, -7e-15, 1e9])
def test_a_solvers_wild_answer_is_verified(monkeypatch, solver, answer):
    def broken(costs, **_):
        return SimpleNamespace(x=None if answer is None else np.full(len(costs), answer))

    monkeypatch.setattr(programming, "milp", broken)
    problem = problem_of(model := random_model(3, 4))
    point = solve(problem, solver)
    assert np.isin(point, problem.options.values).all()
    assert cost_of(model, problem, point) <= cost_of(model, problem, problem.options.start)
    if answer is None:
        assert (point == problem.options.start).all()


def test_it_prefers_the_smallest_change():
    knob = {"type": "int", "min": 0, "max": 10, "initial": 5}
    factor = {"caused_by": ["a", "b"], "coefficients": {"a": 1, "b": 2}, "intercept": 0}
    game = Game(
        knobs={"a": knob, "b": knob}, factors={"y": factor}, target={"factor": "y", "value": 17}
    )
    assert CausalModel(game).tuner().adjust() == {"a": 5, "b": 6}
