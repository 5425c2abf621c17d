"""The report of a trial of targets."""

import math

from flowband.core.words import counted
from flowband.reports import palette
from flowband.reports.charts import ChartAxis, Panels, Plot, Shade, Trace
from flowband.reports.common import listed, number
from flowband.reports.page import Report, Section, Table
from flowband.studies.targets.entrants import MINUTES, RETENTION, ROUNDS
from flowband.studies.targets.results import BestTarget, TargetChoice

_METHOD = (
    "Every interval is a confidence sequence (Robbins's normal mixture), so it holds at all looks "
    "together. The shortfalls are corrected for every pair of targets. The best guess is the peak "
    "of a Gaussian process through the means. Its interval ends at the nearest target on each side "
    "that one further in is shown to beat, and assumes that there is one peak."
)


def target_report(choice: TargetChoice, written: str | None = None) -> Report:
    """`written` names the file that the choice went into."""
    best, title = choice.best, f"Choosing the target: {counted(choice.best.players, 'player')}"
    sections = [Section("Each target", [_plot(choice, best), _table(choice, best)])]
    if choice.kinds:
        panels = Panels([_plot(choice, each, kind) for kind, each in choice.kinds.items()])
        rows = [[k, b.players, b.target, _where(b) or "open"] for k, b in choice.kinds.items()]
        table = Table([str(choice.trait), "Players", "Best guess", "The best lies"], rows)
        sections.insert(0, Section("Each kind of player", [panels, table]))
    sections.append(Section("The statistics", [_METHOD, _shortfalls(choice)], folded=True))
    return Report(
        title,
        _findings(choice),
        sections if best.players else [],
        how_sure=_how_sure(choice),
        caveats=_caveats(choice),
        next_steps=_next_steps(choice, written),
    )


def _label(choice: TargetChoice) -> str:
    span = f" in the first {counted(choice.days, 'day')}" if choice.days else ""
    labels = {
        ROUNDS: f"rounds played{span}",
        MINUTES: f"minutes played{span}",
        RETENTION: f"share who came back on day {choice.days}",
    }
    return labels.get(choice.measure, choice.measure)


def _heading(choice: TargetChoice) -> str:
    """A column of the log keeps its own spelling."""
    label = _label(choice)
    return label if label == choice.measure else label.capitalize()


def _named(choice: TargetChoice) -> str:
    """The measure, as it stands in a sentence."""
    if choice.measure in (ROUNDS, MINUTES, RETENTION):
        return f"the {_label(choice)}"
    return repr(choice.measure)


def _amount(choice: TargetChoice, value: float) -> str:
    if math.isnan(value):
        return "-"
    return f"{value:z.1%}" if choice.measure == RETENTION else number(value)


def _span(choice: TargetChoice, interval: tuple[float, float]) -> str:
    return "-" if math.isnan(interval[0]) else " to ".join(_amount(choice, x) for x in interval)


def _where(best: BestTarget) -> str:
    low, high = best.interval
    if low is not None and high is not None:
        return f"between {low:g} and {high:g}"
    return f"above {low:g}" if low is not None else "" if high is None else f"below {high:g}"


def _findings(choice: TargetChoice) -> list[str]:
    best = choice.best
    if choice.not_random:
        return [
            "This log cannot say what a target causes, as the targets were not dealt at random.",
            choice.not_random,
        ]
    if best.target is None:
        return ["It is too early to say: there is nothing yet to tell the targets apart."]
    if not choice.matters:
        return [
            f"No target is yet shown to be better than another, going by {_named(choice)}.",
            f"The best guess so far is a target of {best.target:g}, and it may well be luck.",
        ]
    findings = [f"Aim at {best.target:g}."]
    if choice.kinds:
        each = listed(
            f"{b.target:g} for {k}" for k, b in choice.kinds.items() if b.target is not None
        )
        findings = [
            f"Give each kind of {choice.trait} its own target: {each}.",
            f"With one target for everyone, the best guess is {best.target:g}.",
        ]
    if best.clear:
        first, *_, last = sorted((d for d in best.dealt if d.players), key=lambda d: d.shortfall)
        findings.append(
            f"Under a target of {first.target:g}, {_named(choice)} came to "
            f"{_amount(choice, first.mean)}, against {_amount(choice, last.mean)} "
            f"under {last.target:g}."
        )
    return findings


def _how_sure(choice: TargetChoice) -> list[str]:
    if choice.not_random:
        return []
    best, sentences = choice.best, []
    gaps = [each.shortfall_interval[1] for each in best.dealt]
    if _where(best):
        whom = " for everyone" if choice.kinds else ""
        sentences.append(f"The best target{whom} lies {_where(best)}.")
    elif not best.clear and not any(map(math.isnan, gaps)):
        gap = _amount(choice, max(gaps))
        sentences.append(f"Between targets, {_named(choice)} may still differ by up to {gap}.")
    if choice.kinds:
        sentences.append(
            "The kinds are shown to respond differently; their table says how closely."
        )
    elif choice.traits_tried:
        sentences.append(f"No difference by {listed(choice.traits_tried)} is shown yet.")
    if choice.waiting:
        sentences.append(f"{counted(choice.waiting, 'newer player')} will count in later looks.")
    if choice.days:
        sentences.append(
            f"You may look every day: if the target makes no difference, at most "
            f"{100 * choice.alpha:g}% of trials ever claim one."
        )
    return sentences


def _caveats(choice: TargetChoice) -> list[str]:
    caveats = list(choice.warnings)
    if not choice.verified and not choice.not_random:
        caveats.append("This holds only if the targets were dealt at random. `--salt` checks that.")
    if not choice.days:
        caveats.append(
            "The log has no clock, so every player is taken to have finished. To look while they "
            "are still playing, log the time."
        )
    return caveats


def _next_steps(choice: TargetChoice, written: str | None) -> list[str]:
    if choice.not_random:
        return [
            "Give each player a target with `deal`, and log what it returns. If the list changed "
            "during the trial, use only the players who began while it stood still."
        ]
    if not choice.matters:
        return ["Keep the trial running. If so small a difference would not matter, end it."]
    steps = [
        f"{written} now holds the choice. Refit or export the model, and stop dealing."
        if written
        else "Put the choice in your description with `--write game.toml`, and stop dealing."
    ]
    ends = {choice.best.dealt[0].target, choice.best.dealt[-1].target}
    if edges := sorted(ends & {b.target for b in choice.kinds.values() or [choice.best]}):
        beyond = listed(f"{each:g}" for each in edges)
        steps.append(
            f"Nothing beyond {beyond} was tried, so a further trial may find a better one."
        )
    return steps


def _plot(choice: TargetChoice, best: BestTarget, kind: str = "") -> Plot:
    dealt = best.dealt
    lows, highs = zip(*(each.interval for each in dealt), strict=True)
    targets, means = [each.target for each in dealt], [each.mean for each in dealt]
    traces = [Trace("As dealt", targets, means, "dots", lows, highs, palette.INK)]
    shades = []
    if choice.matters:
        traces.insert(0, Trace("Smoothed", *best.curve, colour=palette.BLUE))
        low, high = best.interval
        ends = targets[0] if low is None else low, targets[-1] if high is None else high
        shades = [Shade("Where the best lies", *ends)] if _where(best) else []
    y = ChartAxis(_heading(choice), percent=choice.measure == RETENTION)
    return Plot(traces, ChartAxis("Target"), y, title=kind, shades=shades)


def _table(choice: TargetChoice, best: BestTarget) -> Table:
    rows = [
        [
            each.target,
            each.players,
            _amount(choice, each.mean),
            _span(choice, each.interval),
            each.beaten and not choice.not_random,
        ]
        for each in best.dealt
    ]
    columns = ["Target", "Players", _heading(choice), "Plausibly", "Shown to be worse"]
    return Table(columns, rows)


def _shortfalls(choice: TargetChoice) -> Table:
    rows = [
        [who, d.target, _amount(choice, d.shortfall), _span(choice, d.shortfall_interval)]
        for who, best in [("Everyone", choice.best), *choice.kinds.items()]
        for d in best.dealt
        if d.shortfall
    ]
    return Table(["Players", "Target", "Behind the leader by", "Interval"], rows, printed=False)
