"""The tensor study as a report."""

import math
from collections.abc import Mapping, Sequence

from flowband.core.words import counted
from flowband.reports import palette
from flowband.reports.charts import ChartAxis, Plot, Trace
from flowband.reports.page import Part, Report, Section, Table
from flowband.studies.tensor import ScalingPoint, TensorStudy
from flowband.studies.tensor_trials import FOLDS, HeldOutScore

_MEASURES = {"about_mean": "about the mean", "about_zero": "about zero"}
_MODELS = {"tensor": "Tensor", "unfolded": "Unfolded", "time_averaged": "Time-averaged"}
_RIVALS = {
    "unfolded": "the unfolded model, which takes each stage of play separately",
    "time_averaged": "the time-averaged model, which ignores practice",
}
_BASELINE = "The average"
_CLOSE = 1.0
_LOWEST_DRAWN = -0.5

Lines = Mapping[str, Sequence[HeldOutScore]]


def tensor_report(study: TensorStudy) -> Report:
    scalings = [
        (
            "How much data does it need?",
            "Percent of results shown",
            study.amount_of_data,
            "The rest are hidden, and forecast.",
        ),
        (
            "How soon can it forecast a new player?",
            "Time steps shown",
            study.hidden_future,
            "A tenth of the players show only their first steps, and their later ones are hidden.",
        ),
        (
            "How many players does it need?",
            "Players",
            study.number_of_players,
            "A tenth of the chosen players' results are hidden.",
        ),
    ]
    sections = _comparison(study)
    for scaling in scalings:
        sections += _scaling(*scaling)
    findings, next_step = _findings(study)
    return Report(
        "Can patterns of skill forecast your players?",
        findings,
        sections,
        how_sure=[_how_sure(study)],
        next_steps=[next_step],
        notes=study.notes,
    )


def _findings(study: TensorStudy) -> tuple[list[str], str]:
    """The answer, and what to do about it."""
    if math.isnan(study.baseline.about_mean):
        same = "Every result is the same, so there is no variance to explain."
        return [same], "Check that `--outcome` names the right column."
    best = max(study.comparisons, key=lambda row: row.tensor.about_mean)
    score, components = best.tensor.about_mean, counted(best.components, "component")
    explains = (
        f"The tensor model explains {_share(score)} of the variance in results it had not seen."
    )
    findings = [f"{explains} It does best with {components}, or patterns of skill."]
    next_step = f"Fit it with `flowband fit LOG --method cp --rank {best.components}`."
    if score < study.baseline.about_mean + _CLOSE:
        findings = [f"Patterns of skill forecast no better than the average here. {explains}"]
        next_step = "Use `flowband fit` with its default method, or collect more plays."
    for name, what in _RIVALS.items():
        rival = max(getattr(row, name).about_mean for row in study.comparisons)
        verdict = "beats" if score > rival else "trails"
        verdict = "is level with" if abs(score - rival) < _CLOSE else verdict
        findings.append(f"The tensor model {verdict} {what} and explains {_share(rival)}.")
    return findings, next_step


def _share(percent: float) -> str:
    """A forecast that is worse than the mean scores below zero."""
    return f"{percent:.1f}%" if percent > 0 else "none"


def _how_sure(study: TensorStudy) -> str:
    players, items, steps = study.shape
    return (
        f"This rests on {counted(study.cells, 'result')} of {counted(players, 'player')}, in "
        f"{counted(items, study.item)} over {counted(steps, 'time step')}: "
        f"{study.cells / math.prod(study.shape):.0%} of the full table. Every score is on results "
        "hidden from the fit, though the best of several scores is a little flattering."
    )


def _comparison(study: TensorStudy) -> list[Section]:
    rows = study.comparisons
    counts = [row.components for row in rows]
    lines = {label: [getattr(row, name) for row in rows] for name, label in _MODELS.items()}
    lines[_BASELINE] = [study.baseline] * len(rows)
    averages = {
        "Time-averaged": [row.averages for row in rows],
        _BASELINE: [study.averages_baseline] * len(rows),
    }
    how = (
        f"{FOLDS}-fold cross-validation of models fitted "
        f"{'with learned shrinkage' if study.shrink else 'by plain least squares'}. Other studies "
        f"pool {counted(study.repetitions, 'random repetition')}. Judge by the figures about the "
        "mean: about zero, even a constant does well."
    )
    easier = (
        "Asked only for held-out averages over time, the time-averaged model has less noise to "
        "explain. These scores cannot be set beside those above."
    )
    tables: list[Part] = [how, *(_table("Components", counts, lines, m) for m in _MEASURES), easier]
    tables += [_table("Components", counts, averages, measure, False) for measure in _MEASURES]
    plot = _plot("Components", counts, lines, "Every model forecasts the same hidden results.")
    return [
        Section("Against simpler models", [plot]),
        Section("Statistics: tensor against matrices", tables, folded=True),
    ]


def _scaling(title: str, axis: str, points: list[ScalingPoint], how: str) -> list[Section]:
    settings = [point.setting for point in points]
    lines = {
        counted(count, "component"): [point.tensor[count] for point in points]
        for count in points[0].tensor
    }
    lines[_BASELINE] = [point.baseline for point in points]
    tables = [_table(axis, settings, lines, name, name == "about_mean") for name in _MEASURES]
    return [
        Section(title, [_plot(axis, settings, lines, how)]),
        Section(f"Statistics: {axis.lower()}", tables, folded=True),
    ]


def _table(
    axis: str, settings: list[int], lines: Lines, measure: str, printed: bool = True
) -> Table:
    rows = [
        [setting, *(round(getattr(score, measure), 2) for score in scores)]
        for setting, *scores in zip(settings, *lines.values(), strict=True)
    ]
    caption = f"Percent variance explained, {_MEASURES[measure]}."
    return Table([axis, *lines], rows, caption, printed)


def _plot(axis: str, settings: list[int], lines: Lines, caption: str) -> Plot:
    heights = {label: [score.about_mean / 100 for score in each] for label, each in lines.items()}
    traces = [Trace(_BASELINE, settings, heights.pop(_BASELINE), "dashed", colour=palette.GREY)]
    traces += [Trace(label, settings, each, "line and dots") for label, each in heights.items()]
    y = ChartAxis("Variance explained (higher is better)", percent=True)
    if any(height < _LOWEST_DRAWN for each in heights.values() for height in each):
        # Overfitted models fall by thousands of percent, which would flatten the rest.
        y = ChartAxis(y.title, low=_LOWEST_DRAWN, percent=True)
        caption += f" Scores under {_LOWEST_DRAWN:.0%} are drawn at the bottom."
    return Plot(traces, ChartAxis(axis, log=settings[-1] > 20 * settings[0]), y, caption)
