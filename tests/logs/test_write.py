import csv
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowband import FlowbandError
from flowband.logs import read_log, write_log
from tests.logs.helpers import texts


def test_no_cell_is_a_formula(tmp_path):
    names = ["=1+1", "+cmd", "-x", "@SUM(A1)", "\t=1", "'=1"]
    write_log(tmp_path / "log.csv", {"=name": names, "x": np.full(6, -1.5)})
    with (tmp_path / "log.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    assert all(row[0].startswith("'") for row in rows)
    assert rows[1][1] == "-1.5"
    assert texts(read_log(tmp_path / "log.csv", ["=name"]), "=name") == [n.strip() for n in names]


@given(
    st.lists(
        st.tuples(
            st.text("ab'=-\",;\n\t é{", min_size=1)
            .map(str.strip)
            .filter(lambda s: s not in ("", '""')),
            st.floats(-1e90, 1e90) | st.just(math.nan),
        ),
        min_size=1,
    )
)
def test_a_log_reads_back_the_same(tmp_path_factory, rows):
    names, values = zip(*rows, strict=True)
    path = tmp_path_factory.getbasetemp() / "round trip.csv"
    write_log(path, {"name": names, "value": values})
    log = read_log(path, ["name", "value"])
    assert texts(log, "name") == list(names)
    np.testing.assert_array_equal(log.numbers("value"), values)


def test_a_failure_leaves_the_earlier_file(tmp_path):
    class Interrupting:
        def __str__(self):
            raise KeyboardInterrupt

    write_log(path := tmp_path / "log.csv", {"x": [1]})
    with pytest.raises(KeyboardInterrupt):
        write_log(path, {"x": [2, Interrupting()]})
    with pytest.raises(FlowbandError, match="differ in length"):
        write_log(path, {"x": [1], "y": []})
    assert [each.read_text() for each in tmp_path.iterdir()] == ["x\n1\n"]
