import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowband import Curve, FlowbandError
from flowband.core.curves import miss_cost


@given(st.lists(st.floats(-9, 9), min_size=1, max_size=6), st.floats(-0.5, 1.5))
def test_a_curve_agrees_with_numpy(values, progress):
    wanted = np.interp(progress, np.linspace(0, 1, len(values)), values)
    assert Curve(values)(progress) == pytest.approx(wanted, abs=1e-12)


def test_the_named_shapes():
    assert Curve.constant(0.7).sample(3).tolist() == [0.7] * 3
    assert Curve.ramp(0.9, 0.5).sample(3) == pytest.approx([0.9, 0.7, 0.5])
    assert Curve.waves(0.8, 0.6, 2, drift=-0.2).values == pytest.approx([0.8, 0.55, 0.7, 0.45, 0.6])
    falls = np.diff(Curve.climax().sample(21)) < 0
    assert falls.tolist() == [True] * 17 + [False] * 3


def test_a_miss_is_free_in_the_band_and_may_cost_more_on_one_side():
    curve = Curve(0.7, tolerance=0.1, below_cost=3)
    assert curve.cost(np.array([-0.3, -0.1, 0, 0.05, 0.3])) == pytest.approx([0.6, 0, 0, 0, 0.2])
    assert miss_cost(-0.3, 0.1, 3.0, 1.0) == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("data", "curve"),
    [
        (0, Curve([0.0])),
        ([0.9, 0.6], Curve.ramp()),
        ("climax", Curve.climax()),
        ({"shape": "waves", "count": 2, "above_cost": 2}, Curve.waves(count=2, above_cost=2)),
        ({"points": [[0, 1], [0.2, 3]], "tolerance": 1}, Curve([1, 3], [0, 0.2], tolerance=1)),
    ],
)
def test_data_is_read_and_written(data, curve):
    assert Curve.from_data(data) == curve
    assert Curve.from_data(json.loads(json.dumps(curve.to_data()))) == curve


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ([], "1 to 10,000"),
        (None, "finite number"),
        ([1, float("nan")], "finite number"),
        ("rmap", "Did you mean 'ramp'"),
        ({"shape": "ramp", "strat": 1}, "Did you mean 'start'"),
        ({"shape": "constant"}, "needs a value"),
        ({"shape": "waves", "count": 1e9}, "whole number"),
        ({"points": [[0.5, 1], [0.5, 2]]}, "must rise"),
        ({"points": [1, 2]}, "must be a list"),
        ({"values": [1], "tolerance": -1}, "0 or more"),
        ({"values": [1], "below_cost": 0}, "above 0"),
        ({"tolerance": 1}, "needs one of"),
    ],
)
def test_bad_data_is_refused_with_its_place(data, words):
    with pytest.raises(FlowbandError, match=f"^target.value: .*{words}"):
        Curve.from_data(data, "target.value")
