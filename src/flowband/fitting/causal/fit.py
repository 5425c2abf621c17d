"""From a log and a game's description to a causal model."""

from dataclasses import dataclass, field
from typing import Unpack

import numpy as np

from flowband.core.arrays import Mask
from flowband.core.errors import FlowbandError
from flowband.core.files import PathLike
from flowband.core.progress import Progress, silent
from flowband.core.spans import Span
from flowband.core.values import as_seed
from flowband.core.words import counted
from flowband.fitting.causal.changes import without_earlier_lives
from flowband.fitting.causal.effects import Effect
from flowband.fitting.causal.fitter import Fitter
from flowband.fitting.causal.history import History
from flowband.fitting.causal.prepared import FEWEST_ROWS, PreparedLog, counted_rows
from flowband.fitting.causal.quitting import add_quitting
from flowband.fitting.causal.refit import with_earlier_choices
from flowband.fitting.counted_rows import CountedRows
from flowband.fitting.game_columns import GameColumns, read_game_log
from flowband.fitting.quitting.fit import OnePart, quit_fitter
from flowband.logs import LogSource, ReadOptions, within_memory
from flowband.logs.fitted_options import layout_of
from flowband.tuning.description import Game, as_game
from flowband.tuning.equations.forms import Equations
from flowband.tuning.equations.tables import learning_order
from flowband.tuning.model import CausalModel

_CHANGES_NAMED = 5
_OUTGROWN = 3
"""Shapes are chosen again from a log that is this many times the one that they were chosen from."""


@dataclass(frozen=True)
class FactorFit:
    """What was learned about one factor. Spreads are standard deviations on its link's scale."""

    factor: str
    rows: int
    source: str
    between_players: float
    drift: float
    """Of one player's level, each round."""
    signals: tuple[str, ...] = ()
    """The other factors with which it shares a skill."""


@dataclass(frozen=True)
class CausalFit:
    model: CausalModel = field(repr=False)
    rows: int
    players: int
    adaptive: bool
    """The log's settings followed earlier results."""
    factors: list[FactorFit]
    effects: list[Effect]
    cautions: list[str]
    """What the log could not tell, or told against the description."""
    notes: list[str]


def fit_causal(
    log: LogSource,
    game: Game | PathLike | None = None,
    *,
    start: CausalModel | PathLike | None = None,
    quit_after: Span | None = None,
    seed: int = 0,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> CausalFit:
    """Fit an equation for each factor of `game` to a log with a row for each round.

    With an earlier model to `start` from, all that it knows is kept, and the rows that it has not
    yet counted are added. The game is then its own, unless another is given.
    """
    old = start if start is None or isinstance(start, CausalModel) else CausalModel.load(start)
    game = _described(game, old)
    reading = within_memory(reading, len([*game.knobs, *game.givens, *game.factors]))
    reading["remembered"], earlier = (old.reading, old.quitting) if old else (None, None)
    columns = read_game_log(log, game, by_player=True, **reading)
    quitter = quit_fitter(OnePart(columns.log), quit_after, earlier)
    marks, seed = counted_rows(columns), as_seed(seed)
    unseen = marks.unseen(History.from_data(old and old.history).marks)
    notes = [*columns.notes, *quitter.notes]
    if known := int((~unseen).sum()):
        notes.append(f"The earlier model had counted {counted(known, 'row')} of {len(unseen):,}.")
    fitter, model = _fit(columns, old, marks, unseen, seed, progress)
    if old and not unseen.any() and old.game == columns.game:
        model = old
    else:
        current, changed = without_earlier_lives(model, columns)
        if changed:
            fitter, model = _fit(current, old, marks, unseen, seed, progress)
            names = ", ".join(changed[:_CHANGES_NAMED])
            levels = counted(len(changed), "level")
            notes.append(f"{levels} changed, and only the play since then counts: {names}.")
        model.reading = layout_of(reading)
    return CausalFit(
        add_quitting(quitter, model, columns, seed, progress),
        len(columns.log),
        len(columns.log.starts) - 1,
        fitter.log.adaptive,
        [_summary(model.equations, name, rows) for name, rows in fitter.counts.items()],
        fitter.effects,
        fitter.cautions,
        notes,
    )


def _fit(
    columns: GameColumns,
    old: CausalModel | None,
    marks: CountedRows,
    unseen: Mask,
    seed: int,
    progress: Progress,
) -> tuple[Fitter, CausalModel]:
    history, new, rows = History.from_data(old and old.history), int(unseen.sum()), len(unseen)
    prepared = PreparedLog(columns, old.equations if old else None, history.measured)
    fitter = Fitter(prepared, old, np.random.default_rng(seed))
    # Only a log that still holds what was counted can take its place.
    outgrown = rows > _OUTGROWN * history.shaped_on and rows - new >= 0.9 * history.rows
    if history.groups and not outgrown:
        progress("Adding the new rows", 0, 1)
        fitter.resume(history.groups, unseen)
    shaped_on = history.shaped_on if fitter.trained else rows
    names = [name for name in learning_order(columns.game) if name in columns.game.factors]
    for done, name in enumerate(names):
        progress(f"Fitting {name}", done, len(names))
        fitter.fit(name)
    if max(fitter.counts.values()) < FEWEST_ROWS and not fitter.trained and not fitter.kept:
        raise FlowbandError(
            f"{columns.log.name}: no factor has {FEWEST_ROWS} rows with all its causes, too few "
            "to fit. With no data, load the game.toml itself as the model."
        )
    if len(columns.log.starts) > rows and not history.groups:
        fitter.cautions.append(
            "Each player has one row, so the log cannot tell skill from luck. Record several "
            "rounds for each."
        )
    progress("Sharing a skill", len(names), len(names))
    fitter.share_skills(names)
    equations, measured = fitter.assembled(), tuple(sorted(prepared.measured))
    after = History(
        fitter.groups(), measured, marks.added_to(history.marks), history.rows + new, shaped_on
    )
    return fitter, CausalModel(columns.game, equations, history=after.to_data())


def _described(game: Game | PathLike | None, old: CausalModel | None) -> Game:
    if game is not None:
        return with_earlier_choices(as_game(game), old.game) if old else as_game(game)
    if old is None:
        raise FlowbandError("A causal fit needs a game's description, or a model to start from.")
    return old.game


def _summary(equations: Equations, name: str, rows: int) -> FactorFit:
    own = equations.factors[name]
    between, drift = equations.spreads(name)
    signals = [n for n, each in equations.factors.items() if each.block == own.block and n != name]
    return FactorFit(name, rows, own.source, between * own.unit, drift * own.unit, tuple(signals))
