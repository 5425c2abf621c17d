"""Kernels that the page has and a game does not: simulated players, and a look at the belief.

They work in the machine's scratch, and so change no decision.
"""

import math

from flowband.runtime.kernels import Floats, kernel
from flowband.runtime.numbers import copy
from flowband.runtime.player.saving import reset
from flowband.runtime.tuner.calls import survey_player
from flowband.runtime.tuner.graph import expect_node, place_inputs, read_weights, view_typically
from flowband.runtime.tuner.likelihood import unlink
from flowband.runtime.tuner.state import TunerMachine
from flowband.runtime.tuner.survey import measure
from flowband.tuning.sampled import WEAKEST


@kernel
def pose(
    machine: TunerMachine, stronger: Floats, units: Floats, ability: float, tuned: bool
) -> None:
    """Put in `glance` a player who is `ability` standard deviations better than is typical."""
    model = machine.model
    population = model.population
    view = machine.glance
    view_typically(model, view)
    copy(units, view.units, model.graph.factors)
    for block in range(population.blocks):
        first = population.slot_starts[block]
        for slot in range(first, population.slot_starts[block + 1]):
            at = population.starts[block] + slot - first
            view.belief[at] += ability * stronger[at]
            if population.signed[slot] >= 0:
                view.belief[at] = max(view.belief[at], WEAKEST)
    read_weights(model, view)
    place_inputs(machine, machine.givens.values, view.values)
    if tuned:
        copy(machine.knob_state.values, view.values, model.knobs.count)


@kernel
def posed_mean(machine: TunerMachine, node: int) -> float:
    """Given the values of the node's causes."""
    expect_node(machine.model, machine.glance, node)
    return machine.glance.values[node]


@kernel
def set_posed(machine: TunerMachine, node: int, value: float) -> None:
    machine.glance.values[node] = value


@kernel
def survey_belief(machine: TunerMachine) -> None:
    survey_player(machine)
    copy(machine.knob_state.values, machine.survey.point, machine.model.knobs.count)
    measure(machine)


@kernel
def believed(machine: TunerMachine, watch: int, deviations: float) -> float:
    """A target's expected value, so many standard deviations from what `survey_belief` found."""
    survey = machine.survey
    linked = survey.linked[watch] + deviations * math.sqrt(survey.variances[watch])
    return unlink(machine.model.watches.kinds[watch], linked)


@kernel
def aimed_at(machine: TunerMachine, watch: int) -> float:
    return machine.verdict.targets[watch]


@kernel
def margin_at(machine: TunerMachine, watch: int) -> float:
    return machine.verdict.margins[watch]


PROBES = {
    "tuner": (pose, posed_mean, set_posed, survey_belief, believed, aimed_at, margin_at),
    "player": (reset,),
}
