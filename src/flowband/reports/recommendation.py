"""The report of the best fixed settings."""

from flowband.reports.page import Report, Section, Table
from flowband.tuning.decision import brief
from flowband.tuning.recommending import FixedSettings, Recommendation


def recommendation_report(recommendation: Recommendation) -> Report:
    cases, factor = recommendation.cases, recommendation.factor
    findings = []
    if cases:
        settings = ", ".join(
            f"{name} = {brief(value)}" for name, value in cases[0].settings.items()
        )
        findings.append(
            f"For {_who(cases[0])}: {settings}, which gives a typical player {factor} of "
            f"{brief(cases[0].expected)}."
        )
    if missed := [case for case in cases if case.status != "on target"]:
        findings.append(
            f"No settings are on target in {len(missed):,} of {len(cases):,} cases, such as "
            f"{_who(missed[0])}. The nearest are shown."
        )
    if recommendation.guessed:
        findings.append("The model has signs but no sizes, so these are guesses. Fit it to a log.")
    table = Table(
        ("For", *(cases[0].settings if cases else ()), f"Expected {factor}", "Target", "Status"),
        [(_who(c), *c.settings.values(), c.expected, c.target, c.status) for c in cases],
    )
    return Report(f"Fixed settings: {recommendation.game}", findings, [Section("By case", [table])])


def _who(case: FixedSettings) -> str:
    return ", ".join(f"{name} {choice}" for name, choice in case.case.items()) or "everyone"
