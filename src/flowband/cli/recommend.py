"""flowband recommend: the best fixed settings."""

import argparse

from flowband.cli.output import add_output_options, show


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a causal model, a game.toml or a GODMODE file")
    add(
        "--progress",
        type=float,
        default=0.0,
        metavar="X",
        help="along the curve, 0 to 1 (default: 0)",
    )
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from flowband.reports.recommendation import recommendation_report
    from flowband.tuning.recommending import recommend

    recommendation = recommend(arguments.model, arguments.progress)
    show(arguments, recommendation, recommendation_report(recommendation))
