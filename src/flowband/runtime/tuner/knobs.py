"""The knobs: what they may be, where they may go next, and when a change takes hold."""

import math

from flowband.runtime.kernels import NONE, Floats, kernel
from flowband.runtime.numbers import clamp, interpolate
from flowband.runtime.tuner.state import OFF, ON, KnobState, Survey
from flowband.runtime.tuner.tables import (
    AT_ONCE,
    CHOICE,
    CONTINUOUS,
    IF_EASIER,
    CausalTables,
    Knobs,
)


@kernel
def allows(model: CausalTables, knob: int, value: float) -> bool:
    if not model.knobs.lowest[knob] <= value <= model.knobs.highest[knob]:
        return False
    return model.graph.types[knob] == CONTINUOUS or math.floor(value) == value


@kernel
def nearest_allowed(model: CausalTables, knob: int, value: float) -> float:
    value = clamp(value, model.knobs.lowest[knob], model.knobs.highest[knob])
    if model.graph.types[knob] == CONTINUOUS or math.floor(value) == value:
        return value
    return float(math.floor(value + 0.5))


@kernel
def effect_of(knobs: Knobs, knob: int, value: float) -> float:
    first = knobs.effect_starts[knob]
    last = knobs.effect_starts[knob + 1] - 1
    return interpolate(knobs.effect_knots, knobs.effects, first, last, value)


@kernel
def hardening(model: CausalTables, knob: int, before: float, after: float) -> float:
    """Above 0 if this move makes the game harder for a typical player."""
    change = effect_of(model.knobs, knob, after) - effect_of(model.knobs, knob, before)
    return change * model.watches.harder[0]


@kernel
def bounds_of(knobs: Knobs, knob_state: KnobState, knob: int) -> tuple[float, float]:
    if knob_state.lows[knob] == NONE:
        return knobs.lowest[knob], knobs.highest[knob]
    return knob_state.lows[knob], knob_state.highs[knob]


@kernel
def open_windows(
    model: CausalTables, knob_state: KnobState, survey: Survey, whole_range: bool
) -> None:
    """The lowest and highest that each knob may reach, in one adjustment or in any number."""
    for knob in range(model.knobs.count):
        now = knob_state.values[knob]
        low, high = bounds_of(model.knobs, knob_state, knob)
        if knob_state.pins[knob] != NONE:
            low = now
            high = now
        elif not whole_range:
            low, high = _one_adjustment(model, knob_state, knob, low, high)
        if model.graph.types[knob] != CONTINUOUS:
            low = 0.0 - math.floor(1e-9 - low)
            high = float(math.floor(high + 1e-9))
        survey.lows[knob] = min(low, now)
        survey.highs[knob] = max(high, now)


@kernel
def _one_adjustment(
    model: CausalTables, knob_state: KnobState, knob: int, low: float, high: float
) -> tuple[float, float]:
    knobs = model.knobs
    now = knob_state.values[knob]
    start = knob_state.sitting_start[knob]
    low = max(max(low, now - knobs.max_change[knob]), start - knobs.max_sitting_change[knob])
    high = min(min(high, now + knobs.max_change[knob]), start + knobs.max_sitting_change[knob])
    if model.graph.types[knob] == CHOICE:
        return low, high
    if knobs.max_harder[knob] != NONE or knobs.max_easing != NONE:
        # A knob whose direction is unknown is held to both limits on both sides.
        rise = hardening(model, knob, knobs.lowest[knob], knobs.highest[knob])
        room = NONE
        if knobs.max_easing != NONE:
            room = knobs.max_easing * (knobs.highest[knob] - knobs.lowest[knob])
        if rise >= 0.0:
            high = min(high, now + knobs.max_harder[knob])
            low = max(low, knob_state.hardest_held[knob] - room)
        if rise <= 0.0:
            low = max(low, now - knobs.max_harder[knob])
            high = min(high, knob_state.hardest_held[knob] + room)
    return low, high


@kernel
def may_choose(model: CausalTables, knob_state: KnobState, knob: int, choice: float) -> bool:
    """Choices are counted in places along their order of difficulty."""
    knobs = model.knobs
    if knobs.max_harder[knob] == NONE and knobs.max_easing == NONE:
        return True
    rank = _rank(model, knob, choice)
    if rank - _rank(model, knob, knob_state.values[knob]) > knobs.max_harder[knob]:
        return False
    eased = _rank(model, knob, knob_state.hardest_held[knob]) - rank
    return choice == knob_state.values[knob] or eased <= knobs.max_easing * knobs.highest[knob]


@kernel
def _rank(model: CausalTables, knob: int, choice: float) -> float:
    easier = 0.0
    for other in range(int(model.knobs.highest[knob]) + 1):
        if hardening(model, knob, float(other), choice) > 0.0:
            easier += 1.0
    return easier


@kernel
def steer(model: CausalTables, knob_state: KnobState, proposal: Floats) -> None:
    """Put each proposed value in force, or keep it for its knob's event."""
    for knob in range(model.knobs.count):
        now = knob_state.values[knob]
        timing = model.knobs.timings[knob]
        knob_state.waiting[knob] = NONE
        if timing == AT_ONCE or (
            timing == IF_EASIER and hardening(model, knob, now, proposal[knob]) < 0.0
        ):
            knob_state.values[knob] = proposal[knob]
        elif proposal[knob] != now:
            knob_state.waiting[knob] = proposal[knob]


@kernel
def release(knobs: Knobs, knob_state: KnobState, event: int) -> None:
    for knob in range(knobs.count):
        if knobs.events[knob] == event and knob_state.waiting[knob] != NONE:
            knob_state.values[knob] = knob_state.waiting[knob]
            knob_state.waiting[knob] = NONE


@kernel
def hold_on_target(model: CausalTables, knob_state: KnobState) -> None:
    for knob in range(model.knobs.count):
        if hardening(model, knob, knob_state.hardest_held[knob], knob_state.values[knob]) > 0.0:
            knob_state.hardest_held[knob] = knob_state.values[knob]


@kernel
def obey_controls(knobs: Knobs, knob_state: KnobState) -> None:
    """Controls take hold at once, whatever a knob's largest change."""
    for knob in range(knobs.count):
        value = knobs.initial[knob] if knob_state.mode == OFF else knob_state.values[knob]
        pinned = knob_state.pins[knob] != NONE
        low, high = bounds_of(knobs, knob_state, knob)
        value = clamp(knob_state.pins[knob] if pinned else value, low, high)
        if value != knob_state.values[knob]:
            knob_state.values[knob] = value
            knob_state.sitting_start[knob] = value
        if pinned or knob_state.mode != ON or not low <= knob_state.waiting[knob] <= high:
            knob_state.waiting[knob] = NONE
