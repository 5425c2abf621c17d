"""A plan as a page: the curve, the forecasts with their intervals, and the story along it."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from flowband.core.words import shortened
from flowband.reports import palette
from flowband.reports.page import Chart, Report, Section, Table
from flowband.tailoring.planning import Plan, Preview, Step

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_GAPS_TOLD = 6
_MOST_LABELLED = 30
_MOST_THREADS = 40
_CAPTION = "Expected outcomes, with 90% intervals. Shading marks where the curve is out of reach."


def plan_report(plan: Plan, title: str = "Campaign") -> Report:
    findings = [_fit(plan), _search(plan), *_changes(plan), *_gaps(plan), *plan.notes]
    chart = Chart(lambda figure: _draw_plan(figure, plan), _CAPTION, (9.0, 4.4))
    return Report(title, findings, [Section("The plan", [chart, _steps(plan)]), *_story(plan)])


def preview_report(preview: Preview, title: str = "Campaign") -> Report:
    plans = preview.plans
    findings = []
    for name, plan in plans.items():
        spans = ", ".join(_spans(plan))
        steps = "step" if spans.isdigit() else "steps"
        reach = f" The curve is out of reach at {steps} {spans}." if spans else ""
        findings += [f"{name.capitalize()} player. {_fit(plan)}{reach}", *plan.notes]
    columns = [
        "Step",
        "Target",
        *(f"{n.capitalize()}{c}" for n in plans for c in ("", " expects")),
    ]
    rows = [
        _rounded(
            number,
            steps[0].target,
            *(c for s in steps for c in (s.challenge, s.expected)),
        )
        for number, steps in enumerate(zip(*(p.steps for p in plans.values()), strict=True), 1)
    ]
    chart = Chart(lambda figure: _draw_preview(figure, plans), _CAPTION)
    caption = "Weak and strong are the 10th and 90th percentiles of new players."
    sections = [Section("Side by side", [chart, Table(columns, rows, caption)])]
    if gaps := [[name, gap.message] for name, plan in plans.items() for gap in plan.gaps]:
        sections.append(Section("What is missing", [Table(["Player", "Gap"], gaps)]))
    for name, plan in plans.items():
        sections += _story(plan, f"The {name} player's story", printed=False)
    return Report(f"{title}, for weak, typical and strong players", findings, sections)


def _fit(plan: Plan) -> str:
    misses = [
        abs(s.expected - s.target) for s in plan.steps if not s.played and s.expected is not None
    ]
    if not misses:
        return "Every step has been played."
    return (
        f"Over {len(misses)} steps, the forecasts lie {sum(misses) / len(misses):.2g} from the "
        f"curve on average, and {max(misses):.2g} at worst."
    )


def _search(plan: Plan) -> str:
    if plan.exact:
        return "The plan is exact: no sequence within the rules costs less."
    what = "challenges and story together" if plan.mode == "parallel" else "challenges"
    return f"The plan is the best that a seeded search over {what} found. A better one may exist."


def _changes(plan: Plan) -> list[str]:
    changed = [str(number) for number, step in enumerate(plan.steps, 1) if step.changed]
    return [f"Steps changed from the previous plan: {', '.join(changed)}."] if changed else []


def _gaps(plan: Plan) -> list[str]:
    more = len(plan.gaps) - _GAPS_TOLD
    told = [gap.message for gap in plan.gaps[:_GAPS_TOLD]]
    return told + ([f"There are {more} more gaps: see --json."] if more > 0 else [])


def _spans(plan: Plan) -> list[str]:
    """The steps that lie in gaps, as runs such as "9 to 12"."""
    runs: list[list[int]] = []
    for gap in plan.gaps:
        if runs and runs[-1][1] == gap.first:
            runs[-1][1] = gap.last + 1
        else:
            runs.append([gap.first + 1, gap.last + 1])
    return [" to ".join(map(str, dict.fromkeys(run))) for run in runs]


def _rounded(*cells: object) -> list[object]:
    """A forecast's fourth digit means nothing."""
    return [float(f"{cell:.3g}") if isinstance(cell, float) else cell for cell in cells]


def _steps(plan: Plan) -> Table:
    causes = {step: gap.cause for gap in plan.gaps for step in range(gap.first, gap.last + 1)}

    def remark(place: int, step: Step) -> str:
        remarks = ["played"] * step.played + ["changed"] * step.changed
        return ", ".join(remarks + ([f"gap ({causes[place]})"] if place in causes else []))

    return Table(
        ["Step", "Challenge", "Skill", "Target", "Expected", "Low", "High", ""],
        [
            _rounded(
                n + 1,
                s.challenge,
                s.skill,
                s.target,
                s.expected,
                s.low,
                s.high,
                remark(n, s),
            )
            for n, s in enumerate(plan.steps)
        ],
    )


def _story(plan: Plan, title: str = "The story", printed: bool = True) -> list[Section]:
    if plan.story is None:
        return []
    steps: list[object] = [*map(str, range(1, len(plan.steps) + 1)), "End"]
    rows = zip(steps, [*plan.challenges, ""], plan.story.paragraphs(), strict=True)
    table = Table(
        ["Step", "Challenge", "What happens"],
        [r for r in rows if r[2]],
        printed=printed,
    )
    threads = _threads(plan)[:_MOST_THREADS]
    chart = Chart(
        lambda figure: _draw_threads(figure, threads, len(plan.steps)),
        "Each thread, from the event that opens it to the one that closes it. "
        "Dots are the challenges that it motivates.",
        (9.0, 0.8 + 0.24 * len(threads)),
    )
    return [Section(f"{title}: {plan.story.domain}", [table, chart])]


Thread = tuple[str, list[float], list[int]]
"""Its words, where along the steps it opens and closes, and the steps that it motivates."""


def _threads(plan: Plan) -> list[Thread]:
    threads: list[Thread] = []
    latest: dict[str, Thread] = {}
    for beat in plan.story.beats if plan.story else ():
        at = beat.step + (1 if beat.challenge else 0.3 if beat.aftermath else 0.6)
        for words in beat.serves + beat.closes:
            latest[words][1][1] = at
            latest[words][2].extend([beat.step + 1] if beat.challenge else [])
        for words in beat.opens:
            latest[words] = (words, [at, at], [])
            threads.append(latest[words])
    return threads


def _draw_threads(figure: "Figure", threads: list[Thread], length: int) -> None:
    axes = figure.subplots()
    for row, (_, span, steps) in enumerate(threads):
        axes.plot(span, [row, row], color=palette.SKY, linewidth=5, solid_capstyle="round")
        axes.plot(steps, [row] * len(steps), "o", color=palette.INK, markersize=5)
    axes.set_yticks(range(len(threads)), [shortened(words, 60) for words, _, _ in threads])
    axes.set(xlim=(0.3, length + 0.9), ylim=(len(threads) - 0.4, -0.6), xlabel="Step")
    axes.locator_params(axis="x", integer=True, nbins=_MOST_LABELLED)


def _draw_plan(figure: "Figure", plan: Plan) -> None:
    axes = figure.subplots()
    _draw_forecasts(axes, plan)
    axes.set_ylabel("Expected outcome")
    figure.legend(loc="outside upper right", ncols=4)
    if len(plan.steps) <= _MOST_LABELLED:
        labels = [f"{n}: {shortened(c)}" for n, c in enumerate(plan.challenges, 1)]
        axes.set_xticks(range(1, len(labels) + 1), labels, rotation=40, ha="right")
        axes.set_xlabel("")


def _draw_preview(figure: "Figure", plans: Mapping[str, Plan]) -> None:
    panels = figure.subplots(1, len(plans), sharey=True, squeeze=False)[0]
    for axes, (name, plan) in zip(panels, plans.items(), strict=True):
        _draw_forecasts(axes, plan)
        axes.set_title(name.capitalize())
    panels[0].set_ylabel("Expected outcome")


def _draw_forecasts(axes: "Axes", plan: Plan) -> None:
    numbers = range(1, len(plan.steps) + 1)
    targets = [step.target for step in plan.steps]
    axes.plot(numbers, targets, color=palette.INK, linewidth=1.2, label="Curve")
    if band := plan.curve.tolerance:
        edges = [t - band for t in targets], [t + band for t in targets]
        axes.fill_between(numbers, *edges, color=palette.GREY, alpha=0.2, lw=0, label="Tolerance")
    for played, tint, label in (
        (True, palette.GREY, "Played"),
        (False, palette.BLUE, "Forecast"),
    ):
        at = [n for n, step in zip(numbers, plan.steps, strict=True) if step.played == played]
        values = ((s.expected, s.low, s.high) for s in plan.steps if s.played == played)
        rows = [[math.nan if each is None else each for each in row] for row in values]
        if rows:
            expected, low, high = zip(*rows, strict=True)
            axes.vlines(at, low, high, color=tint, alpha=0.45, linewidth=2)
            axes.plot(at, expected, "o", color=tint, markersize=4.5, label=label)
    for gap in plan.gaps:
        axes.axvspan(gap.first + 0.5, gap.last + 1.5, color=palette.RED, alpha=0.12, lw=0)
    axes.set(xlabel="Step", xlim=(0.4, len(plan.steps) + 0.6))
    axes.locator_params(axis="x", integer=True)
