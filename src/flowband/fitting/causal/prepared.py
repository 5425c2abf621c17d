"""A game's log as the regressions read it: every cause as a whole column, and usable rows."""

from collections.abc import Collection

import numpy as np

from flowband.core.arrays import Array, Mask
from flowband.fitting.adaptive import follows_results
from flowband.fitting.causal.design import Design, make_design
from flowband.fitting.causal.rows import Rows, Series
from flowband.fitting.counted_rows import CountedRows, checksums
from flowband.fitting.game_columns import GameColumns
from flowband.runtime.tuner.learning import MOST_ROUNDS_AT_ONCE
from flowband.runtime.tuner.likelihood import link_outcome
from flowband.runtime.tuner.tables import KINDS
from flowband.tuning.description import Factor
from flowband.tuning.equations.forms import PLAYS, Equations, previous
from flowband.tuning.equations.priors import root_signs

FEWEST_ROWS = 8


class PreparedLog:
    def __init__(
        self, columns: GameColumns, earlier: Equations | None, measured: Collection[str] = ()
    ) -> None:
        """What is usual stays as the `earlier` equations have it. Their logs `measured` these."""
        self.columns, self.game = columns, columns.game
        self.adaptive = follows_results(columns)
        self.owners = columns.log.owners.astype(np.intp)
        self.causes = dict(columns.values)
        self.usual = dict(earlier.usual) if earlier else {}
        for name, given in self.game.givens.items():
            known = self.causes[name][~np.isnan(self.causes[name])]
            if given.type == "float" and len(known):
                self.usual.setdefault(name, float(np.median(known)))
            typical = len(given.choices) if given.type == "choice" else self.usual.get(name, 0.0)
            self.causes[name] = np.nan_to_num(self.causes[name], nan=typical)
        self.round_length, self.rounds = _rounds(columns, earlier.round_length if earlier else None)
        before, starts = self.rounds.cumsum() - self.rounds, columns.log.starts
        self.causes[PLAYS] = before - before[starts[:-1]].repeat(np.diff(starts))
        self.usual.setdefault(PLAYS, float(np.median(self.causes[PLAYS])))
        self.measured = set(measured) | {
            name for name, each in columns.values.items() if np.isfinite(each).sum() >= FEWEST_ROWS
        }
        self.signs = {
            name: root_signs(self.game, name, self.measured) for name in self.game.factors
        }
        self._units = {
            name: _unit(factor, self.causes[name]) for name, factor in self.game.factors.items()
        }
        for name in self.game.factors:
            self.use_unit(name, self._units[name])

    def use_unit(self, name: str, unit: float) -> None:
        """Model a factor in multiples of this."""
        self._units[name], factor = unit, self.game.factors[name]
        if factor.persists:
            values = self.causes[name]
            linked = np.vectorize(link_outcome)(KINDS.index(factor.kind), values / unit)
            follows = (np.diff(self.owners, prepend=-1) == 0) & ~np.isnan(np.roll(values, 1))
            self.causes[previous(name)] = np.where(follows, np.roll(linked, 1), np.nan)

    def usable(self, name: str) -> Mask:
        needed = [name, *self.signs[name]]
        if self.game.factors[name].persists:
            needed.append(previous(name))
        usable: Mask = np.logical_and.reduce([~np.isnan(self.causes[each]) for each in needed])
        return usable

    def rows(self, name: str) -> Rows:
        return Rows.of(self.owners, self.usable(name))

    def series(self, name: str) -> Series:
        factor, usable, values = self.game.factors[name], self.usable(name), self.causes[name]
        exposure = self.columns.exposure.get(name, np.ones(len(usable)))
        counted = factor.kind == "count" and usable.any()
        clump = _lump((values * exposure)[usable]) if counted else 1.0
        return Series(name, factor, usable, values, exposure, self._units[name], clump)

    def design(self, name: str) -> Design:
        # A mediator that is measured with noise hides part of a knob's effect, so each knob
        # upstream may also act directly, where the log clearly calls for it.
        signs, rows = self.signs[name], self.rows(name)
        sides = [
            knob
            for knob in self.game.influences(name)
            if knob in self.game.knobs
            and knob not in signs
            and not np.isnan(self.causes[knob][rows.indices]).any()
        ]
        return make_design(self.game, name, signs, self.causes, rows, sides)


def counted_rows(columns: GameColumns) -> CountedRows:
    """By the first target and one knob, so that a signal may be added to a log's old rows."""
    log, game = columns.log, columns.game
    players = checksums(log.players).repeat(np.diff(log.starts))
    numeric = [columns.values[name] for name, knob in game.knobs.items() if not knob.choices]
    aimed = columns.values[game.target.factor]
    return CountedRows.of(log.starts, log.times, [players], aimed, *numeric[:1])


def _rounds(columns: GameColumns, usual: float | None) -> tuple[float | None, Array]:
    """A usual row's duration, if counts have one, and each row's length in such rounds."""
    for exposure in columns.exposure.values():
        if np.isfinite(exposure).any():
            usual = usual or float(np.nanmedian(exposure))
            return usual, np.minimum(np.nan_to_num(exposure / usual, nan=1.0), MOST_ROUNDS_AT_ONCE)
    return usual, np.ones(len(columns.log))


def _lump(counts: Array) -> float:
    """The size of the smallest usual lump, for a count that is either 0 or many, such as damage."""
    lumpy = 0.05 < np.mean(counts == 0) < 1
    return max(float(np.quantile(counts[counts > 0], 0.05)), 1.0) if lumpy else 1.0


def _unit(factor: Factor, values: Array) -> float:
    """For a real factor, a standard deviation that a few wild values do not sway."""
    values = values[~np.isnan(values)]
    if factor.kind != "real" or not len(values):
        return 1.0
    low, high = np.quantile(values, [0.05, 0.95], method="nearest")
    return float(np.clip(values, 2 * low - high, 2 * high - low).std() or values.std() or 1.0)
