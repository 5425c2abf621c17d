"""A tuner's. A value comes as a number, and as the `length` of its spelling in `call.text`."""

from flowband.export.calls.dealing import draw
from flowband.runtime.kernels import NONE, kernel
from flowband.runtime.keys import find, key_for, key_of
from flowband.runtime.problems import BAD_VALUE, FINE, UNKNOWN_NAME
from flowband.runtime.tuner import calls, controls, observing, staging
from flowband.runtime.tuner.controls import MODES, NAMED_OFFSETS
from flowband.runtime.tuner.habits import quit_chance
from flowband.runtime.tuner.staging import refuse
from flowband.runtime.tuner.state import LONGEST_TEXT, TunerMachine
from flowband.runtime.tuner.tables import CHOICE

_MODE_KEYS = tuple(map(key_for, MODES))
_OFFSET_KEYS = tuple(map(key_for, NAMED_OFFSETS))
_OFFSETS = tuple(NAMED_OFFSETS.values())
_REFUSED = -NONE
"""Out of every range, for text where a number belongs, and for a setting that is not allowed."""


@kernel
def start(machine: TunerMachine) -> None:
    calls.reset(machine)


@kernel
def _stage_text(machine: TunerMachine, length: int) -> None:
    if length > LONGEST_TEXT:
        refuse(machine, BAD_VALUE, -1)
    machine.call.text_length = min(length, LONGEST_TEXT)


@kernel
def key_of_text(machine: TunerMachine, length: int) -> float:
    return key_of(machine.call.text, 0, length) if length <= LONGEST_TEXT else NONE


@kernel
def place(machine: TunerMachine, name: float, roles: int) -> int:
    """Of the name that `key_of_text` has just read."""
    found = find(machine.model.names, name)
    starts = machine.model.names.text_starts
    machine.call.text_length = 0 if found < 0 else starts[found + 1] - starts[found]
    return staging.place_of(machine, roles)


@kernel
def give(machine: TunerMachine, node: int, number: float, length: int) -> None:
    _stage_text(machine, length)
    staging.stage(machine, node, _REFUSED if number == NONE and length > 0 else number)


@kernel
def learn(machine: TunerMachine, at: float, duration: float, id_length: int) -> bool:
    _stage_text(machine, id_length)
    return observing.observe(machine, at, duration)


@kernel
def foretell(machine: TunerMachine) -> bool:
    calls.predict(machine)
    return machine.call.problem == FINE


@kernel
def expected(machine: TunerMachine, factor: float) -> float:
    """NONE after a problem."""
    node = find(machine.model.names, factor)
    if not machine.model.graph.plays < node < machine.model.graph.first_previous:
        refuse(machine, UNKNOWN_NAME, node)
    return machine.glance.values[node] if foretell(machine) else NONE


@kernel
def event(machine: TunerMachine, length: int) -> None:
    _stage_text(machine, length)
    calls.fire(machine)


@kernel
def switch_to(machine: TunerMachine, mode: float) -> None:
    found = -1
    for i in range(len(_MODE_KEYS)):
        found = i if _MODE_KEYS[i] == mode else found
    controls.set_mode(machine, found)


@kernel
def shift(machine: TunerMachine, offset: float, name: float) -> None:
    for i in range(len(_OFFSETS)):
        if _OFFSET_KEYS[i] == name:
            controls.set_offset(machine, _OFFSETS[i], True)
            return
    controls.set_offset(machine, offset, False)


@kernel
def difficulty(machine: TunerMachine) -> int:
    """A place among NAMED_OFFSETS, which is the middle one unless another is in force."""
    named = machine.knob_state.named_offset
    return 1 if named in (NONE, 0.0) else (0 if named < 0.0 else 2)


@kernel
def setting(machine: TunerMachine, knob: int, number: float, length: int) -> float:
    """For `pin` and `bound`, which pass over one that was refused."""
    _stage_text(machine, length)
    value = staging.setting_from(machine, knob, number) if knob >= 0 else _REFUSED
    return _REFUSED if value == NONE and (number != NONE or length > 0) else value


@kernel
def pin(machine: TunerMachine, knob: int, value: float) -> None:
    if value != _REFUSED:
        controls.set_pin(machine, knob, value)


@kernel
def bound(machine: TunerMachine, knob: int, low: float, high: float) -> None:
    if min(low, high) != _REFUSED:
        controls.set_bounds(machine, knob, low, high)


@kernel
def choice(machine: TunerMachine, knob: int, value: float) -> int:
    """A setting's place among all the model's choices, or -1."""
    is_choice = machine.model.graph.types[knob] == CHOICE and value != NONE
    return machine.model.choice_starts[knob] + int(value) if is_choice else -1


@kernel
def fact(machine: TunerMachine, which: int) -> float:
    """Of the last decision: the target, what was expected before it, or what is now."""
    verdict = machine.verdict
    facts = verdict.targets if which == 0 else (verdict.was if which == 1 else verdict.expected)
    return facts[0] if verdict.made != 0 else NONE


@kernel
def dealt(machine: TunerMachine) -> float:
    return machine.knob_state.dealt


ENTRIES = (
    *(draw, controls.set_dealt, dealt),
    *(
        start,
        calls.save,
        calls.resume,
        staging.begin,
        key_of_text,
        place,
        give,
        staging.hold_givens,
    ),
    *(learn, calls.adjust, calls.explain, fact, foretell, expected, event, choice),
    *(switch_to, shift, difficulty, setting, pin, bound, controls.obey, quit_chance),
)
