"""The values that a search may give each knob, and the price of taking each.

Options come from the knobs' own values by exact arithmetic, and the search only picks among them.
So languages that round `exp` differently still make the same decisions.
"""

import math

from flowband.runtime.kernels import NONE, kernel
from flowband.runtime.tuner.knobs import may_choose
from flowband.runtime.tuner.state import RUNGS, TunerMachine
from flowband.runtime.tuner.survey import pool_options, revisit_first_member, try_option
from flowband.runtime.tuner.tables import CHOICE, WHOLE

DISTANCE = 0.03
"""Crossing a knob's range costs this share of what is at stake, so weak knobs are left alone."""
_EVEN_RUNGS = 6


@kernel
def list_options(machine: TunerMachine) -> None:
    """Each knob's first option is where the survey's point has it, and its second is its home."""
    model = machine.model
    survey = machine.survey
    if survey.members > 1:
        revisit_first_member(machine)
    count = 0
    for knob in range(model.knobs.count):
        survey.option_starts[knob] = count
        now = survey.point[knob]
        count = _offer(machine, knob, count, now)
        if machine.search.home[knob] != now:
            count = _offer(machine, knob, count, machine.search.home[knob])
        if model.graph.types[knob] != CHOICE:
            count = _ladder(machine, knob, count, survey.lows[knob])
            count = _ladder(machine, knob, count, survey.highs[knob])
            continue
        for choice in range(int(survey.lows[knob]), int(survey.highs[knob]) + 1):
            value = float(choice)
            free = machine.search.whole_range != 0 or may_choose(
                model, machine.knob_state, knob, value
            )
            if free and value != now and value != machine.search.home[knob]:
                count = _offer(machine, knob, count, value)
    survey.option_starts[model.knobs.count] = count
    if survey.members > 1:
        pool_options(machine)
    _set_prices(machine)


@kernel
def _offer(machine: TunerMachine, knob: int, option: int, value: float) -> int:
    survey = machine.survey
    survey.options[option] = value
    if value != survey.point[knob] or survey.members > 1:
        try_option(machine, knob, option, 0)
        return option + 1
    count = machine.model.watches.count
    for at in range(option * count, (option + 1) * count):
        survey.effects[at] = 0.0
        survey.doubts[at] = 0.0
        survey.spreads[at] = 0.0
    return option + 1


@kernel
def _ladder(machine: TunerMachine, knob: int, count: int, end: float) -> int:
    """Ever shorter steps towards `end`, until they do much less than the first target needs."""
    survey = machine.survey
    search = machine.search
    watches = machine.model.watches
    whole = machine.model.graph.types[knob] == WHOLE
    now = survey.point[knob]
    step = max(min(end - now, search.reach[knob]), -search.reach[knob])
    linked = survey.linked[0]
    gap = min(max(linked, search.lows[0]), search.highs[0]) - linked
    need = abs(gap) + 0.5 * (1 - search.fresh) * math.sqrt(survey.variances[0])
    aimed = watches.count == 1 and search.pulls[0] == 0.0
    last_step = 0.0
    last_effect = 0.0
    bracketed = False
    for rung in range(RUNGS):
        if whole:
            step = float(math.floor(step)) if step > 0.0 else 0.0 - math.floor(-step)
        if step == 0.0:
            break
        count = _offer(machine, knob, count, end if step == end - now else now + step)
        effect = survey.last_shift
        size = abs(effect) + survey.spreads[(count - 1) * watches.count]
        if not bracketed and rung > 0 and (effect - gap) * (last_effect - gap) < 0.0:
            bracketed = True
            share = math.floor(32.0 * (gap - effect) / (last_effect - effect) + 0.500001) / 32.0
            between = step + share * (last_step - step)
            between = float(math.floor(between + 0.5)) if whole else between
            if 0.0 < share < 1.0 and between != step and between != last_step:
                count = _offer(machine, knob, count, now + between)
        last_step = step
        last_effect = effect
        if not aimed:
            if rung == _EVEN_RUNGS:
                break
            step *= 0.5
        elif size < 0.15 * need or size == 0.0:
            break
        elif size > 20.0 * need:
            step *= 0.0625
        else:
            step *= 0.5 if effect * gap >= 0.0 and size < 5.0 * need else 0.25
        if whole and abs(step) < 1.0 < abs(last_step):
            step = 1.0 if step > 0.0 else -1.0
    return count


@kernel
def _effort(machine: TunerMachine, option: int, home: int) -> float:
    """The size of a move, by what it does to the targets."""
    watches = machine.model.watches
    effects = machine.survey.effects
    total = 0.0
    for watch in range(watches.targets):
        change = effects[option * watches.count + watch] - effects[home * watches.count + watch]
        total += abs(change) * machine.search.scales[watch]
    return total


@kernel
def _set_prices(machine: TunerMachine) -> None:
    """A move costs a share of its own effect, so knobs neither chase noise nor fight each other."""
    knobs = machine.model.knobs
    survey = machine.survey
    search = machine.search
    largest = 0.0
    for knob in range(knobs.count):
        first = survey.option_starts[knob]
        home = first if search.home[knob] == survey.point[knob] else first + 1
        for option in range(first, survey.option_starts[knob + 1]):
            effort = _effort(machine, option, home)
            largest = max(largest, effort)
            rising = 1 if survey.options[option] > search.home[knob] else 0
            search.prices[option] = effort * search.rates[2 * knob + rising]
    if search.distance_price == NONE:
        search.distance_price = DISTANCE * min(largest, search.stake) + 1e-4
    for knob in range(knobs.count):
        rate = search.distance_price / max(knobs.highest[knob] - knobs.lowest[knob], 1e-100)
        for option in range(survey.option_starts[knob], survey.option_starts[knob + 1]):
            search.prices[option] += rate * abs(survey.options[option] - search.home[knob])
