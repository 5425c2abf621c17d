"""A tuner's save, and how it is taken up under the same model or another.

Sections are keyed by name, and hold a choice as its key. Those up to SUMMARY began as they stand in
the exports' saves of format 1.
"""

import math

from flowband.runtime.dealing import mix_number
from flowband.runtime.kernels import NONE, Floats, kernel
from flowband.runtime.keys import find, key_of
from flowband.runtime.numbers import LARGEST_NUMBER, LARGEST_WHOLE, copy, is_number
from flowband.runtime.quitting import put_habits, take_habits
from flowband.runtime.repeats import put_repeats, take_repeats
from flowband.runtime.sections import (
    Sheet,
    next_section,
    open_section,
    put,
    start_reading,
    start_writing,
    take,
    take_or,
)
from flowband.runtime.tuner.deciding import TRADED
from flowband.runtime.tuner.graph import choice_place
from flowband.runtime.tuner.knobs import nearest_allowed, obey_controls
from flowband.runtime.tuner.lag import start_lag
from flowband.runtime.tuner.learning import NO_UNIT
from flowband.runtime.tuner.state import LAGS, LONGEST_TEXT, TunerMachine
from flowband.runtime.tuner.summaries import SUMMARY, expect_plainly, put_summary, take_summary
from flowband.runtime.tuner.tables import CHOICE, CausalTables

STATUS, _OLD_BELIEF, KNOB, GIVEN, IDS = range(1, SUMMARY)
BELIEF, VERDICT, WATCH, WEIGHTS, DEALT, HABITS = range(SUMMARY + 1, SUMMARY + 7)
_PACKED = 6


@kernel
def _swap(sheet: Sheet, number: float, least: float, writing: bool) -> float:
    """Write a number, or read its like. One list of fields then serves both ways."""
    if not writing:
        return max(take(sheet), least)
    put(sheet, number)
    return number


@kernel
def _exchange(sheet: Sheet, values: Floats, count: int, least: float, writing: bool) -> None:
    for i in range(count):
        values[i] = _swap(sheet, values[i], least, writing)


@kernel
def choice_key(model: CausalTables, node: int, place: int) -> float:
    at = model.choice_starts[node] + place
    starts = model.choices.text_starts
    return key_of(model.choices.text, starts[at], starts[at + 1])


@kernel
def _put_setting(machine: TunerMachine, knob: int, values: Floats) -> None:
    value = values[knob]
    if machine.model.graph.types[knob] == CHOICE and value != NONE:
        value = choice_key(machine.model, knob, int(value))
    put(machine.sheet, value)


@kernel
def _take_setting(machine: TunerMachine, knob: int, values: Floats) -> None:
    """As far as the knob still allows it."""
    value = take(machine.sheet)
    if machine.model.graph.types[knob] == CHOICE:
        place = choice_place(machine.model, knob, value)
        if place >= 0:
            values[knob] = float(place)
    elif value != NONE:
        values[knob] = nearest_allowed(machine.model, knob, value)


@kernel
def _stated_aim(model: CausalTables) -> float:
    """Changes with the designer's first target, so that shipping a new one ends a trial."""
    watches = model.watches
    key = model.names.keys[watches.nodes[0]]
    for at in range(watches.curve_starts[0], watches.curve_starts[1]):
        key = mix_number(key, watches.curves[at])
    for at in range(watches.listed.count):
        key = mix_number(key, watches.listed_values[at])
    return key


@kernel
def write_sheet(machine: TunerMachine) -> None:
    model = machine.model
    sheet = machine.sheet
    knob_state = machine.knob_state
    verdict = machine.verdict
    start_writing(sheet)
    open_section(sheet, STATUS, model.key)
    put(sheet, machine.plays)
    put(sheet, machine.progress)
    put(sheet, machine.clock.latest)
    put(sheet, machine.rust)
    put(sheet, float(machine.news))
    put(sheet, float(knob_state.mode))
    put(sheet, knob_state.offset)
    put(sheet, knob_state.named_offset)
    put(sheet, machine.observations)
    put(sheet, machine.clock.previous)
    put(sheet, machine.variety)
    put(sheet, machine.seed)
    put(sheet, machine.luck)
    put(sheet, float(machine.lag.rounds))
    for knob in range(model.knobs.count):
        open_section(sheet, KNOB, model.names.keys[knob])
        put(sheet, 1.0 if model.graph.types[knob] == CHOICE else 0.0)
        _put_setting(machine, knob, knob_state.values)
        _put_setting(machine, knob, knob_state.sitting_start)
        _put_setting(machine, knob, knob_state.hardest_held)
        _put_setting(machine, knob, knob_state.waiting)
        _put_setting(machine, knob, knob_state.pins)
        _put_setting(machine, knob, knob_state.lows)
        _put_setting(machine, knob, knob_state.highs)
        if verdict.made != 0:
            _put_setting(machine, knob, verdict.before)
            _put_setting(machine, knob, verdict.after)
            put(sheet, float(verdict.waits[knob] + 2 * verdict.overruled[knob]))
    for node in range(model.knobs.count, model.graph.plays):
        _put_given(machine, node)
    if knob_state.dealt != NONE:
        open_section(sheet, DEALT, _stated_aim(model))
        put(sheet, knob_state.dealt)
    put_habits(sheet, HABITS, model.quitting, machine.habits)
    open_section(sheet, IDS, 0.0)
    put_repeats(sheet, machine.repeats)
    if verdict.made != 0:
        _put_verdict(machine)
    open_section(sheet, BELIEF, model.key)
    _exchange_belief(machine, True)
    expect_plainly(machine)
    for step in range(model.graph.steps):
        factor = model.graph.order[step] - model.graph.plays - 1
        if factor < model.graph.factors:
            put_summary(machine, factor)


@kernel
def _put_given(machine: TunerMachine, node: int) -> None:
    sheet = machine.sheet
    open_section(sheet, GIVEN, machine.model.names.keys[node])
    put(sheet, float(machine.model.graph.types[node]))
    put(sheet, machine.givens.values[node])
    put(sheet, machine.met[node])
    length = machine.givens.label_lengths[node]
    put(sheet, float(length))
    at = (node - machine.model.knobs.count) * LONGEST_TEXT
    for start in range(0, length, _PACKED):
        packed = 0.0
        for i in range(min(start + _PACKED, length) - 1, start - 1, -1):
            packed = 256.0 * packed + machine.givens.labels[at + i]
        put(sheet, packed)


@kernel
def _take_given(machine: TunerMachine, node: int) -> None:
    sheet = machine.sheet
    if take(sheet) != machine.model.graph.types[node]:
        return
    held = take(sheet)
    machine.givens.values[node] = held if is_number(held) else NONE
    met = take(sheet)
    machine.met[node] = met if is_number(met) else NONE
    length = int(take_or(sheet, 0.0, 0.0, float(LONGEST_TEXT)))
    machine.givens.label_lengths[node] = length
    at = (node - machine.model.knobs.count) * LONGEST_TEXT
    packed = 0.0
    for i in range(length):
        if i % _PACKED == 0:
            packed = float(math.floor(take_or(sheet, 0.0, 0.0, 1e15)))
        rest = float(math.floor(packed / 256.0))
        machine.givens.labels[at + i] = int(packed - 256.0 * rest)
        packed = rest


@kernel
def _put_verdict(machine: TunerMachine) -> None:
    model = machine.model
    sheet = machine.sheet
    verdict = machine.verdict
    open_section(sheet, VERDICT, model.names.keys[model.watches.nodes[0]])
    put(sheet, float(verdict.aside))
    put(sheet, verdict.nearest)
    for watch in range(model.watches.count):
        open_section(sheet, WATCH, model.names.keys[model.watches.nodes[watch]])
        put(sheet, 0.0 if watch < model.watches.targets else 1.0)
        put(sheet, verdict.was[watch])
        put(sheet, verdict.expected[watch])
        put(sheet, verdict.targets[watch])
        put(sheet, verdict.margins[watch])
        put(sheet, float(verdict.obstacles[watch]))


@kernel
def _take_watch(machine: TunerMachine, node: int) -> None:
    watches = machine.model.watches
    sheet = machine.sheet
    verdict = machine.verdict
    is_limit = take(sheet) != 0.0
    for watch in range(watches.count):
        if watches.nodes[watch] == node and is_limit == (watch >= watches.targets):
            verdict.was[watch] = take_or(sheet, 0.0, -1e250, 1e250)
            verdict.expected[watch] = take_or(sheet, 0.0, -1e250, 1e250)
            verdict.targets[watch] = take_or(sheet, NONE, -1e250, 1e250)
            verdict.margins[watch] = take_or(sheet, 0.0, 0.0, 1e250)
            verdict.obstacles[watch] = int(take_or(sheet, 0.0, 0.0, 2.0))


@kernel
def _exchange_belief(machine: TunerMachine, writing: bool) -> None:
    """All that means something under this model alone."""
    model = machine.model
    population = model.population
    sheet = machine.sheet
    belief = machine.belief
    lag = machine.lag
    _exchange(sheet, belief.steady, population.starts[population.blocks], -1e250, writing)
    _exchange(sheet, belief.changed, population.starts[population.blocks], -1e250, writing)
    _exchange(sheet, belief.chances, population.blocks, 0.0, writing)
    _exchange(sheet, belief.anchors, population.slot_starts[population.blocks], -1e250, writing)
    _exchange(sheet, belief.noises, model.graph.factors, 1e-100, writing)
    _exchange(sheet, belief.units, model.graph.factors, NO_UNIT, writing)
    _exchange(sheet, belief.seen, model.graph.factors, 0.0, writing)
    _exchange(sheet, belief.lasts, model.graph.factors, 0.0, writing)
    _exchange(sheet, machine.previous, model.graph.factors, -1e250, writing)
    _exchange(sheet, lag.settings, LAGS * model.knobs.count, -1e250, writing)
    _exchange(sheet, lag.products, LAGS, -1e250, writing)
    _exchange(sheet, lag.squares, LAGS, 0.0, writing)
    _exchange(sheet, lag.effects, LAGS, -1e250, writing)
    lag.variation = _swap(sheet, lag.variation, 0.0, writing)
    lag.count = _swap(sheet, lag.count, 0.0, writing)
    lag.outcome = _swap(sheet, lag.outcome, -NONE, writing)
    lag.effect = _swap(sheet, lag.effect, -NONE, writing)
    agreement = machine.agreement
    agreement.products = _swap(sheet, agreement.products, -NONE, writing)
    agreement.squares = _swap(sheet, agreement.squares, 0.0, writing)
    agreement.variation = _swap(sheet, agreement.variation, 0.0, writing)
    agreement.count = _swap(sheet, agreement.count, 0.0, writing)
    agreement.outcome = _swap(sheet, agreement.outcome, -NONE, writing)
    agreement.effect = _swap(sheet, agreement.effect, -NONE, writing)
    agreement.stranded = _swap(sheet, agreement.stranded, 0.0, writing)
    agreement.trial = _swap(sheet, agreement.trial, 0.0, writing)
    for block in range(population.blocks):
        belief.chances[block] = min(belief.chances[block], 1.0 - 1e-9)


@kernel
def _take_status(machine: TunerMachine) -> None:
    sheet = machine.sheet
    knob_state = machine.knob_state
    machine.plays = take_or(sheet, 0.0, 0.0, LARGEST_NUMBER)
    machine.progress = take_or(sheet, 0.0, 0.0, 1.0)
    machine.clock.latest = take_or(sheet, NONE, -LARGEST_NUMBER, LARGEST_NUMBER)
    machine.rust = take_or(sheet, 0.0, 0.0, 1.0)
    machine.news = int(take_or(sheet, 1.0, 0.0, 1.0))
    knob_state.mode = int(take_or(sheet, 0.0, 0.0, 2.0))
    knob_state.offset = take_or(sheet, 0.0, -LARGEST_NUMBER, LARGEST_NUMBER)
    knob_state.named_offset = take_or(sheet, NONE, -3.0, 3.0)
    machine.observations = take_or(sheet, 0.0, 0.0, LARGEST_WHOLE)
    machine.clock.previous = take_or(sheet, machine.clock.latest, -LARGEST_NUMBER, LARGEST_NUMBER)
    machine.variety = take_or(sheet, 0.0, 0.0, 1.0)
    machine.seed = take_or(sheet, 0.0, 0.0, LARGEST_WHOLE)
    machine.luck = take_or(sheet, 0.0, 0.0, LARGEST_WHOLE)
    machine.lag.rounds = int(take_or(sheet, 0.0, 0.0, LAGS - 1.0))
    watches = machine.model.watches
    if watches.maximize[0] != 0:
        knob_state.offset = 0.0
    unsided = watches.harder[0] == 0.0 or watches.maximize[0] != 0
    if (knob_state.named_offset == 0.0 and sheet.format == 1) or (
        unsided and knob_state.named_offset != 0.0
    ):
        knob_state.named_offset = NONE


@kernel
def _take_knob(machine: TunerMachine, knob: int) -> None:
    knob_state = machine.knob_state
    verdict = machine.verdict
    if (take(machine.sheet) != 0.0) != (machine.model.graph.types[knob] == CHOICE):
        return
    _take_setting(machine, knob, knob_state.values)
    _take_setting(machine, knob, knob_state.sitting_start)
    _take_setting(machine, knob, knob_state.hardest_held)
    _take_setting(machine, knob, knob_state.waiting)
    _take_setting(machine, knob, knob_state.pins)
    _take_setting(machine, knob, knob_state.lows)
    _take_setting(machine, knob, knob_state.highs)
    _take_setting(machine, knob, verdict.before)
    _take_setting(machine, knob, verdict.after)
    marks = int(take_or(machine.sheet, 0.0, 0.0, 3.0))
    verdict.waits[knob] = marks % 2
    verdict.overruled[knob] = marks // 2
    if machine.model.knobs.events[knob] < 0:
        knob_state.waiting[knob] = NONE
    if not knob_state.lows[knob] <= knob_state.highs[knob] < NONE:
        knob_state.lows[knob] = NONE
        knob_state.highs[knob] = NONE


@kernel
def read_sheet(machine: TunerMachine) -> None:
    """On a machine that was just reset."""
    model = machine.model
    graph = model.graph
    sheet = machine.sheet
    same = False
    weighted = False
    start_reading(sheet)
    tag, key = next_section(sheet)
    while tag != 0:
        node = find(model.names, key)
        if tag == STATUS:
            _take_status(machine)
        elif tag == KNOB and 0 <= node < model.knobs.count:
            _take_knob(machine, node)
        elif tag == GIVEN and model.knobs.count <= node < graph.plays:
            _take_given(machine, node)
        elif tag == DEALT and key == _stated_aim(model):
            machine.knob_state.dealt = take_or(sheet, NONE, -LARGEST_NUMBER, LARGEST_NUMBER)
        elif tag == HABITS:
            take_habits(sheet, model.quitting, machine.habits)
        elif tag == IDS:
            take_repeats(sheet, machine.repeats)
        elif tag == VERDICT and node == model.watches.nodes[0]:
            machine.verdict.made = 1
            machine.verdict.aside = int(take_or(sheet, 0.0, 0.0, float(TRADED)))
            machine.verdict.nearest = take_or(sheet, NONE, -1e250, 1e250)
        elif tag == WATCH:
            _take_watch(machine, node)
        elif tag == BELIEF and key == model.key:
            same = True
            _exchange_belief(machine, False)
        elif tag == WEIGHTS and key == model.earlier_key:
            weighted = True
            cells = model.population.starts[model.population.blocks]
            _exchange(sheet, machine.belief.steady, cells, -1e250, False)
            copy(machine.belief.steady, machine.belief.changed, cells)
        elif tag == SUMMARY and not same and graph.plays < node < graph.first_derived:
            take_summary(machine, node - graph.plays - 1, weighted)
        tag, key = next_section(sheet)
    obey_controls(model.knobs, machine.knob_state)
    if not same:
        machine.news = 1
        rounds = machine.lag.rounds
        start_lag(machine.lag, model.knobs, machine.knob_state.values)
        machine.lag.rounds = rounds
