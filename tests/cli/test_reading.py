import argparse

import pytest

from flowband import FlowbandError
from flowband.cli.reading import add_reading_options, reading_options


def options(line):
    add_reading_options(parser := argparse.ArgumentParser())
    return reading_options(parser.parse_args(line.split()))


def test_only_what_was_given_is_passed_on():
    assert options("") == {}
    assert options("--player id --order a --order b --column hits=data.hits --where x>1") == {
        "player": "id",
        "order": ["a", "b"],
        "columns": {"hits": "data.hits"},
        "where": ["x>1"],
    }


def test_a_column_needs_its_name():
    with pytest.raises(FlowbandError, match="NAME=COLUMN"):
        options("--column data.hits")
