"""A comparison of groups, as a report."""

from typing import TYPE_CHECKING

import numpy as np

from flowband.core.words import shortened
from flowband.reports import palette
from flowband.reports.page import Chart, Report, Section, Table
from flowband.reports.studies import wording
from flowband.reports.studies.comparison_findings import comparison_findings
from flowband.reports.studies.wording import citation, draw_estimates, interval, listed, span
from flowband.studies.comparison.fun import FunEquation
from flowband.studies.comparison.results import Breakdown, Comparison, Measure, Split

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PANELS_ACROSS = 3


def comparison_report(study: Comparison) -> Report:
    level, sections = wording.level(study.alpha), []
    for measure in study.measures:
        tables = [_means(measure, level), _differences(measure, level), _tests(measure)]
        sections.append(Section(measure.name, [_chart(measure, level), *tables]))
        for breakdown in _breakdowns(measure):
            parts = [_slices(breakdown, level)]
            if breakdown is measure.by_round and measure.trends:
                parts.append(_trends(measure, level))
            sections.append(Section(f"{measure.name} by {breakdown.column}", parts))
    if study.fun:
        sections.append(
            Section("The fun equation", [_fun_chart(study.fun), _fun(study.fun, level)])
        )
    sections.append(Section("The split", [_split(study.split)]))
    title = f"{study.players:,} players compared by {study.group}"
    return Report(title, comparison_findings(study), sections)


def _breakdowns(measure: Measure) -> list[Breakdown]:
    every = [*measure.by_trait, *([measure.by_round] if measure.by_round else [])]
    return [each for each in every if each.slices]


def _means(measure: Measure, level: str) -> Table:
    columns = ["Group", "Players", "Rows", "Mean", level, "Median", "Row-wise mean"]
    rows: list[list[object]] = [
        [g.group, g.players, g.rows, g.mean.value, interval(g.mean), g.median, g.row_wise_mean]
        for g in measure.groups
    ]
    caption = "Each player counts once."
    if measure.adjusted_for:
        columns += ["Marginal mean", level]
        for row, group in zip(rows, measure.groups, strict=True):
            row += [group.marginal_mean.value, interval(group.marginal_mean)]
        caption += f" A marginal mean makes the groups alike in {listed(measure.adjusted_for)}."
    return Table(columns, rows, caption)


def _differences(measure: Measure, level: str) -> Table:
    columns = (
        "Difference",
        "Raw",
        "Adjusted",
        level,
        "Relative",
        "Hedges' g",
        level,
        "p",
        "Rank p",
    )
    rows = [
        (
            f"{d.group} less {d.against}",
            d.raw.value,
            d.adjusted.value,
            interval(d.adjusted),
            None if np.isnan(d.relative) else f"{d.relative:+.1%}",
            d.effect_size,
            span(d.effect_size_low, d.effect_size_high),
            d.p_adjusted,
            d.rank_p,
        )
        for d in measure.differences
    ]
    return Table(columns, rows, "p has Holm's correction, over all groups and measures.")


def _tests(measure: Measure) -> Table:
    tests = {
        "By player": measure.test,
        "Row-wise ANOVA": measure.row_wise_anova,
        "Row-wise chi-square": measure.row_wise_chi_square,
        "Carry-over, by player": measure.carry_over,
    }
    rows = [(name, citation(test), test.p) for name, test in tests.items() if test]
    return Table(("Do the groups differ?", "Statistic", "p"), rows)


def _slices(breakdown: Breakdown, level: str) -> Table:
    control = next(iter(breakdown.slices[0].means))
    rows = [
        (
            one.level,
            group,
            one.players[group],
            one.means[group].value,
            one.players[control],
            one.means[control].value,
            found.value,
            interval(found),
            one.p_adjusted[group],
        )
        for one in breakdown.slices
        for group, found in one.differences.items()
    ]
    columns = (breakdown.column, "Group", "Players", "Mean", f"Players in {control}", "Mean")
    caption = (
        f"p has Holm's correction. Does the difference vary by {breakdown.column}? "
        f"{citation(breakdown.interaction)}, {wording.p_text(breakdown.p_adjusted)}."
    )
    return Table((*columns, "Difference", level, "p"), rows, caption)


def _trends(measure: Measure, level: str) -> Table:
    rows = [
        (t.group, t.slope.value, interval(t.slope), t.against_control and t.against_control.p)
        for t in measure.trends
    ]
    caption = "Within players, so those who leave early do not bend it."
    return Table(("Group", "Change a round", level, "p against the control"), rows, caption)


def _split(split: Split) -> Table:
    total = sum(split.players.values())
    rows = [(name, n, n / total, split.intended[name]) for name, n in split.players.items()]
    caption = f"{citation(split.test)}, {wording.p_text(split.test.p)}."
    return Table(("Group", "Players", "Share", "Intended"), rows, caption)


def _chart(measure: Measure, level: str) -> Chart:
    breakdowns = _breakdowns(measure)
    across = min(1 + len(breakdowns), _PANELS_ACROSS)
    down = -(-(1 + len(breakdowns)) // across)

    def draw(figure: "Figure") -> None:
        overall = figure.add_subplot(down, across, 1)
        for place, group in enumerate(measure.groups):
            draw_estimates(overall, [place], [group.mean], color=f"C{place}")
        _label(overall, [group.group for group in measure.groups])
        overall.set_ylabel(measure.name)
        for panel, breakdown in enumerate(breakdowns, 2):
            axes = figure.add_subplot(down, across, panel)
            for place, group in enumerate(measure.groups):
                means = [one.means[group.group] for one in breakdown.slices]
                places = np.arange(len(means)) + 0.4 * ((place + 0.5) / len(measure.groups) - 0.5)
                joined = "-" if breakdown is measure.by_round else ""
                draw_estimates(axes, places, means, color=f"C{place}", ls=joined, ms=4)
            _label(axes, [one.level for one in breakdown.slices])
            axes.set_xlabel(breakdown.column)

    size = (9.0 if breakdowns else 4.5, 3.0 * down)
    return Chart(draw, f"Each group's mean {measure.name}, with its {level}.", size)


def _label(axes: "Axes", names: list[str]) -> None:
    crowded = sum(map(len, names)) > 28
    slant = {"rotation": 40, "ha": "right"} if crowded else {}
    axes.set_xticks(range(len(names)), [shortened(name) for name in names], minor=False, **slant)
    axes.set_xlim(-0.6, len(names) - 0.4)


def _fun(equation: FunEquation, level: str) -> Table:
    fair, centre, row_wise = equation.columns.fair, equation.columns.centre, equation.row_wise
    terms = [
        (fair, equation.fair, row_wise["fair"]),
        (f"|{fair} - {centre:g}|", equation.deviation, row_wise["deviation"]),
        (f"slope below {centre:g}", equation.slope_below, row_wise["fair"] - row_wise["deviation"]),
        (f"slope above {centre:g}", equation.slope_above, row_wise["fair"] + row_wise["deviation"]),
    ]
    best = span(equation.best_centre_low, equation.best_centre_high)
    rows = [
        ("intercept", equation.intercept, None, None, row_wise["intercept"]),
        *((name, each.value, interval(each), each.p, plain) for name, each, plain in terms),
        ("the centre that fits best", equation.best_centre, best, None, None),
    ]
    caption = f"{equation.players:,} players; adjusted R² {equation.adjusted_r2:.2f}."
    return Table(("Term", "Value", level, "p", "Row-wise"), rows, caption)


def _fun_chart(equation: FunEquation) -> Chart:
    def draw(figure: "Figure") -> None:
        axes, rated = figure.add_subplot(), [point.fairness for point in equation.points]
        corners = sorted([rated[0], equation.columns.centre, rated[-1]])
        axes.plot(corners, [equation(each) for each in corners], color=palette.ORANGE, lw=2)
        draw_estimates(axes, rated, [p.fun for p in equation.points], color=palette.BLUE, ls="")
        axes.set(xlabel=equation.columns.fair, ylabel=equation.columns.fun)

    return Chart(draw, "Mean fun at each fairness, and the equation (the thesis's Figure 12).")
