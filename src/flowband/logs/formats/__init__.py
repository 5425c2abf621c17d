"""Each kind of source as a stream of batches. A file is known by its content, not by its name."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa

from flowband.core.errors import FlowbandError, quote
from flowband.logs import limits
from flowband.logs.formats.batch import Batch
from flowband.logs.formats.blocks import text_blocks
from flowband.logs.formats.columnar import frame_batches, parquet_batches
from flowband.logs.formats.delimited import delimited_batches
from flowband.logs.formats.records import json_batches
from flowband.logs.formats.workbook import workbook_batches
from flowband.logs.request import Request

_LOG_NAME = re.compile(r".*\.(csv|tsv|tab|json|jsonl|ndjson|parquet|xlsx|xlsm|gz)", re.IGNORECASE)
_JSON_START = re.compile(rb'\s*+(?:(?:#|//|```).*+\s*+)?(\[\s*)?(\{\s*["}]|\]\s*$)')
_SAVED_START = re.compile(rb'\s*\{\s*"flowband"\s*:\s*"[\w ]+"\s*,\s*"format"')
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_DAMAGE = (
    OSError,
    NotImplementedError,
    EOFError,
    zlib.error,
    zipfile.BadZipFile,
    UnicodeError,
    pa.ArrowException,
)


def source_name(source: object) -> str:
    return str(source) if isinstance(source, str | os.PathLike) else "the data frame"


def batches(source: object, request: Request) -> Iterator[Batch]:
    if not isinstance(source, str | os.PathLike):
        yield from frame_batches(source, source_name(source))
    elif not os.fspath(source) or "\0" in os.fspath(source):
        raise FlowbandError(f"{quote(os.fspath(source))} is not a path. Name a file or a folder.")
    elif not os.path.isdir(source):  # noqa: PTH112 (Path.is_dir raises on a long name)
        yield from _file_batches(Path(source), request)
    else:
        files, others = _folder(Path(source))
        for path in files:
            yield from _file_batches(path, request)
        if others:
            listed = ", ".join(path.name for path in others[:5]) + ", ..." * (len(others) > 5)
            yield Batch.remark(f"Passed over {listed}: not named as a log is.")


def _folder(folder: Path) -> tuple[list[Path], list[Path]]:
    """The logs at any depth, with day2 before day10, and the other files."""
    files: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "_"))]
        files += [Path(parent, name) for name in names if not name.startswith((".", "_", "~$"))]
        limits.check(len(files), limits.MOST_FILES, "files", str(folder))
    files.sort(key=lambda path: re.sub(r"\d+", lambda run: run[0].zfill(20), str(path)))
    # Excel's "Unicode text" is .txt, and BigQuery's shards have no ending, but so are read-mes.
    logs = [path for path in files if _LOG_NAME.fullmatch(path.name)] or files
    if not logs:
        raise FlowbandError(f"{folder}: holds no files.")
    return logs, sorted(set(files) - set(logs))


def _file_batches(path: Path, request: Request) -> Iterator[Batch]:
    if path.suffix.lower() == ".toml":
        yield Batch.remark(f"{path} is a description, not a log.")
        return
    try:
        limits.check(path.stat().st_size, limits.LARGEST_FILE, "bytes", str(path))
        with path.open("rb") as file:
            start = file.peek(4)[:4]
            if start == b"PAR1":
                yield from parquet_batches(file, str(path))
            elif start == b"PK\x03\x04":
                yield from workbook_batches(file, str(path), request)
            elif start == _OLD_OFFICE:
                raise FlowbandError(
                    f"{path}: an old or a locked workbook. Save it as .xlsx or CSV."
                )
            else:
                blocks = text_blocks(file, str(path), request.options.get("encoding"))
                yield from _text_batches(blocks, str(path), request)
    except MemoryError:
        raise
    except _DAMAGE as error:
        if reason := getattr(error, "strerror", None):
            raise FlowbandError(f"{path}: cannot be read ({reason}).") from None
        detail = str(error).partition("\n")[0][:100]
        raise FlowbandError(f"{path}: damaged or cut short ({detail}). Copy it again.") from None


def _text_batches(blocks: Iterator[bytes], name: str, request: Request) -> Iterator[Batch]:
    first = next(blocks, b"")
    if not first.strip():
        return iter([Batch.remark(f"{name} is empty.")])
    if _SAVED_START.match(first):
        return iter(
            [Batch.remark(f"{name} is a model or a player that Flowband saved, not a log.")]
        )
    if _JSON_START.match(first):
        return json_batches(chain([first], blocks), name)
    return delimited_batches(chain([first], blocks), name, request)
