"""The report of a causal fit: the graph with its link strengths, and what each knob does."""

import math
from typing import TYPE_CHECKING

import numpy as np

from flowband.core.arrays import Array
from flowband.reports import palette
from flowband.reports.graph import Link, causal_graph
from flowband.reports.page import Chart, Report, Section, Table
from flowband.tuning.model import CausalModel
from flowband.tuning.network import LEVEL

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from flowband.fitting.causal.fit import CausalFit

_MOST_KNOBS_DRAWN = 12
_PLAYERS = (("1 in 10 higher", 1.2816), ("typical player", 0.0), ("1 in 10 lower", -1.2816))


def causal_fit_report(fit: "CausalFit") -> Report:
    game = fit.model.game
    findings = [f"Fitted {game.name} to {fit.rows:,} rows from {fit.players:,} players."]
    known = [each for each in fit.effects if each.identified and each.cause in game.knobs]
    if known and (best := max(known, key=lambda each: abs(each.effect))).p < 0.05:
        findings.append(f"The strongest knob is {best.cause}, acting on {best.factor}.")
    if fit.adaptive:
        findings.append("The settings in this log followed earlier results. The fit allows for it.")
    links = Table(
        ("Factor", "Cause", "Effect", "Standard error", "p", "Told by the log"),
        [(e.factor, e.cause, e.effect, e.error, e.p, e.identified) for e in fit.effects],
        "Standard deviations of the factor for one of its cause. A choice's effect has no sign.",
    )
    players = Table(
        ("Factor", "Rows", "Sizes", "Spread between players", "Drift each round"),
        [(f.factor, f.rows, f.source, f.between_players, f.drift) for f in fit.factors],
        "Standard deviations: in a real factor's units, in log odds for a binary one, and "
        "otherwise on the log scale, where 0.1 is about 10%.",
    )
    return Report(
        f"Causal model: {game.name}",
        [*findings, *fit.cautions],
        [
            Section("Links", [fitted_graph(fit), links]),
            Section(f"What each knob does to {game.target.factor}", [_responses(fit.model)]),
            Section("How players differ", [players]),
        ],
    )


def fitted_graph(fit: "CausalFit") -> Chart:
    game, links = fit.model.game, []
    for each in fit.effects:
        signless = getattr(game.part(each.cause), "type", "") == "choice"
        if not each.identified:
            links.append(Link(each.cause, each.factor, "?", style="unsupported"))
        elif each.p >= 0.05:
            links.append(Link(each.cause, each.factor, f"{each.effect:.2f}", style="unsupported"))
        else:
            label = f"{each.effect:.2f}" if signless else f"{each.effect:+.2f}"
            links.append(Link(each.cause, each.factor, label, each.effect, signed=not signless))
    return causal_graph(game, links, "Each link's standardized effect.")


def _responses(model: CausalModel) -> Chart:
    game = model.game
    knobs = list(game.knobs.items())[:_MOST_KNOBS_DRAWN]
    across = min(len(knobs), 4)
    down = math.ceil(len(knobs) / across)

    def draw(figure: "Figure") -> None:
        grid = figure.subplots(down, across, sharey=True, squeeze=False)
        for index, (axes, (name, knob)) in enumerate(zip(grid.flat, knobs, strict=False)):
            points = (
                np.arange(float(len(knob.choices)))
                if knob.choices
                else np.linspace(knob.min, knob.max, 60)
            )
            for (label, z), colour in zip(
                _PLAYERS, (palette.ORANGE, palette.BLUE, palette.GREEN), strict=True
            ):
                style = "o" if knob.choices else "-"
                axes.plot(
                    points, _response(model, index, points, z), style, color=colour, label=label
                )
            if (target := game.target.wanted(0.0, {})) is not None:
                axes.axhline(target, color=palette.GREY, linestyle="--", label="target")
            if knob.choices:
                axes.set_xticks(points, knob.choices)
                axes.margins(x=0.2)
            axes.set_xlabel(name)
        for axes in grid.flat[len(knobs) :]:
            axes.set_visible(False)
        grid[0, 0].set_ylabel(game.target.factor)
        figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)

    return Chart(draw, "The other knobs are at their initial values.", (9.0, 0.5 + 2.6 * down))


def _response(model: CausalModel, knob: int, points: Array, z: float) -> Array:
    """The target's factor along one knob, for a player `z` deviations up from the typical one."""
    network, view = model.network, model.typical_view()
    spreads = np.sqrt(network.typical_covariance[:, LEVEL, LEVEL])
    probes = view.column[:, None].repeat(len(spreads) + 1, axis=1)
    moved = network.expect(probes, view.weights, view.units, np.diag(spreads, 1)[:-1])
    pulls = moved[model.watched[0], 1:] - moved[model.watched[0], 0]
    shifts = z * spreads * pulls / (np.linalg.norm(pulls) or 1.0)
    values = view.column[:, None].repeat(len(points), axis=1)
    values[knob] = points
    expected: Array = network.expect(values, view.weights, view.units, shifts[:, None])[
        model.watched[0]
    ]
    return expected
