"""flowband study diagnose: judge from a decision log whether tuning converged."""

import argparse

from flowband.cli.options import add_alpha
from flowband.cli.output import add_output_options, show


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("log", metavar="DECISIONS", help="a decision log, as write_decisions saves it")
    add(
        "--tolerance",
        type=float,
        metavar="X",
        help="how far from the target still counts as on it (default: what noise allows)",
    )
    add_alpha(parser)
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from flowband.reports.studies.diagnosis import diagnosis_report
    from flowband.studies import diagnose_tuning

    study = diagnose_tuning(arguments.log, tolerance=arguments.tolerance, alpha=arguments.alpha)
    show(arguments, study, diagnosis_report(study))
