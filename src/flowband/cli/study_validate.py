"""flowband study validate: test each link of a game description against a log."""

import argparse

from flowband.cli.options import add_alpha, add_out
from flowband.cli.output import add_output_options, notice, progress_bar, show
from flowband.cli.reading import add_reading_options, reading_options


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("log", metavar="LOG", help="a row for each round, and a column for each knob and factor")
    add("--game", default="game.toml", metavar="GAME", help="the description (default: game.toml)")
    add("--min-r2", type=float, default=0.1, metavar="SHARE", help="for a link (default: 0.1)")
    add_alpha(parser)
    add(
        "--adaptive",
        action=argparse.BooleanOptionalAction,
        help="whether settings followed earlier results (default: judged from the log)",
    )
    add_out(parser, "FILE.toml", "the revised description")
    add_reading_options(parser)
    add_output_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from flowband.reports.studies.validation import validation_report
    from flowband.studies import validate_game

    with progress_bar() as progress:
        study = validate_game(
            arguments.log,
            arguments.game,
            min_r2=arguments.min_r2,
            alpha=arguments.alpha,
            adaptive=arguments.adaptive,
            progress=progress,
            **reading_options(arguments),
        )
    notice(*study.notes)
    if arguments.out:
        study.write_revised(arguments.out)
        notice(f"Wrote {arguments.out}")
    else:
        notice("To write the revised description, add -o FILE.toml.")
    show(arguments, study, validation_report(study))
