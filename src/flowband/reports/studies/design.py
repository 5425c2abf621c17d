"""A playtest's plan, as a report."""

from collections import Counter

import numpy as np

from flowband.core.words import counted, plural
from flowband.reports.charts import ChartAxis, Marks, Panels, RowChart
from flowband.reports.common import listed, number
from flowband.reports.page import Report, Section, Table, cell_text
from flowband.studies.columns import banded
from flowband.studies.design.power import Aim
from flowband.studies.design.study import StudyDesign
from flowband.tuning.description import Value

_ROWS_SHOWN = 300
_MOST_BARS = 12
_BANDS = 6


def design_report(design: StudyDesign) -> Report:
    sections = [Section("Statistics: players needed", [_needed(design)], folded=True)]
    if design.assignments:
        columns = [column[:_ROWS_SHOWN] for column in design.assignments.values()]
        rows, total = list(zip(*columns, strict=True)), len(design.assignments["player"])
        caption = f"The first {len(rows):,} of {total:,} rows." if total > len(rows) else ""
        sections += [
            Section("Balance", [_groups(design) if design.groups else _balance(design)]),
            Section("Assignments", [Table(list(design.assignments), rows, caption)], folded=True),
        ]
    aim = design.needed.aim
    return Report(
        f"A {'trial' if design.groups else 'playtest'} for {design.game}",
        [*_verdict(design), *_plan(design)],
        sections,
        how_sure=[
            f"With the players needed, a study finds such an effect {aim.power:.0%} of the time, "
            f"and one that is not there at most {100 * aim.alpha:g}% of the time."
        ],
        next_steps=[_next_step(design)],
        notes=design.notes,
    )


def _next_step(design: StudyDesign) -> str:
    if not _is_enough(design):
        return "Recruit more players, or accept that only a larger effect will show."
    if design.groups:
        return (
            "Put players in groups with assign_group, or save this list with `-o FILE.csv`. Once "
            "all have played, and not before, run `flowband study compare`."
        )
    return (
        "Save the assignments with `-o FILE.csv` and hand them out in order, with spares for "
        "drop-outs. Then run `flowband study validate` on the log."
    )


def _difference(aim: Aim) -> str:
    if aim.rate is None or aim.detect is None:
        return f"a difference of {aim.effect:g} standard {plural('deviation', aim.effect)}"
    return f"a change of {aim.detect:g} {plural('point', aim.detect)} from {100 * aim.rate:g}%"


def _link(aim: Aim) -> str:
    return f"a cause that explains {number(100 * aim.r2)}% of an outcome's variance"


def _plan(design: StudyDesign) -> list[str]:
    players, combinations = counted(design.players, "player"), len(design.combinations)
    strata = f", evenly within each {listed(design.strata)}" if design.strata else ""
    if not design.assignments:
        return ["They are too many to list here."]
    if design.groups:
        return [f"The plan deals {players} to {listed(design.groups)} in shuffled blocks{strata}."]
    plan = f"The plan is {players} for {counted(design.rounds, 'round')} each"
    if design.kind == "full factorial":
        fewest, extra = divmod(design.players * design.rounds, combinations)
        times = f"{fewest:,} or {fewest + 1:,} times" if extra else counted(fewest, "time")
        plan += (
            f", over all {combinations:,} combinations of settings{strata}. Each is played {times}."
        )
    else:
        size = cell_text(float(min(design.factorial_size, 1e300)))
        plan += (
            f". Trying everything has {size} combinations, "
            f"which is too many, so {combinations:,} are spread over every knob's range{strata}."
        )
    if design.rounds == 1:
        return [plan]
    if design.players % combinations == 0:
        return [plan, "The order is balanced: each round holds every combination equally."]
    whole = f" A multiple of {combinations:,} players would balance every round exactly."
    return [
        plan,
        "The order varies from player to player." + whole * (design.kind != "space-filling"),
    ]


def _is_enough(design: StudyDesign) -> bool:
    if not design.groups:
        return design.players >= design.needed.to_validate
    sizes = sorted(Counter(design.assignments.get("group", ())).values())[:2]
    # Two uneven groups tell as much as two even ones of this size.
    even = 2 / (1 / sizes[0] + 1 / sizes[1]) if len(sizes) == 2 else 0
    return even >= design.needed.in_each_group - 1e-9 or not design.assignments


def _verdict(design: StudyDesign) -> list[str]:
    needed, aim = design.needed, design.needed.aim
    purpose, count = _link(aim), counted(needed.to_validate, "player")
    if design.groups:
        purpose = _difference(aim)
        count = f"{counted(needed.in_each_group, 'player')} in each of two even groups"
    verdict = "enough" if _is_enough(design) else "too few"
    return [
        f"You need {count}. This plan has {design.players:,} in all, which is {verdict}.",
        f"That is to find {purpose}.",
    ]


def _needed(design: StudyDesign) -> Table:
    needed, aim = design.needed, design.needed.aim
    difference = _difference(aim)
    rows = [
        (f"{difference}, in two groups", 2 * needed.in_each_group),
        (f"{difference}, in a crossover", needed.in_a_crossover),
    ]
    if not design.groups:
        rows.insert(0, (f"{_link(aim)}, among {counted(needed.links, 'link')}", needed.to_validate))
    caption = (
        f"For {aim.power:.0%} power at the {aim.alpha:g} level, with "
        f"{counted(design.rounds, 'round')} a version and {aim.icc:.0%} of the variance between "
        "players. Recruit extra for drop-outs."
    )
    return Table(("To find", "Players in all"), rows, caption)


def _groups(design: StudyDesign) -> Table:
    groups = design.assignments["group"]
    counts = Counter(groups)
    rows: list[list[object]] = [["everyone", *(counts[group] for group in design.groups)]]
    for name in design.strata:
        cells = Counter(zip(design.assignments[name], groups, strict=True))
        for value in sorted(set(design.assignments[name]), key=str):
            rows.append([f"{name}: {value}", *(cells[value, group] for group in design.groups)])
    return Table(("Players", *design.groups), rows)


def _balance(design: StudyDesign) -> Panels:
    charts = [_rounds_at(knob, design.assignments[knob]) for knob in design.combinations[0]]
    return Panels(charts, "Rounds played at each setting of each knob.")


def _rounds_at(knob: str, values: list[Value]) -> RowChart:
    if isinstance(values[0], str):
        counts = dict(sorted(Counter(map(str, values)).items()))
    else:
        bands = banded(np.array(values, dtype=float), _MOST_BARS, _BANDS)
        counts = dict(zip(bands.names, np.bincount(bands.values).tolist(), strict=True))
    bars = Marks("", [*counts.values()], style="bars")
    return RowChart([*counts], [bars], ChartAxis("Rounds", low=0), title=knob)
