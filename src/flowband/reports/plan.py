"""A plan as a page: the curve, the forecasts with their intervals, and the story along it."""

from collections.abc import Mapping

from flowband.core.words import counted
from flowband.reports import palette
from flowband.reports.charts import ChartAxis, Marks, Panels, Plot, RowChart, Shade, Trace
from flowband.reports.common import listed
from flowband.reports.page import Part, Report, Section, Table
from flowband.tailoring.planning import Plan, Preview, Step

_GAPS_TOLD = 6
_CAPTION = "Each dot is the forecast for a challenge, and its bar the range that is 90% sure."
_ASSUMES = "Later steps assume that earlier ones go as expected."

_GAPS = {
    "all above": "every challenge lies above the curve",
    "all below": "every challenge lies below the curve",
    "none near": "no challenge is near the curve",
    "rules": "the rules bar what would fit",
    "trade-off": "what would fit costs more elsewhere",
}


def plan_report(plan: Plan, title: str = "Campaign", wins: bool = False) -> Report:
    """`wins` says that an outcome is a win or a loss, and so a forecast is a chance."""
    plot = _plot(plan, wins, caption=_CAPTION)
    return Report(
        title,
        [_fit(plan, wins), *_changes(plan), *_gaps(plan)],
        [Section("The plan", [plot, _steps(plan, wins)]), *story_sections(plan)],
        how_sure=[*_doubt(plan, wins), _search(plan)],
        next_steps=[_next_step([plan])],
        caveats=plan.notes,
    )


def preview_report(preview: Preview, title: str = "Campaign", wins: bool = False) -> Report:
    plans = preview.plans
    findings = []
    for name, plan in plans.items():
        findings.append(f"{name.capitalize()} player. {_fit(plan, wins)}")
    columns = [
        "Step",
        "Target",
        *(f"{n.capitalize()}{c}" for n in plans for c in ("", " expects")),
    ]
    rows = [
        [
            number,
            _cell(steps[0].target, wins),
            *(cell for s in steps for cell in (s.challenge, _cell(s.expected, wins))),
        ]
        for number, steps in enumerate(zip(*(p.steps for p in plans.values()), strict=True), 1)
    ]
    caption = "Weak and strong players are the one in ten at each end of new players."
    sections = [
        Section("Side by side", [preview_chart(preview, wins), Table(columns, rows, caption)])
    ]
    if gaps := [[name, gap.message] for name, plan in plans.items() for gap in plan.gaps]:
        sections.append(Section("What is missing", [Table(["Player", "Gap"], gaps)]))
    for name, plan in plans.items():
        sections += story_sections(plan, f"The {name} player's story", printed=False)
    return Report(
        f"{title}, for weak, typical and strong players",
        [_verdict(plans), *findings],
        sections,
        how_sure=[f"These are the model's forecasts for three imagined players. {_ASSUMES}"],
        next_steps=[_next_step(list(plans.values()))],
        caveats=list(dict.fromkeys(note for plan in plans.values() for note in plan.notes)),
    )


def preview_chart(preview: Preview, wins: bool = False) -> Panels:
    plots = [_plot(plan, wins, name.capitalize()) for name, plan in preview.plans.items()]
    return Panels(plots, _CAPTION, same_scale=True)


def _verdict(plans: Mapping[str, Plan]) -> str:
    if missed := [name for name, plan in plans.items() if plan.gaps]:
        return f"Your challenges cannot follow the whole curve for {listed(missed)} players."
    return f"Your challenges can follow the curve for {listed(plans)} players."


def _fit(plan: Plan, wins: bool) -> str:
    misses = [
        abs(s.expected - s.target) for s in plan.steps if not s.played and s.expected is not None
    ]
    if not misses:
        return "Every step has been played."
    verdict = "The plan follows your curve"
    if spans := _spans(plan):
        steps = "step" if "".join(spans).isdigit() and len(spans) == 1 else "steps"
        verdict = f"The plan leaves your curve at {steps} {listed(spans)}"
    size, unit = (100, " percentage points") if wins else (1, "")
    return (
        f"{verdict}. Over {counted(len(misses), 'step')}, the {_measure(wins)} is "
        f"{size * sum(misses) / len(misses):.2g}{unit} from it on average, and "
        f"{size * max(misses):.2g} at worst."
    )


def _measure(wins: bool) -> str:
    return "chance of winning" if wins else "expected outcome"


def _doubt(plan: Plan, wins: bool) -> list[str]:
    form = ".0%" if wins else "z.3g"
    for number, step in enumerate(plan.steps, 1):
        if not step.played and step.low is not None and step.high is not None:
            ends = f"between {step.low:{form}} and {step.high:{form}}"
            return [f"At step {number}, the {_measure(wins)} lies {ends} (90% sure). {_ASSUMES}"]
    return []


def _next_step(plans: list[Plan]) -> str:
    if any(plan.gaps for plan in plans):
        return "Add the challenges that are missing, or loosen the curve or the rules."
    return "In the game, plan again after each result, so that the rest suits the real player."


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
    return told + ([f"For {counted(more, 'more gap')}, see `--json`."] if more > 0 else [])


def _spans(plan: Plan) -> list[str]:
    """The steps that lie in gaps, as runs such as "9 to 12"."""
    runs: list[list[int]] = []
    for gap in plan.gaps:
        if runs and runs[-1][1] == gap.first:
            runs[-1][1] = gap.last + 1
        else:
            runs.append([gap.first + 1, gap.last + 1])
    return [" to ".join(map(str, dict.fromkeys(run))) for run in runs]


def _cell(outcome: float | None, wins: bool) -> object:
    """A forecast's fourth digit means nothing."""
    if outcome is None:
        return None
    return f"{outcome:.1%}" if wins else float(f"{outcome:.3g}")


def _steps(plan: Plan, wins: bool) -> Table:
    causes = {step: gap.cause for gap in plan.gaps for step in range(gap.first, gap.last + 1)}

    def remark(place: int, step: Step) -> str:
        states = {"played": step.played, "changed": step.changed}
        remarks = [word for word, holds in states.items() if holds]
        if place in causes:
            remarks.append(f"gap: {_GAPS[causes[place]]}")
        return ", ".join(remarks)

    return Table(
        ["Step", "Challenge", "Skill", "Target", "Expected", "Low", "High", ""],
        [
            [
                n + 1,
                s.challenge,
                s.skill,
                *(_cell(each, wins) for each in (s.target, s.expected, s.low, s.high)),
                remark(n, s),
            ]
            for n, s in enumerate(plan.steps)
        ],
    )


def story_sections(plan: Plan, title: str = "The story", printed: bool = True) -> list[Section]:
    if plan.story is None:
        return []
    steps: list[object] = [*map(str, range(1, len(plan.steps) + 1)), "End"]
    rows = zip(steps, [*plan.challenges, ""], plan.story.paragraphs(), strict=True)
    table = Table(
        ["Step", "Challenge", "What happens"],
        [r for r in rows if r[2]],
        printed=printed,
    )
    threads = _threads(plan)
    parts: list[Part] = [table, _threads_chart(threads)] if threads else [table]
    return [Section(f"{title}: {plan.story.domain}", parts, folded=not printed)]


def _threads(plan: Plan) -> list[tuple[str, list[int]]]:
    """Each thread's words, and the steps at which it opens, is served and closes."""
    threads: list[tuple[str, list[int]]] = []
    latest: dict[str, list[int]] = {}
    for beat in plan.story.beats if plan.story else ():
        step = min(max(beat.step + (not beat.aftermath), 1), len(plan.steps))
        for words in beat.serves + beat.closes:
            latest[words].append(step)
        for words in beat.opens:
            latest[words] = [step]
            threads.append((words, latest[words]))
    return threads


def _threads_chart(threads: list[tuple[str, list[int]]]) -> RowChart:
    firsts, lasts = [steps[0] for _, steps in threads], [steps[-1] for _, steps in threads]
    names = [words for words, _ in threads]
    caption = "Each thread, from the step at which it opens to the dot at which it ends."
    return RowChart(names, [Marks("", lasts, firsts, lasts)], ChartAxis("Step"), caption)


def _plot(plan: Plan, wins: bool, title: str = "", caption: str = "") -> Plot:
    numbers, targets = range(1, len(plan.steps) + 1), [step.target for step in plan.steps]
    traces = [Trace("Your curve", numbers, targets, colour=palette.INK)]
    if band := plan.curve.tolerance:
        edges = [each - band for each in targets], [each + band for each in targets]
        traces.append(Trace("Near enough", numbers, targets, "band", *edges, palette.GREY))
    for played, colour, name in ((True, palette.GREY, "Played"), (False, palette.BLUE, "Planned")):
        steps = {n: s for n, s in zip(numbers, plan.steps, strict=True) if s.played == played}
        if steps:
            rows = [(s.expected, s.low, s.high, s.challenge) for s in steps.values()]
            expected, lows, highs, names = zip(*rows, strict=True)
            traces.append(Trace(name, [*steps], expected, "dots", lows, highs, colour, names))
    shades = [Shade("The plan leaves the curve", g.first + 0.5, g.last + 1.5) for g in plan.gaps]
    x = ChartAxis("Step", 0.5, len(plan.steps) + 0.5)
    y = ChartAxis(_measure(wins).capitalize(), percent=wins)
    return Plot(traces, x, y, caption, title, shades)
