"""flowband init: a commented game.toml to start from."""

import argparse

from flowband.cli.output import notice


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--genre", help="sports, shooter, platformer or puzzle (default: any game)")
    parser.add_argument(
        "-o", "--out", default="game.toml", metavar="FILE", help="a new file (default: game.toml)"
    )


def run(arguments: argparse.Namespace) -> None:
    from flowband.tuning.description.starter import write_starter

    write_starter(arguments.out, arguments.genre)
    notice(f"Wrote {arguments.out}. To try it: flowband simulate {arguments.out} --effort 0.1")
