"""Performance against rated difficulty, as a report."""

from collections.abc import Sequence

from flowband.core.words import counted
from flowband.reports import palette
from flowband.reports.charts import ChartAxis, Marks, RowChart
from flowband.reports.common import against, listed, number
from flowband.reports.page import Report, Section, Table
from flowband.reports.studies.statistics import (
    as_marks,
    citation,
    interval,
    interval_name,
    r_span,
    r_text,
    span,
    sure,
)
from flowband.studies.difficulty import DifficultyStudy, Pair

_USEFUL = 0.3
"""The correlation from which performance is a useful sign of difficulty."""


def difficulty_report(study: DifficultyStudy) -> Report:
    dunnett = f"Each rating against {study.levels[0].rating}: Dunnett's test."
    adjacent = "Adjacent ratings, with Holm's correction. The row-wise test is Mann-Whitney's."
    tables = [_levels(study), _tests(study)]
    tables += [_pairs(study, study.dunnett, dunnett), _pairs(study, study.adjacent, adjacent)]
    tables += [_demographics(study)] if study.demographics else []
    answer, next_step = _trend(study)
    return Report(
        f"{study.performance} against {study.rating}",
        [answer, *_ends(study), _steps(study), *_groups(study)],
        [
            Section(f"{study.performance} at each rating", [_chart(study)]),
            Section("Statistics", tables, folded=True),
        ],
        how_sure=[_how_sure(study)],
        next_steps=[next_step],
        caveats=study.warnings,
        notes=study.notes,
    )


def _trend(study: DifficultyStudy) -> tuple[str, str]:
    """The answer, and what to do about it."""
    trend, performance, rating = study.trend, study.performance, study.rating
    other = "Try another measure with `--performance`, or go on asking players."
    if trend.undefined:
        return f"Nothing can be told: {trend.undefined}.", other
    if trend.test.p < study.alpha:
        moves = f"{performance} {'falls' if trend.r < 0 else 'rises'} as {rating} rises"
        if abs(trend.r) < _USEFUL:
            return f"{moves}, but it is only a weak sign of the rating.", other
        use = f"Set your target on {performance}, and you need not ask players to rate each round."
        return f"{moves}, so it can stand in for the rating.", use
    if trend.low > -_USEFUL and trend.high < _USEFUL:
        return f"{performance} does not follow {rating} to any useful degree.", other
    more = "Collect ratings from more players, and run this again."
    return f"The data are too few to tell whether {performance} follows {rating}.", more


def _ends(study: DifficultyStudy) -> list[str]:
    first, last = study.levels[0], study.levels[-1]
    means = against(last.mean.value, first.mean.value)
    sentence = f"At a rating of {last.rating} against one of {first.rating}, it averages {means}."
    if (
        study.trend.test.p < study.alpha
        and (last.mean.value - first.mean.value) * study.trend.r < 0
    ):
        sentence += (
            " That runs against the trend, which goes by the order of all the results: a few "
            "extreme ones, or a rating that few players gave, can pull a mean the other way."
        )
    return [sentence]


def _how_sure(study: DifficultyStudy) -> str:
    sentence = (
        f"This rests on {counted(study.rows, 'rating')} by {counted(study.players, 'player')}."
    )
    if study.trend.undefined or r_span(study.trend) == "-":
        return sentence
    return (
        f"{sentence} On a scale where 0 is no link and 1 or -1 a perfect one, the link is "
        f"{r_text(study.trend.r, study.trend)}, and {sure(study.alpha)} to lie from "
        f"{r_span(study.trend)}."
    )


def _steps(study: DifficultyStudy) -> str:
    alike = [
        f"{p.against} and {p.rating}" for p in study.adjacent if not p.p_adjusted < study.alpha
    ]
    if not alike:
        return f"Every step of the rating shows in {study.performance}."
    return f"These neighbouring ratings cannot be told apart by it: {'; '.join(alike)}."


def _groups(study: DifficultyStudy) -> list[str]:
    if not study.demographics:
        return []
    if differing := [each.column for each in study.demographics if each.p_adjusted < study.alpha]:
        return [f"Performance differs by {listed(differing)}, so one model may not suit everyone."]
    columns = listed(each.column for each in study.demographics)
    return [f"No difference in performance shows by {columns}, though small groups can hide one."]


def _chart(study: DifficultyStudy) -> RowChart:
    levels = study.levels
    lows, highs = [each.lower_quartile for each in levels], [each.upper_quartile for each in levels]
    marks = [
        as_marks(f"Mean, with its {interval_name(study.alpha)}", [e.mean for e in levels]),
        Marks(
            "Median, with the middle half of results",
            [each.median for each in levels],
            lows,
            highs,
            colour=palette.GREY,
        ),
    ]
    names = [f"{study.rating} {each.rating}" for each in levels]
    return RowChart(names, marks, ChartAxis(study.performance))


def _levels(study: DifficultyStudy) -> Table:
    columns = (
        "Rating",
        "Players",
        "Rows",
        "Mean",
        interval_name(study.alpha),
        "Median",
        "Quartiles",
    )
    rows = [
        (
            each.rating,
            each.players,
            each.rows,
            each.mean.value,
            interval(each.mean),
            each.median,
            span(each.lower_quartile, each.upper_quartile),
        )
        for each in study.levels
    ]
    return Table(columns, rows)


def _tests(study: DifficultyStudy) -> Table:
    tests = {
        "Ranks by rating, by player": study.kruskal_wallis,
        "Kruskal-Wallis, row-wise": study.row_wise_kruskal_wallis,
        f"Spearman's rho {number(study.trend.r)}, by player": study.trend.test,
        f"Spearman's rho {number(study.trend.row_wise.r)}, row-wise": study.trend.row_wise.test,
    }
    rows = [(name, citation(test), test.p) for name, test in tests.items()]
    caption = "Row-wise tests are the paper's. They take a player's rows to be independent."
    return Table(("Test", "Statistic", "p"), rows, caption)


def _pairs(study: DifficultyStudy, pairs: Sequence[Pair], caption: str) -> Table:
    columns = ("Rating", "Against", "Difference", interval_name(study.alpha), "p")
    rows = [
        (
            pair.rating,
            pair.against,
            pair.difference.value,
            interval(pair.difference),
            pair.p_adjusted,
            pair.row_wise_difference,
            pair.row_wise_p_adjusted,
        )
        for pair in pairs
    ]
    return Table((*columns, "Row-wise difference", "Row-wise p"), rows, caption)


def _demographics(study: DifficultyStudy) -> Table:
    rows = [
        (
            each.column,
            listed(
                f"{name}: {number(mean)} ({each.players[name]:,})"
                for name, mean in each.means.items()
            ),
            citation(each.test),
            each.p_adjusted,
        )
        for each in study.demographics
    ]
    caption = "Kruskal-Wallis on the players' means, with Holm's correction."
    return Table(("By", "Mean (players)", "Statistic", "p"), rows, caption)
