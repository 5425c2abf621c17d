"""Checks on the files that a command will write, made before it starts its work."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

from flowband.core.errors import FlowbandError

_INPUTS = ("log", "model", "game", "path", "roster", "assigned", "ability", "campaign", "saved")
_INPUT_SUFFIXES = {
    ".csv",
    ".tsv",
    ".json",
    ".jsonl",
    ".parquet",
    ".xlsx",
    ".gz",
    ".zip",
    ".toml",
    ".py",
}
_OWN_BEGINNINGS = (b'{"flowband"', b"<!doctype", b"# revised by flowband")
_EXPORTS = (
    b'"""written by `flowband export`',
    b'{"flowband":"tuner data"',
    b'{"flowband":"player data"',
)


class Destination(str):
    """The value of an option that names a file to write."""

    suffix: str
    also: tuple[str, ...]

    @staticmethod
    def of(suffix: str, *also: str) -> Callable[[str], str]:
        """The option's type, where the file usually ends in `suffix`."""

        def parse(text: str) -> str:
            destination = Destination(text)
            destination.suffix, destination.also = suffix, also
            return destination

        return parse


def check_destinations(arguments: argparse.Namespace) -> None:
    """Refuse to write over an input or over another output, or where writing must fail."""
    given = vars(arguments)
    inputs = [_resolved(given[name]) for name in _INPUTS if given.get(name)]
    written: dict[Path, str] = {}
    for option, text in given.items():
        is_folder = option == "out" and given.get("package")
        if not isinstance(text, Destination) or is_folder:
            continue
        path = _resolved(text)
        if path in written:
            raise FlowbandError(f"--{written[path]} and --{option} both name {text}. Name two.")
        written[path] = option
        if problem := _problem(text, inputs):
            raise FlowbandError(
                f"{text or repr('')}: {problem}. Name another file with --{option}."
            )


def _problem(text: Destination, inputs: list[Path]) -> str | None:
    path = _resolved(text)
    if text.endswith(os.sep) or (path.exists() and not path.is_file()):
        return "not a plain file"
    if not path.exists():
        folder = next(each for each in path.parents if each.exists())
        if not folder.is_dir():
            return f"cannot be written, as {folder} is not a folder"
        return None if os.access(folder, os.W_OK) else f"cannot be written in {folder}"
    if any(each.exists() and path.samefile(each) for each in inputs):
        return "this command reads it, and would write over it"
    if any(each in path.parents for each in inputs) and not _begins(path, _OWN_BEGINNINGS):
        return "it lies among the logs that this command reads, and would be lost"
    if path.suffix.lower() in _INPUT_SUFFIXES - {text.suffix, *text.also} and not _begins(
        path, _EXPORTS
    ):
        return "it exists, and is not the kind of file that this command writes"
    return None


def _begins(path: Path, beginnings: tuple[bytes, ...]) -> bool:
    with path.open("rb") as file:
        return file.read(32).lower().startswith(beginnings)


def _resolved(text: str) -> Path:
    return Path(os.path.realpath(text))
