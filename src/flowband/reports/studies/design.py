"""A playtest's plan, as a report."""

from collections import Counter
from typing import TYPE_CHECKING

from flowband.core.words import counted
from flowband.reports import palette
from flowband.reports.page import Chart, Report, Section, Table, cell_text
from flowband.reports.studies.wording import listed
from flowband.studies.design.study import Design

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS_SHOWN = 300
_MOST_BARS = 12
_MOST_PANELS = 12


def design_report(design: Design) -> Report:
    rows = list(zip(*(column[:_ROWS_SHOWN] for column in design.assignments.values()), strict=True))
    total = len(design.assignments["player"])
    caption = f"The first {len(rows):,} of {total:,} rows." if total > len(rows) else ""
    sections = [
        Section("Players needed", [_needed(design)]),
        Section("Balance", [_groups(design) if design.groups else _balance(design)]),
        Section("Assignments", [Table(list(design.assignments), rows, caption)]),
    ]
    return Report(f"A playtest for {design.game}", [*_plan(design), _enough(design)], sections)


def _plan(design: Design) -> list[str]:
    players, combinations = counted(design.players, "player"), len(design.combinations)
    strata = f", evenly within each {listed(design.strata)}" if design.strata else ""
    if design.groups:
        return [f"{players} are dealt to {listed(design.groups)} in shuffled blocks{strata}."]
    plan = f"{players} play {counted(design.rounds, 'round')} each"
    if design.kind == "full factorial":
        fewest, extra = divmod(design.players * design.rounds, combinations)
        times = f"{fewest:,} or {fewest + 1:,} times" if extra else counted(fewest, "time")
        plan += (
            f", over all {combinations:,} combinations of settings{strata}. Each is played {times}."
        )
    else:
        size = cell_text(float(min(design.factorial_size, 1e300)))
        plan += (
            f". The full factorial has {size} combinations, "
            f"which is too many, so {combinations:,} are spread over every knob's range{strata}."
        )
    if design.rounds == 1:
        return [plan]
    if design.players % combinations == 0:
        return [plan, "The order is counterbalanced: each round holds every combination equally."]
    whole = f" A multiple of {combinations:,} players would balance every round exactly."
    return [
        plan,
        "The order varies from player to player." + whole * (design.kind != "space-filling"),
    ]


def _enough(design: Design) -> str:
    needed, aim = design.needed, design.needed.aim
    if design.groups:
        sizes = sorted(Counter(design.assignments["group"]).values())[:2]
        enough = (
            len(sizes) == 2 and 2 / (1 / sizes[0] + 1 / sizes[1]) >= needed.in_each_group - 1e-9
        )
        purpose = f"a difference of {aim.effect:g} standard deviations"
        count = f"{needed.in_each_group:,} in each group"
    else:
        enough = design.players >= needed.to_validate
        purpose, count = f"a link with R² = {aim.r2:g}", counted(needed.to_validate, "player")
    verdict = "That is enough" if enough else "That is too few"
    return f"{verdict} to find {purpose} with {aim.power:.0%} power, which takes {count}."


def _needed(design: Design) -> Table:
    needed, aim = design.needed, design.needed.aim
    difference = f"a difference of {aim.effect:g} standard deviations"
    rows = [
        (f"a link with R² = {aim.r2:g}, among {counted(needed.links, 'link')}", needed.to_validate),
        (f"{difference}, in two groups", 2 * needed.in_each_group),
        (f"{difference}, in a crossover", needed.in_a_crossover),
    ]
    caption = (
        f"For {aim.power:.0%} power at the {aim.alpha:g} level, with "
        f"{counted(design.rounds, 'round')} a version and {aim.icc:.0%} of the variance between "
        "players. Recruit extra for drop-outs."
    )
    return Table(("To find", "Players in all"), rows, caption)


def _groups(design: Design) -> Table:
    groups = design.assignments["group"]
    counts = Counter(groups)
    rows: list[list[object]] = [["everyone", *(counts[group] for group in design.groups)]]
    for name in design.strata:
        cells = Counter(zip(design.assignments[name], groups, strict=True))
        for value in sorted(set(design.assignments[name]), key=str):
            rows.append([f"{name}: {value}", *(cells[value, group] for group in design.groups)])
    return Table(("Players", *design.groups), rows)


def _balance(design: Design) -> Chart:
    knobs = list(design.combinations[0])[:_MOST_PANELS]
    columns = min(len(knobs), 4)
    rows = -(-len(knobs) // columns)

    def draw(figure: "Figure") -> None:
        for place, knob in enumerate(knobs, 1):
            axes, values = figure.add_subplot(rows, columns, place), design.assignments[knob]
            counts = sorted(Counter(values).items())
            if len(counts) > _MOST_BARS and not isinstance(values[0], str):
                axes.hist([float(value) for value in values], color=palette.BLUE, rwidth=0.9)
            else:
                names, heights = zip(*counts, strict=True)
                axes.bar(range(len(names)), heights, color=palette.BLUE)
                axes.set_xticks(range(len(names)), [cell_text(name) for name in names])
            axes.set_title(knob)

    return Chart(draw, "Rounds played at each setting of each knob.", (9.0, 2.2 * rows))
