"""A causal model's scores on a log of any length: each part's, and then their means."""

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from flowband.core.files import PathLike
from flowband.core.progress import Progress, silent
from flowband.fitting.evaluation.causal import CausalEvaluation, FactorScore, evaluate_part
from flowband.fitting.model_logs import parts_for
from flowband.logs import LogSource, ReadOptions, joined_notes
from flowband.tuning.model import CausalModel


def evaluate_causal(
    model: CausalModel | PathLike,
    log: LogSource,
    *,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> CausalEvaluation:
    """Predict each factor from the player's earlier rows and this row's causes."""
    model = model if isinstance(model, CausalModel) else CausalModel.load(model)
    with parts_for(model, log, None, (), progress, **reading) as parts:
        each = list(parts.each("Scoring", evaluate_part, model, parts.own_progress))
    if len(each) == 1:
        return each[0]
    scores = [
        [s for part in each for s in part.factors if s.factor == n] for n in model.game.factors
    ]
    return CausalEvaluation(
        model.game.name,
        sum(part.rows for part in each),
        sum(part.players for part in each),
        [_joined(own) for own in scores if own],
        joined_notes(part.notes for part in each),
        each[0].departures,
    )


def _joined(scores: Sequence[FactorScore]) -> FactorScore:
    """Parts are random samples of the players, so one's tenths and stages are like another's."""
    rows = [score.rows for score in scores]
    squares = np.square([(s.error, s.error_as_typical, s.error_of_mean) for s in scores])
    error, as_typical, of_mean = np.sqrt(np.average(squares, 0, rows)).tolist()
    bins = max(len(score.calibration) for score in scores)
    full = [score for score in scores if len(score.calibration) == bins]
    tenths = np.average([s.calibration for s in full], 0, [s.rows for s in full]).tolist()
    stages = np.array([(*stage, score.rows) for score in scores for stage in score.by_practice])
    by_practice = []
    for start in np.unique(stages[:, 0]):
        own = stages[stages[:, 0] == start]
        own_error, typical = np.sqrt(np.average(own[:, 1:3] ** 2, 0, own[:, 3])).tolist()
        by_practice.append((int(start), own_error, typical))
    coverage = float(np.average([score.coverage for score in scores], weights=rows))
    errors = error, as_typical, of_mean
    return FactorScore(
        scores[0].factor, sum(rows), *errors, coverage, list(map(tuple, tenths)), by_practice
    )
