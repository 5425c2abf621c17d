"""The validator can fail: each rule, with a sequence that keeps it and one that does not."""

import pytest

from tests.tailoring.planning.problems import challenge
from tests.tailoring.planning.validator import plan_faults

POOL = [
    challenge("a", 0, "x"),
    challenge("b", 0, "x"),
    challenge("c", 0, "y"),
    challenge("B", 0, "y", ["boss"]),
    challenge("r", 0, "z", ["rest"]),
]


@pytest.mark.parametrize(
    ("rule", "kept", "broken"),
    [
        ({"kind": "prerequisite", "of": "B", "needs": ["a", "b"]}, "abBc", "aaBb"),
        ({"kind": "prerequisite", "of": "B", "needs": {"skill": "x"}, "count": 2}, "aaBc", "acBa"),
        ({"kind": "fixed", "of": "B", "at": -1}, "BaaB", "aaBa"),
        ({"kind": "fixed", "of": "B", "at": 4, "only": True}, "aaaB", "BaaB"),
        ({"kind": "window", "of": "B", "first": 2, "last": -2}, "aBBa", "aaaB"),
        ({"kind": "no_repeat"}, "abcB", "abca"),
        ({"kind": "no_repeat", "within": 2}, "abca", "abac"),
        ({"kind": "no_repeat", "within": 1, "by": "skill"}, "acbB", "abcr"),
        ({"kind": "quota", "of": {"skill": "x"}, "at_least": 2}, "acbc", "accc"),
        ({"kind": "quota", "of": {"tag": "boss"}, "at_most": 1}, "aBaa", "aBaB"),
        ({"kind": "spacing", "of": "B", "apart": 2}, "BaaB", "BaBa"),
        ({"kind": "spacing", "of": "c", "every": 3}, "acaa", "caaa"),
        ({"kind": "rest", "of": "r", "after": {"tag": "boss"}}, "BraB", "Barr"),
        ({"kind": "rest", "of": {"tag": "rest"}, "run": 2}, "abra", "abcr"),
    ],
)
def test_a_planted_violation_is_rejected(rule, kept, broken):
    campaign = {"challenges": POOL, "rules": [rule], "length": 4}
    assert plan_faults(list(kept), campaign) == []
    assert plan_faults(list(broken), campaign) == [f"breaks {rule}"]


@pytest.mark.parametrize("sequence", ["abc", "abcq"])
def test_a_short_plan_or_a_stranger_is_rejected(sequence):
    assert plan_faults(list(sequence), {"challenges": POOL, "length": 4})
