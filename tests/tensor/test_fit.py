import doctest
import tracemalloc

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flowband.tensor.fit
from flowband import FlowbandError
from flowband.tensor import fit_cp
from tests.tensor.planted import plant, whole


def dense(cp):
    return whole(cp.weights, cp.factors)


def test_the_docstring_example_holds():
    assert doctest.testmod(flowband.tensor.fit) == (0, 3)


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_planted_factors_are_recovered_with_four_cells_in_five_missing(seed, positive):
    case = plant((30, 20, 15), 4, 0.2, 0.02, seed, positive)
    cp = fit_cp(*case.cells, rank=4)
    assert case.congruence(cp.factors) > 0.99
    assert case.error(dense(cp)) < 0.02


@pytest.mark.parametrize("offset", [0, 10])
def test_factors_are_found_with_one_cell_in_a_thousand(offset):
    rng = np.random.default_rng(0)
    shape = (400, 400, 400)
    cells = rng.integers(shape, size=(64_000, 3))
    truth = np.prod([rng.normal(size=(400, 3))[rows] for rows in cells.T], axis=0).sum(axis=1)
    values = truth + offset + rng.normal(0, 0.3, len(cells))
    cp = fit_cp(cells[1000:], values[1000:], shape, rank=3 + bool(offset))
    assert np.std(cp.predict(cells[:1000]) - truth[:1000]) < 0.15


@pytest.mark.parametrize("shape", [(12, 10, 8), (4, 40, 5), (5, 4, 4)])
def test_dense_exact_data_are_not_shrunk(shape):
    case = plant(shape, 2)
    cp = fit_cp(*case.cells, rank=2)
    assert cp.converged
    np.testing.assert_allclose(dense(cp), case.truth, atol=1e-5)


@pytest.mark.parametrize("observed", [1.0, 0.6])
def test_plain_least_squares_reaches_tensorlys_solution(observed):
    tensorly = pytest.importorskip("tensorly")
    case = plant((20, 12, 9), 3, observed, 0.2)
    theirs = tensorly.decomposition.parafac(
        case.noisy * case.mask, 3, mask=case.mask * 1.0, tol=1e-12, n_iter_max=500
    )
    ours = fit_cp(*case.cells, rank=3, shrink=False)
    np.testing.assert_allclose(dense(ours), whole(*theirs), atol=0.02)
    weights = np.sort(tensorly.cp_normalize(theirs).weights)[::-1]
    np.testing.assert_allclose(ours.weights, weights, rtol=0.005)


def test_spare_components_do_no_harm_on_sparse_noisy_data():
    case = plant((32, 8, 11), 2, 0.4, 0.5, positive=True)
    right, spare, plain = (
        case.error(dense(fit_cp(*case.cells, rank=rank, shrink=shrink)))
        for rank, shrink in [(2, True), (8, True), (8, False)]
    )
    assert spare < 1.15 * right
    assert plain > 2 * spare


@pytest.mark.parametrize(("rank", "noise"), [(1, 0.3), (3, 0.3), (5, 0.1), (3, 0.0)])
def test_cross_validation_finds_the_rank(rank, noise):
    cp = fit_cp(*plant((30, 14, 12), rank, 0.5, noise).cells)
    assert cp.rank == rank
    assert cp.rank_errors[rank] == pytest.approx(noise, rel=0.2, abs=1e-4)


@pytest.mark.parametrize("unit", [1e-200, 1e-5, -1.0, 1e9, 1e90])
def test_units_change_nothing(unit):
    indices, values, shape = plant((20, 8, 6), 2, 0.5, 0.3).cells
    scaled = fit_cp(indices, values * unit, shape, rank=3)
    np.testing.assert_allclose(
        dense(scaled) / unit, dense(fit_cp(indices, values, shape, rank=3)), atol=1e-6
    )


def test_a_large_mean_does_not_hide_the_structure():
    case = plant((30, 20, 15), 2, 0.3, 0.1)
    indices, values, shape = case.cells
    assert case.error(dense(fit_cp(indices, values + 1000, shape, rank=3)) - 1000) < 0.06


def test_a_matrix_matches_its_singular_value_decomposition():
    matrix = plant((15, 10, 1), 2, noise=0.1).noisy[..., 0]
    cells = np.argwhere(np.ones(matrix.shape))
    left, singular, right = np.linalg.svd(matrix)
    cp = fit_cp(cells, matrix.ravel(), matrix.shape, rank=2, shrink=False)
    best = left[:, :2] * singular[:2] @ right[:2]
    np.testing.assert_allclose(cp.predict(cells), best.ravel(), atol=1e-3)


@pytest.mark.parametrize("constant", [0.0, 1.0, -7.5])
@pytest.mark.parametrize("rank", [None, 3])
def test_a_constant_is_predicted_everywhere(constant, rank):
    cp = fit_cp([[0, 0, 0], [1, 2, 1], [3, 1, 1]], [constant] * 3, (5, 4, 3), rank)
    np.testing.assert_allclose(dense(cp), constant)


def test_nan_and_masked_values_are_missing_and_zero_is_observed():
    case = plant((10, 6, 5), 2, 0.7, 0.1)
    everywhere, shape = np.argwhere(np.ones(case.mask.shape)), case.mask.shape
    expected = dense(fit_cp(*case.cells, rank=2))
    masked = np.ma.array(case.noisy, mask=~case.mask).ravel()
    for values in (masked, masked.filled(np.nan)):
        np.testing.assert_array_equal(dense(fit_cp(everywhere, values, shape, 2)), expected)
    assert not np.allclose(
        dense(fit_cp(everywhere, masked.filled(0), shape, 2)), expected, atol=0.1
    )


def test_rows_with_few_cells_or_none_are_drawn_to_the_population():
    case = plant((40, 8, 10), 3, 0.7, 0.3, positive=True)
    case.mask[:2] = case.mask[:, :, 4] = False
    case.mask[1, 0, 0] = True
    found = dense(fit_cp(*case.cells, rank=3))
    np.testing.assert_allclose(found[0], found[1:].mean(axis=0))
    np.testing.assert_allclose(found[:, :, 4], np.delete(found, 4, axis=2).mean(axis=2))
    assert np.abs(found[1] - found[0]).mean() < 1


def test_memory_follows_the_cells_and_not_the_grid():
    rng = np.random.default_rng(0)
    shape = (10_000, 10_000, 1000)
    cells, values = rng.integers(shape, size=(5000, 3)), rng.normal(5, 1, 5000)
    fit_cp(cells[:9], values[:9], shape, rank=1)
    tracemalloc.start()
    cp = fit_cp(cells, values, shape, rank=2, restarts=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert cp.predict(rng.integers(shape, size=(500, 3))).mean() == pytest.approx(5, abs=0.2)


def test_a_large_fit_is_the_same_on_any_number_of_threads(monkeypatch):
    case = plant((1000, 30, 40), 3, 0.1, 0.3)
    fits = []
    for threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        fits.append(dense(fit_cp(*case.cells, rank=3, seed=5)))
    np.testing.assert_array_equal(*fits)
    assert case.error(fits[0]) < 0.06


@given(
    st.lists(
        st.tuples(st.tuples(*[st.integers(0, 3)] * 3), st.sampled_from([0, 1, -2.5, 1e-9, 1e12])),
        min_size=1,
        max_size=30,
    ),
    st.integers(1, 6),
    st.booleans(),
)
def test_any_cells_give_finite_unit_factors_in_order_of_weight(cells, rank, shrink):
    cp = fit_cp(*zip(*cells, strict=True), (4, 4, 4), rank, shrink=shrink, restarts=2)
    assert np.isfinite(dense(cp)).all()
    assert (np.diff(cp.weights, append=0) <= 0).all()
    for factor in cp.factors:
        np.testing.assert_allclose(np.linalg.norm(factor, axis=0), np.ones(rank))


GOOD = {"indices": [[0, 0, 0], [1, 1, 1]], "values": [1, 2], "shape": (2, 2, 2), "rank": 1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"indices": [[0, 0, 0], [1, 2, 1]]}, r"indices\[1, 1\] is 2.*0 to 1"),
        ({"indices": [[0, 0, -1], [1, 1, 1]]}, r"indices\[0, 2\] is -1"),
        ({"indices": [[0, 0.5, 0], [1, 1, 1]]}, "whole numbers"),
        ({"indices": [[0, 1], [0, 1], [0, 1]]}, r"shape \(cells, 3\)"),
        ({"indices": [[0, 0, 0], [1]]}, "array of numbers"),
        ({"values": [1]}, "one number for each"),
        ({"values": [1, np.inf]}, r"values\[1\] is inf"),
        ({"values": ["a", "b"]}, "real numbers"),
        ({"values": [np.nan, None]}, "no cell is observed"),
        ({"indices": [], "values": []}, "no cell is observed"),
        ({"shape": 8}, "two or three sizes"),
        ({"shape": (2, 2, 10**12)}, r"shape\[2\]"),
        ({"rank": 0}, "rank must be"),
        ({"rank": 1.5}, "rank must be"),
        ({"restarts": 0}, "restarts must be"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(FlowbandError, match=message):
        fit_cp(**GOOD | change)


def test_predict_refuses_a_cell_outside_the_tensor():
    with pytest.raises(FlowbandError, match=r"indices\[0, 2\] is 2"):
        fit_cp(**GOOD).predict([[0, 0, 2]])
