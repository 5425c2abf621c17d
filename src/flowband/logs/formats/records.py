"""JSON: an object on each line, a list of objects, or such a list in an envelope."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from flowband.core.errors import FlowbandError
from flowband.logs import limits
from flowband.logs.formats.batch import Batch
from flowband.logs.formats.nested import fields
from flowband.logs.table import Origin

Record = dict[str, Any]

_ENVELOPES = ("statements", "events", "data", "rows", "records", "results")
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")
_DECODER = json.JSONDecoder()
_LONGEST_TOKEN = 16


def json_batches(blocks: Iterator[bytes], file: str) -> Iterator[Batch]:
    count = 0
    for records, lines in _Scanner(file).scan(blocks):
        if _open(records[0]) != records[:1]:
            records = [each for record in records for each in _open(record)]
        if len(records) > lines[-1] - lines[0] + 1 or len(records) != len(lines):
            origin = Origin(file, "record", range(count + 1, count + 1 + len(records)))
        else:
            origin = Origin(file, "line", lines)
        count += len(records)
        yield Batch(origin, fields(records, file))


def _open(record: Record) -> list[Record]:
    """The records in an envelope, or else the record itself."""
    for key in record if len(record) == 1 else _ENVELOPES:
        inner = record.get(key)
        if isinstance(inner, list) and inner and all(isinstance(each, dict) for each in inner):
            return inner
    return [record]


class _Scanner:
    """Reads objects one after another, so that a long list never has to fit in memory."""

    def __init__(self, file: str) -> None:
        self.file, self.line, self.depth = file, 1, 0

    def scan(self, blocks: Iterator[bytes]) -> Iterator[tuple[list[Record], Any]]:
        """Runs of records, with the line on which each starts."""
        rest, retry_at = "", 0
        for block in chain(codecs.iterdecode(blocks, "utf-8"), [""]):
            rest += block
            limits.check(len(rest), limits.LARGEST_RECORD, "bytes in one JSON object", self.file)
            if block and len(rest) < retry_at:
                continue
            try:
                records, lines, rest = self._whole_lines(rest) or self._objects(rest, not block)
            except RecursionError:
                raise limits.too_deep(self.file) from None
            retry_at = 2 * len(rest)
            if records:
                yield records, lines
        if self.depth:
            raise FlowbandError(f"{self.file}: a JSON list is not closed. Is the file cut short?")

    def _whole_lines(self, text: str) -> tuple[list[Record], Any, str] | None:
        """The usual case, in one call: exactly one object on each line."""
        whole, _, rest = text.rpartition("\n")
        try:
            records = json.loads("[" + whole.replace("\n", ",") + "]")
        except ValueError:
            return None
        if len(records) != whole.count("\n") + 1 or set(map(type, records)) != {dict}:
            return None
        self.line += len(records)
        return records, range(self.line - len(records), self.line), rest

    def _objects(self, text: str, last: bool) -> tuple[list[Record], Any, str]:
        records, lines, at = [], [], 0
        while True:
            gap = _BETWEEN.match(text, at)[0]  # type: ignore[index]
            self.line, at = self.line + gap.count("\n"), at + len(gap)
            self.depth += gap.count("[") - gap.count("]")
            if self.depth > limits.DEEPEST_NESTING:
                raise limits.too_deep(self.file)
            if at == len(text) or not (found := self._object(text, at, last)):
                return records, np.array(lines), text[at:]
            records.append(found[0])
            lines.append(self.line)
            self.line, at = self.line + text.count("\n", at, found[1]), found[1]

    def _object(self, text: str, at: int, last: bool) -> tuple[Record, int] | None:
        """The object at `at` and its end, or None if it runs on into the next block."""
        line, problem = self.line, "Expecting an object"
        if text[at] == "{":
            try:
                return _DECODER.raw_decode(text, at)
            except json.JSONDecodeError as error:
                runs_on = error.pos >= len(text) - _LONGEST_TOKEN or "Unterminated" in error.msg
                if runs_on and not last:
                    return None
                line += text[at : error.pos].rstrip().count("\n")
                problem = error.msg.removesuffix(" at").removesuffix(" starting")
            except ValueError:
                problem = "A number is too long"
        raise FlowbandError(f"{self.file}, line {line}: not valid JSON ({problem}). Mend the line.")
