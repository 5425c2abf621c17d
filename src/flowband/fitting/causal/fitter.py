"""Fits a game's factors in causal order, and gathers what is to be said of them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from flowband.core.arrays import Array, Mask
from flowband.fitting.causal import refit, sharing
from flowband.fitting.causal.assembling import assemble
from flowband.fitting.causal.averaging import averaged_term
from flowband.fitting.causal.design import Design
from flowband.fitting.causal.effects import Effect, all_effects, contradicts
from flowband.fitting.causal.history import KeptGroup
from flowband.fitting.causal.prepared import FEWEST_ROWS, PreparedLog
from flowband.fitting.causal.regression import Member, Regression
from flowband.fitting.causal.rows import Rows
from flowband.fitting.causal.training import Trained, first_level, train, unchanged
from flowband.fitting.causal.variation import EVIDENCE_NEEDED, Variation
from flowband.tuning.equations.forms import PLAYS, Equation, Equations
from flowband.tuning.equations.priors import (
    described_equations,
    guessed_equation,
    known_extents,
    link,
)
from flowband.tuning.model import CausalModel

_ROWS_COMPARED = 30_000
_RANDOMIZE = "A playtest with settings drawn at random would: see `flowband study design`."


class Fitter:
    def __init__(self, log: PreparedLog, old: CausalModel | None, rng: np.random.Generator) -> None:
        self.log, self.game, self.old, self.rng = log, log.game, old, rng
        described = described_equations(self.game)
        self.equations, self.blocks = dict(described.factors), dict(described.blocks)
        self.counts: dict[str, int] = {}
        self.trained: dict[str, Trained] = {}
        """By factor. Those that share a skill have the same."""
        self.kept: list[str] = []
        """The factors that have the earlier model's equation, for want of rows."""
        self.effects: list[Effect] = []
        self.cautions: list[str] = []
        aims = [*(target.factor for target in self.game.targets), *self.game.limits]
        paths = {each for aim in aims for each in (aim, *self.game.influences(aim))}
        self.watched = paths & set(self.game.factors)
        """The factors that decisions depend on, which alone are worth sharing a skill."""

    def resume(self, groups: Iterable[KeptGroup], unseen: Mask) -> None:
        """Add the unseen rows to each of the earlier model's regressions that can take them."""
        log = self.log
        for group in groups:
            if self.old and refit.can_resume(group, log, self.old.game):
                regression, variation = refit.resumed(group, log)
                rows = Rows.of(log.owners, regression.usable, unseen)
                if len(rows):
                    trained = train(regression, variation, rows, log.rounds, self.rng)
                else:
                    trained = unchanged(regression, variation, log.rounds)
                self.trained |= {member.name: trained for member in regression.members}

    def fit(self, name: str) -> None:
        observed = self.log.causes[name][self.log.usable(name)]
        if name not in self.trained:
            self._fit_afresh(name, observed)
        effects = self._judged(name) if name in self.trained else {}
        for cause in self.game.causes(name):
            self.effects.append(
                effects.get(cause) or Effect(name, cause, np.nan, np.nan, np.nan, False)
            )
        self.counts[name] = len(observed)

    def share_skills(self, order: Sequence[str]) -> None:
        for name in reversed(order):
            if name in self.watched:
                self._share(name)

    def assembled(self) -> Equations:
        for trained in dict.fromkeys(self.trained.values()):
            equations, block = assemble(self.game, trained, self.log.signs)
            self.equations |= equations
            self.blocks[next(iter(equations.values())).block] = block
        for name in self.kept:
            assert self.old is not None
            equation, block = refit.kept_equation(name, self.game, self.old)
            self.equations[name], self.blocks[equation.block] = equation, block
        for name in self.trained:
            self.equations[name] = self._averaged(name, self.equations[name])
        blocks = {each.block: self.blocks[each.block] for each in self.equations.values()}
        return Equations(self.equations, blocks, self.log.usual, self.log.round_length)

    def groups(self) -> tuple[KeptGroup, ...]:
        groups = dict.fromkeys(self.trained.values())
        return tuple(KeptGroup.of(trained, self.log.signs) for trained in groups)

    def _design(self, name: str) -> Design:
        design = self.log.design(name)
        if self.old:
            refit.inherit(design, self.log, name, self.old)
        return design

    def _fit_afresh(self, name: str, observed: Array) -> None:
        if len(observed) >= FEWEST_ROWS and np.ptp(observed):
            self._fit_varied(name)
        elif self.old and refit.can_keep(name, self.log, self.old):
            self.kept.append(name)
            self.cautions.append(f"The log shows nothing new of {name}, which stays as it was.")
        elif len(observed) < FEWEST_ROWS:
            self.cautions.append(
                f"{name} has {len(observed)} usable rows, so it starts from its description."
            )
        else:
            self._hold_constant(name, float(observed[0]))
            self.cautions.append(
                f"{name} is always {observed[0]:g}, so nothing shows what moves it."
            )

    def _fit_varied(self, name: str) -> None:
        game, log = self.game, self.log
        series, design = log.series(name), self._design(name)
        design.bases[0].coefficients[:] = design.bases[0].centre = first_level(series)
        regression = Regression([Member(series, design)], log.causes)
        # A noisy cause would have to be averaged round the bend anew for each player.
        may_bend = all(cause in game.knobs or cause in game.givens for cause in log.signs[name])
        variation = Variation([series], len(regression.slots))
        # Tuning has everyone win equally often, so its log makes any players look alike.
        may_be_alike = series.factor.kind == "binary" and not log.adaptive
        self.trained[name] = train(
            regression,
            variation,
            log.rows(name),
            log.rounds,
            self.rng,
            may_bend=may_bend,
            may_be_alike=may_be_alike,
        )

    def _share(self, anchor: str) -> None:
        """Refit a watched factor together with the signals that are most like it."""
        log = self.log
        alone = {
            name: trained
            for name, trained in self.trained.items()
            if len(trained.regression.members) == 1 and trained.regression.earlier is None
        }
        offered = [
            name
            for name, trained in alone.items()
            if name != anchor
            and self.game.factors[name].role != "rating"
            and sharing.is_lasting(trained, log.usual[PLAYS])
        ]
        if anchor not in alone or not offered:
            return
        profiles = {
            name: sharing.profile_of(self.game, alone[name], log.owners)
            for name in (anchor, *offered)
        }
        likeness = {name: sharing.likeness(profiles[anchor], profiles[name]) for name in offered}
        likest = sorted(offered, key=likeness.__getitem__, reverse=True)[: sharing.MOST_SIGNALS]
        group = {n: alone[n] for n in alone if n == anchor or (n in likest and likeness[n] > 1)}
        if len(group) > 1:
            regression, variation = sharing.joined(
                self.game, anchor, group, profiles, self.watched, self._design
            )
            rows = Rows.of(log.owners, regression.usable)
            trained = train(regression, variation, rows, log.rounds, self.rng)
            # Signals that only seem to reflect skill may still forecast each other well.
            test = self.watched, rows.sample(_ROWS_COMPARED, self.rng), log.rounds
            apart = sum(each.log_chances(*test) for each in group.values())
            # Play that is held on target is forecast as well with the players' differences missed.
            doubt = EVIDENCE_NEEDED if log.adaptive else 0.0
            if sharing.total_gain(trained.log_chances(*test) - apart) > doubt:
                self.trained |= dict.fromkeys(group, trained)

    def _judged(self, name: str) -> dict[str, Effect]:
        trained, signs = self.trained[name], self.log.signs[name]
        place = [member.name for member in trained.regression.members].index(name)
        design = trained.regression.members[place].design
        effects = {c: each for c, each in all_effects(trained, place).items() if c in signs}
        for cause, reason in design.untold.items():
            advice = f" Its effect is guessed from its sign. {_RANDOMIZE}"
            self.cautions.append(
                f"The log cannot tell what {cause} does to {name}: {reason}."
                + advice * (cause in self.game.knobs)
            )
        sides = [basis.cause for basis in design.bases if basis.role == "side"]
        # Earlier logs may have told apart what this one cannot.
        afresh = trained.regression.earlier is None
        knobs = [cause for cause in effects if cause in self.game.knobs and afresh]
        for knob in _moving_together(knobs, self.log.causes, self.log.rows(name)):
            effects[knob] = replace(effects[knob], identified=False)
            self.cautions.append(
                f"The log cannot tell what {knob} does to {name}: it moves in step with other "
                f"knobs. {_RANDOMIZE}"
            )
        for cause, effect in effects.items():
            numeric = getattr(self.game.part(cause), "type", "") != "choice"
            if numeric and contradicts(signs[cause], effect):
                self.cautions.append(
                    f"The log shows {cause} moving {name} against its stated sign. The model "
                    "follows the log: check the sign, and that it was not set during the round."
                )
        self.cautions += [f"{knob} acts on {name} beyond its listed causes." for knob in sides]
        return effects

    def _averaged(self, name: str, equation: Equation) -> Equation:
        terms = list(equation.terms)
        for index, term in enumerate(terms):
            if (cause := term.shape.cause) in self.game.factors:
                lengths = self.log.columns.exposure.get(cause)
                exposure = 1.0 if lengths is None else float(np.nanmedian(lengths))
                values = self.log.causes[cause][self.log.usable(name)]
                knots = term.shape.points()
                mean = np.clip(values, *knots[[0, -1]]).mean() if len(values) else np.median(knots)
                source = self.game.factors[cause], self.equations[cause]
                kind = self.game.factors[name].kind
                terms[index] = averaged_term(
                    term, kind, equation.level, source, (float(mean), exposure)
                )
        return replace(equation, terms=tuple(terms))

    def _hold_constant(self, name: str, value: float) -> None:
        """Predicts the constant, and stays ready to learn what the knobs do."""
        kind = self.game.factors[name].kind
        guessed, block = guessed_equation(self.game, name, known_extents(self.game))
        weights = tuple(replace(each, mean=0.0, signed=None) for each in block.weights)
        self.blocks[name] = replace(block, weights=weights)
        if kind == "real":
            unit = guessed.unit or abs(value) or 1.0
            self.equations[name] = replace(guessed, origin=value, unit=unit, capped=False)
        else:
            self.equations[name] = replace(guessed, level=link(kind, value), capped=False)


def _moving_together(knobs: list[str], causes: dict[str, Array], rows: Rows) -> list[str]:
    """The knobs of which the others explain nearly all."""
    if len(knobs) < 2:
        return []
    sample = rows.indices[:: max(1, len(rows) // 50_000)]
    columns = np.array([causes[knob][sample] for knob in knobs])
    columns -= columns.mean(axis=1, keepdims=True)
    columns /= np.maximum(np.linalg.norm(columns, axis=1, keepdims=True), 1e-300)
    inflation = np.linalg.inv(columns @ columns.T + 1e-9 * np.eye(len(knobs))).diagonal()
    return [knob for knob, each in zip(knobs, inflation, strict=True) if each > 100]
