"""The envelope around everything that Flowband stores: JSON with a kind, a version and a checksum.

The checksum covers the body's values, so a file survives reformatting but not damage.
"""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flowband.core.errors import FlowbandError, quote
from flowband.core.files import PathLike, read_text

LARGEST_MODEL = 256 * 2**20
LARGEST_SAVE = 16 * 2**20
_MODELS_COME_FROM = " A model belongs here: the .json file that `flowband fit` writes."

Body = dict[str, Any]
Migration = Callable[[Body], Body]


def fingerprint(body: Mapping[str, Any]) -> str:
    """A short digest of JSON data, the same however the data were ordered or spaced."""
    # Many JSON writers spell 3.0 as 3, so every number is read back as a float first.
    values = json.loads(json.dumps(body), parse_int=float)
    return f"{zlib.crc32(json.dumps(values, sort_keys=True).encode()):08x}"


def seal(kind: str, version: int, body: Mapping[str, Any]) -> str:
    """The text to store for `body`."""
    envelope = {"flowband": kind, "format": version, "check": fingerprint(body), "body": body}
    return json.dumps(envelope, separators=(",", ":"), allow_nan=False)


@contextmanager
def unseal(
    text: object,
    kind: str,
    version: int,
    where: str,
    limit: int = LARGEST_MODEL,
    migrations: Mapping[int, Migration] | None = None,
) -> Iterator[Body]:
    """Yield the body of a stored document of this kind, in the format `version`.

    `migrations[n]` turns a body of format n into one of format n + 1. Build the object inside the
    block: a missing or misshapen field there is reported as damage.
    """
    steps = migrations or {}
    envelope = envelope_of(text, [kind], [*steps, version], where, limit)
    with reporting_damage(where):
        body = checked_body(envelope)
        for earlier in range(int(envelope["format"]), version):
            body = steps[earlier](body)
        yield body


def envelope_of(
    text: object, kinds: Sequence[str], formats: Sequence[int], where: str, limit: int
) -> Body:
    """A document of one of these kinds and formats, with its checksum still to be checked."""
    if isinstance(text, str | bytes) and len(text) > limit:
        raise FlowbandError(f"{where}: larger than the limit of {limit // 2**20} MB.")
    envelope = _envelope(text, where, _MODELS_COME_FROM * kinds[0].endswith("model"))
    if envelope["flowband"] not in kinds:
        raise FlowbandError(f"{where}: holds a {quote(envelope['flowband'])}, not a {kinds[0]!r}.")
    if envelope.get("format") not in formats:
        raise FlowbandError(
            f"{where}: has format {quote(envelope.get('format'))}, and this Flowband reads "
            f"format {max(formats)}. Upgrade Flowband."
        )
    return envelope


def checked_body(envelope: Body) -> Body:
    body: Body = envelope["body"]
    if envelope["check"] != fingerprint(body):
        raise ValueError("its checksum does not match")
    return body


@contextmanager
def reporting_damage(where: str) -> Iterator[None]:
    try:
        yield
    except FlowbandError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise FlowbandError(f"{where}: damaged ({error}). Use an earlier copy.") from None


def is_description(path: PathLike) -> bool:
    """A `game.toml` or a GODMODE file, as against a stored document."""
    return Path(path).suffix.lower() in (".toml", ".txt")


def kind_of(path: PathLike) -> str:
    """The kind of the model stored at `path`."""
    return kind_in(read_text(path, LARGEST_MODEL), str(path))


def kind_in(text: str, where: str) -> str:
    return str(_envelope(text, where, _MODELS_COME_FROM)["flowband"])


def _envelope(text: object, where: str, advice: str) -> Body:
    if not isinstance(text, str | bytes):
        raise FlowbandError(f"{where}: expected the text that save() gave, not {quote(text)}.")
    try:
        envelope = json.loads(text)
    except (ValueError, RecursionError) as error:
        why = "it is not JSON" if getattr(error, "pos", None) == 0 else error
        raise FlowbandError(
            f"{where}: damaged, or not saved by Flowband ({why}).{advice}"
        ) from None
    if not isinstance(envelope, dict) or "flowband" not in envelope:
        raise FlowbandError(f"{where}: JSON, but not saved by Flowband.{advice}")
    return envelope
