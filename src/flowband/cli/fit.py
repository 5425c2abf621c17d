"""flowband fit: a log to a causal model or a skill model."""

import argparse
from pathlib import Path

from flowband.cli import skill_options
from flowband.cli.options import add_out, add_seed
from flowband.cli.output import add_output_options, notice, progress_bar, show
from flowband.cli.reading import add_reading_options, reading_options
from flowband.core.documents import is_description, kind_of
from flowband.core.errors import FlowbandError

_SKILL_ONLY = ("method", "feature", "attempts", "kind", "lower_is_better", "rank")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("log", metavar="LOG", help="a file, or a folder of files")
    add_out(parser, "MODEL.json", "the model", required=True)
    add("--game", metavar="game.toml", help="fit a causal model of this game")
    add(
        "--from",
        dest="start",
        metavar="OLD.json",
        help="start from this model: keep all that it knows, and add the rows that it has not seen",
    )
    add("--quit-after", metavar="TIME", help="also fit the chance of a silence this long, as 14d")
    add_seed(parser)
    skill_options.add_fit_options(parser)
    add_reading_options(parser)
    add_output_options(parser)


def _is_causal(model: str | None) -> bool:
    if model is None:
        return False
    return is_description(model) or kind_of(model) != "skill model"


def run(arguments: argparse.Namespace) -> None:
    suffix = Path(arguments.out).suffix.lower()
    causal = arguments.game is not None or _is_causal(arguments.start)
    if suffix == ".toml" or (suffix == ".txt" and not causal):
        raise FlowbandError(f"{arguments.out}: this model cannot be a {suffix} file. Name a .json.")
    if not causal:
        skill_options.run_fit(arguments)
        return
    for name in _SKILL_ONLY:
        if (value := getattr(arguments, name)) is not None and value is not False:
            option = "--" + name.replace("_", "-")
            raise FlowbandError(f"{option} is for a skill model, and this is a causal one.")

    from flowband.fitting.causal.fit import fit_causal
    from flowband.reports.causal_fit import causal_fit_report

    with progress_bar() as progress:
        reading = reading_options(arguments)
        fit = fit_causal(
            arguments.log,
            arguments.game,
            start=arguments.start,
            quit_after=arguments.quit_after,
            seed=arguments.seed,
            progress=progress,
            **reading,
        )
    notice(*fit.notes)
    fit.model.save(arguments.out)
    notice(f"Wrote {arguments.out}")
    show(arguments, fit, causal_fit_report(fit))
