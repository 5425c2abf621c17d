"""The commented game.toml that `flowband init` writes."""

from pathlib import Path

from flowband.core import fields
from flowband.core.errors import FlowbandError
from flowband.core.files import PathLike, write_text
from flowband.tuning.description import layers

_FOLDER = Path(__file__).parent / "starters"


def starter(genre: str | None = None) -> str:
    """A description that loads and tunes as it stands, with every other option as a comment."""
    name = "generic" if genre is None else fields.one_of(genre, "genre", layers.GENRES)
    parts = ((_FOLDER / f"{each}.toml").read_text(encoding="utf-8") for each in (name, "options"))
    nodes = "".join(
        f"#   {node}{' <- ' if causes else ''}{', '.join(causes)}\n"
        for node, causes in layers.nodes_of(genre).items()
    )
    return "\n".join(parts) + nodes


def write_starter(path: PathLike = "game.toml", genre: str | None = None) -> None:
    """Write a starter to a file that does not exist yet."""
    if Path(path).exists() or Path(path).is_symlink():
        raise FlowbandError(f"{path} exists, and was left as it is. Name another file with -o.")
    write_text(path, starter(genre))
