"""The tensor study as a report."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from flowband.reports import palette
from flowband.reports.page import Chart, Report, Section, Table
from flowband.studies.tensor import Point, TensorStudy
from flowband.studies.tensor_trials import FOLDS, Explained

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MEASURES = {"about_mean": "about the mean", "about_zero": "about zero"}
_MODELS = {"tensor": "Tensor", "unfolded": "Unfolded", "time_averaged": "Time-averaged"}
_BASELINE = "Mean baseline"
_CLOSE = 1.0
_LOWEST_DRAWN = -50.0

Lines = Mapping[str, Sequence[Explained]]


def tensor_report(study: TensorStudy) -> Report:
    pooled = f"Held-out cells of {study.repetitions} random repetitions are scored together."
    scalings = [
        ("Amount of data", "Percent of cells shown", study.amount_of_data, "The rest are hidden."),
        (
            "Hidden future",
            "Time steps shown",
            study.hidden_future,
            "A tenth of the players show only their first steps, and their later ones are hidden.",
        ),
        (
            "Number of players",
            "Players",
            study.number_of_players,
            "A tenth of the chosen players' cells are hidden.",
        ),
    ]
    sections = [
        _scaling(title, axis, points, f"{how} {pooled}") for title, axis, points, how in scalings
    ]
    return Report("Tensor study", _findings(study), [_comparison(study), *sections])


def _findings(study: TensorStudy) -> list[str]:
    players, items, steps = study.shape
    fitted = "with learned shrinkage" if study.shrink else "by plain least squares"
    size = (
        f"The tensor is {players:,} x {items:,} x {steps:,} (player x {study.item} x time), with "
        f"{study.cells:,} cells observed ({study.cells / math.prod(study.shape):.0%}). "
        f"Models are fitted {fitted}."
    )
    if math.isnan(study.baseline.about_mean):
        return ["Every cell has the same outcome, so there is no variance to explain.", size]
    best = max(study.comparisons, key=lambda row: row.tensor.about_mean)
    score = best.tensor.about_mean
    findings = [
        f"The tensor model does best with {best.components} components: in held-out cells it "
        f"explains {score:.1f}% of the variance about the mean, and "
        f"{best.tensor.about_zero:.1f}% of the sum of squares about zero.",
        f"Predicting the mean everywhere already scores {study.baseline.about_zero:.1f}% about "
        "zero, so judge by the figure about the mean.",
    ]
    if score < study.baseline.about_mean + _CLOSE:
        findings.append("The tensor model is no better than the mean on this log.")
    for name in ("unfolded", "time_averaged"):
        rival = max(getattr(row, name).about_mean for row in study.comparisons)
        verdict = "beats" if score > rival else "trails"
        verdict = "is level with" if abs(score - rival) < _CLOSE else verdict
        findings.append(
            f"It {verdict} the {_MODELS[name].lower()} matrix, whose best is {rival:.1f}% "
            "about the mean."
        )
    return [*findings, size]


def _comparison(study: TensorStudy) -> Section:
    rows = study.comparisons
    counts = [row.components for row in rows]
    lines = {label: [getattr(row, name) for row in rows] for name, label in _MODELS.items()}
    lines[_BASELINE] = [study.baseline] * len(rows)
    averages = {
        "Time-averaged": [row.averages for row in rows],
        _BASELINE: [study.averages_baseline] * len(rows),
    }
    how = f"{FOLDS}-fold cross-validation. Every model predicts the same held-out cells."
    easier = (
        "Asked only for held-out averages over time, the time-averaged model has less noise to "
        "explain. These scores cannot be set beside those above."
    )
    return Section(
        "Tensor against matrices",
        [
            Chart(partial(_draw, "Components", counts, lines), how),
            *(_table("Components", counts, lines, measure) for measure in _MEASURES),
            easier,
            *(_table("Components", counts, averages, measure, False) for measure in _MEASURES),
        ],
    )


def _scaling(title: str, axis: str, points: list[Point], how: str) -> Section:
    settings = [point.setting for point in points]
    lines = {
        f"{count} components": [point.tensor[count] for point in points]
        for count in points[0].tensor
    }
    lines[_BASELINE] = [point.baseline for point in points]
    tables = (_table(axis, settings, lines, name, name == "about_mean") for name in _MEASURES)
    return Section(title, [Chart(partial(_draw, axis, settings, lines), how), *tables])


def _table(
    axis: str, settings: list[int], lines: Lines, measure: str, printed: bool = True
) -> Table:
    rows = [
        [setting, *(round(getattr(score, measure), 2) for score in scores)]
        for setting, *scores in zip(settings, *lines.values(), strict=True)
    ]
    caption = f"Percent variance explained, {_MEASURES[measure]}."
    return Table([axis, *lines], rows, caption, printed)


def _draw(axis: str, settings: list[int], lines: Lines, figure: "Figure") -> None:
    for axes, (measure, name) in zip(figure.subplots(1, 2), _MEASURES.items(), strict=True):
        for label, scores in lines.items():
            heights = [getattr(score, measure) for score in scores]
            if label == _BASELINE:
                axes.plot(settings, heights, "--", color=palette.GREY, label=label)
            else:
                axes.plot(settings, heights, "o-", markersize=3.5, label=label)
        if settings[-1] > 20 * settings[0]:
            axes.set_xscale("log")
            axes.minorticks_off()
        axes.set_xticks(settings, [f"{setting:,}" for setting in settings])
        if axes.get_ylim()[0] < _LOWEST_DRAWN:
            # Overfitted models fall by thousands of percent, which would flatten the rest.
            axes.set_ylim(_LOWEST_DRAWN, 100)
        axes.set(xlabel=axis, title=f"Percent variance explained, {name}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(lines))
