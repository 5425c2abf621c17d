"""Carries a player from one fit of a game to the next.

Weights mean nothing under another model, but what was expected of the player does. A save holds
that for each factor, with its uncertainty, and the new model takes it as a measurement.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from flowband.core.arrays import Array
from flowband.tuning.estimate import Estimate
from flowband.tuning.priors import learning_order, link


def summarize(estimate: Estimate, column: Array) -> dict[str, Any]:
    network, beliefs = estimate.network, estimate.beliefs
    expected, variance = _expected(estimate, column)[network.factor_rows], estimate.variance()
    return {
        name: {
            "kind": factor.kind,
            "expected": float(expected[index]),
            "spread": math.sqrt(variance[index]) * float(estimate.units[index]),
            "noise": math.sqrt(beliefs.noise[index]) * float(estimate.units[index]),
            "seen": float(beliefs.seen[index]),
        }
        for index, (name, factor) in enumerate(network.game.factors.items())
        if beliefs.seen[index]
    }


def take_up(estimate: Estimate, column: Array, summary: Mapping[str, Any]) -> None:
    """Move a new player's belief to agree with the summary, causes before their effects."""
    network, beliefs = estimate.network, estimate.beliefs
    for name in learning_order(network.game):
        known, factor = summary.get(name), network.game.factors[name]
        if known is None or known["kind"] != factor.kind:
            continue
        index = network.factors.index(name)
        if network.equations[index].settling:
            estimate.units[index] = abs(known["expected"]) + known["noise"] or 1.0
        unit = estimate.units[index]
        features = network.features(network.averaged_terms(_expected(estimate, column)))[index]
        gain = beliefs.covariance[index] @ features
        variance = gain @ features + 1e-12
        wanted = link(factor.kind, known["expected"] / unit)
        if bend := network.equations[index].bend:
            wanted = float(np.interp(wanted, bend.points() + bend.values, bend.points()))
        borrowed = np.broadcast_to(estimate.borrowed(), len(network.factors))[index]
        miss = wanted - borrowed - beliefs.mean[index] @ features
        # The summary already holds a prior, so it replaces this one along the line, a little
        # loosened because the two fits differ.
        kept = min(1.5 * (known["spread"] / unit) ** 2 / variance, 1.0)
        if network.straight_logs is not None:
            miss -= 0.5 * kept * variance * network.straight_logs[index]
        beliefs.mean[index] += gain * miss / variance
        beliefs.covariance[index] -= np.outer(gain, gain) * (1.0 - kept) / variance
        beliefs.seen[index] = known["seen"]
        if network.equations[index].source != "fitted":
            beliefs.noise[index] = (known["noise"] / unit) ** 2
        estimate.anchor[index] = features


def _expected(estimate: Estimate, column: Array) -> Array:
    values = column[:, None].copy()
    return estimate.network.expect(values, estimate.weights_in({}), estimate.units)[:, 0]
