"""A comparison of groups, as a report."""

import math
from dataclasses import replace

from flowband.core.words import counted
from flowband.reports import palette
from flowband.reports.charts import ChartAxis, Plot, RowChart, Trace
from flowband.reports.common import listed, number
from flowband.reports.page import Part, Report, Section, Table
from flowband.reports.studies import comparison_findings as sentences
from flowband.reports.studies.statistics import (
    as_marks,
    citation,
    interval,
    interval_name,
    p_text,
    span,
)
from flowband.studies.comparison.fun import FunEquation
from flowband.studies.comparison.results import Breakdown, Comparison, GroupSizes, Measure

_MOST_BANDS = 3


def comparison_report(study: Comparison) -> Report:
    level, sections = interval_name(study.alpha), []
    for measure in study.measures:
        parts: list[Part] = [_groups_chart(measure, level)]
        tables = [_means(measure, level), _differences(measure, level), _tests(measure)]
        for breakdown in measure.breakdowns():
            parts.append(_breakdown_chart(measure, breakdown))
            tables.append(_slices(breakdown, level))
        tables += [_trends(measure, level)] if measure.trends else []
        parts += sentences.trends(measure, study.alpha)
        sections.append(Section(measure.meaning, parts))
        sections.append(Section(f"Statistics: {measure.name}", tables, folded=True))
    if study.fun:
        columns = study.fun.columns
        sections.append(Section(f"{columns.fun} by {columns.fair}", [_fun_chart(study.fun)]))
        sections.append(Section("Statistics: the fun equation", [_fun(study.fun, level)], True))
    sections.append(Section("Statistics: the groups' sizes", [_split(study.split)], folded=True))
    return Report(
        f"{counted(study.players, 'player')} compared by {study.group}",
        sentences.findings(study),
        sections,
        how_sure=sentences.how_sure(study),
        next_steps=sentences.next_steps(study),
        caveats=sentences.caveats(study),
        notes=study.notes,
    )


def _means(measure: Measure, level: str) -> Table:
    columns = ["Group", "Players", "Rows", "Mean", level, "Median", "Mean of rows"]
    rows: list[list[object]] = [
        [g.group, g.players, g.rows, g.mean.value, interval(g.mean), g.median, g.row_wise_mean]
        for g in measure.groups
    ]
    caption = "Each player counts once."
    if measure.adjusted_for:
        columns += ["Adjusted mean", level]
        for row, group in zip(rows, measure.groups, strict=True):
            row += [group.marginal_mean.value, interval(group.marginal_mean)]
        caption += f" Adjusting makes the groups alike in {listed(measure.adjusted_for)}."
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
            None if math.isnan(d.relative) else f"{d.relative:+z.1%}",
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
    columns = (breakdown.column, "Group", "Players", "Mean", "Control's players", "Their mean")
    caption = (
        f"p has Holm's correction. Does the difference vary by {breakdown.column}? "
        f"{citation(breakdown.interaction)}, {p_text(breakdown.p_adjusted)}."
    )
    return Table((*columns, "Difference", level, "p"), rows, caption)


def _trends(measure: Measure, level: str) -> Table:
    rows = [
        (t.group, t.slope.value, interval(t.slope), t.against_control and t.against_control.p)
        for t in measure.trends
    ]
    caption = "Within players, so those who leave early do not bend it."
    return Table(("Group", "Change a round", level, "p against the control"), rows, caption)


def _split(split: GroupSizes) -> Table:
    total = sum(split.players.values())
    rows = [(name, n, n / total, split.intended[name]) for name, n in split.players.items()]
    caption = f"{citation(split.test)}, {p_text(split.test.p)}."
    return Table(("Group", "Players", "Share", "Intended"), rows, caption)


def _groups_chart(measure: Measure, level: str) -> RowChart:
    names = [group.group for group in measure.groups]
    marks = as_marks("", measure.compared_means())
    colours = [palette.series_colour(place) for place in range(len(names))]
    caption = f"Each group's mean, with its {level}."
    if measure.compared_means() != [group.mean for group in measure.groups]:
        caption += f" Adjusted for {listed(measure.adjusted_for or ['who met each group'])}."
    axis = ChartAxis(measure.meaning, percent=measure.rate)
    return RowChart(names, [replace(marks, colour=colours)], axis, caption)


def _breakdown_chart(measure: Measure, breakdown: Breakdown) -> Plot | RowChart:
    axis, title = ChartAxis(measure.meaning, percent=measure.rate), f"By {breakdown.column}"
    levels = [one.level for one in breakdown.slices]
    marks = [
        as_marks(group.group, [one.means[group.group] for one in breakdown.slices])
        for group in measure.groups
    ]
    if breakdown is not measure.by_round:
        left_out = breakdown.left_out
        rare = f"Left out: {counted(left_out, 'rarer value')}." if left_out else ""
        return RowChart(levels, marks, axis, rare, title)
    starts = [one.start for one in breakdown.slices]
    names = [f"Round {each}" for each in levels]
    if len(marks) > _MOST_BANDS:
        marks = [replace(each, low=None, high=None) for each in marks]
    traces = [Trace(m.name, starts, m.values, "line", m.low, m.high, labels=names) for m in marks]
    caption = "Later rounds hold only the players who stayed."
    return Plot(traces, ChartAxis("Round"), axis, caption, title)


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
    caption = (
        f"{equation.columns.fun} = {number(equation.fair.value)} {fair} + "
        f"{number(equation.deviation.value)} |{fair} - {centre:g}| + {number(equation.intercept)}, "
        f"from {counted(equation.players, 'player')}; adjusted R² {equation.adjusted_r2:z.2f}."
    ).replace("+ -", "- ")
    return Table(("Term", "Value", level, "p", "Row-wise"), rows, caption)


def _fun_chart(equation: FunEquation) -> Plot:
    columns, rated = equation.columns, [point.fairness for point in equation.points]
    corners = sorted([rated[0], columns.centre, rated[-1]])
    means = as_marks("Mean rating", [point.fun for point in equation.points])
    traces = [
        Trace(means.name, rated, means.values, "dots", means.low, means.high),
        Trace("Fitted", corners, [equation(each) for each in corners]),
    ]
    caption = f"The line is fitted with one bend, at {columns.fair} = {columns.centre:g}."
    return Plot(traces, ChartAxis(columns.fair), ChartAxis(columns.fun), caption)
