"""Turns a finished regression into the equations and the block that a game runs."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from flowband.core.arrays import Array
from flowband.fitting.causal.bases import Basis
from flowband.fitting.causal.effects import Effect, contradicts, measure_effects
from flowband.fitting.causal.regression import Member, Regression
from flowband.fitting.causal.training import Trained
from flowband.tuning.description import Game
from flowband.tuning.equations.forms import (
    Block,
    Equation,
    Shape,
    Term,
    Weight,
    constant,
    numbers,
    previous,
)
from flowband.tuning.equations.priors import Guess

_WIDEST_PERSONAL_SPAN = 3.0
_WIDEST_DOUBT = 0.5
_SETTLED = 0.03
"""A choice whose doubt is under this share of its prior variance is not worth a weight."""


def assemble(
    game: Game, trained: Trained, signs: Mapping[str, Mapping[str, int]]
) -> tuple[dict[str, Equation], Block]:
    """`signs` holds each member's stated ones. The block has the lead's name."""
    regression, members = trained.regression, trained.regression.members
    effects = {each.name: measure_effects(trained, place) for place, each in enumerate(members)}
    weights, covariance = list(trained.scatter.block.weights), _covariance(trained, effects)
    for slot, (owner, cause) in enumerate(regression.slots, 1):
        effect, sign = effects[owner][cause], signs[owner][cause]
        stated = sign and not contradicts(sign, effect) and not game.choices(cause)
        weights[slot] = Weight(1.0, cause if stated or effect.p < 0.01 else None)
    unsure = _unsure_choices(game, regression)
    equations, spreads = {}, [1.0] * len(unsure)
    weights += [Weight()] * len(unsure)
    for place, member in enumerate(members):
        level, terms = _terms(game, trained, place, signs[member.name], effects)
        for slot, (basis, shape) in enumerate(unsure, len(covariance)):
            if size := regression.multiplier(basis, member):
                terms.append(Term(_scaled(shape, size), slot=slot))
        for guess in [*member.design.guessed, *_passing(game, regression, member)]:
            if not guess.spread:
                terms.append(Term(guess.shape))
                continue
            terms.append(Term(guess.shape, slot=len(weights)))
            weights.append(guess.weight)
            spreads.append(guess.spread)
        block, noise, unit = members[regression.lead].name, trained.noise(place), member.series.unit
        equation = Equation(
            level, tuple(terms), block, noise, unit, bend=member.bend, source="fitted"
        )
        equations[member.name] = _recalling(equation, member.name)
        _calm(game, member, terms, covariance)
    whole = np.diag(np.square([0.0] * len(covariance) + spreads))
    whole[: len(covariance), : len(covariance)] = covariance
    return equations, Block(
        tuple(weights), tuple(map(numbers, whole)), trained.scatter.block.hazard
    )


def _terms(
    game: Game,
    trained: Trained,
    place: int,
    signs: Mapping[str, int],
    effects: Mapping[str, Mapping[str, Effect]],
) -> tuple[float, list[Term]]:
    regression = trained.regression
    member, practice = regression.members[place], 1 + len(regression.slots)
    loading = member.loading * float(trained.scatter.skill_shares[place])
    learning = regression.members[regression.lead].design.practice
    terms = [constant(loading, 0), Term(_scaled(learning, loading), slot=practice)]
    if len(regression.members) > 1:
        terms.append(constant(1.0, practice + 1 + place))
    level = 0.0
    parts: dict[tuple[str, Shape | None, int | None], list[Shape]] = {}
    for basis in regression.bases:
        size = regression.multiplier(basis, member)
        shape = basis.shape(size * basis.table @ basis.coefficients)
        if basis.role == "level":
            level += shape.values[0]
        elif size and basis.role not in ("bend", "loading", "start"):
            parts.setdefault((basis.cause, basis.partner, regression.slot_of(basis)), []).append(
                shape
            )
    for levels in member.design.levels:
        shape = Shape(levels.cause, numbers(levels.effects))
        parts.setdefault((levels.cause, None, None), []).append(shape)
    for (cause, partner, slot), shapes in parts.items():
        shape, sign = _summed(shapes), signs.get(cause, 0)
        if slot is not None and shape.knots and sign:
            owner = regression.slots[slot - 1][0]
            effect = effects[owner][cause]
            turned = sign * (member.loading if owner != member.name else 1.0)
            if not contradicts(int(np.sign(turned)), effect):
                shape = _rising(shape, sign, effect.error / (abs(effect.effect) or 1.0))
        terms.append(Term(_simplest(shape), partner and _simplest(partner), slot))
    return level, terms


def _scaled(shape: Shape, size: float) -> Shape:
    return replace(shape, values=numbers(size * np.array(shape.values)))


def _summed(shapes: list[Shape]) -> Shape:
    points = np.unique(np.concatenate([shape.points() for shape in shapes]))
    knots = numbers(points) if shapes[0].knots else ()
    return Shape(shapes[0].cause, numbers(sum(shape(points) for shape in shapes)), knots)


def _rising(shape: Shape, sign: int, doubt: float) -> Shape:
    """A curve that turned back, or lay flat, would strand the tuner on it."""
    values, shares = sign * np.array(shape.values), np.diff(shape.knots) / np.ptp(shape.knots)
    shares = np.minimum(shares, 1 / len(shares))
    least = 0.1 * max(values[-1] - values[0], doubt * np.ptp(values)) * shares
    rising = np.append(0.0, np.maximum(np.diff(values), least).cumsum())
    return replace(shape, values=numbers(sign * (rising + np.median(values - rising))))


def _recalling(equation: Equation, name: str) -> Equation:
    """The fit read a factor's last value as it was, and a tuner reads it from the level."""
    terms = (
        replace(
            term, shape=replace(term.shape, knots=numbers(term.shape.points() - equation.level))
        )
        if term.shape.cause == previous(name)
        else term
        for term in equation.terms
    )
    return replace(equation, terms=tuple(terms))


def _covariance(trained: Trained, effects: Mapping[str, Mapping[str, Effect]]) -> Array:
    """How players differ, and what the log leaves unsure, which each tuner must settle."""
    regression = trained.regression
    covariance, practice = np.array(trained.scatter.block.covariance), 1 + len(regression.slots)
    lead = regression.members[regression.lead]
    for basis in regression.bases:
        first = regression.places(basis).start
        if basis.owner == lead.name and basis.role == "start":
            covariance[0, 0] += basis.coefficients[0] ** 2
        elif basis is lead.basis("level"):
            covariance[0, 0] += regression.covariance[first, first]
        elif basis is lead.basis("practice"):
            covariance[practice, practice] += regression.covariance[first, first]
        elif basis.role == "level":
            own = practice + 1 + [each.name for each in regression.members].index(basis.owner)
            covariance[own, own] += 1.0 / (regression.precisions[first] + 1.0)
    covariance[1:practice, 1:practice] += _doubt(regression, effects)
    return covariance


def _doubt(regression: Regression, effects: Mapping[str, Mapping[str, Effect]]) -> Array:
    """What the log leaves unsure about each cause's effect, as a covariance of weights.

    Where two knobs moved together their sum is well known, though neither is.
    """
    firsts = [
        next(basis for basis in regression.bases if (basis.owner, basis.cause) == slot)
        for slot in regression.slots
    ]
    places = np.array([regression.places(basis).start for basis in firsts], dtype=np.intp)
    errors = np.sqrt(regression.covariance.diagonal()[places])
    correlation = regression.covariance[np.ix_(places, places)] / np.outer(errors, errors)
    numeric = np.array([basis.knots is not None for basis in firsts], dtype=bool)
    correlation = np.where(np.outer(numeric, numeric), correlation, np.eye(len(firsts)))
    measured = [effects[owner][cause] for owner, cause in regression.slots]
    shares = np.array([each.error / (each.effect or 1e-12) for each in measured])
    shares = np.clip(shares, -_WIDEST_DOUBT, _WIDEST_DOUBT)
    doubt: Array = correlation * np.outer(shares, shares)
    return doubt


def _calm(game: Game, member: Member, terms: list[Term], covariance: Array) -> None:
    """An effect that needs its cause spans many logs, and a share of that would swing wildly."""
    for term in terms if member.series.factor.kind != "real" else ():
        if term.slot and term.slot < len(covariance) and term.shape.cause in game.factors:
            calming = _WIDEST_PERSONAL_SPAN / max(np.ptp(term.shape.values), _WIDEST_PERSONAL_SPAN)
            covariance[term.slot] *= calming
            covariance[:, term.slot] *= calming


def _unsure_choices(game: Game, regression: Regression) -> list[tuple[Basis, Shape]]:
    """For each of a knob's choices that was seldom played, the size of its effect's doubt.

    The knob's own weight scales all its choices together, and so cannot mend one that is wrong.
    """
    unsure = []
    for basis in regression.bases:
        is_main = basis.role == "cause" and basis.knots is None and not basis.departure
        if is_main and basis.cause in game.knobs:
            own = regression.places(basis)
            variances = np.vecdot(basis.table @ regression.covariance[own, own], basis.table)
            sizes = np.diag(np.sqrt(variances.clip(0.0)))[variances > _SETTLED * basis.variance]
            unsure += [(basis, basis.shape(each)) for each in sizes]
    return unsure


def _passing(game: Game, regression: Regression, member: Member) -> list[Guess]:
    """What is still unsure about each level, above all about one that the log never saw."""
    design = member.design
    unsure = {each.cause: np.append(each.unsure[:-1], each.variance) for each in design.levels}
    for basis in regression.bases:
        is_main = basis.role == "cause" and basis.knots is None and basis.pooled
        size = regression.multiplier(basis, member)
        if is_main and size and not basis.evidence_needed and basis.cause in game.givens:
            variances = regression.covariance.diagonal()[regression.places(basis)]
            own = np.maximum(variances - basis.variance / len(variances), 0.0)
            unsure[basis.cause] = np.append(own, basis.variance) * size**2
    return [
        Guess(Shape(cause, numbers(np.sqrt(variances).round(4))), Weight(passing=cause), 1.0)
        for cause, variances in unsure.items()
        if cause not in game.traits
    ]


def _simplest(shape: Shape) -> Shape:
    """A straight line needs only its ends."""
    if len(shape.knots) > 2:
        ends = Shape(
            shape.cause, (shape.values[0], shape.values[-1]), (shape.knots[0], shape.knots[-1])
        )
        if np.abs(ends(shape.points()) - shape.values).max() <= 1e-9 * np.ptp(shape.values):
            return ends
    return shape
