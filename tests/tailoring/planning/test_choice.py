import numpy as np
import pytest
from scipy.stats import kstest

from flowband import Curve, FlowbandError
from flowband.tailoring.planning import Challenge
from flowband.tailoring.planning.choice import choose_next, pick, seeded_draw
from tests.tailoring.planning.problems import Pupil, challenge, random_pool

LADDER = Pupil([challenge(f"p{n}", -np.log(n / (100 - n))) for n in (20, 50, 62, 70, 75, 90)])


def choose(target, among=None, progress=0.0, variety=0.0, seed=0, turn=0, pupil=LADDER):
    return choose_next(pupil.outlook, target, among, progress, variety, seed, turn)


def test_the_nearest_forecast_is_chosen():
    assert [choose(target) for target in (0, 0.55, 0.71, 1)] == ["p20", "p50", "p70", "p90"]
    assert choose(0.7, among=["p20", "p90"]) == choose(0.7, among={"p20", "p90"}) == "p90"
    assert choose(Curve.ramp(0.9, 0.1), progress=0.5) == "p50"


def test_the_band_and_the_heavier_side_count():
    assert choose(0.54) == "p50"
    assert choose(Curve(0.54, below_cost=3)) == "p62"
    assert choose(Curve(0.54, below_cost=3, tolerance=0.05)) == "p50"
    assert choose(Curve(0.69, tolerance=0.3)) == "p70"


def test_a_battle_is_forecast_as_the_mean_of_its_parts():
    battles = [Challenge("mixed", parts=["p50", "p90"]), Challenge("plain", parts=["p75"])]
    assert [choose(target, among=battles) for target in (0.7, 0.74)] == ["mixed", "plain"]


def test_variety_is_seeded_even_and_bounded():
    def choices(seed):
        return [choose(0.7, variety=0.1, seed=seed, turn=turn) for turn in range(300)]

    assert choices(1) == choices(1) != choices(2)
    names, counts = np.unique(choices(1), return_counts=True)
    assert names.tolist() == ["p62", "p70", "p75"]
    assert counts.min() > 75


def test_draws_are_uniform_and_unrelated():
    draws = np.array([[seeded_draw(seed, turn) for turn in range(70)] for seed in range(70)])
    assert kstest(draws.ravel(), "uniform").pvalue > 0.01
    for each in (draws, draws.T):
        assert abs(np.corrcoef(each[1:].ravel(), each[:-1].ravel())[0, 1]) < 0.05


@pytest.mark.parametrize("variety", [0.0, 0.05])
def test_the_kernel_alone_chooses_the_same(variety):
    pupil, curve = Pupil(random_pool(np.random.default_rng(0), 50)), Curve(0.6, tolerance=0.03)
    misses = (pupil.outlook(None).now() - 0.6).tolist()
    for turn in range(20):
        place = pick(misses, 50, 0.03, 1.0, 1.0, variety, seeded_draw(7, turn))
        assert choose(curve, variety=variety, seed=7, turn=turn, pupil=pupil) == f"c{place}"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"target": 70}, "from 0 to 1"),
        ({"target": float("nan")}, "finite"),
        ({"target": 0.7, "among": []}, "empty"),
        ({"target": 0.7, "among": "p50"}, "must be a list"),
        ({"target": 0.7, "variety": -1}, "0 or more"),
    ],
)
def test_bad_requests_are_refused(arguments, words):
    with pytest.raises(FlowbandError, match=words):
        choose(**arguments)
