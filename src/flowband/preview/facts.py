"""What the page must know of a model to show it and to simulate its players, as plain data.

Users' names are values here and never keys, so that none can clash with a script's own.
"""

from typing import Any

import numpy as np

from flowband.core.arrays import Array
from flowband.core.curves import Curve
from flowband.runtime.tuner.learning import NO_UNIT
from flowband.tailoring.challenges import Challenge
from flowband.tailoring.model import SkillModel
from flowband.tailoring.planning.campaign import Campaign
from flowband.trials.populations import usual_target
from flowband.tuning.description import Game, Target
from flowband.tuning.model import CausalModel
from flowband.tuning.sampled import sampling_plan

Facts = dict[str, Any]
ROUNDS = 30
_LONGEST_RUN = 120
_NUDGE = 1e-4
_KNOWN = ("fitted", "stated")
_USUAL_COUNT = 3.0
_SIGNS = {"higher": 1, "lower": -1, None: 0}


def tuner_facts(model: CausalModel) -> Facts:
    game = model.game
    view: Any = model.typical_view()
    units = [unit if unit > NO_UNIT else 1.0 for unit in view.units]
    order, signs = game.order(), game.influences(game.target.factor)
    guessed = model.equations.factors[_measure(game, game.target)].source not in _KNOWN
    knobs = [
        {"name": name, "ordered": not knob.choices or signs.get(name, "?") != "?"}
        | {key: getattr(knob, key) for key in ("min", "max", "initial", "choices", "scale")}
        for name, knob in game.knobs.items()
    ]
    return {
        "name": game.name,
        "rounds": ROUNDS,
        "guessed": guessed,
        "unsigned": [name for name in game.knobs if guessed and signs.get(name) == "?"],
        "knobs": knobs,
        "events": list(game.events),
        "givens": [_given(game, name) for name in game.givens],
        "nodes": [_node(model, name, units) for name in order],
        "targets": [_target(game, each, order) for each in game.targets],
        "units": units,
        "stronger": _stronger(model, units).tolist(),
        "breakSeconds": game.break_seconds,
    }


def _given(game: Game, name: str) -> Facts:
    """A target that is only a table needs one of the table's rows to begin with."""
    given = game.givens[name]
    tables = [each for each in game.targets if each.by == name]
    choices = [*given.choices, *(choice for each in tables for choice in each.table)]
    needed = [next(iter(each.table)) for each in tables if each.value is None]
    facts = {"name": name, "trait": name in game.traits, "choices": list(dict.fromkeys(choices))}
    ends = {"number": given.type == "float", "min": given.min, "max": given.max}
    return facts | ends | {"first": needed[0] if needed else None}


def _node(model: CausalModel, name: str, units: list[float]) -> Facts:
    place = model.inputs.names.index(name)
    if name not in model.game.factors:
        return {"name": name, "place": place, "low": -1e100, "high": 1e100, "length": 1.0}
    factor, noise = model.game.factors[name], model.equations.factors[name].noise
    low, high = factor.possible_range()
    unit = units[place - model.tables.graph.plays - 1] if factor.kind == "real" else 1.0
    return {
        "name": name,
        "place": place,
        "low": low,
        "high": high,
        "kind": factor.kind,
        "variance": noise.variance * unit**2,
        "dispersion": noise.dispersion,
        "exposure": factor.exposure,
        "length": _round_length(model) if factor.exposure else 1.0,
    }


def _round_length(model: CausalModel) -> float:
    """The log's, or else long enough for the target's factor to be counted a few times."""
    if model.equations.round_length:
        return model.equations.round_length
    measure = _measure(model.game, model.game.target)
    rate = model.predict()[measure] if model.game.factors[measure].exposure else 0.0
    return float(f"{_USUAL_COUNT / rate:.1g}") if rate > 0 else 1.0


def _target(game: Game, target: Target, order: tuple[str, ...]) -> Facts:
    plain = not isinstance(target.value, Curve) and not target.table
    return {
        "name": target.factor,
        "node": order.index(target.factor),
        "measure": order.index(_measure(game, target)),
        "harder": _SIGNS[target.harder],
        "maximize": target.maximize,
        "value": target.value if plain else None,
        "weak": _weak_side(game, target),
    }


def _measure(game: Game, target: Target) -> str:
    """The factor that a target is, or is derived from."""
    found = game.influences(target.factor) if target.factor in game.derived else {target.factor: 0}
    return next(name for name in reversed(game.order()) if name in found and name in game.factors)


def _weak_side(game: Game, target: Target) -> int:
    """Which way a weaker player moves the measure, or 0 if the description does not say."""
    sign = game.influences(target.factor).get(_measure(game, target), "+")
    return _SIGNS[target.harder] * {"+": 1, "-": -1, "?": 0}[sign]


def _stronger(model: CausalModel, units: list[float]) -> Array:
    """How a player's weights differ if they are one deviation better at the targets."""
    view: Any = model.typical_view()
    view.units[:] = units
    stronger = np.zeros(len(view.belief))

    def predictor(factor: int, at: int, nudge: float) -> float:
        view.belief[at] += nudge
        model.kernels.read_weights(model.built, view)
        model.kernels.expect_all(model.built, view)
        view.belief[at] -= nudge
        return float(view.predictors[factor])

    for target in model.game.targets:
        factor = list(model.game.factors).index(_measure(model.game, target))
        usual, variance = predictor(factor, 0, 0.0), 0.0
        gains = np.zeros_like(stronger)
        for start, weights, root in sampling_plan(model)[0]:
            places = range(start, start + len(weights))
            slopes = np.array([predictor(factor, at, _NUDGE) - usual for at in places]) / _NUDGE
            gains[places] = root @ root.T @ slopes
            variance += slopes @ gains[places]
        better = -_weak_side(model.game, target) or 1
        # A later target moves only the weights that the earlier ones have left alone.
        stronger = np.where(stronger != 0, stronger, better * gains / (variance**0.5 or 1.0))
    return stronger


def player_facts(model: SkillModel, campaign: Campaign | None, name: str) -> Facts:
    scale, harder = model.scale, 1 if model.scale.lower_is_better else -1
    curve = campaign.curve if campaign else None
    length = (campaign.length if campaign else None) or ROUNDS
    value = None if curve else float(f"{usual_target(model):.3g}")
    kind = "binary" if scale.binary else "share" if scale.bounded else "real"
    outcome = "chance of a win" if scale.binary else "result"
    pool = campaign.pool if campaign and campaign.pool else map(Challenge, model.challenges)
    node = {"name": outcome, "kind": kind, "low": scale.lowest, "high": scale.highest, "length": 1}
    target = {"name": outcome, "node": 0, "measure": 0, "harder": harder, "weak": harder}
    return {
        "name": campaign.name if campaign and campaign.name != Campaign.name else name,
        "rounds": min(length, _LONGEST_RUN),
        "campaign": campaign is not None,
        "givens": [],
        "nodes": [node | {"shift": scale.shift if scale.logarithmic else None}],
        "targets": [target | {"maximize": False, "value": value}],
        "curve": curve.sample(length).tolist() if curve else [value],
        "tolerance": curve.tolerance if curve else 0.0,
        "pool": [[each.id, [_part(model, part) for part in each.parts or [each]]] for each in pool],
        "breakSeconds": 0,
    }


def _part(model: SkillModel, part: Challenge) -> list[Any]:
    """What a game would tell the player of it: its id, skills and features."""
    features = [[name, value] for name, value in part.features.items() if name in model.features]
    return [part.id, part.skill, features]
