"""flowband study difficulty: set performance against rated difficulty."""

import argparse

from flowband.cli.options import add_alpha, add_seed
from flowband.cli.output import add_output_options, notice, show
from flowband.cli.reading import add_reading_options, reading_options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("log", metavar="LOG", help="a row for each play, with its outcome and its rating")
    add("--performance", default="outcome", metavar="COLUMN", help="(default: the outcome)")
    add("--rating", default="difficulty", metavar="COLUMN", help="(default: difficulty)")
    add(
        "--demographic",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN",
        help="check whether performance differs by these",
    )
    add_alpha(parser)
    add_seed(parser)
    add_reading_options(parser)
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from flowband.reports.studies.difficulty import difficulty_report
    from flowband.studies import study_difficulty

    study = study_difficulty(
        arguments.log,
        arguments.performance,
        arguments.rating,
        demographics=arguments.demographic,
        alpha=arguments.alpha,
        seed=arguments.seed,
        **reading_options(arguments),
    )
    notice(*study.notes)
    show(arguments, study, difficulty_report(study))
