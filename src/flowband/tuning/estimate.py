"""What the tuner believes about one player, across all of a game's equations."""

import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from flowband.core.arrays import Array
from flowband.tuning.description import Value
from flowband.tuning.filter import Beliefs, Update, learn
from flowband.tuning.network import LEVEL, NO_UNIT, POOLED, Network

SETTLING_OBSERVATIONS = 8.0
DOUBT = 0.7
"""A cause of unknown sign is ignored while its weight is within this many deviations of zero."""


class Estimate:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.beliefs = network.prior()
        self.units = network.units.copy()
        self.anchor = np.zeros_like(self.beliefs.mean)
        """The features of each equation's last observation, where the belief is surest."""
        self.anchor[:, LEVEL] = 1.0
        self.plays = 0.0
        self.met: dict[str, Value | None] = {}
        """For each context of unsure effect, the value that the belief has learned about."""

    def learn(
        self, values: Array, present: Array, exposure: Array, rounds: Any, gaps: bool = True
    ) -> Update:
        """Take one observation. Without `gaps`, each factor that is present has all its causes.

        An absent factor's value is 0, and its expected value stands in for it as a cause.
        """
        network, observed, blur = self.network, values[self.network.factor_rows], None
        if gaps:
            values, known = values.copy(), np.ones_like(values)
            known[network.factor_rows] = present
            network.expect(values[:, None], self.beliefs.mean, self.units, known=present)
            unseen = 1.0 - known[network.observed_terms.main.source]
            terms = network.observed_terms(values)
            terms = terms + unseen * (network.averaged_terms(values) - terms)
            blur = network.features(unseen * network.blur).sum(axis=1)
        else:
            network.fill_derived(values, network.derived_order)
            terms = network.observed_terms(values)
        if network.settling is not None:
            self._settle(observed, present * network.settling)
        features = network.features(terms)
        if network.borrows is not None:
            features[:, POOLED] += self.borrowed()
            borrowed = self._borrowed_doubt(np.square(network.borrows), present, rounds)
            blur = borrowed if blur is None else blur + borrowed
        self.anchor = np.where(present[:, None], features, self.anchor)
        self.plays += rounds
        scaled = observed / self.units
        elapsed = present if isinstance(rounds, float) and rounds == 1.0 else present * rounds
        return learn(
            self.beliefs, network.rules, features, scaled, exposure, present, elapsed, blur
        )

    def borrowed(self) -> Array | float:
        """What each equation takes from how far the player is from typical in the others."""
        network = self.network
        if network.borrows is None:
            return 0.0
        departure = self.beliefs.mean - network.typical_weights
        taken: Array = network.borrows @ np.vecdot(departure, self.anchor * network.form_slots)
        return taken

    def weights(self, daring: float = 0.0) -> Array:
        """The weights to decide by, which agree with the belief at the last settings played.

        A weight that has strayed towards the wrong sign would steer the wrong way, and one that is
        mostly noise would steer at random. `daring` adds that many deviations to the latter.
        """
        network, mean = self.network, self.beliefs.mean
        trusted = np.maximum(mean, network.least_weights)
        if network.unsigned is not None:
            spread = np.sqrt(np.abs(self.beliefs.covariance.diagonal(axis1=1, axis2=2)))
            doubted = np.where(np.abs(mean) < DOUBT * spread, network.unsigned, 0.0)
            trusted = trusted + doubted * (daring * spread - trusted)
        trusted[:, LEVEL] += np.vecdot(mean - trusted, self.anchor)
        if network.borrows is not None:
            trusted[:, LEVEL] += self.borrowed()
        if network.straight_logs is not None:
            # On a log scale the belief's mean lies above its median.
            lift = 0.5 * np.minimum(self.variance(), 1.0) * network.straight_logs
            trusted[:, LEVEL] += np.where(self.beliefs.seen > 0, lift, 0.0)
        return trusted

    def variance(self) -> Array:
        """How unsure each equation is, at the last settings played."""
        variances: Array = np.abs(
            np.vecdot(np.matvec(self.beliefs.covariance, self.anchor), self.anchor)
        )
        return variances

    def meet(self, context: Mapping[str, Value | None]) -> None:
        """Forget what was learned about a context that has now changed."""
        beliefs, typical = self.beliefs, self.network.typical_covariance
        for name, equation, slot in self.network.passing:
            if self.met.get(name) != context.get(name):
                beliefs.mean[equation, slot] = self.anchor[equation, slot] = 0.0
                beliefs.covariance[equation, slot] = beliefs.covariance[equation, :, slot] = 0.0
                beliefs.covariance[equation, slot, slot] = typical[equation, slot, slot]
        self.met = {name: context.get(name) for name, _, _ in self.network.passing}

    def weights_in(self, context: Mapping[str, Value | None], daring: float = 0.0) -> Array:
        weights = self.weights(daring)
        for name, equation, slot in self.network.passing:
            if self.met.get(name) != context.get(name):
                weights[equation, slot] = 0.0
        return weights

    def rest(self, breaks: float) -> None:
        """Grow less sure over a gap as long as `breaks` shortest breaks."""
        share = min(0.05 * math.log(1.0 + breaks), 0.5)
        beliefs = self.beliefs
        beliefs.covariance += share * (self.network.typical_covariance - beliefs.covariance)
        beliefs.run = beliefs.run * 0.0

    def to_data(self) -> dict[str, Any]:
        lower = np.tril_indices(self.network.width)
        beliefs = {field.name: getattr(self.beliefs, field.name) for field in fields(Beliefs)}
        beliefs["covariance"] = self.beliefs.covariance[:, lower[0], lower[1]]
        arrays = {**beliefs, "units": self.units, "anchor": self.anchor}
        return {name: array.tolist() for name, array in arrays.items()} | {"met": self.met}

    def restore(self, data: Mapping[str, Any]) -> None:
        rows, columns = np.tril_indices(self.network.width)
        for field in fields(Beliefs):
            array = getattr(self.beliefs, field.name)
            if field.name == "covariance":
                array[:, rows, columns] = array[:, columns, rows] = data["covariance"]
            else:
                array[:] = data[field.name]
        self.units[:], self.anchor[:] = data["units"], data["anchor"]
        self.met = dict(data["met"])

    def _borrowed_doubt(self, squares: Array, present: Array, rounds: Any) -> Array:
        """The variance that borrowing adds. Where a lender is absent, the level must learn it."""
        beliefs, absent = self.beliefs, 1.0 - present
        unsure = beliefs.covariance[:, LEVEL, LEVEL]
        doubt: Array = squares @ (unsure * present)
        at_first = np.where(beliefs.seen > 0, 0.0, squares @ (unsure * absent))
        drift = squares @ (self.network.rules.drift * absent) * rounds
        beliefs.covariance[:, LEVEL, LEVEL] = unsure + (at_first + drift) * present
        return doubt

    def _settle(self, observed: Array, settling: Array) -> None:
        """Take a factor's unit from the size of its first few values, keeping its level."""
        seen = self.beliefs.seen
        share = settling * np.where(seen < SETTLING_OBSERVATIONS, 1.0, 0.0) / (seen + 2.0)
        guessed = np.where(self.units > NO_UNIT, 1.0, 0.0)
        size = np.where(guessed > 0, np.minimum(np.abs(observed), 10 * self.units), abs(observed))
        share = np.where(guessed > 0, share, settling)
        units = np.maximum(self.units + share * (size - self.units), NO_UNIT)
        self.beliefs.mean[:, LEVEL] *= self.units / units
        self.units = units
