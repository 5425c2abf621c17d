"""What a game or a player may set: the mode, an offset, a dealt target, pins and bounds."""

from flowband.runtime.kernels import NONE, kernel
from flowband.runtime.numbers import is_number
from flowband.runtime.problems import BAD_VALUE
from flowband.runtime.tuner.explaining import examine
from flowband.runtime.tuner.knobs import obey_controls
from flowband.runtime.tuner.staging import hold_givens, refuse
from flowband.runtime.tuner.state import OFF, ON, TunerMachine

MODES = ("on", "frozen", "off")
NAMED_OFFSETS = {"easy": -3.0, "normal": 0.0, "hard": 3.0}
"""Towards harder, in margins."""


@kernel
def set_mode(machine: TunerMachine, mode: int) -> None:
    """A place among MODES. This and the next three take hold at `obey`."""
    examine(machine)
    if not ON <= mode <= OFF:
        refuse(machine, BAD_VALUE, -1)
    elif mode != machine.knob_state.mode:
        machine.knob_state.mode = mode
        machine.news = 1


@kernel
def set_offset(machine: TunerMachine, offset: float, named: bool) -> None:
    """A number to add to the first target, or one of NAMED_OFFSETS' values."""
    watches = machine.model.watches
    knob_state = machine.knob_state
    examine(machine)
    impossible = watches.maximize[0] != 0 or (named and watches.harder[0] == 0.0)
    if not is_number(offset) or (offset != 0.0 and impossible):
        refuse(machine, BAD_VALUE, -1)
        return
    earlier = knob_state.offset
    earlier_named = knob_state.named_offset
    knob_state.offset = 0.0 if named else offset
    knob_state.named_offset = offset if named else NONE
    if knob_state.offset != earlier or knob_state.named_offset != earlier_named:
        machine.news = 1


@kernel
def set_dealt(machine: TunerMachine, target: float) -> None:
    """`target` is from `better_lot`, which takes each name's `text_key`. NONE ends the trial."""
    examine(machine)
    if target != NONE and (not is_number(target) or machine.model.watches.maximize[0] != 0):
        refuse(machine, BAD_VALUE, -1)
    elif target != machine.knob_state.dealt:
        machine.knob_state.dealt = target
        machine.news = 1


@kernel
def set_pin(machine: TunerMachine, knob: int, value: float) -> None:
    """`value` is from `setting_from`. NONE lifts the pin."""
    examine(machine)
    if value != machine.knob_state.pins[knob]:
        machine.knob_state.pins[knob] = value
        machine.news = 1


@kernel
def set_bounds(machine: TunerMachine, knob: int, low: float, high: float) -> None:
    """Both are from `setting_from`. Two NONEs lift the bounds."""
    knob_state = machine.knob_state
    examine(machine)
    if low > high or (high == NONE and low != NONE):
        refuse(machine, BAD_VALUE, knob)
    elif low != knob_state.lows[knob] or high != knob_state.highs[knob]:
        knob_state.lows[knob] = low
        knob_state.highs[knob] = high
        machine.news = 1


@kernel
def obey(machine: TunerMachine) -> None:
    """End a change of controls, or of the staged traits."""
    examine(machine)
    hold_givens(machine)
    obey_controls(machine.model.knobs, machine.knob_state)
