"""A player's save, as a sheet. Under another model, the plays that it holds are played again."""

from flowband.runtime.kernels import NONE, kernel
from flowband.runtime.numbers import LARGEST_NUMBER, clamp, fill
from flowband.runtime.player.blocks import Blocks, claim_block, find_block, make_space, reindex
from flowband.runtime.player.layout import LAST_CLOCK, LAST_STEP, PLAYS, TRACE
from flowband.runtime.player.machine import (
    ATTEMPTS,
    BLOCK,
    FIRST_FEATURE,
    FIRST_SKILL,
    KEY,
    OUTCOME,
    PAUSE,
    SKILL_COUNT,
    SPARES_IN_FORMAT_1,
    TALLY,
    PlayerMachine,
)
from flowband.runtime.player.methods import challenge_block, skill_block, take_in
from flowband.runtime.player.plays import (
    check_room,
    clear_attempt,
    keep_play,
    resolve,
    row_at,
    with_feature,
    with_skill,
)
from flowband.runtime.player.scale import MOST_ATTEMPTS
from flowband.runtime.player.tables import ELO, FILTER, MOST_SKILLS
from flowband.runtime.quitting import HABITS, put_habits, start_habits, take_habits
from flowband.runtime.repeats import forget_all, put_repeats, remember, take_repeats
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

# The tags of sections, with the key and numbers of each. Saves in players' hands depend on them.
STATUS_TAG = 1
"""The model's key: observations, the latest time, the last call's time, standing."""
DENSE_TAG = 2
"""Only in format 1. A place in the state as it lay then: the numbers from there on."""
PLAY_TAG = 3
"""The challenge: outcome, attempts, pause, (in format 1, the id), a count of skills, their keys,
and each feature's key and value."""
SHARED_TAG = 4
BLOCK_TAG = 5
TALLY_TAG = 6
IDS_TAG = 7
RUN_TAG = 8
"""2 or 4: for each of several plays that many of its challenge, outcome, attempts and pause."""
HABITS_TAG = 10
DEALT_TAG = 9

FURTHEST_STANDING = 9.0
_LARGEST_BELIEF = 1e6


@kernel
def reset(machine: PlayerMachine, standing: float) -> None:
    """A new player, believed to be `standing` standard deviations better than is typical."""
    model = machine.model
    machine.standing = clamp(standing, -FURTHEST_STANDING, FURTHEST_STANDING)
    for i in range(model.shared):
        machine.belief.numbers[i] = model.start[i] + machine.standing * model.stronger[i]
    machine.belief.count = 0
    reindex(machine.belief)
    machine.tallies.count = 0
    reindex(machine.tallies)
    machine.history.count = 0
    machine.history.oldest = 0
    forget_all(machine.repeats)
    machine.clock.latest = NONE
    machine.clock.previous = NONE
    machine.forecast_work.key = NONE
    machine.observations = 0.0
    machine.dealt = NONE
    start_habits(model.quitting, machine.habits)
    machine.cramped = False


@kernel
def save_room(machine: PlayerMachine) -> int:
    """The most numbers that `save` would now write."""
    blocks = machine.belief.count * (3 + BLOCK) + machine.tallies.count * (3 + TALLY)
    plays = machine.history.count * (
        1 + machine.history.width + machine.model.roster.features.count
    )
    return 20 + HABITS + machine.model.shared + blocks + plays + machine.repeats.count


@kernel
def save(machine: PlayerMachine) -> None:
    sheet = machine.sheet
    start_writing(sheet)
    open_section(sheet, STATUS_TAG, machine.model_key)
    put(sheet, machine.observations)
    put(sheet, machine.clock.latest)
    put(sheet, machine.clock.previous)
    put(sheet, machine.standing)
    if machine.dealt != NONE:
        open_section(sheet, DEALT_TAG, 0.0)
        put(sheet, machine.dealt)
    open_section(sheet, SHARED_TAG, 0.0)
    for i in range(machine.model.shared):
        put(sheet, machine.belief.numbers[i])
    _put_blocks(sheet, BLOCK_TAG, machine.belief)
    _put_blocks(sheet, TALLY_TAG, machine.tallies)
    machine.run_width = 0
    for age in range(machine.history.count):
        _put_play(machine, row_at(machine.history, age))
    # After the plays, which under another model give the habits of a save that holds none.
    put_habits(sheet, HABITS_TAG, machine.model.quitting, machine.habits)
    open_section(sheet, IDS_TAG, 0.0)
    put_repeats(sheet, machine.repeats)


@kernel
def _put_blocks(sheet: Sheet, tag: int, blocks: Blocks) -> None:
    for place in range(blocks.count):
        open_section(sheet, tag, blocks.keys[place])
        at = blocks.first + place * blocks.width
        for i in range(at, at + blocks.width):
            put(sheet, blocks.numbers[i])


@kernel
def _put_play(machine: PlayerMachine, at: int) -> None:
    sheet = machine.sheet
    rows = machine.history.rows
    features = machine.model.roster.features
    skills = int(rows[at + SKILL_COUNT])
    unusual = skills > 0
    for i in range(features.count):
        unusual = unusual or rows[at + FIRST_FEATURE + i] != NONE
    if not unusual:
        width = 2 if rows[at + ATTEMPTS] == 1.0 and rows[at + PAUSE] == 0.0 else 4
        if width != machine.run_width:
            open_section(sheet, RUN_TAG, float(width))
        machine.run_width = width
        for i in range(at, at + width):
            put(sheet, rows[i])
        return
    machine.run_width = 0
    open_section(sheet, PLAY_TAG, rows[at + KEY])
    for i in range(at + OUTCOME, at + PAUSE + 1):
        put(sheet, rows[i])
    for i in range(at + SKILL_COUNT, at + FIRST_SKILL + skills):
        put(sheet, rows[i])
    for i in range(features.count):
        if rows[at + FIRST_FEATURE + i] != NONE:
            put(sheet, features.keys[i])
            put(sheet, rows[at + FIRST_FEATURE + i])


@kernel
def resume(machine: PlayerMachine) -> None:
    """Become the player in the sheet, whose `length` and `format` are set."""
    start_resuming(machine)
    more = True
    while more:
        more = resume_until_cramped(machine)


@kernel
def start_resuming(machine: PlayerMachine) -> None:
    reset(machine, 0.0)
    machine.same_model = False
    machine.run_width = 0
    start_reading(machine.sheet)


@kernel
def resume_until_cramped(machine: PlayerMachine) -> bool:
    """False at the sheet's end. Otherwise a shell may enlarge the machine, and then calls again."""
    sheet = machine.sheet
    tag = RUN_TAG
    while tag != 0:
        if machine.run_width > 0 and sheet.at < sheet.end:
            _take_play(machine, take(sheet))
        else:
            tag, key = next_section(sheet)
            machine.run_width = int(clamp(key, 2.0, 4.0)) if tag == RUN_TAG else 0
            _take_section(machine, tag, key)
        check_room(machine)
        if machine.cramped and tag != 0:
            return True
    _make_possible(machine)
    return False


@kernel
def _take_section(machine: PlayerMachine, tag: int, key: float) -> None:
    sheet = machine.sheet
    model = machine.model
    if tag == STATUS_TAG:
        _take_status(machine, key)
    elif tag == PLAY_TAG:
        _take_play(machine, key)
    elif tag == HABITS_TAG:
        take_habits(sheet, model.quitting, machine.habits)
    elif tag == DEALT_TAG:
        machine.dealt = take_or(sheet, NONE, -LARGEST_NUMBER, LARGEST_NUMBER)
    elif tag == IDS_TAG:
        take_repeats(sheet, machine.repeats)
    elif tag == TALLY_TAG:
        _take_block(sheet, machine.tallies, key, 0.0)
    elif tag == SHARED_TAG and machine.same_model:
        for i in range(model.shared):
            machine.belief.numbers[i] = take_or(sheet, 0.0, -LARGEST_NUMBER, LARGEST_NUMBER)
    elif tag == BLOCK_TAG and machine.same_model and model.method == FILTER:
        _take_block(sheet, machine.belief, key, -LARGEST_NUMBER)
    elif tag == DENSE_TAG and machine.same_model:
        start = int(clamp(key, 0.0, 1e9))
        for i in range(start, start + sheet.end - sheet.at):
            _take_dense(machine, i, take_or(sheet, 0.0, -LARGEST_NUMBER, LARGEST_NUMBER))


@kernel
def _take_status(machine: PlayerMachine, key: float) -> None:
    sheet = machine.sheet
    model = machine.model
    observations = take_or(sheet, 0.0, 0.0, 1e15)
    latest = take_or(sheet, NONE, -LARGEST_NUMBER, LARGEST_NUMBER)
    previous = take_or(sheet, latest, -LARGEST_NUMBER, LARGEST_NUMBER)
    reset(machine, take_or(sheet, 0.0, -FURTHEST_STANDING, FURTHEST_STANDING))
    machine.observations = observations
    machine.clock.latest = latest
    machine.clock.previous = previous
    machine.same_model = key == (
        machine.model_key_in_format_1 if sheet.format == 1 else machine.model_key
    )
    if machine.same_model:
        fill(machine.belief.numbers, model.shared, 0.0)


@kernel
def _take_block(sheet: Sheet, blocks: Blocks, key: float, least: float) -> None:
    make_space(blocks, 1)
    at = claim_block(blocks, key)
    for i in range(at, at + blocks.width):
        blocks.numbers[i] = take_or(sheet, 0.0, least, LARGEST_NUMBER)


@kernel
def _take_play(machine: PlayerMachine, challenge: float) -> None:
    sheet = machine.sheet
    row = machine.attempt.row
    clear_attempt(machine)
    row[OUTCOME] = take_or(sheet, 0.0, -LARGEST_NUMBER, LARGEST_NUMBER)
    row[ATTEMPTS] = 1.0
    pause = 0.0
    if machine.run_width != 2:
        row[ATTEMPTS] = take_or(sheet, 1.0, 1.0, MOST_ATTEMPTS)
        pause = take_or(sheet, 0.0, 0.0, LARGEST_NUMBER)
    if machine.run_width == 0:
        _take_unusual(machine)
    resolve(machine, challenge, pause)
    if not machine.same_model:
        take_in(machine)
    keep_play(machine)


@kernel
def _take_unusual(machine: PlayerMachine) -> None:
    sheet = machine.sheet
    if sheet.format == 1:
        event = take(sheet)
        if event != NONE:
            remember(machine.repeats, event)
    skills = int(take_or(sheet, 0.0, 0.0, float(MOST_SKILLS)))
    for _ in range(skills):
        with_skill(machine, take(sheet))
    while sheet.at < sheet.end:
        feature = take(sheet)
        with_feature(machine, feature, take_or(sheet, NONE, -LARGEST_NUMBER, LARGEST_NUMBER))


@kernel
def _take_dense(machine: PlayerMachine, place: int, number: float) -> None:
    """One number of a state of format 1.

    After the shared numbers, a filter's had a blank block, one for each known challenge and skill,
    spare ones, and the spares' keys. Until its key comes, a spare goes by its number and a half.
    """
    roster = machine.model.roster
    belief = machine.belief
    if place < machine.model.shared:
        belief.numbers[place] = number
    if number == 0.0 or place < belief.first or machine.model.method != FILTER:
        return
    block = (place - belief.first) // BLOCK
    known = roster.challenges.count + roster.skills.count
    if block >= known + SPARES_IN_FORMAT_1:
        spare = place - belief.first - (known + SPARES_IN_FORMAT_1) * BLOCK
        at = find_block(belief, spare + 0.5)
        if at >= 0:
            belief.keys[(at - belief.first) // BLOCK] = number
            reindex(belief)
        return
    key = block - known + 0.5
    if block < roster.challenges.count:
        key = challenge_block(roster.challenges.keys[block])
    elif block < known:
        key = skill_block(roster.skills.keys[block - roster.challenges.count])
    make_space(belief, 1)
    at = claim_block(belief, key)
    belief.numbers[at + (place - belief.first) % BLOCK] = number


@kernel
def _make_possible(machine: PlayerMachine) -> None:
    """Whatever a save held, leave a state that the arithmetic can take."""
    belief = machine.belief
    state = belief.numbers
    shared = machine.model.shared
    if machine.model.method == FILTER:
        _bound_block(belief, 0, shared)
        for place in range(belief.count):
            _bound_block(belief, belief.first + place * BLOCK, BLOCK)
    elif machine.model.method == ELO:
        for i in range(shared // 2):
            state[2 * i + 1] = max(state[2 * i + 1], 0.0)
    else:
        for i in range(shared - 1):
            state[i] = clamp(state[i], -_LARGEST_BELIEF, _LARGEST_BELIEF)
        state[shared - 1] = clamp(state[shared - 1], 0.0, 1e15)


@kernel
def _bound_block(belief: Blocks, at: int, length: int) -> None:
    state = belief.numbers
    for i in range(at, at + TRACE):
        state[i] = max(state[i], 0.0)
    for i in range(at + TRACE, at + length):
        state[i] = clamp(state[i], -_LARGEST_BELIEF, _LARGEST_BELIEF)
    state[at + LAST_STEP] = min(state[at + LAST_STEP], state[PLAYS])
    state[at + LAST_CLOCK] = min(state[at + LAST_CLOCK], state[LAST_CLOCK])
