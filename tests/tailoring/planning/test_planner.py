import itertools
import json

import numpy as np
import pytest

from flowband import Curve, FlowbandError
from flowband.core.plain import plain
from flowband.tailoring.planning import Campaign, Fixed, NoRepeat, Quota, RuleConflictError
from tests.tailoring.planning.problems import Pupil, challenge, random_pool
from tests.tailoring.planning.validator import keeps, plan_faults

POOL = random_pool(np.random.default_rng(0), 60)
RULES = [{"kind": "no_repeat"}, {"kind": "fixed", "of": {"tag": "boss"}, "at": -1}]
CAMPAIGN = {"challenges": POOL, "rules": RULES, "length": 10, "curve": [0.85, 0.5]}


@pytest.fixture(scope="module")
def first():
    return Pupil(POOL).plan(campaign=CAMPAIGN)


def test_with_nothing_new_a_plan_stays(first):
    assert (
        Pupil(POOL).plan(campaign=CAMPAIGN, previous=first, seed=9).challenges == first.challenges
    )


def test_replanning_keeps_what_was_played_and_reads_plain_data(first):
    stronger = Pupil(POOL, ability=1.5)
    stored = json.loads(json.dumps(plain(first)))
    plan = stronger.plan(campaign=CAMPAIGN, previous=stored, played=first.challenges[:4])
    assert plan == stronger.plan(campaign=CAMPAIGN, previous=first, played=first.challenges[:4])
    assert plan.challenges[:4] == first.challenges[:4]
    assert [step.played for step in plan.steps] == [True] * 4 + [False] * 6
    assert plan.steps[3].expected == first.steps[3].expected
    changed = [a != b for a, b in zip(plan.challenges, first.challenges, strict=True)]
    assert [step.changed for step in plan.steps] == changed
    assert any(changed)
    assert plan_faults(plan.challenges, CAMPAIGN) == []
    assert stronger.plan(campaign=CAMPAIGN, previous=plan).steps[3].played


def test_a_small_surprise_changes_less_than_planning_afresh_would(first):
    def changes(**options):
        plan = Pupil(POOL, ability=0.15).plan(campaign=CAMPAIGN, previous=first, **options)
        return sum(step.changed for step in plan.steps)

    assert changes(change_cost=1) == 0 < changes() < changes(change_cost=0)


@pytest.mark.parametrize("seed", range(5))
def test_replanning_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    pool, rule = random_pool(rng, 6), {"kind": "no_repeat", "within": 2}
    before = [pool[i] for i in rng.permutation(6)[:5]]
    pupil, ids = Pupil(pool), [each["id"] for each in before]
    plan = pupil.plan(0.7, rules=[rule], previous=ids, played=ids[:2], change_cost=0.1)
    least = min(
        pupil.cost(rest, Curve(0.7)) + 0.1 * sum(map(dict.__ne__, rest, before[2:]))
        for rest in itertools.product(pool, repeat=3)
        if keeps(rule, [*before[:2], *rest])
    )
    assert plan.exact
    assert plan.total == pytest.approx(least, abs=1e-5)


def test_a_finished_campaign_is_still_a_plan(first):
    plan = Pupil(POOL).plan(campaign=CAMPAIGN, previous=first, played=first.challenges)
    assert (plan.challenges, plan.cost, plan.gaps) == (first.challenges, 0, [])


def test_play_that_strays_from_the_rules_does_not_stop_the_game():
    rules = [NoRepeat(), Fixed("c5", at=-1)]
    retried = Pupil(POOL).plan(0.7, 5, rules=rules, played=["c1", "c1"])
    assert retried.notes == []
    assert len(set(retried.challenges)) == 4
    spoiled = Pupil(POOL).plan(0.7, 5, rules=rules, played=["c5"])
    assert "This plan breaks rule" in spoiled.notes[0]
    with pytest.raises(RuleConflictError):
        Pupil(POOL).plan(0.7, 5, rules=[*rules, Quota("c5", at_most=0)], played=["c1"])


def test_among_narrows_what_is_to_come_but_not_what_was_played():
    for campaign in (None, Campaign(POOL)):
        plan = Pupil(POOL).plan(0.7, 6, campaign=campaign, among=["c1", "c2"], played=["c9"])
        assert plan.challenges[0] == "c9"
        assert set(plan.challenges[1:]) <= {"c1", "c2"}


def test_within_the_band_fresh_challenges_come_first():
    plan = Pupil(POOL).plan(Curve(0.7, tolerance=0.15), 8)
    assert (plan.cost, plan.exact, len(set(plan.challenges))) == (0, True, 8)


def test_gaps_say_where_and_what_is_missing():
    pupil = Pupil([challenge("easy", -1.4), challenge("hard", 0.85)], rate=0)
    plan = pupil.plan([0.99, 0.95, 0.8, 0.55, 0.3, 0.1, 0.3], 7, rules=[Fixed("easy", at=-1)])
    assert [(gap.first, gap.last, gap.cause) for gap in plan.gaps] == [
        (0, 1, "all below"),
        (3, 3, "none near"),
        (5, 5, "all above"),
        (6, 6, "rules"),
    ]
    assert plan.gaps[0].message == (
        "Steps 1 to 2: the curve asks for 95% to 99%, but nothing in the pool goes above 'easy', "
        "at 80.2%. Add easier challenges with a chance of winning near 95% to 99% for this player."
    )
    assert "Add harder challenges" in plan.gaps[2].message
    assert "'hard', at 29.9%, is kept out by rule 1" in plan.gaps[3].message


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"curve": 0.7}, "needs a length"),
        ({"length": 3}, "needs a curve"),
        ({"curve": 0.7, "length": 0}, "from 1 to 500"),
        ({"curve": [70, 50], "length": 3}, "from 0 to 1"),
        ({"campaign": "campaign.toml"}, "Campaign.load"),
        ({"campaign": CAMPAIGN, "budjet": 1}, "Did you mean 'budget'"),
        ({"campaign": CAMPAIGN, "among": ["c99"]}, "among: unknown challenge"),
        ({"campaign": CAMPAIGN, "played": ["c99"]}, "played: unknown challenge"),
        ({"campaign": CAMPAIGN, "played": 3}, "must list"),
        ({"campaign": CAMPAIGN, "played": ["c1"] * 11}, "11 challenges, for 10 steps"),
        ({"campaign": CAMPAIGN, "previous": {"steps": []}}, "must be a plan"),
        ({"campaign": CAMPAIGN, "mode": "parallel"}, "no story was named"),
        ({"campaign": CAMPAIGN, "story": "training", "weight": 2}, "from 0 .all fit. to 1"),
        ({"campaign": CAMPAIGN, "story": "fantasy"}, "no scene can stage 'c0'"),
    ],
)
def test_bad_requests_are_refused(arguments, words):
    with pytest.raises(FlowbandError, match=words):
        Pupil(POOL).plan(**arguments)
