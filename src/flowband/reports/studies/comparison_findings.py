"""What a comparison found, in plain sentences."""

import math

from flowband.core.words import counted
from flowband.reports.common import against, listed, number
from flowband.reports.studies.statistics import sure
from flowband.studies.comparison.fun import FunEquation
from flowband.studies.comparison.results import (
    Breakdown,
    Comparison,
    Difference,
    GroupSizes,
    Measure,
)

_MOST_TOLD = 3


def findings(study: Comparison) -> list[str]:
    found = []
    for measure in study.measures:
        for difference in _told(measure):
            found += [_answer(measure, difference), *_reversal(measure, difference, study)]
        found += _the_rest(measure)
    for measure in study.measures:
        found += _dependence(measure, study.alpha)
    return [*found, _fun(study.fun)] if study.fun else found


def how_sure(study: Comparison) -> list[str]:
    players, sizes = counted(study.players, "player"), study.split.players
    sentences = [f"This rests on {players}: {listed(f'{n:,} in {g}' for g, n in sizes.items())}."]
    if len(sizes) > _MOST_TOLD + 1:
        sentences = [f"This rests on {players}, in {len(sizes)} groups."]
    if study.crossover:
        sentences = [f"This rests on {players}, each compared with themselves in another group."]
    for measure, difference in _differences(study):
        if difference.adjusted.low < difference.adjusted.high:
            sentences.append(_range(measure, difference, study.alpha))
    return sentences


def caveats(study: Comparison) -> list[str]:
    found = [_uneven(study.split)] if study.split.uneven else []
    for measure in study.measures:
        found += _doubts(measure, study.alpha)
    return [*found, *study.warnings]


def next_steps(study: Comparison) -> list[str]:
    if study.split.uneven:
        return [
            "Find out why the groups differ in size before you act on this. If you meant them to, "
            "say so with `--split`."
        ]
    steps = []
    for first in study.measures[:1]:
        surest = min(
            first.differences, key=lambda each: (math.isnan(each.p_adjusted), each.p_adjusted)
        )
        steps.append(_next_step(first, surest))
    if any(each.meaning != each.name and each.better is None for each in study.measures):
        steps.append(
            "To be told who plays better, add `--better higher` or `--better lower`, or give the "
            "target's harder in the description."
        )
    if study.fun and study.fun.peaked:
        columns = study.fun.columns
        steps.append(f"Aim the game at {columns.fair} = {columns.centre:g}.")
    return steps or ["Collect more ratings, at both easy and hard settings."]


def _told(measure: Measure) -> list[Difference]:
    """The differences that get sentences of their own: among many groups, only the clear ones."""
    if len(measure.differences) <= _MOST_TOLD:
        return measure.differences
    return [each for each in measure.differences if each.verdict in ("higher", "lower")]


def _the_rest(measure: Measure) -> list[str]:
    told, control, name = _told(measure), measure.groups[0].group, measure.meaning
    rest: dict[str, list[str]] = {"no clear difference": [], "too few": []}
    for each in measure.differences:
        if each not in told:
            rest[each.verdict].append(each.group)
    sentences = []
    if groups := listed(rest["no clear difference"]):
        sentences.append(f"{name} shows no clear difference from {control} in {groups}.")
    if groups := listed(rest["too few"]):
        sentences.append(f"On {name}, the data are too few to tell {control} from {groups}.")
    return sentences


def _differences(study: Comparison) -> list[tuple[Measure, Difference]]:
    return [(measure, each) for measure in study.measures for each in _told(measure)]


def _amount(measure: Measure, size: float) -> str:
    if not measure.rate:
        return number(size)
    points = number(100 * size)
    return "1 point" if points == "1" else f"{points} points"


def _answer(measure: Measure, difference: Difference) -> str:
    group, control, name = difference.group, difference.against, measure.meaning
    names = [each.group for each in measure.groups]
    if math.isnan(difference.adjusted.value):
        if math.isnan(difference.raw.value):
            return f"The data are too few to compare {group} with {control} on {name}."
        return (
            f"The players in {group} and {control} who are alike in "
            f"{listed(measure.adjusted_for)} are too few to compare on {name}."
        )
    means = dict(zip(names, measure.compared_means(), strict=True))
    figures = against(means[group].value, means[control].value, measure.rate)
    if math.isnan(means[group].value + means[control].value):
        figures = f"a difference of {_amount(measure, difference.adjusted.value)}"
    if measure.adjusted_for:
        figures += f", allowing for {listed(measure.adjusted_for)}"
    if difference.verdict == "no clear difference":
        return f"{name} shows no clear difference between {group} and {control}: {figures}."
    if difference.verdict == "too few":
        if difference.adjusted.error == difference.adjusted.value == 0:
            figures += ", the same for every player"
        return f"The data are too few to tell {group} from {control} on {name}: {figures}."
    if measure.better:
        how = "better" if difference.verdict == measure.better else "worse"
        return f"Players in {group} play {how} than those in {control}: {name} is {figures}."
    return f"{name} is {difference.verdict} in {group} than in {control}: {figures}."


def _reversal(measure: Measure, difference: Difference, study: Comparison) -> list[str]:
    """Why the plain means, which a designer can work out for themselves, tell another story."""
    means = {each.group: each.mean.value for each in measure.groups}
    group, control, adjusted = difference.group, difference.against, difference.adjusted
    plain, found = means[group] - means[control], difference.verdict in ("higher", "lower")
    turned = plain * adjusted.value < 0
    vanished = difference.raw.p < study.alpha <= adjusted.p
    if not ((found and turned) or vanished):
        return []
    how = "point the other way" if turned else "lie further apart"
    if not turned and abs(plain) <= abs(adjusted.value):
        return []
    sentence = f"The plain means {how} ({against(means[group], means[control], measure.rate)})"
    if study.crossover:
        return [f"{sentence}, since they mix the groups up with who played them, and when."]
    unlike = f"{sentence}, because the groups differ in {listed(measure.adjusted_for)}."
    mixes = [_mix(each, group, control) for each in measure.by_trait if each.slices]
    example = max(mixes)[1] if mixes and len(mixes) == len(measure.adjusted_for) else ""
    return [f"{unlike}{example} The answer compares like with like."]


def _mix(trait: Breakdown, group: str, control: str) -> tuple[float, str]:
    """The level of which `group` has most more than `control`: by how much, and in words."""
    totals = {name: sum(one.players[name] for one in trait.slices) for name in (group, control)}
    shares = {
        one.level: [one.players[name] / max(total, 1) for name, total in totals.items()]
        for one in trait.slices
    }
    level = max(shares, key=lambda each: shares[each][0] - shares[each][1])
    here, there = shares[level]
    words = f" In {group}, {here:.0%} have {trait.column} = {level}; in {control}, {there:.0%}."
    return here - there, words


def _range(measure: Measure, difference: Difference, alpha: float) -> str:
    found = difference.adjusted
    ends = [
        f"{_amount(measure, abs(end))} {'higher' if end > 0 else 'lower'}"
        for end in (found.low, found.high)
    ]
    sentence = (
        f"In {difference.group}, {measure.meaning} is between {ends[0]} and {ends[1]} "
        f"({sure(alpha)})."
    )
    if difference.verdict == "no clear difference":
        return f"{sentence} That rules out a difference of {_amount(measure, measure.detect)}."
    if difference.verdict != "too few":
        return sentence
    if found.p < alpha:
        return f"{sentence} But among this many comparisons, one such gap can arise by luck."
    return f"{sentence} A difference that matters is still possible."


def _next_step(measure: Measure, difference: Difference) -> str:
    group, control, name = difference.group, difference.against, measure.meaning
    if difference.verdict == "too few":
        command, rate = f"--groups {control} {group}", measure.groups[0].mean.value
        if measure.binary and 0 < rate < 1:
            command = f"--rate {100 * rate:.3g}% --detect {100 * measure.detect:.2g}"
        return (
            'Do not read this as "no effect". Run a larger trial: `flowband study design '
            f"{command}` says how large."
        )
    if difference.verdict == "no clear difference":
        return (
            f"Choose between {group} and {control} on other grounds. If a smaller difference "
            "would matter, give it with `--detect`."
        )
    if measure.better:
        return "Check that the groups began alike, with `--baseline-rounds`, before you act on it."
    return (
        f"If you want {name} {difference.verdict}, prefer {group}. If not, prefer {control}; for "
        "a tuned group, `flowband study diagnose` shows what went wrong."
    )


def _uneven(split: GroupSizes) -> str:
    sizes = listed(f"{count:,} in {name}" for name, count in split.players.items())
    intended = "/".join(f"{100 * share:.3g}" for share in split.intended.values())
    return (
        f"The split is uneven: {sizes}, where {intended} was intended. "
        "Players may have been assigned or lost unequally, which can bias every result here."
    )


def _dependence(measure: Measure, alpha: float) -> list[str]:
    varying = listed(each.column for each in measure.breakdowns() if each.p_adjusted < alpha)
    return [f"The difference in {measure.meaning} depends on {varying}."] if varying else []


def trends(measure: Measure, alpha: float) -> list[str]:
    """For the groups that change from round to round otherwise than the control does."""
    name, details = measure.meaning, []
    for trend in measure.trends:
        if (gap := trend.against_control) and gap.p < alpha / (len(measure.trends) - 1):
            control = measure.trends[0]
            details.append(
                f"With each round, {name} changes by {_amount(measure, trend.slope.value)} in "
                f"{trend.group}, and by {_amount(measure, control.slope.value)} in {control.group}."
            )
    return details


def _doubts(measure: Measure, alpha: float) -> list[str]:
    name, doubts = measure.meaning, []
    if measure.carry_over and measure.carry_over.p < alpha:
        doubts.append(
            f"Players' {name} depends on the group that they began in, so one version's effect may "
            "carry over into the next. Trust the first round most."
        )
    if outlier := measure.outlier:
        without = listed(number(each.value) for each in outlier.differences_without.values())
        doubts.append(
            f"One player in {outlier.group} ({outlier.player}) has {name} = "
            f"{number(outlier.value)}, far from all the rest. "
            f"Without them the difference is {without}."
        )
    if measure.censored:
        late = counted(measure.censored, "player")
        doubts.append(f"{name} leaves out {late} who arrived too late for it to be known.")
    return doubts


def _fun(equation: FunEquation) -> str:
    fun, fair, centre = equation.columns.fun, equation.columns.fair, equation.columns.centre
    if equation.peaked:
        return (
            f"{fun} peaks at {fair} = {centre:g}. It loses {number(equation.slope_below.value)} "
            f"for each point below, and {number(-equation.slope_above.value)} for each above."
        )
    return (
        f"{fun} is highest at {fair} = {number(equation.peak)}, but the data do not show that it "
        f"both rises up to {centre:g} and falls beyond it."
    )
