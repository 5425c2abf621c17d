"""A model as stated coefficients, which is all that GODMODE's file can hold."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from flowband.core.errors import FlowbandError
from flowband.tuning.description import Factor, Game
from flowband.tuning.equations import PLAYS

if TYPE_CHECKING:
    from flowband.tuning.model import CausalModel


def stated_game(model: "CausalModel") -> Game:
    factors = {name: _stated(model, name, factor) for name, factor in model.game.factors.items()}
    return replace(model.game, factors=factors)


def _stated(model: "CausalModel", name: str, factor: Factor) -> Factor:
    """Each curve becomes its least-squares line. Interactions and practice are left out."""
    equation = model.equations[name]
    if equation.source == "stated":
        return factor
    if equation.source == "signs":
        raise FlowbandError(f"{name!r} has no sizes yet. Fit the model, or state its coefficients.")
    coefficients: dict[str, float | dict[str, float]] = {}
    intercept = equation.level * equation.unit
    for term in equation.terms:
        shape = term.shape
        if term.partner or shape.cause == PLAYS or not term.weight:
            continue
        values = np.array(term.averaged or shape.values) * equation.unit
        if shape.knots:
            slope, constant = np.polyfit(shape.knots, values, 1)
            coefficients[shape.cause] = float(slope)
            intercept += float(constant)
        else:
            spec = model.game.knobs.get(shape.cause) or model.game.givens[shape.cause]
            coefficients[shape.cause] = dict(zip(spec.choices, values.tolist(), strict=False))
    causes = {
        cause: factor.caused_by.get(cause, "?") for cause in (*factor.caused_by, *coefficients)
    }
    return replace(factor, caused_by=causes, coefficients=coefficients, intercept=intercept)
