"""The report of a causal model's evaluation."""

import math
from functools import partial
from typing import TYPE_CHECKING

from flowband.reports import palette
from flowband.reports.page import Chart, Report, Section, Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from flowband.fitting.causal.evaluation import CausalEvaluation, FactorScore


def causal_evaluation_report(evaluation: "CausalEvaluation") -> Report:
    scores = Table(
        (
            "Factor",
            "Rows",
            "Error",
            "As a typical player",
            "The log's mean",
            "In the 90% interval, %",
        ),
        [
            (
                s.factor,
                s.rows,
                s.error,
                s.error_as_typical,
                s.error_of_mean,
                round(100 * s.coverage, 1),
            )
            for s in evaluation.factors
        ],
        "Root mean square errors, on the log scale for a positive factor. Each value was predicted "
        "from the player's earlier rows and its causes in the same row.",
    )
    opening = f"Predicted {evaluation.rows:,} rows from {evaluation.players:,} players."
    caption = (
        "Left: outcomes against predictions, in tenths. Right: error as the player becomes known."
    )
    return Report(
        f"Evaluation: {evaluation.game}",
        [opening, *map(_finding, evaluation.factors)],
        [
            Section("Scores", [scores]),
            *(
                Section(score.factor, [Chart(partial(_draw, score), caption, (9.0, 3.0))])
                for score in evaluation.factors
            ),
        ],
    )


def _finding(score: "FactorScore") -> str:
    text = f"{score.factor}: the error is {score.error:.3g}"
    text += f", against {score.error_of_mean:.3g} for the mean"
    if math.isnan(score.coverage):
        return text + "."
    return f"{text}, and the 90% intervals hold {score.coverage:.1%} of plays."


def _draw(score: "FactorScore", figure: "Figure") -> None:
    left, right = figure.subplots(1, 2)
    predicted, observed = zip(*score.calibration, strict=True)
    ends = [min(*predicted, *observed), max(*predicted, *observed)]
    left.plot(ends, ends, color=palette.GREY, linestyle="--")
    left.plot(predicted, observed, "o")
    left.set(xlabel="predicted", ylabel="observed")
    earlier, personal, typical = zip(*score.by_practice, strict=True)
    stages = range(len(earlier))
    right.plot(stages, personal, "o-", label="this player's belief")
    right.plot(stages, typical, "o-", label="as a typical player")
    right.set_xticks(stages, [f"{count}+" for count in earlier])
    right.set(
        xlabel="the player's earlier rows",
        ylabel="error",
        ylim=(0, 1.1 * max(*personal, *typical) or 1),
    )
    right.legend()
