"""Trains the correction, and keeps it only as far as held-out players bear it out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flowband.core.progress import Progress
from flowband.fitting.skill.priors import X
from flowband.tailoring.filter.correction import NO_NETWORK, Network
from flowband.tailoring.filter.layout import INPUTS, PREDICTOR
from flowband.tailoring.scale import Scale

Singles = NDArray[np.float32]


class Examples(NamedTuple):
    """Rows of inputs, with the standard outcome and the attempts of each."""

    inputs: Singles
    outcomes: Singles
    weights: Singles


def fit_network(
    scale: Scale, examples: Examples, held_out: int, rng: np.random.Generator, progress: Progress
) -> Network:
    """The first `held_out` examples belong to players of their own, and only judge."""
    inputs = examples.inputs
    some = inputs[:: len(inputs) // 20_000 + 1]
    lows, highs, centre, spread = some.min(0), some.max(0), some.mean(0), some.std(0)
    used = np.flatnonzero(spread > 1e-4)
    spread = np.maximum(spread, X.get("minsd", 0.2))
    x = np.ones((len(inputs), len(used) + 1), np.float32)
    x[:, :-1] = (inputs[:, used] - centre[used]) / spread[used]
    base, y, w = inputs[:, PREDICTOR].copy(), examples.outcomes, examples.weights
    units, batch = X.get("units", 32), X.get("nb", 512)
    size = x.shape[1] * units
    theta = np.zeros(size + units, np.float32)
    inner, outer = theta[:size].reshape(-1, units), theta[size:]
    inner[:] = rng.normal(0, X.get("ni", 0.7) / np.sqrt(x.shape[1]), inner.shape)
    g = np.zeros_like(theta); m = g.copy(); v = g.copy()
    n = len(x) - held_out
    steps = int(np.clip(X.get("nep", 12) * n / batch, 150, X.get("ns", 2500)))
    decay = X.get("wd", 30.0) / n
    for step in range(steps):
        rows = rng.integers(held_out, len(x), batch)
        xb = x.take(rows, axis=0)
        hidden = np.maximum(xb @ inner, 0)
        error = (_expected(scale, base[rows] + hidden @ outer) - y[rows]) * w[rows] / batch
        g[size:] = error @ hidden
        g[:size] = ((xb.T @ ((hidden > 0) * error[:, None])) * outer).ravel()
        g += decay * theta * (step > 30)
        m += 0.1 * (g - m)
        v += max(0.01, 1 / (step + 1)) * (g * g - v)
        theta -= X.get("nlr", 0.01) * min(1, 1.5 * (1 - step / steps)) * m / (np.sqrt(v) + 1e-8)
    shift = np.maximum(x[:held_out] @ inner, 0) @ outer
    b, yy, ww = base[:held_out], y[:held_out], w[:held_out]
    from flowband.fitting.skill.losses import row_losses
    trusts = np.linspace(0, 1, 6)
    ls = [row_losses(_expected(scale, b + t * shift).astype(float), yy, scale.bounded) @ ww for t in trusts]
    trust = trusts[np.argmin(ls)] if held_out else 1
    if X.get("v"): print("trust", trust, end=" ")
    weights = np.zeros((units, INPUTS))
    weights[:, used] = inner[:-1].T / spread[used]
    biases = inner[-1] - weights @ centre
    return Network(lows.tolist(), highs.tolist(), weights.ravel().tolist(), biases.tolist(), (outer * trust).tolist(), 0.0)


def _expected(scale: Scale, predictor: Singles) -> Singles:
    if scale.bounded:
        return 0.5 + 0.5 * np.tanh(0.5 * predictor)
    return predictor
