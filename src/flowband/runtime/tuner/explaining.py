"""What a decision means, and the sentences that say so in every language.

Whether the target is in reach takes a second search, which waits until someone asks.
"""

import math

from flowband.runtime.kernels import NONE, kernel
from flowband.runtime.numbers import copy, fill
from flowband.runtime.outcomes import Z90
from flowband.runtime.tuner.deciding import IS_FROZEN, IS_OFF, NO_TARGET, aim_link
from flowband.runtime.tuner.knobs import open_windows
from flowband.runtime.tuner.search import search_here
from flowband.runtime.tuner.state import TunerMachine, Verdict
from flowband.runtime.tuner.tables import CHOICE, WHOLE, Watches
from flowband.runtime.wording import Page, digits_apart, say, say_name, say_number, say_whole

STATUSES = ("on target", "too hard", "too easy", "too high", "too low")
_PHRASES = (
    *STATUSES,
    "",
    " This context has no target.",
    " Aiming a little easier after the break.",
    " That is a trial, to learn what the change does.",
    " The tuner is frozen, so the settings stay.",
    " The tuner is off, so the initial settings hold.",
    " Players differ less at these settings.",
    "No adjustment has been made yet, so the settings are as they began.",
    "Expected | at | against a target of |: |.| ",
    "Raised |Lowered |Switched |raised |lowered |switched ",
    " from | to | (at the next |)|, | and ",
    ", which should bring it to |, which should bring | to ",
    " No change was worth making.",
    " The target is out of reach: the knobs get no nearer than ",
    " The limit on | (now |) comes before the target.",
    " comes before the target. That rests on a guess, since it has not been measured for this "
    "player.",
    " Play shows that | works against its stated sign, so it is moved the other way.",
)
_TEXT = tuple("|".join(_PHRASES).encode() + b"|")
_ASIDES, _UNDECIDED, _EXPECTED, _AT, _AGAINST, _COLON, _STOP, _SPACE, _VERBS = 5, *range(12, 20)
_FROM, _TO, _AT_NEXT, _CLOSE, _COMMA, _AND, _BRING_IT, _BRING, _BRING_TO = range(25, 34)
_NO_CHANGE, _OUT_OF_REACH, _LIMIT, _NOW, _FIRST, _GUESS, _PLAY_SHOWS, _AGAINST_SIGN = range(34, 42)


@kernel
def status_of(watches: Watches, verdict: Verdict, watch: int, value: float) -> int:
    """A place among STATUSES."""
    miss = value - verdict.targets[watch]
    if verdict.targets[watch] == NONE or abs(miss) <= verdict.margins[watch] * (1.0 + 1e-9):
        return 0
    if watches.harder[watch] == 0.0:
        return 3 if miss > 0.0 else 4
    return 1 if miss * watches.harder[watch] > 0.0 else 2


@kernel
def examine(machine: TunerMachine) -> None:
    """Finish the last decision's facts. This must come before anything else moves the knobs."""
    model = machine.model
    watches = model.watches
    verdict = machine.verdict
    survey = machine.survey
    search = machine.search
    if verdict.examined != 0:
        return
    verdict.examined = 1
    verdict.nearest = NONE
    for watch in range(watches.count):
        verdict.obstacles[watch] = 0
    idle = verdict.aside == IS_FROZEN or verdict.aside == IS_OFF or verdict.aside == NO_TARGET
    if idle or status_of(watches, verdict, 0, verdict.expected[0]) == 0:
        return
    direction = 1.0 if verdict.targets[0] > verdict.expected[0] else -1.0
    copy(verdict.after, survey.point, model.knobs.count)
    open_windows(model, machine.knob_state, survey, True)
    fill(search.rates, 2 * model.knobs.count, 0.0)
    for watch in range(1, watches.count):
        search.scales[watch] = 0.0
    search.pulls[0] = direction
    search.least_rate = 0.0
    search.whole_range = 1
    search_here(machine)
    # It is out of reach only if the belief is sure of that, untried knobs and all.
    hope = Z90 * math.sqrt(survey.variances[0])
    for knob in range(model.knobs.count):
        most = 0.0
        for option in range(survey.option_starts[knob], survey.option_starts[knob + 1]):
            at = option * watches.count
            most = max(most, direction * survey.effects[at] + Z90 * survey.spreads[at])
        hope += most * model.knobs.untried[knob]
    enough = aim_link(watches.kinds[0], verdict.targets[0] - direction * verdict.margins[0])
    if (enough - survey.linked[0]) * direction > hope:
        verdict.nearest = survey.values[0]
    for watch in range(watches.targets, watches.count):
        most = max(survey.values[watch], verdict.expected[watch])
        least = min(survey.values[watch], verdict.expected[watch])
        if most > watches.highs[watch] or least < watches.lows[watch]:
            verdict.obstacles[watch] = 1 if survey.view.seen[watches.measures[watch]] > 0.0 else 2


@kernel
def _phrase(page: Page, phrase: int) -> None:
    at = 0
    while phrase > 0:
        if _TEXT[at] == 124:
            phrase -= 1
        at += 1
    while _TEXT[at] != 124:
        say(page, _TEXT[at])
        at += 1


@kernel
def word_reason(machine: TunerMachine) -> None:
    """Write the last decision's reason on the machine's page."""
    model = machine.model
    watches = model.watches
    verdict = machine.verdict
    page = machine.page
    page.length = 0
    if verdict.made == 0:
        _phrase(page, _UNDECIDED)
        return
    for watch in range(watches.targets):
        if watch > 0:
            _phrase(page, _SPACE)
        _phrase(page, _EXPECTED)
        say_name(page, model.names, watches.nodes[watch])
        _phrase(page, _AT)
        say_number(page, verdict.was[watch], 3)
        if verdict.targets[watch] != NONE:
            _phrase(page, _AGAINST)
            say_number(page, verdict.targets[watch], 3)
            _phrase(page, _COLON)
            _phrase(page, status_of(watches, verdict, watch, verdict.was[watch]))
        _phrase(page, _STOP)
    if _word_changes(machine):
        _word_promise(machine)
    elif verdict.aside != IS_FROZEN and verdict.aside != IS_OFF:
        _phrase(page, _NO_CHANGE)
    _phrase(page, _ASIDES + verdict.aside)
    for knob in range(model.knobs.count):
        if verdict.overruled[knob] != 0:
            _phrase(page, _PLAY_SHOWS)
            say_name(page, model.names, knob)
            _phrase(page, _AGAINST_SIGN)
    if verdict.nearest != NONE:
        _phrase(page, _OUT_OF_REACH)
        say_number(page, verdict.nearest, 3)
        _phrase(page, _STOP)
    for watch in range(watches.targets, watches.count):
        if verdict.obstacles[watch] != 0:
            _phrase(page, _LIMIT)
            say_name(page, model.names, watches.nodes[watch])
            if verdict.obstacles[watch] == 1:
                _phrase(page, _NOW)
                say_number(page, verdict.expected[watch], 3)
            _phrase(page, _FIRST if verdict.obstacles[watch] == 1 else _GUESS)


@kernel
def _word_changes(machine: TunerMachine) -> bool:
    """Such as "Lowered enemies from 5 to 4 and switched weapon from single to triple"."""
    model = machine.model
    verdict = machine.verdict
    page = machine.page
    left = 0
    for knob in range(model.knobs.count):
        if verdict.after[knob] != verdict.before[knob]:
            left += 1
    said = 0
    for knob in range(model.knobs.count):
        before = verdict.before[knob]
        after = verdict.after[knob]
        if after == before:
            continue
        left -= 1
        _phrase(page, _SPACE if said == 0 else (_COMMA if left > 0 else _AND))
        verb = 2 if model.graph.types[knob] == CHOICE else (0 if after > before else 1)
        _phrase(page, _VERBS + verb + 3 * min(said, 1))
        say_name(page, model.names, knob)
        _phrase(page, _FROM)
        _word_setting(machine, knob, before, after)
        _phrase(page, _TO)
        _word_setting(machine, knob, after, before)
        if verdict.waits[knob] != 0 and model.knobs.events[knob] >= 0:
            _phrase(page, _AT_NEXT)
            say_name(page, model.events, model.knobs.events[knob])
            _phrase(page, _CLOSE)
        said += 1
    return said > 0


@kernel
def _word_setting(machine: TunerMachine, knob: int, value: float, other: float) -> None:
    model = machine.model
    if model.graph.types[knob] == CHOICE:
        say_name(machine.page, model.choices, model.choice_starts[knob] + int(value))
    elif model.graph.types[knob] == WHOLE:
        say_whole(machine.page, value, False)
    else:
        say_number(machine.page, value, digits_apart(value, other))


@kernel
def _word_promise(machine: TunerMachine) -> None:
    watches = machine.model.watches
    page = machine.page
    for watch in range(watches.targets):
        if watches.targets == 1:
            _phrase(page, _BRING_IT)
        else:
            _phrase(page, _BRING if watch == 0 else _AND)
            say_name(page, machine.model.names, watches.nodes[watch])
            _phrase(page, _BRING_TO)
        say_number(page, machine.verdict.expected[watch], 3)
    _phrase(page, _STOP)
