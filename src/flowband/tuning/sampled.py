"""A simulated player drawn from a causal model, for trials when there is no game to play."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from flowband.core.arrays import Array
from flowband.tuning.description import Factor
from flowband.tuning.equations import Noise
from flowband.tuning.inputs import possible_range
from flowband.tuning.network import LEVEL, NO_UNIT

if TYPE_CHECKING:
    from flowband.tuning.model import CausalModel

_WIDEST_LEVEL = 1.5
"""Caps the spread of a level that the description left wide open, which no real players have."""


class SampledPlayer:
    def __init__(self, model: "CausalModel", rng: np.random.Generator) -> None:
        self.model, self._rng, self._plays = model, rng, 0.0
        network = model.network
        covariance = network.typical_covariance.copy()
        covariance[:, LEVEL, LEVEL] = np.minimum(covariance[:, LEVEL, LEVEL], _WIDEST_LEVEL**2)
        drawn = [
            rng.multivariate_normal(mean, spread, check_valid="ignore")
            for mean, spread in zip(network.typical_weights, covariance, strict=True)
        ]
        self._weights = np.maximum(drawn, network.least_weights)
        if network.borrows is not None:
            forms = self._weights[:, LEVEL] - network.typical_weights[:, LEVEL]
            self._weights[:, LEVEL] += network.borrows @ forms
        self._units = np.where(network.units > NO_UNIT, network.units, 1.0)
        self.traits = {
            name: str(rng.choice(given.choices))
            for name, given in model.game.traits.items()
            if given.choices
        }

    def expected(
        self, settings: Mapping[str, Any], context: Mapping[str, Any] | None = None
    ) -> dict[str, float]:
        values = self._column(settings, context)
        self.model.network.expect(values, self._weights, self._units)
        return self.model.named_nodes(values[:, 0])

    def play(
        self, settings: Mapping[str, Any], context: Mapping[str, Any] | None = None
    ) -> dict[str, float]:
        """One round's factors, with each count's exposure. The player then drifts a little."""
        model, network = self.model, self.model.network
        values, known = self._column(settings, context), np.zeros(len(network.factors))
        observed = {}
        for layer in network.whole.layers:
            network.expect(values, self._weights, self._units, known=known)
            for index, row in zip(layer.equations, layer.rows, strict=True):
                name = network.factors[index]
                factor, noise = model.game.factors[name], model.equations[name].noise
                length = (model.round_length or 1.0) if factor.exposure else 1.0
                drawn = draw(factor, noise, values[row] * length, self._units[index], self._rng)
                observed[name] = float(drawn[0])
                observed |= {factor.exposure: length} if factor.exposure else {}
                values[row], known[index] = observed[name] / length, 1.0
        self._weights[:, LEVEL] += self._rng.normal(0.0, np.sqrt(network.rules.drift))
        self._plays += 1.0
        return observed

    def _column(self, settings: Mapping[str, Any], context: Mapping[str, Any] | None) -> Array:
        model = self.model
        givens = model.given_values(model.inputs.givens(context or {}, "context"), self.traits)
        row = [*model.knob_values(settings, model.initial_values), *givens, self._plays]
        return np.array(row + model.blank_nodes)[:, None]


def draw(factor: Factor, noise: Noise, mean: Array, unit: float, rng: np.random.Generator) -> Array:
    """One play for each expected value."""
    if factor.kind == "binary":
        return (rng.random(mean.shape) < mean).astype(float)
    if factor.kind == "count":
        excess = noise.dispersion + (noise.variance - 1.0) / np.maximum(mean, 1e-9) + 1e-9
        drawn = rng.poisson(np.minimum(rng.gamma(1 / excess, mean * excess), 1e15)).astype(float)
    elif factor.kind == "positive":
        drawn = mean * rng.lognormal(-noise.variance / 2, noise.variance**0.5, mean.shape)
    else:
        drawn = rng.normal(mean, unit * noise.variance**0.5)
    plays: Array = np.clip(drawn, *possible_range(factor))
    return plays
