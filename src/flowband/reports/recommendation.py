"""The report of the best fixed settings."""

from flowband.core.words import counted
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
            f"For {_who(cases[0])}: {settings}. For a typical player, {factor} should then "
            f"average {brief(cases[0].expected)}."
        )
    if missed := [case for case in cases if case.status != "on target"]:
        findings.append(
            f"No settings are on target in {len(missed):,} of {counted(len(cases), 'case')}, "
            f"such as {_who(missed[0])}. The nearest are shown."
        )
    how_sure = "They suit the typical player. Weaker and stronger ones will miss the target."
    next_step = "Use them as each knob's initial value, or as they are in a game with no tuner."
    if recommendation.guessed:
        how_sure = "The model has signs but no sizes, so these are guesses."
        next_step = "Fit it to a log, with `flowband fit LOG --game game.toml`."
    table = Table(
        ("For", *(cases[0].settings if cases else ()), f"Expected {factor}", "Target", "Status"),
        [(_who(c), *c.settings.values(), c.expected, c.target, c.status) for c in cases],
    )
    title, sections = f"Fixed settings: {recommendation.game}", [Section("By case", [table])]
    return Report(title, findings, sections, [how_sure], [next_step])


def _who(case: FixedSettings) -> str:
    return ", ".join(f"{name} {choice}" for name, choice in case.case.items()) or "everyone"
