"""CP decomposition: known answers, and speed beside TensorLy at equal held-out error."""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from functools import partial

import numpy as np
from tensorly.decomposition import parafac

from benchmarks.harness import Figure, run, side_by_side
from flowband.tensor import fit_cp
from tests.tensor.planted import plant, whole

WAYS = {"own": ", tuned", "told": ", told when to stop", "default": ", its defaults"}
RANK, NOISE = 4, 0.3
EQUAL = 1.01
"""TensorLy's held-out error counts as equal once it is within 1% of Flowband's."""


def amino(data):
    if data is None:
        return
    tensor = np.load(data / "raw" / "amino.npz")["X"]
    cells = np.argwhere(np.ones(tensor.shape))
    fits = [fit_cp(cells, tensor.ravel(), tensor.shape, rank=3, seed=seed) for seed in range(5)]
    misses = [np.linalg.norm(cp.predict(cells) - tensor.ravel()) for cp in fits]
    fit = 1 - max(misses) / np.linalg.norm(tensor)
    yield Figure("amino, rank 3: fit, worst of 5 seeds", fit, 0.97495, detail=f"{fit:.6f}")


def recovery(_):
    for positive in (False, True):
        cases = [plant((30, 20, 15), RANK, 0.2, 0.1, 15_000 + n, positive) for n in range(100)]
        found = [case.congruence(fit_cp(*case.cells, RANK).factors) for case in cases]
        yield Figure(
            f"{_kind(positive)} factors, 80% missing: share recovered",
            np.mean(np.array(found) > 0.95),
            at_least=0.95,
            detail=f"congruence of the worst component: median {np.median(found):.4f}",
        )
        chosen = [fit_cp(*case.cells).rank for case in cases[:20]]
        yield Figure("  share whose rank cross-validation finds", np.mean(np.equal(chosen, RANK)))


def speed_small(_):
    yield from _race((32, 8, 11), 0.7, problems=5, rounds=5, target=5)


def speed_large(_):
    yield from _race((1000, 30, 40), 0.1, problems=1, rounds=1, target=50)


def speed_first_call(_):
    program = "from flowband.tensor import fit_cp; fit_cp([[0, 0], [1, 1]], [1, 2], (2, 2), 1)"
    with tempfile.TemporaryDirectory() as cache:
        for state in ("compiling", "from the disk cache"):
            start = time.perf_counter()
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run([sys.executable, "-c", program], env=environment, check=True)
            yield Figure(f"new process and first fit_cp, {state} (s)", time.perf_counter() - start)


def _race(shape, observed, problems, rounds, target):
    """fit_cp with its defaults, against TensorLy run in three ways.

    `own` stops by TensorLy's own rule, at the loosest tolerance that gives an equal error. `told`
    stops at the first iteration that does, which no user could know. Both take their quickest
    setting for each problem. `default` is TensorLy as it comes, on the small tensor alone.
    """
    for positive in (False, True):
        seconds, raced = defaultdict(float), 0
        for seed in range(problems + 2):
            case = plant(shape, RANK, observed, NOISE, 17_000 + seed, positive)
            ours = partial(fit_cp, *case.cells, RANK)
            cp = ours()
            goal = EQUAL * _held_out_error(case, cp.weights, cp.factors)
            if len(rivals := _quickest_rivals(case, goal)) < 2:
                continue
            seconds["ours"] += side_by_side({"ours": ours})["ours"]
            for way, rival in rivals.items():
                seconds[way] += side_by_side({way: rival}, rounds=rounds)[way]
            if rounds > 1:
                plain = partial(parafac, case.noisy * case.mask, RANK, mask=case.mask * 1.0)
                seconds["default"] += side_by_side({"default": plain}, rounds=rounds)["default"]
            if (raced := raced + 1) == problems:
                break
        if missed := seed + 1 - raced:
            yield Figure("problems left out, where TensorLy never reached an equal error", missed)
        name = f"{' x '.join(map(str, shape))}, {_kind(positive)}: times TensorLy"
        ms = {way: f"{1e3 * total / raced:.1f} ms" for way, total in seconds.items()}
        for way in filter(seconds.__contains__, WAYS):
            bound = target if way == "own" else None
            detail = f"{ms['ours']} against {ms[way]}"
            yield Figure(name + WAYS[way], seconds[way] / seconds["ours"], bound, detail=detail)


def _quickest_rivals(case, goal):
    filled = np.where(case.mask, case.noisy, case.noisy[case.mask].mean())
    masked = partial(parafac, filled, RANK, mask=case.mask * 1.0, svd_mask_repeats=1, tol=1e-15)
    quickest = {}
    for init, linesearch, seed in [("random", True, 0), ("svd", True, 0), ("random", False, 1)]:
        rival = partial(masked, init=init, linesearch=linesearch, random_state=seed)
        patience = max((seconds for seconds, _ in quickest.values()), default=np.inf)
        for way, seconds, iterations in _stops(rival, case, goal, patience):
            if way not in quickest or seconds < quickest[way][0]:
                quickest[way] = seconds, partial(rival, n_iter_max=iterations)
    return {way: rival for way, (_, rival) in quickest.items()}


def _stops(rival, case, goal, patience):
    """When one run is first good enough, and first so as a tolerance of 1e-3, 1e-4... ends it."""
    stops, fits, tolerances = {}, [], [10.0**-power for power in range(3, 9)]
    clock = [time.perf_counter()]

    def watch(cp, fit):
        spent = time.perf_counter() - clock[0]
        fits.append(fit)
        ends = False
        while len(fits) > 2 and tolerances and abs(fits[-2] - fit) < tolerances[0]:
            ends = bool(tolerances.pop(0))
        if ("told" not in stops or ends) and _held_out_error(case, *cp) <= goal:
            for way in ("told", "own")[: 1 + ends]:
                stops.setdefault(way, (way, spent, len(fits) - 1))
        clock[0] = time.perf_counter() - spent
        return "own" in stops or not tolerances or spent > patience

    rival(n_iter_max=300, callback=watch)
    return stops.values()


def _held_out_error(case, weights, factors):
    """Over the hidden cells of the first hundred players, which is plenty and keeps this quick."""
    misses = whole(weights, [factors[0][:100], *factors[1:]]) - case.noisy[:100]
    return np.sqrt(np.mean(misses[~case.mask[:100]] ** 2))


def _kind(positive):
    return "positive" if positive else "normal"


if __name__ == "__main__":
    run(amino, recovery, speed_small, speed_large, speed_first_call)
