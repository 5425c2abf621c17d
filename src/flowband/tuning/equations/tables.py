"""Lays a game and its equations out as the tables that the run time reads.

Compiled code checks no index, so numbers from a file are checked here.
"""

from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import accumulate, chain
from typing import Any

import numpy as np

from flowband.core.curves import Curve
from flowband.core.errors import FlowbandError, quote
from flowband.runtime.kernels import NONE
from flowband.runtime.keys import Names, key_for, mix, names_of
from flowband.runtime.tuner import tables
from flowband.runtime.tuner.allocation import view_for
from flowband.runtime.tuner.graph import expect, view_typically
from flowband.runtime.tuner.learning import NO_UNIT
from flowband.runtime.tuner.likelihood import link
from flowband.runtime.tuner.tables import KINDS, POOLED, CausalTables
from flowband.tuning.description import Factor, Game, Knob, Target
from flowband.tuning.equations.forms import PLAYS, Block, Equation, Equations, Shape, previous

_TYPES = ("int", "float", "choice")
_TIMINGS = ("now", "easier", "event")
_DERIVATIONS = ("difference", "distance", "bins")
_HARDER = {"higher": 1.0, "lower": -1.0, None: 0.0}


def node_names(game: Game) -> list[str]:
    return [*game.knobs, *game.givens, PLAYS, *game.factors, *game.derived]


def learning_order(game: Game) -> list[str]:
    """Causes first, and the targets early, so that a fit judges them before a round's signals."""
    targets = [each.factor for each in game.targets]
    needed = {name for target in targets for name in (target, *game.influences(target))}
    return sorted(game.order(), key=lambda name: name not in needed)


def tables_of(game: Game, equations: Equations, key: float, earlier_key: float) -> CausalTables:
    nodes = node_names(game)
    exposures = list(dict.fromkeys(each for each in game.exposures if each not in nodes))
    names = [*nodes, *exposures]
    places = {name: place for place, name in enumerate(nodes)}
    places |= {previous(name): len(nodes) + i for i, name in enumerate(game.factors)}
    choices = [game.choices(name) for name in (*game.knobs, *game.givens)]
    events = list(game.events)
    blocks = list(dict.fromkeys(equations.factors[name].block for name in game.factors))
    model = CausalTables(
        key=key,
        earlier_key=earlier_key,
        names=_distinct(names_of(names), names),
        choices=_grouped(choices),
        choice_starts=_starts(choices),
        events=_distinct(names_of(events), events),
        round_length=_or_none(equations.round_length),
        break_seconds=float(game.break_seconds),
        knobs=_knobs(game, equations, events),
        graph=_graph(game, equations, places),
        outcomes=outcomes_of(
            [(game.factors[n], equations.factors[n]) for n in game.factors], blocks
        ),
        population=population_of([equations.blocks[name] for name in blocks], places),
        watches=_watches(game, equations, places),
        measures=_measures(game, names),
    )
    _add_effects(model, game, equations)
    return model


def outcomes_of(factors: Sequence[tuple[Factor, Equation]], blocks: list[str]) -> tables.Outcomes:
    equations = [equation for _, equation in factors]
    noises = [equation.noise for equation in equations]
    bends = [_checked(each.bend) if each.bend else Shape("", ()) for each in equations]
    return tables.Outcomes(
        count=len(factors),
        kinds=[KINDS.index(factor.kind) for factor, _ in factors],
        blocks=[blocks.index(each.block) for each in equations],
        origins=_floats(each.origin for each in equations),
        units=_floats(max(each.unit, NO_UNIT) for each in equations),
        settling=[int(each.settling) for each in equations],
        guessed=[int(each.source != "fitted") for each in equations],
        noises=_floats(each.variance for each in noises),
        confidences=_floats(each.confidence for each in noises),
        dispersions=_floats(each.dispersion for each in noises),
        outlier_rates=_floats(each.outliers for each in noises),
        lifts=_floats(each.lift for each in noises),
        cutoffs=[_or_none(factor.cutoff) for factor, _ in factors],
        ceilings=[_or_none(f.cutoff if e.capped and not f.exposure else None) for f, e in factors],
        bend_starts=_starts([each.values for each in bends]),
        bend_knots=_floats(chain.from_iterable(each.knots for each in bends)),
        bends=_floats(chain.from_iterable(each.values for each in bends)),
    )


def population_of(blocks: Sequence[Block], places: Mapping[str, int]) -> tables.Population:
    weights = [weight for block in blocks for weight in block.weights]
    priors = [packed([each.mean for each in block.weights], block.covariance) for block in blocks]
    return tables.Population(
        blocks=len(blocks),
        slot_starts=_starts([block.weights for block in blocks]),
        starts=_starts(priors),
        prior=_floats(chain.from_iterable(priors)),
        hazards=_floats(block.hazard for block in blocks),
        drifts=_floats(each.drift for each in weights),
        jumps=_floats(each.jump for each in weights),
        wanders=_floats(each.wander for each in weights),
        signed=[places[each.signed] if each.signed else -1 for each in weights],
        passing=[places[each.passing] if each.passing else -1 for each in weights],
    )


def packed(mean: Sequence[float], covariance: Any) -> list[float]:
    """A Gaussian as `runtime.belief` lays it out."""
    return [*mean, *(covariance[i][j] for i in range(len(mean)) for j in range(i + 1))]


def _floats(values: Iterable[float]) -> list[float]:
    return list(map(float, values))


def _or_none(value: float | None) -> float:
    return NONE if value is None else float(value)


def _starts(runs: Iterable[Sized]) -> list[int]:
    return [0, *accumulate(map(len, runs))]


def _checked(shape: Shape) -> Shape:
    if not shape.values or len(shape.points()) != len(shape.values):
        raise ValueError(f"the shape of {shape.cause} has the wrong length")
    return shape


def _distinct(index: Names, names: Sequence[str]) -> Names:
    first: dict[float, int] = {}
    for place in range(index.count):
        if (other := first.setdefault(index.keys[place], place)) != place:
            pair = f"{quote(names[place])} and {quote(names[other])}"
            raise FlowbandError(f"{pair} have one hash. Rename either.")
    return index


def _grouped(groups: Sequence[Sequence[str]]) -> Names:
    """Names whose keys also hold the place of their group."""
    names = list(chain.from_iterable(groups))
    index = names_of(names)
    keys = [mix(key_for(name), place) for place, group in enumerate(groups) for name in group]
    index.keys, index.by_key = keys, sorted(range(len(keys)), key=keys.__getitem__)
    return _distinct(index, names)


def _knobs(game: Game, equations: Equations, events: list[str]) -> tables.Knobs:
    knobs = game.knobs.values()
    path = [game.target.factor, *game.influences(game.target.factor)]
    terms = [(n, term) for n in path if n in game.factors for term in equations.factors[n].terms]
    untried = {term.shape.cause for name, term in terms if not equations.typical_weight(name, term)}
    points = [_effect_points(knob) for knob in knobs]
    return tables.Knobs(
        count=len(knobs),
        lowest=_floats(knob.min for knob in knobs),
        highest=_floats(len(knob.choices) - 1 if knob.choices else knob.max for knob in knobs),
        initial=_floats(k.choices.index(k.initial) if k.choices else k.initial for k in knobs),  # type: ignore[misc]
        max_change=[_or_none(knob.max_change) for knob in knobs],
        max_harder=[_or_none(knob.max_harder) for knob in knobs],
        max_sitting_change=[_or_none(knob.max_sitting_change) for knob in knobs],
        max_easing=_or_none(game.max_easing),
        timings=[_TIMINGS.index(knob.applies) for knob in knobs],
        events=[events.index(knob.event) if knob.event else -1 for knob in knobs],
        untried=[int(name in untried) for name in game.knobs],
        effect_starts=_starts(points),
        effect_knots=_floats(chain.from_iterable(points)),
        effects=[],
    )


def _effect_points(knob: Knob) -> list[float]:
    if knob.choices:
        return _floats(range(len(knob.choices)))
    spaced = np.geomspace if knob.scale == "log" else np.linspace
    return _floats(spaced(knob.min, knob.max, 9))


def _add_effects(model: CausalTables, game: Game, equations: Equations) -> None:
    knobs, graph, watches = model.knobs, model.graph, model.watches
    view, effects = view_for(model), []
    for knob in range(knobs.count):
        view_typically(model, view)
        for at in range(knobs.effect_starts[knob], knobs.effect_starts[knob + 1]):
            view.values[knob] = knobs.effect_knots[at]
            expect(model, view, graph.watched_order, graph.watched_steps)
            effects.append(link(watches.kinds[0], view.values[watches.nodes[0]]))
    knobs.effects = _floats((np.array(effects) - effects[0]) / (np.ptp(effects) or 1.0))
    view_typically(model, view)
    expect(model, view, graph.order, graph.steps)
    for watch in range(watches.count):
        factor = watches.measures[watch]
        if watches.kinds[watch] == tables.REAL and model.outcomes.kinds[factor] in _RATIOS:
            watches.margins[watch] *= view.values[graph.plays + 1 + factor]


_RATIOS = (tables.POSITIVE, tables.COUNT)


def _graph(game: Game, equations: Equations, places: Mapping[str, int]) -> tables.Graph:
    ordered = [equations.factors[name] for name in game.factors]
    terms = [term for equation in ordered for term in equation.terms]
    for equation in ordered:
        slots = range(len(equations.blocks[equation.block].weights))
        if any(term.slot not in (None, *slots) for term in equation.terms):
            raise ValueError("a term has no weight")
    shapes = [term.shape for term in terms]

    def added(shape: Shape) -> int:
        shapes.append(shape)
        return len(shapes) - 1

    partners = [added(term.partner) if term.partner else -1 for term in terms]
    averaged = [
        added(Shape(term.shape.cause, term.averaged, term.shape.knots)) if term.averaged else place
        for place, term in enumerate(terms)
    ]
    order = learning_order(game)
    watched = _read_by(game, equations, [*(each.factor for each in game.targets), *game.limits])
    derived = list(game.derived.values())
    edges = [spec.edges or (spec.centre,) for spec in derived]
    first_derived = places[PLAYS] + 1 + len(game.factors)
    return tables.Graph(
        first_trait=places[PLAYS] - len(game.traits),
        plays=places[PLAYS],
        factors=len(ordered),
        first_derived=first_derived,
        first_previous=first_derived + len(derived),
        nodes=len(places),
        steps=len(order),
        order=[places[name] for name in order],
        watched_steps=len(watched.intersection(order)),
        watched_order=[places[name] for name in order if name in watched],
        types=[_TYPES.index(knob.type) for knob in game.knobs.values()]
        + [_TYPES.index(given.type) for given in game.givens.values()],
        typical=[0.0] * len(game.knobs) + _typical(game, equations.usual),
        levels=_floats(equation.level for equation in ordered),
        recalled=[int(factor.persists is not False) for factor in game.factors.values()],
        term_starts=_starts([equation.terms for equation in ordered]),
        slots=[POOLED if term.slot is None else int(term.slot) for term in terms],
        causes=[places[shape.cause] for shape in shapes],
        partners=partners,
        averaged=averaged,
        blurs=_floats(term.blur for term in terms),
        shape_starts=_starts([_checked(shape).values for shape in shapes]),
        knots=_floats(chain.from_iterable(shape.points() for shape in shapes)),
        heights=_floats(chain.from_iterable(shape.values for shape in shapes)),
        derivations=[_DERIVATIONS.index(spec.type) for spec in derived],
        operands=[places[spec.of[end]] for spec in derived for end in (0, -1)],
        edge_starts=_starts(edges),
        edges=_floats(chain.from_iterable(edges)),
    )


def _typical(game: Game, usual: Mapping[str, float]) -> list[float]:
    """A new choice follows the known ones. The usual amount of practice comes last."""
    givens = (
        len(given.choices)
        if given.type == "choice"
        else usual.get(name, ((given.min or 0.0) + (given.max or 0.0)) / 2)
        for name, given in game.givens.items()
    )
    return _floats([*givens, usual.get(PLAYS, 0.0)])


def _read_by(game: Game, equations: Equations, names: list[str]) -> set[str]:
    """All that these really depend on, which for a guessed equation is not what the game lists."""
    found, waiting = set(names), list(names)
    while waiting:
        name = waiting.pop()
        causes = game.derived[name].of if name in game.derived else ()
        if name in game.factors:
            causes = tuple(term.shape.cause for term in equations.factors[name].terms)
        waiting += set(causes) - found
        found.update(causes)
    return found


def _measure_of(game: Game, name: str) -> str:
    while name in game.derived:
        name = game.derived[name].of[0]
    return name if name in game.factors else next(iter(game.factors))


def _margin(game: Game, equations: Equations, name: str) -> float:
    kind = game.factors[name].kind
    if kind != "real":
        return 0.05 if kind in ("binary", "share") else 0.1
    return 0.25 * max(equations.spreads(name)[0], equations.factors[name].noise.variance ** 0.5)


def _curve(target: Target) -> Curve | None:
    value = target.value
    return value if value is None or isinstance(value, Curve) else Curve(value)


def _watches(game: Game, equations: Equations, places: Mapping[str, int]) -> tables.Watches:
    targets, limits = game.targets, list(game.limits.values())
    names = [*(each.factor for each in targets), *game.limits]
    measures = [_measure_of(game, name) for name in names]
    curves = [_curve(target) for target in targets]
    heaviest = max(target.weight for target in targets)
    return tables.Watches(
        targets=len(targets),
        count=len(names),
        nodes=[places[name] for name in names],
        kinds=[
            KINDS.index(game.factors[n].kind) if n in game.factors else tables.REAL for n in names
        ],
        measures=[list(game.factors).index(name) for name in measures],
        margins=[_margin(game, equations, name) for name in measures],
        weights=[target.weight / heaviest for target in targets] + [1.0] * len(limits),
        harder=[_HARDER[target.harder] for target in targets],
        hard_costs=_floats(target.too_hard_cost for target in targets),
        tolerances=_floats(target.tolerance for target in targets),
        maximize=[int(target.maximize) for target in targets],
        curve_starts=_starts([curve.values if curve else () for curve in curves]),
        positions=_floats(chain.from_iterable(curve.positions for curve in curves if curve)),
        curves=_floats(chain.from_iterable(curve.values for curve in curves if curve)),
        by=[places[target.by] if target.by else -1 for target in targets],
        listed=_grouped([list(target.table) for target in targets]),
        listed_values=_floats(chain.from_iterable(target.table.values() for target in targets)),
        lows=[-NONE] * len(targets) + [-NONE if e.min is None else float(e.min) for e in limits],
        highs=[NONE] * len(targets) + [_or_none(each.max) for each in limits],
    )


def _measures(game: Game, names: list[str]) -> tables.Measures:
    factors = list(game.factors.values())
    return tables.Measures(
        lowest=_floats(factor.possible_range()[0] for factor in factors),
        highest=_floats(factor.possible_range()[1] for factor in factors),
        missing_starts=_starts([factor.missing for factor in factors]),
        missing=_floats(chain.from_iterable(factor.missing for factor in factors)),
        exposures=[names.index(factor.exposure) if factor.exposure else -1 for factor in factors],
    )
