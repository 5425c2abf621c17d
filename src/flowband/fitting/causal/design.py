"""Chooses the blocks of one factor's equation, and finds the knobs that the log cannot judge."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from flowband.core.arrays import Array, Indices
from flowband.fitting.causal.blocks import Axis, Block, Role, choice_basis
from flowband.fitting.causal.rows import Rows
from flowband.tuning.description import Game
from flowband.tuning.equations import PLAYS, Shape, Term, numbers
from flowband.tuning.priors import FULL_EFFECT, guessed_terms, known_extents, practice_shape

MOST_DENSE_CHOICES = 40
_MOST_PAIRED_CHOICES = 8
_MOST_PAIRED_CAUSES = 10


@dataclass(eq=False)
class Levels:
    """The effects of a context with too many choices for a column each."""

    cause: str
    effects: Array
    unsure: Array
    variance: float = 0.2


@dataclass(eq=False)
class Design:
    blocks: list[Block]
    practice: Shape
    guess: float
    """The size of a knob's whole effect, as the description alone would guess it."""
    guessed: list[Term] = field(default_factory=list)
    """Terms taken from the description, around which the rest is fitted."""
    levels: list[Levels] = field(default_factory=list)
    personal: list[str] = field(default_factory=list)
    """The causes whose effect differs between players."""
    untold: dict[str, str] = field(default_factory=dict)
    """The causes whose effect the log cannot tell, each with the reason."""


def make_design(
    game: Game,
    name: str,
    signs: Mapping[str, int],
    causes: dict[str, Array],
    rows: Rows,
    sides: Collection[str],
) -> Design:
    """`sides` are knobs that reach the factor only through others. Adds columns to `causes`."""
    values = {cause: causes[cause][rows.indices] for cause in (*signs, *sides, PLAYS)}
    kind, knobs = game.factors[name].kind, sum(cause in game.knobs for cause in values)
    guess = FULL_EFFECT[kind] * (2.0 if kind == "real" else 1.0) / math.sqrt(max(knobs, 1))
    horizon = max(float(np.quantile(values[PLAYS], 0.75)), 1.0)
    level = Block("level", PLAYS, np.array([0.0, 1.0]), np.ones((2, 1)), 1e6)
    design = Design([level], practice_shape(horizon), guess)
    counts = {cause: count for cause in values if (count := _choices(game, cause)) is not None}
    grouping = [cause for cause in counts if cause in game.givens]
    lines: dict[str, Shape] = {}
    for cause in (*signs, *sides):
        role: Role = "cause" if cause in signs else "side"
        if reason := _why_untold(game, cause, values, grouping):
            if role == "cause" and cause not in game.givens:
                design.untold[cause] = reason
            if role == "cause" and cause in game.knobs:
                design.guessed += guessed_terms(
                    game, cause, signs[cause], guess, known_extents(game)
                )
        elif cause in counts:
            _add_choice(design, game, role, cause, values[cause], counts[cause])
        elif axis := _axis(game, cause, values[cause]):
            design.blocks += _curve_blocks(
                axis, role, signs.get(cause, 0), guess, cause in game.knobs
            )
            if role == "cause" and (cause in game.knobs or cause in game.givens):
                lines[cause] = axis.straight()
    fitted = dict.fromkeys(block.cause for block in design.blocks if block.role == "cause")
    design.personal = [cause for cause in fitted if cause not in game.givens]
    small = {c: counts[c] for c in fitted if counts.get(c, math.inf) <= _MOST_PAIRED_CHOICES}
    design.blocks += _pairs(game, lines, small, values)
    design.blocks += _practice_blocks(design.practice, values[PLAYS])
    tuned = {cause: line(values[cause]) for cause, line in lines.items() if cause in game.knobs}
    for cause in grouping if tuned else ():
        if cause not in game.traits and np.ptp(values[cause]):
            design.blocks.append(_usual_settings(cause, values[cause], counts[cause], tuned))
    design.blocks += _starting_settings(tuned, causes, rows)
    return design


def _choices(game: Game, cause: str) -> int | None:
    spec = game.knobs.get(cause) or game.givens.get(cause)
    return len(spec.choices) if spec is not None and spec.type == "choice" else None


def _axis(game: Game, cause: str, values: Array) -> Axis | None:
    knob, factor = game.knobs.get(cause), game.factors.get(cause)
    logarithmic = factor is not None and factor.kind == "positive"
    return Axis.of(cause, values, (knob.min, knob.max) if knob else None, logarithmic)


def _why_untold(
    game: Game, cause: str, values: Mapping[str, Array], grouping: list[str]
) -> str | None:
    column = values[cause]
    if not np.ptp(column):
        return "it never varies"
    for group in grouping if cause in game.knobs else ():
        codes = values[group].astype(np.intp)
        one_of_each = np.zeros(codes.max() + 1)
        one_of_each[codes] = column
        if (one_of_each[codes] == column).all():
            return f"it varies only with {group}"
    return None


def _add_choice(
    design: Design, game: Game, role: Role, cause: str, codes: Array, count: int
) -> None:
    if cause in game.givens and count > MOST_DENSE_CHOICES:
        design.levels.append(Levels(cause, np.zeros(count + 1), np.ones(count + 1)))
        return
    # A stereotype is partly pooled, so that a small group stays close to everyone else.
    pooled = cause in game.givens or role == "side"
    variance = 0.2 if pooled else design.guess**2 / 4
    needed = 9.0 + 2 * count if role == "side" else 0.0
    design.blocks.append(
        Block(role, cause, None, choice_basis(codes, count), variance, pooled, needed)
    )


def _curve_blocks(axis: Axis, role: Role, sign: int, guess: float, is_knob: bool) -> list[Block]:
    line = axis.line[:, None]
    if role == "side":
        return [Block(role, axis.cause, axis.knots, line, 0.1, True, 9.0)]
    # Where knobs moved together, the prior shares out their joint effect by their signs.
    slope = guess / np.ptp(axis.line) if is_knob else 0.0
    spread = 1.5 * slope if is_knob else 5.0
    straight = Block(role, axis.cause, axis.knots, line, spread**2, centre=0.7 * sign * slope)
    bent = [Block(role, axis.cause, axis.knots, each, 0.02, True, 3.0) for each in axis.curves()]
    return [straight, *bent]


def _pairs(
    game: Game, lines: Mapping[str, Shape], choices: Mapping[str, int], values: Mapping[str, Array]
) -> list[Block]:
    """Interactions of a knob with a knob or a given."""
    blocks = []
    causes = [*choices, *lines]
    for first, second in combinations(causes if len(causes) <= _MOST_PAIRED_CAUSES else (), 2):
        if second not in lines or (first not in game.knobs and second not in game.knobs):
            continue
        if first in lines:
            knots, basis = lines[first].points(), np.array(lines[first].values)[:, None]
        else:
            knots, basis = None, choice_basis(values[first], choices[first])
        needed = 3.0 + 2 * basis.shape[1]
        blocks.append(Block("pair", first, knots, basis, 0.02, True, needed, lines[second]))
    return blocks


def _practice_blocks(practice: Shape, plays: Array) -> list[Block]:
    """The population's learning curve: a slow bend that goes on, and quick ones that level off."""
    knots = practice.points()
    quick = 1.0 - np.exp(-np.outer(knots, np.array([1.0, 3.0, 9.0]) / knots[4]))
    bases = (np.array(practice.values)[:, None], quick) if np.ptp(plays) else ()
    return [Block("practice", PLAYS, knots, basis, 0.1, True, 3.0) for basis in bases]


def _usual_settings(cause: str, codes: Array, count: int, knobs: Mapping[str, Array]) -> Block:
    """Lets a level's effect follow its usual settings, as designers ease hard levels (Mundlak)."""
    indices: Indices = codes.astype(np.intp)
    plays = np.maximum(np.bincount(indices, minlength=count + 1), 1)
    basis = np.stack([np.bincount(indices, each, count + 1) / plays for each in knobs.values()], 1)
    basis[-1] = 0.0
    return Block("cause", cause, None, basis, 0.1, True, 4.0)


def _starting_settings(
    knobs: Mapping[str, Array], causes: dict[str, Array], rows: Rows
) -> list[Block]:
    """Lets a player's level follow their first settings, as in a log that starts mid-way."""
    blocks = []
    for knob, line in knobs.items():
        first = line[rows.starts].repeat(rows.lengths)
        if np.ptp(first) and (first != line).mean() > 0.2:
            column = causes[f"(first {knob})"] = np.zeros(len(causes[PLAYS]))
            column[rows.indices] = first - first.mean()
            ends = np.array(numbers([column.min(), column.max()]))
            blocks.append(Block("start", f"(first {knob})", ends, ends[:, None], 0.05, True, 5.0))
    return blocks
