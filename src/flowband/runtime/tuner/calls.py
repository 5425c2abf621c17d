"""A tuner's entry points: all that a shell in any language calls.

A shell starts each call with `begin`. It gives each named value through `place_of` and `stage`, and
then makes the call itself. Text goes in `call.text` and `call.text_length`. A call that meets a
problem changes nothing, and leaves the problem and the place of the name at fault in `call`.
"""

import math

from flowband.runtime.dealing import better_lot
from flowband.runtime.kernels import NONE, kernel
from flowband.runtime.keys import find
from flowband.runtime.numbers import LARGEST_WHOLE, clamp, copy, fill
from flowband.runtime.problems import BAD_VALUE, UNKNOWN_NAME
from flowband.runtime.quitting import start_habits
from flowband.runtime.repeats import forget_all
from flowband.runtime.tuner.controls import (
    obey,
    set_bounds,
    set_dealt,
    set_mode,
    set_offset,
    set_pin,
)
from flowband.runtime.tuner.deciding import continue_decision, start_decision, stir, wanted
from flowband.runtime.tuner.explaining import examine, status_of, word_reason
from flowband.runtime.tuner.graph import expect, look
from flowband.runtime.tuner.habits import quit_chance
from flowband.runtime.tuner.knobs import release
from flowband.runtime.tuner.lag import start_lag
from flowband.runtime.tuner.observing import forget_play, observe, pass_time
from flowband.runtime.tuner.saving import read_sheet, write_sheet
from flowband.runtime.tuner.search import climb
from flowband.runtime.tuner.staging import (
    begin,
    check_time,
    givens_now,
    hold_givens,
    place_of,
    refuse,
    setting_from,
    stage,
    text_key,
    unstage,
)
from flowband.runtime.tuner.state import FINE_NUDGE, ON, TunerMachine, View
from flowband.runtime.tuner.survey import exchange_view
from flowband.runtime.tuner.tables import CausalTables


@kernel
def reset(machine: TunerMachine) -> None:
    """A new player."""
    model = machine.model
    knobs = model.knobs
    knob_state = machine.knob_state
    verdict = machine.verdict
    forget_play(machine)
    copy(knobs.initial, knob_state.values, knobs.count)
    copy(knobs.initial, knob_state.sitting_start, knobs.count)
    copy(knobs.initial, knob_state.hardest_held, knobs.count)
    copy(knobs.initial, verdict.before, knobs.count)
    copy(knobs.initial, verdict.after, knobs.count)
    fill(knob_state.waiting, knobs.count, NONE)
    fill(knob_state.pins, knobs.count, NONE)
    fill(knob_state.lows, knobs.count, NONE)
    fill(knob_state.highs, knobs.count, NONE)
    knob_state.mode = ON
    knob_state.offset = 0.0
    knob_state.named_offset = NONE
    knob_state.dealt = NONE
    for node in range(model.graph.plays):
        machine.givens.values[node] = NONE
        machine.givens.label_lengths[node] = 0
        machine.met[node] = NONE
    start_lag(machine.lag, knobs, knobs.initial)
    forget_all(machine.repeats)
    start_habits(model.quitting, machine.habits)
    fill(verdict.targets, model.watches.count, NONE)
    verdict.made = 0
    verdict.examined = 1
    verdict.nearest = NONE
    machine.survey.members = 1
    machine.survey.nudge = FINE_NUDGE
    machine.search.thorough = 1
    machine.clock.latest = NONE
    machine.clock.previous = NONE
    machine.observations = 0.0
    machine.plays = 0.0
    machine.progress = 0.0
    machine.rust = 0.0
    machine.variety = 0.0
    machine.seed = 0.0
    machine.luck = 0.0
    machine.news = 1
    begin(machine)


@kernel
def predict(machine: TunerMachine) -> None:
    """Leaves each node's expected value in `glance.values`, at the staged settings and context."""
    model = machine.model
    view = machine.glance
    givens_now(machine)
    look(machine, machine.call.givens.values, view)
    for knob in range(model.knobs.count):
        if machine.call.values[knob] != NONE:
            view.values[knob] = machine.call.values[knob]
    expect_all(model, view)
    unstage(machine)


@kernel
def expect_all(model: CausalTables, view: View) -> None:
    """Each expectation, within what its factor can be."""
    measures = model.measures
    expect(model, view, model.graph.order, model.graph.steps)
    for factor in range(model.graph.factors):
        node = model.graph.plays + 1 + factor
        view.values[node] = clamp(
            view.values[node], measures.lowest[factor], measures.highest[factor]
        )


@kernel
def prepare(machine: TunerMachine, progress: float, at: float, variety: float, seed: float) -> bool:
    """Take an adjustment's arguments, of which any may be NONE. True if a decision is due."""
    watches = machine.model.watches
    if progress != NONE and not 0.0 <= progress <= 1.0:
        refuse(machine, BAD_VALUE, -1)
    if variety != NONE and not 0.0 <= variety <= 1.0:
        refuse(machine, BAD_VALUE, -1)
    if seed != NONE and not (0.0 <= seed <= LARGEST_WHOLE and math.floor(seed) == seed):
        refuse(machine, BAD_VALUE, -1)
    if not check_time(machine, at):
        return False
    pass_time(machine, at)
    hold_givens(machine)
    if progress != NONE and progress != machine.progress:
        for watch in range(watches.targets):
            machine.search.means[watch] = wanted(machine, watch)
        machine.progress = progress
        for watch in range(watches.targets):
            if wanted(machine, watch) != machine.search.means[watch]:
                machine.news = 1
    if variety != NONE and variety != machine.variety:
        machine.variety = variety
        machine.news = 1
    if seed != NONE and seed != machine.seed:
        machine.seed = seed
        machine.news = 1
    return machine.news != 0


@kernel
def survey_player(machine: TunerMachine) -> None:
    look(machine, machine.givens.values, machine.survey.view)
    machine.survey.observations = machine.observations
    machine.survey.members = 1


@kernel
def survey_member(party: TunerMachine, member: TunerMachine) -> None:
    """Add a member to those whom a party decides for. `survey.party` must have room for them."""
    model = party.model
    survey = party.survey
    givens = member.call.givens.values
    copy(member.givens.values, givens, model.graph.plays)
    copy(party.givens.values, givens, model.graph.first_trait)
    look(member, givens, survey.view)
    exchange_view(model, survey.view, survey.party, survey.members, True)
    survey.observations = member.observations + (survey.observations if survey.members > 0 else 0.0)
    survey.members += 1


@kernel
def decide(machine: TunerMachine) -> None:
    """For whoever was surveyed. Other solvers take `climb`'s place in this loop."""
    going = open_decision(machine)
    while going:
        climb(machine)
        going = continue_decision(machine)


@kernel
def open_decision(machine: TunerMachine) -> bool:
    stir(machine, machine.observations)
    return start_decision(machine)


@kernel
def adjust(machine: TunerMachine, progress: float, at: float, variety: float, seed: float) -> None:
    """Choose the next settings, which `knob_state.values` and `knob_state.waiting` then hold."""
    if prepare(machine, progress, at, variety, seed):
        survey_player(machine)
        decide(machine)


@kernel
def fire(machine: TunerMachine) -> None:
    """Put in force the changes that waited for the event in `call.text`."""
    event = find(machine.model.events, text_key(machine))
    machine.call.text_length = 0
    if event < 0:
        refuse(machine, UNKNOWN_NAME, -1)
        return
    examine(machine)
    release(machine.model.knobs, machine.knob_state, event)


@kernel
def explain(machine: TunerMachine) -> int:
    """Finish `verdict`, write the reason on `page`, and give the status's place in STATUSES."""
    examine(machine)
    word_reason(machine)
    return status_of(machine.model.watches, machine.verdict, 0, machine.verdict.expected[0])


@kernel
def save(machine: TunerMachine) -> None:
    """Fills `sheet`, which always has room for it."""
    examine(machine)
    write_sheet(machine)


@kernel
def resume(machine: TunerMachine) -> None:
    """Become the player in `sheet`. A save under a larger model needs a larger sheet."""
    reset(machine)
    read_sheet(machine)


ENTRIES = (
    reset,
    begin,
    refuse,
    place_of,
    setting_from,
    stage,
    observe,
    predict,
    quit_chance,
    adjust,
    fire,
    set_mode,
    set_offset,
    text_key,
    better_lot,
    set_dealt,
    set_pin,
    set_bounds,
    obey,
    explain,
    save,
    resume,
)
