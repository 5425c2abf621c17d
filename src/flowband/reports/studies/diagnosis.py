"""A diagnosis of tuning, as a report."""

import math
from typing import TYPE_CHECKING

from flowband.core.words import counted
from flowband.reports import palette
from flowband.reports.page import Chart, Report, Section, Table
from flowband.reports.studies import wording
from flowband.reports.studies.wording import interval, listed, number, r_span
from flowband.studies.diagnosis.steering import STUCK_FOR, WINDOW, OnTarget
from flowband.studies.diagnosis.study import Diagnosis
from flowband.studies.inference.results import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS = 12
_OFTEN_STUCK = 0.1
_VERDICTS = {
    "thrashing": "Thrashing: {}. Each correction overshoots. Lower the learning rate, or refit.",
    "too slow": "Too slow: {}. Errors keep their sign. Raise the learning rate, or refit.",
    "biased": "Biased: {}. Everyone's errors lean one way, and do not shrink. Refit the model.",
    "converging": "Converging: {}. The errors that remain look like noise.",
    "too few": "The data are too few to tell for {}.",
}


def diagnosis_report(diagnosis: Diagnosis) -> Report:
    findings = [
        sentence.format(listed(names))
        for verdict, sentence in _VERDICTS.items()
        if (names := [each.factor for each in diagnosis.equations if each.verdict == verdict])
    ]
    sections = [Section("Equations", [_equations(diagnosis), _errors(diagnosis)])]
    if target := diagnosis.target:
        findings += _steering(target, diagnosis.alpha)
        sections.append(Section("Time on target", [_target(target, diagnosis.alpha)]))
    findings += [
        f"{knob.knob} is stuck at its {knob.bound} for {knob.stuck:,} of "
        f"{counted(knob.players, 'player')}. If they are off target, widen its range."
        for knob in diagnosis.knobs
        if knob.stuck >= max(1, _OFTEN_STUCK * knob.players)
    ]
    if diagnosis.knobs:
        sections.append(Section("Knobs at a bound", [_knobs(diagnosis)]))
    title = f"How tuning went for {counted(diagnosis.players, 'player')}"
    return Report(title, [*findings, *diagnosis.warnings], sections)


def _steering(target: OnTarget, alpha: float) -> list[str]:
    sentence = (
        f"The tuner thought {target.factor} on target in {target.believed.value:.0%} of decisions"
    )
    if math.isnan(target.late_miss.value):
        return [f"{sentence}, but it was never observed, so nothing bears that out."]
    if not math.isnan(target.observed.value):
        sentence += (
            f". As observed, it was within {number(target.tolerance)} of the target "
            f"{target.observed.value:.0%} of the time"
        )
    miss = target.late_miss
    if miss.p < alpha:
        side = "above" if miss.value > 0 else "below"
        sentence += f". Late in play it ran {number(abs(miss.value))} {side} the target on average"
    return [sentence + "."]


def _equations(diagnosis: Diagnosis) -> Table:
    level = wording.level(diagnosis.alpha)
    columns = (
        "Equation",
        "Verdict",
        "Rows",
        "Early error",
        "Late error",
        "Above 0",
        "Bias",
    )
    rows = [
        (
            each.factor,
            each.verdict,
            each.observations,
            each.early_error,
            each.late_error,
            f"{each.positive:.0%}",
            each.bias.value,
            interval(each.bias),
            each.persistence.r,
            r_span(each.persistence),
        )
        for each in diagnosis.equations
    ]
    caption = (
        "An error is what was observed less what had been expected. Early and late are the halves "
        "of each player's log, and the last five columns are of the late half. Persistence is the "
        "correlation of each error with the one before."
    )
    return Table((*columns, level, "Persistence", level), rows, caption)


def _errors(diagnosis: Diagnosis) -> Chart:
    equations = diagnosis.equations[:_MOST_PANELS]

    def draw(figure: "Figure") -> None:
        panels = figure.subplots(len(equations), 2, squeeze=False)
        for (size, sign), each in zip(panels, equations, strict=True):
            numbers = [stage.observation for stage in each.stages]
            errors = [stage.absolute_error for stage in each.stages]
            size.plot(numbers, errors, color=palette.BLUE, marker=".")
            size.set_title(f"{each.factor} ({each.verdict}): size of error", loc="left")
            if each.runaways and min(errors) > 0:
                size.set_yscale("log")
                size.yaxis.set_major_formatter("{x:.0e}")
            else:
                size.set_ylim(bottom=0)
            sign.axhline(0.5, color=palette.GREY, lw=0.8)
            sign.plot(numbers, [s.positive for s in each.stages], color=palette.ORANGE, marker=".")
            sign.set_ylim(-0.05, 1.05)
            sign.set_title("share of errors above 0", loc="left")
        for axes in panels[-1]:
            axes.set_xlabel("observation")

    caption = "Each equation's error over time, as in the thesis's Figures 19 to 21."
    return Chart(draw, caption, (9.0, 0.4 + 1.7 * len(equations)))


def _target(target: OnTarget, alpha: float) -> Table:
    figures: dict[str, Estimate] = {
        "Share of decisions thought on target": target.believed,
        "Share of decisions with the target out of reach": target.out_of_reach,
        f"Share of {WINDOW}-observation runs within {number(target.tolerance)}": target.observed,
        "Observed less target, late in play": target.late_miss,
    }
    rows = [(name, each.value, interval(each)) for name, each in figures.items()]
    return Table((target.factor, "Value", wording.level(alpha)), rows)


def _knobs(diagnosis: Diagnosis) -> Table:
    rows = [(k.knob, k.bound, k.share, k.stuck, k.players) for k in diagnosis.knobs]
    caption = f"A player is stuck if their last {STUCK_FOR} decisions all left the knob there."
    return Table(("Knob", "Bound", "Share of decisions", "Players stuck", "Of"), rows, caption)
