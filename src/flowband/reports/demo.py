"""The demo's one page: a fit, a tuned game and a tailored one."""

from dataclasses import replace

from flowband.reports.causal_fit import fitted_graph
from flowband.reports.page import Part, Report, Section, Table
from flowband.reports.plan import plan_report, preview_report
from flowband.reports.simulation import errors_chart, players_chart
from flowband.trials.demo import Demo
from flowband.trials.simulation import Simulation


def demo_report(demo: Demo) -> Report:
    fit, game = demo.fit, demo.fit.model.game
    return Report(
        "Flowband demo",
        [
            _finding("Tuning", demo.tuning),
            _finding("Tailoring", demo.tailoring),
            "The players are bots, so this is no evidence of what people enjoy.",
        ],
        [
            Section(
                f"A causal model of {game.name}",
                [
                    f"{fit.players} bots played {fit.rows:,} matches of volleyball at random "
                    "settings. This is what the fit learned from them.",
                    fitted_graph(fit),
                ],
            ),
            Section(
                "Tuning: knobs for each player",
                [
                    "Other bots then played match after match. The aim is an even one.",
                    *_trial(demo.tuning),
                ],
            ),
            Section(
                "Tailoring: battles for each player",
                [
                    "A skill model forecasts each battle, and a planner picks those that follow "
                    "the designer's curve. It plans again after every result.",
                    preview_report(demo.plans).sections[0].parts[0],
                    *_trial(demo.tailoring),
                ],
            ),
            *(
                Section("The typical player's story", [_unprinted(part) for part in story.parts])
                for story in plan_report(demo.plans.plans["typical"]).sections[1:]
            ),
        ],
    )


def _finding(half: str, trial: Simulation) -> str:
    ours, *rivals = trial.scores
    others = " and ".join(f"{each.error:.2g} under {each.name.lower()}" for each in rivals)
    return (
        f"{half} {trial.game}: the expected {trial.factor} missed its target by {ours.error:.2g} "
        f"on average, against {others}."
    )


def _trial(trial: Simulation) -> list[Part]:
    rows = [(each.name, each.error, each.weakest, each.strongest) for each in trial.scores]
    table = Table(("Method", "Error", "Weakest quarter", "Strongest quarter"), rows)
    return [players_chart(trial), errors_chart(trial), table]


def _unprinted(part: Part) -> Part:
    return replace(part, printed=False) if isinstance(part, Table) else part
