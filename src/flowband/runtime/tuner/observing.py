"""One `observe`: its checks, the time since the last, and which settings were played."""

import math

from flowband.runtime.clock import pause_before, tick
from flowband.runtime.kernels import NONE, kernel
from flowband.runtime.numbers import copy, fill
from flowband.runtime.problems import BAD_VALUE, NO_DURATION
from flowband.runtime.repeats import is_new
from flowband.runtime.tuner.filtering import loosen, start_belief
from flowband.runtime.tuner.habits import note_round
from flowband.runtime.tuner.lag import follow_lag, total_effect
from flowband.runtime.tuner.learning import (
    begin_round,
    exposure_of,
    finish_round,
    learn_node,
    rounds_in,
)
from flowband.runtime.tuner.likelihood import link_outcome
from flowband.runtime.tuner.signs import disagreement, doubt_signs, note_result, start_agreement
from flowband.runtime.tuner.staging import check_time, givens_now, refuse, unstage
from flowband.runtime.tuner.state import LONGEST_TEXT, TunerMachine
from flowband.runtime.tuner.tables import BINARY, COUNT


@kernel
def forget_play(machine: TunerMachine) -> None:
    start_belief(machine.model.population, machine.model.outcomes, machine.belief)
    fill(machine.previous, machine.model.graph.factors, NONE)
    start_agreement(machine.agreement)


@kernel
def _check_measures(machine: TunerMachine, duration: float) -> bool:
    model = machine.model
    measures = model.measures
    values = machine.call.values
    if duration != NONE and not 1e-100 < duration <= 1e100:
        return refuse(machine, BAD_VALUE, -1)
    for factor in range(model.graph.factors):
        node = model.graph.plays + 1 + factor
        for code in range(measures.missing_starts[factor], measures.missing_starts[factor + 1]):
            if values[node] == measures.missing[code]:
                values[node] = NONE
        if values[node] == NONE:
            continue
        if not measures.lowest[factor] <= values[node] <= measures.highest[factor]:
            return refuse(machine, BAD_VALUE, node)
        if model.outcomes.kinds[factor] == COUNT:
            exposure = exposure_of(model, values, factor, duration)
            if exposure == NONE:
                return refuse(machine, NO_DURATION, node)
            if not 1e-100 < exposure <= 1e100:
                return refuse(machine, BAD_VALUE, measures.exposures[factor])
    return True


@kernel
def pass_time(machine: TunerMachine, at: float) -> None:
    """After a break the player is less well known, and a new sitting begins."""
    model = machine.model
    breaks = pause_before(machine.clock, at) / max(model.break_seconds, 1e-9)
    tick(machine.clock, at)
    if breaks >= 1.0:
        loosen(model.population, machine.belief, min(0.05 * math.log(1.0 + breaks), 0.5))
        copy(machine.knob_state.values, machine.knob_state.sitting_start, model.knobs.count)
        fill(machine.previous, model.graph.factors, NONE)
        machine.rust = 1.0
        machine.news = 1


@kernel
def observe(machine: TunerMachine, at: float, duration: float) -> bool:
    """Learn from the staged values. `call.text` holds any id. False for a repeat, or a problem."""
    call = machine.call
    fine = check_time(machine, at) and _check_measures(machine, duration)
    fine = fine and is_new(machine.repeats, call.text, min(call.text_length, LONGEST_TEXT))
    if fine:
        pass_time(machine, at)
        machine.observations += 1.0
        _learn(machine, duration)
    unstage(machine)
    return fine


@kernel
def _learn(machine: TunerMachine, duration: float) -> None:
    model = machine.model
    graph = model.graph
    values = machine.call.values
    length = duration
    present = False
    for factor in range(graph.factors):
        if values[graph.plays + 1 + factor] != NONE:
            present = True
            if model.measures.exposures[factor] >= 0:
                length = exposure_of(model, values, factor, duration)
    givens_now(machine)
    if not present:
        note_round(machine, duration, NONE)
        return
    _settle_played(machine, duration)
    rounds = rounds_in(model, length)
    begin_round(machine, machine.call.givens.values)
    for step in range(graph.steps):
        learn_node(machine, graph.order[step], values, duration, rounds)
        if graph.order[step] == graph.plays + 1 + model.watches.measures[0]:
            note_round(machine, duration, machine.evidence.mean)
    finish_round(machine, rounds)
    doubt_signs(machine)
    wear_off(machine, rounds)


@kernel
def wear_off(machine: TunerMachine, rounds: float) -> None:
    machine.rust = machine.rust * math.exp(-0.6931471805599453 * rounds)
    machine.news = 1


@kernel
def _settle_played(machine: TunerMachine, duration: float) -> None:
    """What was played is what the call says, or else what was in force when the round began."""
    model = machine.model
    knobs = model.knobs
    values = machine.call.values
    played = machine.glance.values
    stated = False
    for knob in range(knobs.count):
        stated = stated or values[knob] != NONE
        played[knob] = machine.knob_state.values[knob] if values[knob] == NONE else values[knob]
    factor = model.watches.measures[0]
    outcome = values[model.graph.plays + 1 + factor]
    # Rare events vary little in a short run, and one of them must not pass for a pattern.
    grain = 10.0 if model.outcomes.kinds[factor] == BINARY else 0.0
    if outcome != NONE:
        if model.outcomes.kinds[factor] == COUNT:
            grain = 0.5 / (1.0 + outcome)
        outcome /= exposure_of(model, values, factor, duration)
        outcome = link_outcome(model.outcomes.kinds[factor], min(outcome, 1e100))
    # A wrong sign can pass for a lag of half a swing, and so can a factor that persists.
    settled = stated or model.graph.recalled[factor] != 0 or disagreement(machine.agreement) > 3.0
    if follow_lag(machine.lag, knobs, played, outcome, grain, settled):
        forget_play(machine)
    for knob in range(0 if stated else knobs.count):
        played[knob] = machine.lag.settings[machine.lag.rounds * knobs.count + knob]
    if outcome != NONE:
        note_result(machine.agreement, total_effect(knobs, played), outcome, grain)
