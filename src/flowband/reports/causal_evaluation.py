"""The report of a causal model's evaluation."""

import math
from typing import TYPE_CHECKING

from flowband.core.words import counted
from flowband.reports.charts import ChartAxis, Marks, Panels, RowChart
from flowband.reports.check import departure_findings, departure_sections, mend_or_refit
from flowband.reports.common import FITTED_PLAYERS_FLATTER, calibration_plot, listed, number
from flowband.reports.page import Report, Section, Table

if TYPE_CHECKING:
    from flowband.fitting.evaluation.causal import CausalEvaluation, FactorScore

_CLEARLY_BETTER = 0.97
_HONEST_RANGES = (0.8, 0.97)


def causal_evaluation_report(evaluation: "CausalEvaluation") -> Report:
    scores = evaluation.factors
    table = Table(
        (
            "Factor",
            "Rows",
            "The model's error",
            "Error if all were typical",
            "Error of the average",
            "In the 90% range, %",
        ),
        [
            (s.factor, s.rows, s.error, s.error_as_typical, s.error_of_mean, 100 * s.coverage)
            for s in scores
        ],
        "Root mean square errors, on the log scale for a positive factor. Each value was predicted "
        "from the player's earlier rows and its causes in the same row.",
    )
    sections = [Section(score.factor, [_charts(score)]) for score in scores]
    counts = f"{counted(evaluation.rows, 'row')} from {counted(evaluation.players, 'player')}"
    found, chances = evaluation.departures, [s.factor for s in scores if math.isnan(s.coverage)]
    return Report(
        f"How well the model predicts {evaluation.game}",
        [*departure_findings(found, chances), *map(_finding, scores)],
        [
            *departure_sections(found, chances),
            *sections,
            Section("Statistics", [table], folded=True),
        ],
        how_sure=[f"Each of {counts} was predicted before the model saw it.", *_ranges(scores)],
        next_steps=[mend_or_refit(found) if found else _next_step(scores)],
        caveats=[FITTED_PLAYERS_FLATTER],
        notes=evaluation.notes,
    )


def _helps(score: "FactorScore") -> bool:
    return score.error < _CLEARLY_BETTER * score.error_of_mean


def _finding(score: "FactorScore") -> str:
    errors = f"its error is {number(score.error)}, against {number(score.error_of_mean)}"
    if not _helps(score):
        return f"The model predicts {score.factor} no better than guessing the average: {errors}."
    gain = 1 - score.error / score.error_of_mean
    return (
        f"The model predicts {score.factor} {gain:.0%} better than guessing the average: {errors}."
    )


def _ranges(scores: list["FactorScore"]) -> list[str]:
    held = [f"{s.coverage:.1%} for {s.factor}" for s in scores if not math.isnan(s.coverage)]
    return [f"Its ranges should hold 90% of plays, and hold {listed(held)}."] if held else []


def _next_step(scores: list["FactorScore"]) -> str:
    if useless := [score.factor for score in scores if not _helps(score)]:
        return f"Check what causes {listed(useless)}, with `flowband study validate`."
    low, high = _HONEST_RANGES
    if off := [score.factor for score in scores if score.coverage < low or score.coverage > high]:
        return f"Check the kind of {listed(off)} in the description, and fit again."
    return "See how it would tune players, with `flowband simulate MODEL`."


def _charts(score: "FactorScore") -> Panels:
    predicted, observed = zip(*score.calibration, strict=True)
    earlier, personal, typical = zip(*score.by_practice, strict=True)
    learning = RowChart(
        [f"from round {count + 1:,}" for count in earlier],
        [Marks("Following each player", personal), Marks("Treating everyone alike", typical)],
        ChartAxis("Error (lower is better)", low=0),
        title="Does it get to know a player?",
    )
    return Panels([calibration_plot(predicted, observed, score.factor), learning])
