from collections import Counter

import pytest
from scipy import stats

from flowband.core.errors import FlowbandError
from flowband.core.groups import assign_group


def deal(groups, salt="spring", players=4000):
    return [assign_group(player, groups, salt=salt) for player in range(players)]


def test_assignments_never_change():
    # printf 'spring\0ada' | sha256sum begins 219bece84702: 0.13 of 2**48.
    hundred = [f"{number:02}" for number in range(100)]
    assert assign_group("ada", hundred, salt="spring") == "13"


def test_the_order_of_the_groups_and_the_type_of_the_id_do_not_matter():
    assert deal(["a", "b", "c"], players=200) == deal(["c", "a", "b"], players=200)
    assert deal(["a", "b"], players=50) == [
        assign_group(str(player), ["a", "b"], salt="spring") for player in range(50)
    ]


def test_groups_fill_by_weight_and_a_weight_of_zero_gets_nobody():
    counts = Counter(deal({"a": 3, "b": 1, "closed": 0}))
    assert set(counts) == {"a", "b"}
    assert stats.binomtest(counts["a"], 4000, 0.75).pvalue > 0.01


def test_another_salt_deals_afresh():
    table = stats.contingency.crosstab(deal(["a", "b"]), deal(["a", "b"], "autumn")).count
    assert stats.chi2_contingency(table).pvalue > 0.01


def test_widening_a_rollout_keeps_those_already_in_it():
    before, after = deal({"old": 9, "tuned": 1}), deal({"old": 5, "tuned": 5})
    assert ("tuned", "old") not in set(zip(before, after, strict=True))


@pytest.mark.parametrize(
    "groups", ["ab", [], ["a", "a"], {"a": -1, "b": 2}, {"a": 0}, {"a": float("nan")}, {"a", "b"}]
)
def test_bad_groups_are_refused(groups):
    with pytest.raises(FlowbandError):
        assign_group("ada", groups, salt="spring")
