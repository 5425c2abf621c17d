"""One adjustment: from the belief, the targets and the controls to new settings."""

import math

from flowband.runtime.kernels import NONE, kernel
from flowband.runtime.keys import find, mix
from flowband.runtime.numbers import copy, interpolate
from flowband.runtime.tuner.knobs import hold_on_target, may_choose, open_windows, steer
from flowband.runtime.tuner.likelihood import link
from flowband.runtime.tuner.search import start_search, take_picks
from flowband.runtime.tuner.signs import note_overruled
from flowband.runtime.tuner.state import FROZEN, ON, TunerMachine, View
from flowband.runtime.tuner.survey import measure
from flowband.runtime.tuner.tables import (
    BINARY,
    CHOICE,
    CONTINUOUS,
    REAL,
    SHARE,
    CausalTables,
)
from flowband.runtime.tuner.trading import trade_knobs

NO_ASIDE, NO_TARGET, RUSTY, TRIAL, IS_FROZEN, IS_OFF, TRADED = range(7)
EFFORT = 0.15
"""The price of a move, as a share of its effect."""
WHIM = 0.6
"""By how much each knob's price varies from one decision to the next, so that a log of tuned play
shows the knobs moving apart."""
RUST = 1.5
"""After a break the aim is easier by this many margins. Each round halves it."""
LIMIT_CAUTION = 0.5
"""A limit is kept with this many standard deviations to spare."""
_MODULUS = 2147483647.0


@kernel
def wanted(machine: TunerMachine, watch: int) -> float:
    """The designer's value here. NONE for a maximum, or for a context that has none."""
    watches = machine.model.watches
    if watch == 0 and machine.knob_state.dealt != NONE:
        return machine.knob_state.dealt
    if watches.by[watch] >= 0 and machine.givens.values[watches.by[watch]] != NONE:
        place = find(watches.listed, mix(machine.givens.values[watches.by[watch]], watch))
        if place >= 0:
            return watches.listed_values[place]
    first = watches.curve_starts[watch]
    last = watches.curve_starts[watch + 1] - 1
    if last < first:
        return NONE
    return interpolate(watches.positions, watches.curves, first, last, machine.progress)


@kernel
def plain_margin(model: CausalTables, view: View, watch: int, target: float) -> float:
    """The largest miss that counts as on target, where no tolerance is given."""
    watches = model.watches
    factor = watches.measures[watch]
    kind = model.outcomes.kinds[factor]
    margin = watches.margins[watch]
    if kind == REAL and model.outcomes.settling[factor] != 0:
        margin *= math.sqrt(view.noises[factor] / model.outcomes.noises[factor])
    if kind == REAL:
        return margin * view.units[factor]
    if kind == BINARY or kind == SHARE or watches.kinds[watch] == REAL:
        return margin
    return margin * abs(target)


@kernel
def aim_link(kind: int, value: float) -> float:
    """An aim of nothing or of certainty is taken as one that can be come near."""
    if kind == REAL:
        return value
    if kind == BINARY or kind == SHARE:
        return link(kind, min(max(value, 1e-3), 1.0 - 1e-3))
    return link(kind, value if value > 0.0 else 1e-6)


@kernel
def set_scale(machine: TunerMachine, watch: int) -> None:
    """Costs are in margins, so that targets in different units can be weighed together."""
    model = machine.model
    kind = model.watches.kinds[watch]
    margin = 0.2 if kind == BINARY or kind == SHARE else 0.1
    if kind == REAL:
        margin = max(plain_margin(model, machine.survey.view, watch, 0.0), 1e-120)
    machine.search.scales[watch] = model.watches.weights[watch] / margin


@kernel
def _lean(machine: TunerMachine, watch: int, aim: float) -> float:
    """Misses count in the game's units, so the aim leans to where the link is flatter.

    A doubt that rests on a guessed noise is too rough to lean by. Wins have no noise to guess.
    """
    model = machine.model
    kind = model.watches.kinds[watch]
    guessed = model.outcomes.guessed[model.watches.measures[watch]] != 0 and kind != BINARY
    if kind == REAL or guessed or machine.survey.observations == 0.0:
        return 0.0
    curvature = 1.0 - 2.0 * aim if kind == BINARY or kind == SHARE else 1.0
    return -curvature * min(machine.survey.variances[watch], 0.25)


@kernel
def _set_target(machine: TunerMachine, watch: int) -> bool:
    """False where there is nothing to aim at."""
    model = machine.model
    watches = model.watches
    search = machine.search
    verdict = machine.verdict
    knob_state = machine.knob_state
    set_scale(machine, watch)
    target = wanted(machine, watch)
    verdict.targets[watch] = target
    verdict.margins[watch] = 0.0
    search.pulls[watch] = float(watches.maximize[watch])
    search.lows[watch] = machine.survey.linked[watch]
    search.highs[watch] = machine.survey.linked[watch]
    search.below[watch] = watches.hard_costs[watch] if watches.harder[watch] < 0.0 else 1.0
    search.above[watch] = watches.hard_costs[watch] if watches.harder[watch] > 0.0 else 1.0
    if target == NONE:
        search.scales[watch] *= search.pulls[watch]
        return watches.maximize[watch] != 0
    tolerance = watches.tolerances[watch]
    margin = (
        tolerance if tolerance > 0.0 else plain_margin(model, machine.survey.view, watch, target)
    )
    if knob_state.named_offset != NONE:
        target += knob_state.named_offset * margin * watches.harder[watch]
    elif watch == 0:
        target += knob_state.offset
    verdict.targets[watch] = target
    verdict.margins[watch] = margin
    easing = RUST * machine.rust * watches.harder[watch]
    if abs(easing) > 0.5:
        verdict.aside = RUSTY
    aim = target - easing * margin
    lean = _lean(machine, watch, aim)
    search.lows[watch] = aim_link(watches.kinds[watch], aim - tolerance) + lean
    search.highs[watch] = aim_link(watches.kinds[watch], aim + tolerance) + lean
    return True


@kernel
def _set_limit(machine: TunerMachine, watch: int) -> None:
    watches = machine.model.watches
    search = machine.search
    set_scale(machine, watch)
    low = watches.lows[watch]
    high = watches.highs[watch]
    low = low if low == -NONE else aim_link(watches.kinds[watch], low)
    high = high if high == NONE else aim_link(watches.kinds[watch], high)
    spare = 0.0
    if machine.survey.view.seen[watches.measures[watch]] > 0.0:
        spare = min(LIMIT_CAUTION * math.sqrt(machine.survey.variances[watch]), 0.5 * (high - low))
    search.lows[watch] = low + spare
    search.highs[watch] = high - spare
    search.pulls[watch] = 0.0


@kernel
def draw(machine: TunerMachine) -> float:
    """From 0 to 1, by Park and Miller's generator, every step of which is exact."""
    product = 48271.0 * (machine.luck + 1.0)
    machine.luck = product - math.floor(product / _MODULUS) * _MODULUS
    return machine.luck / _MODULUS


@kernel
def stir(machine: TunerMachine, number: float) -> None:
    total = abs(machine.luck + number)
    machine.luck = total - math.floor(total / _MODULUS) * _MODULUS
    draw(machine)
    # The generator is linear, so without this, seeds that are close would give draws that are.
    machine.luck = float(math.floor(machine.luck * draw(machine)))


@kernel
def _scatter(machine: TunerMachine) -> None:
    """Start from a random point, so that the search ends at other settings of the same effect."""
    model = machine.model
    survey = machine.survey
    stir(machine, machine.seed)
    for knob in range(model.knobs.count):
        now = survey.point[knob]
        far = survey.lows[knob] + draw(machine) * (survey.highs[knob] - survey.lows[knob])
        value = now + machine.variety * (far - now)
        if model.graph.types[knob] != CONTINUOUS:
            value = float(math.floor(value + draw(machine)))
        value = min(max(value, survey.lows[knob]), survey.highs[knob])
        if model.graph.types[knob] != CHOICE or may_choose(model, machine.knob_state, knob, value):
            survey.point[knob] = value
    measure(machine)


@kernel
def start_decision(machine: TunerMachine) -> bool:
    """The survey holds the view to decide by. True if there are options to pick among."""
    model = machine.model
    watches = model.watches
    survey = machine.survey
    search = machine.search
    verdict = machine.verdict
    machine.news = 0
    verdict.made = 1
    verdict.aside = NO_ASIDE
    copy(machine.knob_state.values, survey.point, model.knobs.count)
    copy(machine.knob_state.values, verdict.before, model.knobs.count)
    measure(machine)
    copy(survey.values, verdict.was, watches.count)
    aiming = False
    for watch in range(watches.targets):
        aiming = _set_target(machine, watch) or aiming
    for watch in range(watches.targets, watches.count):
        _set_limit(machine, watch)
    if not aiming or machine.knob_state.mode != ON:
        verdict.aside = IS_FROZEN if machine.knob_state.mode == FROZEN else IS_OFF
        verdict.aside = verdict.aside if aiming else NO_TARGET
        _record(machine)
        return False
    near = abs(verdict.was[0] - verdict.targets[0]) <= verdict.margins[0]
    doubt = math.sqrt(survey.variances[0])
    near = near or search.lows[0] - 0.2 * doubt <= survey.linked[0] <= search.highs[0] + 0.2 * doubt
    search.fresh = 1 if survey.observations == 0.0 else 0
    if near and search.fresh == 0 and model.knobs.max_easing != NONE:
        hold_on_target(model, machine.knob_state)
    open_windows(model, machine.knob_state, survey, False)
    if machine.variety > 0.0:
        _scatter(machine)
    side = min(search.below[0], search.above[0])
    for rate in range(2 * model.knobs.count):
        whim = WHIM * (2.0 * draw(machine) - 1.0) if search.fresh == 0 else 0.0
        search.rates[rate] = EFFORT * side * (1.0 + whim)
    search.least_rate = EFFORT * side
    search.whole_range = 0
    return start_search(machine) or _end_search(machine)


@kernel
def continue_decision(machine: TunerMachine) -> bool:
    """After options have been picked. True if there are more to pick among."""
    for knob in range(machine.model.knobs.count):
        machine.luck += float((machine.search.picks[knob] * (knob + 1)) % 1000)
    return take_picks(machine) or _end_search(machine)


@kernel
def _end_search(machine: TunerMachine) -> bool:
    _try_untried(machine)
    if _may_trade(machine) and trade_knobs(machine):
        machine.verdict.aside = TRADED
    steer(machine.model, machine.knob_state, machine.survey.point)
    _record(machine)
    return False


@kernel
def _may_trade(machine: TunerMachine) -> bool:
    """It takes time, so it is tried in the first rounds and then now and again."""
    model = machine.model
    rounds = int(min(machine.observations, 1e9))
    alone = model.watches.targets == 1 and machine.survey.members == 1 and model.knobs.count > 1
    free = machine.search.pulls[0] == 0.0 and machine.variety == 0.0
    fitted = model.outcomes.guessed[model.watches.measures[0]] == 0
    due = machine.verdict.aside == NO_ASIDE and (rounds < 4 or rounds % 4 == 0)
    return alone and free and fitted and due


@kernel
def _try_untried(machine: TunerMachine) -> None:
    """If the target is clearly missed and nothing known helps, make the move likeliest to."""
    model = machine.model
    survey = machine.survey
    search = machine.search
    linked = survey.linked[0]
    gap = min(max(linked, search.lows[0]), search.highs[0]) - linked
    doubt = math.sqrt(survey.variances[0])
    stranded = machine.agreement.stranded
    machine.agreement.stranded = 0.0
    if search.pulls[0] != 0.0:
        gap = 3.0 * doubt
    elif abs(gap) <= max(doubt, model.watches.weights[0] / max(search.scales[0], 1e-200)):
        return
    for knob in range(model.knobs.count):
        if survey.point[knob] != machine.verdict.before[knob] or search.listed == 0:
            return
    best = 0.75 * abs(gap)
    chosen_knob = -1
    chosen = 0.0
    for knob in range(model.knobs.count):
        for option in range(survey.option_starts[knob], survey.option_starts[knob + 1]):
            at = option * model.watches.count
            hope = survey.spreads[at] if gap > 0.0 else -survey.spreads[at]
            left = abs(gap - survey.effects[at] - hope)
            safe = model.knobs.untried[knob] != 0 and survey.spreads[at] > abs(survey.effects[at])
            for watch in range(model.watches.targets, model.watches.count):
                there = survey.linked[watch] + survey.effects[at + watch]
                safe = safe and search.lows[watch] <= there <= search.highs[watch]
            if safe and left < best - 1e-7 * abs(gap):
                best = left
                chosen_knob = knob
                chosen = survey.options[option]
    if chosen_knob >= 0:
        survey.point[chosen_knob] = chosen
        machine.verdict.aside = TRIAL
        measure(machine)
    elif search.pulls[0] == 0.0:
        machine.agreement.stranded = max(stranded, 1.0)


@kernel
def _record(machine: TunerMachine) -> None:
    model = machine.model
    verdict = machine.verdict
    copy(machine.survey.point, verdict.after, model.knobs.count)
    copy(machine.survey.values, verdict.expected, model.watches.count)
    for knob in range(model.knobs.count):
        verdict.waits[knob] = 0 if verdict.after[knob] == machine.knob_state.values[knob] else 1
        verdict.overruled[knob] = 0
    if note_overruled(machine):
        verdict.aside = TRIAL
    verdict.examined = 0
