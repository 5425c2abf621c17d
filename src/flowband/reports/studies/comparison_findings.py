"""What a comparison found, in plain sentences."""

import math

from flowband.reports.studies.wording import interval, level, listed, number, p_text, span
from flowband.studies.comparison.fun import FunEquation
from flowband.studies.comparison.results import Comparison, Difference, Measure, Split


def comparison_findings(study: Comparison) -> list[str]:
    findings = []
    for measure in study.measures:
        findings += [_difference(measure, each, study.alpha) for each in measure.differences]
    if study.split.uneven:
        findings.append(_uneven(study.split))
    for measure in study.measures:
        findings += _details(measure, study.alpha)
    if study.fun:
        findings.append(_fun(study.fun))
    if study.crossover:
        findings.append("Players met several groups, so each is compared with themselves.")
    return [*findings, *study.warnings]


def _difference(measure: Measure, difference: Difference, alpha: float) -> str:
    found, means = difference.adjusted, {each.group: each.mean.value for each in measure.groups}
    group, control = difference.group, difference.against
    if math.isnan(found.value):
        return f"The data are too few to compare {group} with {control} on {measure.name}."
    if measure.binary:
        values = f"{means[group]:.1%} against {means[control]:.1%}"
        points = span(100 * found.low, 100 * found.high)
        gap = f"{number(100 * found.value)} points, {level(alpha)} {points}"
    else:
        values = f"{number(means[group])} against {number(means[control])}"
        gap = f"{number(found.value)}, {level(alpha)} {interval(found)}"
    adjusted = f"adjusted for {listed(measure.adjusted_for)}, " if measure.adjusted_for else ""
    figures = f"{values} ({adjusted}a difference of {gap}; {p_text(difference.p_adjusted)})."
    if difference.verdict == "too few":
        if found.error == 0 and found.value == 0:
            return f"Every player in {group} and {control} has the same {measure.name}."
        return f"The data are too few to tell {group} from {control} on {measure.name}: {figures}"
    if difference.verdict == "no clear difference":
        return f"{measure.name} shows no clear difference between {group} and {control}: {figures}"
    return f"{measure.name} is {difference.verdict} in {group} than in {control}: {figures}"


def _uneven(split: Split) -> str:
    sizes = listed(f"{count:,} in {name}" for name, count in split.players.items())
    intended = "/".join(f"{100 * share:.3g}" for share in split.intended.values())
    return (
        f"The split is uneven: {sizes}, where {intended} was intended ({p_text(split.test.p)}). "
        "Players may have been assigned or lost unequally, which can bias every result here."
    )


def _details(measure: Measure, alpha: float) -> list[str]:
    name, details = measure.name, []
    breakdowns = [*measure.by_trait, *([measure.by_round] if measure.by_round else [])]
    if varying := [each.column for each in breakdowns if each.p_adjusted < alpha]:
        details.append(f"The difference in {name} depends on {listed(varying)}.")
    for trend in measure.trends:
        if (gap := trend.against_control) and gap.p < alpha / (len(measure.trends) - 1):
            control = measure.trends[0]
            details.append(
                f"A player's {name} changes by {number(trend.slope.value)} a round in "
                f"{trend.group}, and by {number(control.slope.value)} in {control.group} "
                f"({p_text(gap.p)})."
            )
    if measure.carry_over and measure.carry_over.p < alpha:
        details.append(
            f"Players' {name} depends on the group that they began in, so one version's effect may "
            "carry over into the next. Trust the first round most."
        )
    if outlier := measure.outlier:
        without = listed(
            f"{number(d.value)} ({p_text(d.p)})" for d in outlier.differences_without.values()
        )
        details.append(
            f"One player in {outlier.group} ({outlier.player}) has {name} = "
            f"{number(outlier.value)}, which is {outlier.share:.0%} of all its variance. "
            f"Without them the difference is {without}."
        )
    if measure.censored:
        details.append(
            f"{name} leaves out {measure.censored:,} who arrived too late for it to be known."
        )
    return details


def _fun(equation: FunEquation) -> str:
    fun, fair, centre = equation.columns.fun, equation.columns.fair, equation.columns.centre
    terms = (
        f"{fun} = {number(equation.fair.value)} {fair} + {number(equation.deviation.value)} "
        f"|{fair} - {centre:g}| + {number(equation.intercept)}"
    ).replace("+ -", "- ")
    if equation.peaked:
        return (
            f"{terms}. It peaks at {fair} = {centre:g}, and loses "
            f"{number(equation.slope_below.value)} for each point below and "
            f"{number(-equation.slope_above.value)} for each above."
        )
    return (
        f"{terms}. It is highest at {fair} = {number(equation.peak)}, but the data do not show "
        f"that {fun} both rises up to {centre:g} and falls beyond it."
    )
