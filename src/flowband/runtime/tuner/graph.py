"""Reads the causal graph: a player's view of it, and the values that it then expects."""

from flowband.runtime.belief import span
from flowband.runtime.kernels import NONE, Floats, Ints, kernel
from flowband.runtime.keys import find, mix
from flowband.runtime.numbers import copy, fill, interpolate
from flowband.runtime.tuner.filtering import forget_context, leaning
from flowband.runtime.tuner.likelihood import expectation
from flowband.runtime.tuner.signs import keep_signs
from flowband.runtime.tuner.state import TunerMachine, View
from flowband.runtime.tuner.tables import (
    CHOICE,
    DIFFERENCE,
    DISTANCE,
    POOLED,
    CausalTables,
    Graph,
    Population,
)


@kernel
def shape_at(graph: Graph, shape: int, values: Floats) -> float:
    first = graph.shape_starts[shape]
    last = graph.shape_starts[shape + 1] - 1
    return interpolate(graph.knots, graph.heights, first, last, values[graph.causes[shape]])


@kernel
def feature_of(graph: Graph, term: int, shape: int, values: Floats) -> float:
    """What a term's weight multiplies. `shape` is the term's own, or its averaged one."""
    if graph.partners[term] < 0:
        return shape_at(graph, shape, values)
    return shape_at(graph, shape, values) * shape_at(graph, graph.partners[term], values)


@kernel
def derive(graph: Graph, node: int, values: Floats) -> float:
    place = node - graph.first_derived
    value = values[graph.operands[2 * place]]
    first = graph.edge_starts[place]
    if graph.derivations[place] == DIFFERENCE:
        return value - values[graph.operands[2 * place + 1]]
    if graph.derivations[place] == DISTANCE:
        return abs(value - graph.edges[first])
    passed = 0.0
    for edge in range(first, graph.edge_starts[place + 1]):
        if value >= graph.edges[edge]:
            passed += 1.0
    return passed


@kernel
def choice_place(model: CausalTables, node: int, key: float) -> int:
    """The place among a node's choices of the one with this key, or -1."""
    found = -1 if key == NONE else find(model.choices, mix(key, node))
    if model.choice_starts[node] <= found < model.choice_starts[node + 1]:
        return found - model.choice_starts[node]
    return -1


@kernel
def given_value(model: CausalTables, node: int, held: float) -> float:
    """A given as the equations read it. What is unknown or new is taken to be typical."""
    if model.graph.types[node] != CHOICE:
        return model.graph.typical[node] if held == NONE else held
    place = choice_place(model, node, held)
    return model.graph.typical[node] if place < 0 else float(place)


@kernel
def place_inputs(machine: TunerMachine, givens: Floats, values: Floats) -> None:
    """Fill in all that the equations read, but for the knobs."""
    model = machine.model
    graph = model.graph
    for node in range(model.knobs.count, graph.plays):
        values[node] = given_value(model, node, givens[node])
    values[graph.plays] = machine.plays
    for factor in range(graph.factors):
        last = machine.previous[factor]
        values[graph.first_previous + factor] = 0.0 if last == NONE else last


@kernel
def look(machine: TunerMachine, givens: Floats, view: View) -> None:
    """The player as they would be among these givens, with the knobs as they stand."""
    model = machine.model
    population = model.population
    belief = machine.belief
    for block in range(population.blocks):
        _merge(population, machine, block, view.belief)
    for node in range(model.knobs.count, model.graph.first_trait):
        if givens[node] != machine.met[node]:
            forget_context(population, view.belief, node)
    for block in range(population.blocks):
        keep_signs(population, machine.agreement, block, view.belief)
    copy(belief.units, view.units, model.graph.factors)
    copy(belief.noises, view.noises, model.graph.factors)
    copy(belief.seen, view.seen, model.graph.factors)
    copy(machine.knob_state.values, view.values, model.knobs.count)
    place_inputs(machine, givens, view.values)
    read_weights(model, view)


@kernel
def view_typically(model: CausalTables, view: View) -> None:
    """A typical player with the usual practice, at the initial settings."""
    graph = model.graph
    copy(model.population.prior, view.belief, model.population.starts[model.population.blocks])
    copy(model.outcomes.units, view.units, graph.factors)
    copy(model.outcomes.noises, view.noises, graph.factors)
    fill(view.seen, graph.factors, 0.0)
    fill(view.values, graph.nodes, 0.0)
    copy(graph.typical, view.values, graph.plays + 1)
    copy(model.knobs.initial, view.values, model.knobs.count)
    read_weights(model, view)


@kernel
def _merge(population: Population, machine: TunerMachine, block: int, merged: Floats) -> None:
    steady = machine.belief.steady
    changed = machine.belief.changed
    share = leaning(machine.belief.chances[block])
    at = population.starts[block]
    size = population.slot_starts[block + 1] - population.slot_starts[block]
    for k in range(at, at + span(size)):
        merged[k] = steady[k] + share * (changed[k] - steady[k])


@kernel
def read_weights(model: CausalTables, view: View) -> None:
    graph = model.graph
    for factor in range(graph.factors):
        at = model.population.starts[model.outcomes.blocks[factor]]
        for term in range(graph.term_starts[factor], graph.term_starts[factor + 1]):
            slot = graph.slots[term]
            view.weights[term] = 1.0 if slot == POOLED else view.belief[at + slot]


@kernel
def expect(model: CausalTables, view: View, order: Ints, steps: int) -> None:
    """Carry the view's knobs and givens through these nodes."""
    for step in range(steps):
        expect_node(model, view, order[step])


@kernel
def expect_node(model: CausalTables, view: View, node: int) -> None:
    graph = model.graph
    values = view.values
    if node >= graph.first_derived:
        values[node] = derive(graph, node, values)
        return
    factor = node - graph.plays - 1
    predictor = graph.levels[factor]
    for term in range(graph.term_starts[factor], graph.term_starts[factor + 1]):
        feature = feature_of(graph, term, graph.averaged[term], values)
        view.features[term] = feature
        predictor += feature * view.weights[term]
    view.predictors[factor] = predictor
    values[node] = expectation(model.outcomes, factor, view.units, view.noises, predictor)


@kernel
def line_of(model: CausalTables, view: View, factor: int, line: Floats, scale: float) -> None:
    """Add what each weight multiplies in the factor's predictor, as `expect` last found it."""
    graph = model.graph
    for term in range(graph.term_starts[factor], graph.term_starts[factor + 1]):
        if graph.slots[term] != POOLED:
            line[graph.slots[term]] += scale * view.features[term]
