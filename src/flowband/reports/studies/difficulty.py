"""Performance against rated difficulty, as a report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from flowband.reports import palette
from flowband.reports.page import Chart, Report, Section, Table
from flowband.reports.studies import wording
from flowband.reports.studies.wording import citation, interval, listed, number, p_text, span
from flowband.studies.difficulty import DifficultyStudy, Pair

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_USEFUL = 0.3
"""The correlation from which performance is a useful sign of difficulty."""


def difficulty_report(study: DifficultyStudy) -> Report:
    lowest = study.levels[0].rating
    dunnett = "Dunnett's test, by player and row-wise."
    adjacent = "With Holm's correction. The row-wise test is Mann-Whitney's."
    sections = [
        Section("Performance at each rating", [_figure(study), _levels(study)]),
        Section("Do the ratings differ?", [_tests(study)]),
        Section(f"Each rating against {lowest}", [_pairs(study, study.dunnett, dunnett)]),
        Section("Adjacent ratings", [_pairs(study, study.adjacent, adjacent)]),
    ]
    if study.demographics:
        sections.append(Section("Demographic groups", [_demographics(study)]))
    findings = [_trend(study), _steps(study), *_groups(study), *study.warnings]
    return Report(f"{study.performance} against {study.rating}", findings, sections)


def _trend(study: DifficultyStudy) -> str:
    trend = study.trend
    if trend.undefined:
        return f"Nothing can be told: {trend.undefined}."
    figures = (
        f"Spearman's rho {number(trend.r)}, {wording.level(study.alpha)} "
        f"{span(trend.low, trend.high)}, {p_text(trend.test.p)}; {study.players:,} players"
    )
    if trend.test.p < study.alpha:
        moves = "falls" if trend.r < 0 else "rises"
        worth = "can stand in for" if abs(trend.r) >= _USEFUL else "is only a weak sign of"
        return (
            f"{study.performance} {moves} as {study.rating} rises ({figures}), so it {worth} "
            "the rating."
        )
    if trend.low > -_USEFUL and trend.high < _USEFUL:
        return (
            f"{study.performance} does not follow {study.rating} to any useful degree ({figures})."
        )
    question = f"whether {study.performance} follows {study.rating}"
    return f"The data are too few to tell {question} ({figures})."


def _steps(study: DifficultyStudy) -> str:
    alike = [
        f"{p.against} and {p.rating}" for p in study.adjacent if not p.p_adjusted < study.alpha
    ]
    if not alike:
        return f"Every step of the rating shows in {study.performance}."
    return f"These adjacent ratings cannot be told apart: {'; '.join(alike)}."


def _groups(study: DifficultyStudy) -> list[str]:
    if not study.demographics:
        return []
    if differing := [each.column for each in study.demographics if each.p_adjusted < study.alpha]:
        return [f"Performance differs by {listed(differing)}, so one model may not suit everyone."]
    columns = listed(each.column for each in study.demographics)
    return [f"No difference in performance shows by {columns}, though small groups can hide one."]


def _figure(study: DifficultyStudy) -> Chart:
    def draw(figure: "Figure") -> None:
        axes, levels = figure.add_subplot(), study.levels
        places = range(len(levels))
        lows = [each.lower_quartile for each in levels]
        heights = [each.upper_quartile - each.lower_quartile for each in levels]
        axes.use_sticky_edges = False
        axes.bar(places, heights, 0.45, lows, color=palette.SKY, alpha=0.5, label="middle half")
        medians = [each.median for each in levels]
        axes.plot(places, medians, "_", ms=26, mew=2.5, color=palette.BLUE, label="median")
        means = [each.mean for each in levels]
        wording.draw_estimates(axes, places, means, color=palette.INK, ls="", ms=4, label="mean")
        axes.set_xticks(places, [each.rating for each in levels])
        axes.set(xlabel=study.rating, ylabel=study.performance)
        figure.legend(loc="outside right upper", markerscale=0.7)

    caption = (
        "The median and quartiles of the rows, as in Zook and Riedl's Figure 4, and the mean of "
        f"the players with its {wording.level(study.alpha)}."
    )
    return Chart(draw, caption)


def _levels(study: DifficultyStudy) -> Table:
    columns = (
        "Rating",
        "Players",
        "Rows",
        "Mean",
        wording.level(study.alpha),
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
    columns = ("Rating", "Against", "Difference", wording.level(study.alpha), "p")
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
