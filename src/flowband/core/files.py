"""Reading small text files within a limit, and writing any file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flowband.core.errors import FlowbandError, quote

PathLike = str | os.PathLike[str]

LARGEST_TOML = 16 * 2**20


def as_path(path: object) -> Path:
    if isinstance(path, str | os.PathLike) and "\0" not in os.fspath(path):
        return Path(path)
    raise FlowbandError(f"Expected the path of a file, not {quote(path)}.")


def read_text(path: PathLike, limit: int) -> str:
    """The text of a UTF-8 file of at most `limit` bytes."""
    try:
        if as_path(path).stat().st_size > limit:
            raise FlowbandError(f"{path}: larger than the limit of {limit // 2**20} MB.")
        with Path(path).open(encoding="utf-8-sig") as file:
            return file.read(limit)
    except OSError as error:
        raise FlowbandError(f"{path}: cannot be read ({error.strerror}).") from None
    except UnicodeDecodeError:
        raise FlowbandError(
            f"{path}: not UTF-8 text. If it is the right file, save it as UTF-8."
        ) from None


def read_toml(path: PathLike) -> dict[str, Any]:
    """The tables of a TOML file."""
    import tomllib

    text = read_text(path, LARGEST_TOML)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise FlowbandError(f"{path}: not valid TOML: {error}.") from None
    except RecursionError:
        raise FlowbandError(f"{path}: nested too deeply to be read.") from None


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch file that takes the place of `path` once the block has ended well.

    Ctrl-C or a full disk leaves the earlier file whole.
    """
    target = as_path(path).resolve()
    scratch = target.parent / f".{os.urandom(6).hex()}.{target.name}"
    try:
        if target.exists() and not target.is_file():
            raise FlowbandError(f"{path}: not a plain file. Name a file to write.")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists():
                scratch.chmod(target.stat().st_mode)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise FlowbandError(f"{path}: cannot be written ({error.strerror}).") from None


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text, whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")
