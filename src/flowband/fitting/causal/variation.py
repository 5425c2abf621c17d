"""Learns how much players differ, how noisy a play is, and how fast players change."""

from collections.abc import Callable, Sequence

import numpy as np

from flowband.core.arrays import Array
from flowband.fitting.causal.sweep import Population
from flowband.tuning.equations import Noise, Shape
from flowband.tuning.network import FIRST_PERSONAL, LEVEL

# Each parameter's prior mean and deviation, on the log scale unless it is a slant or log odds.
# A slant ties a weight to the level: weak players may feel a knob more, or learn faster.
_SHARED = {
    "level": (-0.7, 1.5),
    "all weights": (-2.0, 1.0),
    "each weight": (-2.0, 1.0),
    "weight slant": (0.0, 0.2),
    "practice": (-2.0, 1.2),
    "practice slant": (0.0, 0.4),
    "drift": (-3.3, 1.2),
    "jump": (-2.0, 0.8),
    "memory": (1.6, 0.6),
}
_MEASURED = {"variance": (-1.0, 5.0), "confidence": (3.5, 1.0)}
_BY_KIND = {
    "real": _MEASURED,
    "positive": _MEASURED,
    "count": {"dispersion": (-2.8, 1.5), "clump": (-2.5, 2.5)},
    "binary": {},
}
_NUDGE = 1e-4
_STRIDES = np.array([0.3, 1.0, 2.5])


class Variation:
    """The parameters of a `Population`, improved one scoring step at a time."""

    def __init__(self, kind: str, weights: int) -> None:
        """A belief has the level, the pooled slot, `weights` causes, and last the practice."""
        priors = _SHARED | _BY_KIND[kind]
        self._names = list(priors)
        self._centre, self._spread = np.array(list(priors.values())).T
        self._values = self._centre.copy()
        self._width = FIRST_PERSONAL + weights + 1

    def population(self, bend: Shape | None = None, values: Array | None = None) -> Population:
        raw = dict(
            zip(self._names, (self._values if values is None else values).tolist(), strict=True)
        )
        size = {name: float(np.exp(value)) for name, value in raw.items()}
        weights = slice(FIRST_PERSONAL, -1)
        skill, together, own = np.zeros((3, self._width))
        skill[LEVEL], skill[weights] = size["level"], raw["weight slant"]
        skill[-1] = raw["practice slant"] * size["level"]
        together[weights], own[weights] = size["all weights"], size["each weight"]
        own[-1] = size["practice"]
        noise = Noise(
            variance=size.get("variance", 1.0 + size.get("clump", 0.0)),
            confidence=size.get("confidence", 200.0),
            dispersion=size.get("dispersion", 0.0),
            drift=size["drift"] ** 2,
            jump=size["jump"],
            memory=size["memory"] / (1.0 + size["memory"]),
        )
        covariance = np.outer(skill, skill) + np.outer(together, together) + np.diag(own**2)
        return Population(covariance, noise, bend)

    def improve(
        self, log_chances: Callable[[Sequence[Population]], Array], bend: Shape | None
    ) -> float:
        """One step of Berndt, Hall, Hall and Hausman's method. Gives the log posterior gained."""
        nudged = self._values + _NUDGE * np.eye(len(self._values) + 1, len(self._values), -1)
        chances = log_chances([self.population(bend, values) for values in nudged])
        scores = np.clip((chances[:, 1:] - chances[:, :1]) / _NUDGE, -50.0, 50.0)
        gradient = scores.sum(axis=0) - (self._values - self._centre) / self._spread**2
        scores -= scores.mean(axis=0)
        step = np.linalg.solve(scores.T @ scores + np.diag(self._spread**-2.0), gradient)
        tried = self._values + np.clip(
            _STRIDES[:, None] * step / max(1.0, np.abs(step).max()), -2, 2
        )
        tried = np.clip(tried, -14.0, 8.0)
        totals = log_chances([self.population(bend, values) for values in tried]).sum(axis=0)
        gains = (
            totals + self._log_prior(tried) - chances[:, 0].sum() - self._log_prior(self._values)
        )
        if not gains.max() > 0:
            return 0.0
        self._values = tried[gains.argmax()]
        return float(gains.max())

    def _log_prior(self, values: Array) -> Array:
        densities: Array = -0.5 * (((values - self._centre) / self._spread) ** 2).sum(axis=-1)
        return densities
