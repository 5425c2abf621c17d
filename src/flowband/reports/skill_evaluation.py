"""The report of a skill model's evaluation."""

import math
from functools import partial
from typing import TYPE_CHECKING

from flowband.core.words import shortened
from flowband.fitting.skill.evaluation import Band, Score, SkillEvaluation
from flowband.reports import palette
from flowband.reports.page import Chart, Report, Section, Table
from flowband.reports.skill_fit import difficulty_section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEWEST_ROWS_DRAWN = 20


def skill_evaluation_report(evaluation: SkillEvaluation) -> Report:
    own, *rivals = evaluation.scores
    findings = [
        f"Each of {evaluation.rows:,} rows of {evaluation.players:,} players was predicted before "
        f"it was learned. The {evaluation.measure} is {own.loss:.4g}; lower is better.",
        *map(_verdict, rivals),
        f"Forecasts of like size miss their outcomes' mean by {own.calibration_error:.2g}.",
    ]
    measure = evaluation.measure[0].upper() + evaluation.measure[1:]
    columns = ("Forecaster", measure, "AUC", "Calibration error", "Behind by", "+/-")
    rows = [tuple(vars(score).values()) for score in evaluation.scores]
    rows[0] = (*rows[0][:-2], None, None)
    caution = (
        "Scores flatter a model on the players that it was fitted to. +/- is a standard error."
    )
    accuracy = (
        "Each tenth of the forecasts against what happened, and error as a player becomes known."
    )
    learning = (
        "Dots are outcomes and lines are forecasts. Where winners move on, later plays are the "
        "weaker players', so a fall need not mean that practice harms."
    )
    sections = [
        Section("Scores", [Table(columns, rows, caution)]),
        Section("Calibration and error", [Chart(partial(_draw_accuracy, evaluation), accuracy)]),
        Section("Learning curves", [Chart(partial(_draw_learning, evaluation), learning)]),
    ]
    if evaluation.difficulties:
        sections.append(difficulty_section(evaluation.difficulties, printed=False))
    return Report("Skill forecasts", findings, sections)


def _verdict(rival: Score) -> str:
    name = "a tuned Elo" if rival.name == "Elo" else f"the {rival.name}"
    if math.isnan(rival.behind_error) or abs(rival.behind) <= 2 * rival.behind_error:
        return f"This log cannot tell that from {name}, at {rival.loss:.4g}."
    return f"That is {'better' if rival.behind > 0 else 'worse'} than {name}, at {rival.loss:.4g}."


def _solid(bands: list[Band]) -> list[Band]:
    return [band for band in bands if band.rows >= _FEWEST_ROWS_DRAWN] or bands


def _draw_accuracy(evaluation: SkillEvaluation, figure: "Figure") -> None:
    left, right = figure.subplots(1, 2, width_ratios=(2, 3))
    expected = [band.expected for band in evaluation.calibration]
    left.axline((expected[0], expected[0]), slope=1, color=palette.GREY, linewidth=0.8)
    left.plot(expected, [band.observed for band in evaluation.calibration], "o-")
    left.set(xlabel="forecast", ylabel="mean outcome")
    bands = _solid(evaluation.by_plays)
    for score in evaluation.scores:
        losses = [band.losses[score.name] for band in bands]
        right.plot([band.start for band in bands], losses, ".-", label=score.name)
    right.set_xscale("symlog", linthresh=1, linscale=0.3)
    right.xaxis.set_major_formatter("{x:,.0f}")
    right.set(xlabel="plays so far", ylabel=evaluation.measure)
    right.legend()


def _draw_learning(evaluation: SkillEvaluation, figure: "Figure") -> None:
    left, right = figure.subplots(1, 2, sharey=True)
    curves = [(left, evaluation.by_plays, palette.INK)]
    by_skill = zip(evaluation.by_skill_plays.values(), palette.SERIES, strict=False)
    lines = []
    for axes, bands, colour in curves + [(right, *each) for each in by_skill]:
        starts, solid = [band.start for band in _solid(bands)], _solid(bands)
        lines += axes.plot(starts, [band.expected for band in solid], color=colour)
        axes.scatter(starts, [band.observed for band in solid], 12, colour)
    for axes, label in ((left, "plays so far"), (right, "plays so far of each")):
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set(xlabel=label, xlim=(-0.3, None))
    left.set(ylabel="outcome")
    names = [shortened(name) for name in evaluation.by_skill_plays]
    figure.legend(lines[1:], names, loc="outside right center")
