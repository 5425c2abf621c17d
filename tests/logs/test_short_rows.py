import numpy as np
import pytest

from flowband import FlowbandError
from flowband.logs import read_log

HEADER = "player,level,score,fun\n"


def read(tmp_path, text):
    (tmp_path / "log.csv").write_bytes(text.encode())
    return read_log(tmp_path / "log.csv", ["player", "level", "score", "fun"])


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("last", ["", "\n"])
def test_cells_left_off_the_end_of_a_row_are_empty(tmp_path, ending, last):
    text = HEADER + 'a,cave,1\na,"x, y",2,7\na,"x, y"\n\na,cave,4,8\na,cave,5' + last
    log = read(tmp_path, text.replace("\n", ending))
    np.testing.assert_equal(log.numbers("score"), [1, 2, np.nan, 4, 5])
    np.testing.assert_equal(log.numbers("fun"), [np.nan, 7, np.nan, 8, np.nan])
    assert log.labels("level").names == ["cave", "x, y"]
    assert log.place(4).endswith("line 7")
    assert "3 rows with fewer cells than the header (first line 2)" in " ".join(log.notes)


@pytest.mark.parametrize("row", ["a,2,7\n", "a,cave,deep\n", "a,cave,1"])
def test_a_row_whose_cells_slid_or_were_cut_off_is_refused(tmp_path, row):
    with pytest.raises(FlowbandError, match="line 3: has 3 cells"):
        read(tmp_path, HEADER + "a,cave,1,6\n" + row)
