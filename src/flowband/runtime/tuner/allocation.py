"""Makes room for a tuner's records, once, so that no kernel allocates."""

from flowband.runtime.clock import Clock
from flowband.runtime.kernels import NONE
from flowband.runtime.quitting import HABITS, habits_for
from flowband.runtime.repeats import repeats_for
from flowband.runtime.sections import Sheet
from flowband.runtime.tuner.state import (
    IDS_KEPT,
    LAGS,
    LONGEST_TEXT,
    RUNGS,
    Agreement,
    Belief,
    Call,
    Evidence,
    Givens,
    KnobState,
    Lag,
    Search,
    Survey,
    TunerMachine,
    Verdict,
    View,
)
from flowband.runtime.tuner.tables import CHOICE, CausalTables, Outcomes, Population
from flowband.runtime.wording import Page


def _zeros(count: int) -> list[float]:
    return [0.0] * count


def belief_for(population: Population, outcomes: Outcomes) -> Belief:
    cells, slots = population.starts[population.blocks], population.slot_starts[population.blocks]
    lengths = (cells, cells, population.blocks, slots, *[outcomes.count] * 4)
    return Belief(*map(_zeros, lengths))


def evidence_for(population: Population) -> Evidence:
    slots = population.slot_starts[population.blocks]
    line, gain, other_gain = (_zeros(slots) for _ in range(3))
    return Evidence(line, gain, other_gain, _zeros(population.blocks), _zeros(population.blocks))


def view_length(model: CausalTables) -> int:
    """The numbers that a member of a party takes."""
    population, graph = model.population, model.graph
    return population.starts[population.blocks] + graph.nodes + 3 * graph.factors


def machine_for(model: CausalTables) -> TunerMachine:
    """Room for one tuner. `calls.reset` makes a new player of it."""
    graph, knobs, watches = model.graph, model.knobs.count, model.watches.count
    inputs, names = graph.plays, model.names.count
    room = _save_room(model)
    longest_reason = 600 + 300 * (knobs + watches) + 3 * model.names.text_starts[names]
    longest_reason += model.choices.text_starts[model.choice_starts[knobs]]
    longest_reason += knobs * model.events.text_starts[model.events.count]
    return TunerMachine(
        model=model,
        belief=belief_for(model.population, model.outcomes),
        evidence=evidence_for(model.population),
        lag=Lag(_zeros(LAGS * knobs), _zeros(LAGS), _zeros(LAGS), _zeros(LAGS)),
        agreement=Agreement(),
        knob_state=KnobState(*[_zeros(knobs) for _ in range(7)]),  # type: ignore[arg-type]
        givens=_givens_for(inputs, knobs),
        met=_zeros(inputs),
        previous=_zeros(graph.factors),
        clock=Clock(),
        habits=habits_for(model.quitting),
        repeats=repeats_for(IDS_KEPT),
        verdict=Verdict(
            before=_zeros(knobs),
            after=_zeros(knobs),
            waits=[0] * knobs,
            overruled=[0] * knobs,
            targets=_zeros(watches),
            was=_zeros(watches),
            expected=_zeros(watches),
            margins=_zeros(watches),
            obstacles=[0] * watches,
        ),
        glance=view_for(model),
        known=[0] * graph.nodes,
        survey=_survey_for(model),
        search=_search_for(model),
        call=Call([NONE] * names, [0] * inputs, _givens_for(inputs, knobs), [0] * LONGEST_TEXT),
        sheet=Sheet(_zeros(room), room),
        page=Page([0] * longest_reason, longest_reason),
    )


def _save_room(model: CausalTables) -> int:
    graph, population = model.graph, model.population
    belief = (
        2 * population.starts[population.blocks] + 2 * population.slot_starts[population.blocks]
    )
    givens = (graph.plays - model.knobs.count) * (8 + LONGEST_TEXT // 6)
    named = (16 + LAGS) * model.knobs.count + 16 * graph.factors + 8 * model.watches.count
    return 120 + HABITS + IDS_KEPT + belief + givens + named


def _most_options(model: CausalTables) -> int:
    starts, types = model.choice_starts, model.graph.types
    return sum(
        starts[knob + 1] - starts[knob] + 1 if types[knob] == CHOICE else 2 * RUNGS + 4
        for knob in range(model.knobs.count)
    )


def _givens_for(inputs: int, knobs: int) -> Givens:
    return Givens(_zeros(inputs), [0] * (LONGEST_TEXT * (inputs - knobs)), [0] * inputs)


def view_for(model: CausalTables) -> View:
    graph, population = model.graph, model.population
    factors, terms = graph.factors, graph.term_starts[graph.factors]
    cells = population.starts[population.blocks]
    lengths = (cells, graph.nodes, factors, factors, factors, terms, terms, factors)
    return View(*map(_zeros, lengths))


def _survey_for(model: CausalTables) -> Survey:
    graph, knobs, watches = model.graph, model.knobs.count, model.watches.count
    options, terms = _most_options(model), graph.term_starts[graph.factors]
    return Survey(
        view=view_for(model),
        party=[],
        point=_zeros(knobs),
        lows=_zeros(knobs),
        highs=_zeros(knobs),
        values=_zeros(watches),
        linked=_zeros(watches),
        variances=_zeros(watches),
        option_starts=[0] * (knobs + 1),
        options=_zeros(options),
        effects=_zeros(options * watches),
        doubts=_zeros(options * watches),
        spreads=_zeros(options * watches),
        trial=_zeros(graph.nodes),
        slopes=_zeros(watches * graph.factors),
        covariances=_zeros(watches * model.population.slot_starts[model.population.blocks]),
        moved_terms=[0] * terms,
        moved_equations=[0] * terms,
        moves=_zeros(terms),
    )


def _search_for(model: CausalTables) -> Search:
    knobs, watches = model.knobs.count, model.watches.count
    return Search(
        lows=_zeros(watches),
        highs=_zeros(watches),
        below=_zeros(watches),
        above=_zeros(watches),
        pulls=_zeros(watches),
        scales=_zeros(watches),
        home=_zeros(knobs),
        reach=_zeros(knobs),
        rates=_zeros(2 * knobs),
        prices=_zeros(_most_options(model)),
        picks=[0] * knobs,
        kept=[0] * knobs,
        tried=[0] * knobs,
        means=_zeros(watches),
        variances=_zeros(watches),
    )
