"""A file gives the same log however it was saved."""

import numpy as np
import pytest

from benchmarks.resaving import WAYS, Sheet, reads_the_same, same
from tests.logs.helpers import saved


def sample():
    random = np.random.default_rng(0)
    rows = [
        [
            str(random.integers(1, 12)),
            random.choice(["Forêt", "Cave, deep", 'The "Pit"', "7"]),
            str(random.integers(2)),
            str(round(random.normal(1000, 900), 2)) if row % 9 else "",
            str(random.integers(5000)),
            str(1_715_000_000 + row // 2 * 40_000),
        ]
        for row in range(90)
    ]
    header = ["who", "level", "won", "damage", "score", "at"]
    return Sheet(header, rows, "who", ["level"], ["won", "damage", "score"], time="at")


@pytest.mark.parametrize("way", WAYS)
def test_each_way_gives_the_clean_log(way, tmp_path):
    sheet = sample()
    clean = sheet.read(saved(tmp_path, sheet.text()))
    assert clean.numbers("score").sum() == sum(map(int, sheet.column("score")))
    assert reads_the_same(sheet, clean, way, tmp_path)


@pytest.mark.parametrize("column", ["who", "level", "damage", "at"])
def test_the_comparison_notices_a_difference(column, tmp_path):
    sheet = sample()
    clean = sheet.read(saved(tmp_path, sheet.text()))
    other = sheet.read(
        saved(
            tmp_path,
            sheet.changing([column], "1{}".format if column != "damage" else "{}1".format).text(),
        )
    )
    assert not same(sheet, clean, other)
