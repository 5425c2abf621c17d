"""Files beyond a limit are refused before they cost much memory."""

import gzip
import io
import json
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from flowband import FlowbandError
from flowband.logs import limits
from tests.logs.helpers import ROLES, plays, saved

HEADER = b"player,challenge,outcome\n"
SHEET = "xl/worksheets/sheet1.xml"
STRINGS = "xl/sharedStrings.xml"

CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (600 * 2**20,) * 2)
from flowband import FlowbandError
from flowband.logs import read_log
messages = []
for path in sys.argv[1:]:
    try:
        messages.append(repr(read_log(path, ["player", "challenge", "outcome"])))
    except FlowbandError as error:
        messages.append(str(error))
print(json.dumps(messages))
"""


def workbook(rows=b"", strings=b""):
    book = openpyxl.Workbook()
    book.active.append(ROLES)
    book.save(original := io.BytesIO())
    with (
        zipfile.ZipFile(original) as old,
        zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
    ):
        parts = {name: old.read(name) for name in old.namelist()}
        parts[SHEET] = parts[SHEET].replace(b"</sheetData>", rows + b"</sheetData>")
        parts[STRINGS] = strings or parts.get(STRINGS, b"<sst/>")
        for name, content in parts.items():
            new.writestr(name, content)
    return out.getvalue()


def one_long_text_in_parquet():
    cells = pa.DictionaryArray.from_arrays(np.zeros(60_000, np.int32), ["x" * 10**6])
    parquet.write_table(pa.table({"player": cells}), out := io.BytesIO(), store_schema=False)
    return out.getvalue()


def one_long_text_in_a_list():
    cells = pa.DictionaryArray.from_arrays(np.zeros(60_000, np.int32), ["x" * 10**5])
    lists = pa.ListArray.from_arrays(np.arange(60_001, dtype=np.int32), cells)
    parquet.write_table(pa.table({"player": lists}), out := io.BytesIO(), store_schema=False)
    return out.getvalue()


BOMBS = {
    "gzip of rows": (
        lambda: gzip.compress(HEADER) + gzip.compress(b"a,b,1\n" * 10**6) * 900,
        "200 times",
    ),
    "gzip of one line": (lambda: gzip.compress(b"a" * 10**7) * 500, "limit"),
    "one endless line": (lambda: HEADER + b"a" * 40 * limits.MB, "16 MB in a line"),
    "an endless quote": (lambda: HEADER + b'"' + b"a,b,1\n" * 7 * limits.MB, "line 2: a quote"),
    "columns": (lambda: b"a;" * 10**6, "5,000 columns"),
    "empty lines under a wide header": (
        lambda: HEADER[:-1] + b"".join(b",c%d" % n for n in range(4000)) + b"\n" * 10**6,
        "empty cells",
    ),
    "nested lists": (lambda: b'{"player":' + b"[" * 10**6, "nested beyond"),
    "nested objects": (lambda: b'{"a":' * 40 + b"1" + b"}" * 40, "nested beyond"),
    "nesting in a cell": (
        lambda: HEADER + b"a,b,[{" + b'"a":' + b"[" * 10**5 + b"\n",
        "nested beyond",
    ),
    "a key for each record": (
        lambda: b"".join(b'{"k%d":1}\n' % n for n in range(10**5)),
        "columns",
    ),
    "a huge number": (lambda: b'{"player":' + b"9" * 10**6 + b"}", "too long"),
    "a far cell": (
        lambda: workbook(b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'),
        "cells",
    ),
    "a far cell with no address": (
        lambda: workbook(b'<row r="1048576">' + b"<c><v>1</v></c>" * 9000 + b"</row>"),
        "cells",
    ),
    "a swollen sheet": (lambda: workbook(b" " * 30 * limits.MB), "200 times"),
    "one long text in many cells": (
        lambda: workbook(
            b'<row><c t="s"><v>0</v></c></row>' * 10**4,
            b"<sst><si><t>" + b"x" * 10**6 + b"</t></si></sst>",
        ),
        "512 MB",
    ),
    "texts that are only claimed": (
        lambda: workbook(strings=b'<sst uniqueCount="99999999999"/>'),
        "texts",
    ),
    "one long text in Parquet": (one_long_text_in_parquet, "256 MB"),
    "one long text in a Parquet list": (one_long_text_in_a_list, "256 MB"),
}


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bombs")
    paths = [saved(folder, make(), str(n)) for n, (make, _) in enumerate(BOMBS.values())]
    output = subprocess.check_output([sys.executable, "-c", CAPPED, *paths])
    for path in paths:
        path.unlink()
    return dict(zip(BOMBS, json.loads(output), strict=True))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
@pytest.mark.parametrize("bomb", BOMBS)
def test_a_bomb_is_refused_under_a_cap_on_memory(bomb, messages):
    assert BOMBS[bomb][1] in messages[bomb]


@pytest.mark.parametrize("limit", ["MOST_ROWS", "MOST_FILES", "LARGEST_FILE", "LARGEST_KEPT"])
def test_limits_hold_across_a_folder(limit, tmp_path, monkeypatch):
    for day in "123":
        saved(tmp_path, HEADER + b"a,b,1\n", f"{day}.csv")
    assert len(plays(tmp_path)) == 3
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(FlowbandError, match="beyond the limit"):
        plays(tmp_path)
