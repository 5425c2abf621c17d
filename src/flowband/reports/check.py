"""The report of a check: what has left the model, and since when."""

from collections.abc import Collection, Sequence

from flowband.core.words import counted
from flowband.fitting.checking.departures import FEWEST_PLAYERS, Departure
from flowband.fitting.checking.surprises import CHALLENGE, CHOICE, FACTOR, KNOB
from flowband.fitting.evaluation.check import ModelCheck
from flowband.fitting.quitting.quits import moment_text
from flowband.reports import palette
from flowband.reports.charts import ChartAxis, Marks, Panels, Plot, RowChart, Shade, Trace
from flowband.reports.common import against, listed
from flowband.reports.page import Report, Section, Table

_MOST_TOLD, _MOST_DRAWN = 5, 6
_SPANS = {"Days": 86_400, "Hours": 3_600, "Minutes": 60}


def check_report(check: ModelCheck) -> Report:
    found, steps = check.departures, [mend_or_refit(check.departures)]
    findings = departure_findings(found, check.chances)
    if not found:
        findings, steps = (
            ["The model's forecasts still hold in this log."],
            ["Check again tomorrow."],
        )
    if not check.judged:
        findings = [f"Nothing could be judged: that takes {FEWEST_PLAYERS} players of one level."]
        steps = ["Check again when more have played."]
    caveats = ["The check treats each player as new, so give it their whole history."]
    if check.unknown:
        findings.append(f"The model does not know {listed(check.unknown)}. A refit would add them.")
    counts = f"{counted(check.rows, 'row')} from {counted(check.players, 'player')}"
    return Report(
        "Does the game still play as forecast?",
        findings,
        departure_sections(found, check.chances),
        how_sure=[
            f"Judged {check.judged:,} of the model's levels and effects, on {counts}. "
            "Fewer than one check in 20 should raise a false alarm. Slight changes go unnoticed."
        ],
        next_steps=steps,
        caveats=caveats,
        notes=check.notes,
    )


def mend_or_refit(found: Sequence[Departure]) -> str:
    """A fit tells a level's two lives apart, but not a knob's."""
    how = "refit with `flowband fit LOG --from MODEL`"
    if any(each.kind not in (CHALLENGE, CHOICE) for each in found):
        how = "fit afresh to the play since then, choosing it with `--where`"
    return f"If that was not meant, mend the game. If it was, {how}."


def departure_findings(found: Sequence[Departure], chances: Collection[str]) -> list[str]:
    findings = [_finding(each, each.factor in chances) for each in found[:_MOST_TOLD]]
    if more := found[_MOST_TOLD:]:
        findings.append(f"These have changed too: {listed(map(_title, more))}.")
    return findings


def departure_sections(found: Sequence[Departure], chances: Collection[str]) -> list[Section]:
    if not found:
        return []
    plots = [_course(each, each.factor in chances) for each in found[:_MOST_DRAWN]]
    table = Table(
        ("What", "Since", "Attempts", "Players", "Forecast", "Actual", "Shift", "Evidence"),
        [
            (
                *(_title(each), _when(each).removeprefix("since "), each.attempts, each.players),
                *(each.expected, each.observed, each.shift, each.evidence),
            )
            for each in found
        ],
        "A shift is in log odds, or in standard deviations of a play; a knob's is over its whole "
        "range. Evidence is the logarithm of a Bayes factor.",
    )
    return [
        Section("What has changed", [Panels(plots)]),
        Section("The changes in figures", [table], folded=True),
    ]


def _title(departure: Departure) -> str:
    if departure.kind == KNOB:
        return f"{departure.name}'s effect on {departure.factor}"
    return f"{departure.factor} at {departure.name}" if departure.kind == CHOICE else departure.name


def _when(departure: Departure) -> str:
    if departure.throughout:
        return "all through this log"
    if departure.since is None:
        return f"for its last {counted(departure.attempts, 'attempt')}"
    return f"since {moment_text(departure.since)}"


def _finding(departure: Departure, chance: bool) -> str:
    figures = against(departure.observed, departure.expected, chance)
    what = "its win rate" if chance and departure.factor == "outcome" else "its mean"
    if departure.kind == KNOB:
        what = f"after {departure.name} went up, the mean of {departure.factor}"
    everywhere = " at every setting" if departure.kind == FACTOR else ""
    return (
        f"{_title(departure)} has changed{everywhere}, {_when(departure)}: {what} was "
        f"{figures} forecast, in {counted(departure.attempts, 'attempt')} by "
        f"{counted(departure.players, 'player')}."
    )


def _course(departure: Departure, chance: bool) -> Plot | RowChart:
    course, axis = departure.course, "Attempts so far"
    wins = chance and departure.factor == "outcome"
    y = ChartAxis("Win rate" if wins else departure.factor, percent=chance)
    if len(course) == 1:
        values, colours = [course[0].expected, course[0].observed], [palette.GREY, palette.INK]
        dots = Marks("", values, colour=colours)
        return RowChart(["Forecast", "Actual"], [dots], y, title=_title(departure))
    places = [float(sum(each.attempts for each in course[:i])) for i in range(len(course) + 1)]
    start, end = places[-1] - departure.attempts, places.pop()
    if departure.since is not None and (span := course[-1].start - course[0].start) > 180:
        unit = next(name for name, seconds in _SPANS.items() if span > 3 * seconds)
        axis = f"{unit} after {moment_text(course[0].start)}"
        places = [(each.start - course[0].start) / _SPANS[unit] for each in course]
        start, end = (departure.since - course[0].start) / _SPANS[unit], 1.03 * places[-1]
    expected, observed = ([getattr(s, name) for s in course] for name in ("expected", "observed"))
    traces = [
        Trace("Forecast", places, expected, "line and dots", colour=palette.GREY),
        Trace("Actual", places, observed, "line and dots", colour=palette.INK),
    ]
    shades = [Shade("Changed", start, end)]
    return Plot(traces, ChartAxis(axis), y, title=_title(departure), shades=shades)
