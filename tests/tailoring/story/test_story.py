import copy
import json
import tomllib
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flowband import Curve, FlowbandError
from flowband.core.plain import plain
from flowband.tailoring.planning import RuleConflictError
from flowband.tailoring.story import SHIPPED, Domain
from tests.tailoring.planning.problems import ELEMENTS, Pupil, challenge, random_pool, random_rule
from tests.tailoring.planning.validator import plan_faults, story_faults

FOLDER = files("flowband.tailoring.story") / "domains"
TABLES = {name: tomllib.loads((FOLDER / f"{name}.toml").read_text("utf-8")) for name in SHIPPED}
POOL = random_pool(np.random.default_rng(0), 48, ELEMENTS)
for each in POOL[::5]:
    each["tags"].append("exam")
CAMPAIGN = {"challenges": POOL, "length": 8, "curve": "climax", "rules": [{"kind": "no_repeat"}]}

# A siege can be lifted only by a battle of fire, and only once the gate has been held.
SIEGE = {
    "name": "Siege",
    "start": "calm",
    "events": {
        "besiege": {"requires": "calm", "removes": "calm", "opens": "siege", "text": "A siege."},
        "hold": {"stages": {"skill": "ice"}, "serves": "siege", "adds": "held", "text": "Hold."},
        "lift": {"stages": {"skill": "fire"}, "closes": "siege", "requires": "held", "text": "Go."},
    },
}
SIEGE_POOL = [challenge("frost", -1, "ice"), challenge("flame", 0.5, "fire")]


def faults(plan, domain, pool=POOL):
    by_id = {each["id"]: each for each in pool}
    return story_faults(plain(plan.story)["beats"], [by_id[c] for c in plan.challenges], domain)


@settings(max_examples=24)
@given(st.integers(0, 2**32), st.sampled_from(SHIPPED), st.booleans(), st.integers(1, 12))
def test_the_validator_accepts_every_story_and_its_retelling(seed, name, parallel, length):
    rng = np.random.default_rng(seed)
    rules = [random_rule(rng, POOL, length) for _ in range(2)]
    campaign = {"challenges": POOL, "length": length, "rules": rules, "story": name}
    options = {"mode": "parallel" if parallel else "pipelined", "weight": rng.random()}
    options |= {"campaign": campaign, "seed": seed, "budget": 30_000}
    try:
        plan = Pupil(POOL).plan(Curve(rng.uniform(0.3, 0.9, 3)), **options)
    except RuleConflictError:
        return
    played = int(rng.integers(length + 1))
    stored = json.loads(json.dumps(plain(plan)))
    again = Pupil(POOL, 1.0).plan(previous=stored, played=plan.challenges[:played], **options)
    for each in (plan, again):
        assert plan_faults(each.challenges, campaign) + faults(each, TABLES[name]) == []
    assert again.story.paragraphs()[:played] == plan.story.paragraphs()[:played]


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_domain_can_tell_any_sequence(name):
    rng = np.random.default_rng(1)
    special = [each for each in POOL if {"boss", "exam"} & set(each["tags"])]
    for sequence in (
        rng.choice(POOL, 40),
        rng.choice(special, 12),
        [special[0]] * 6,
        [POOL[1]] * 9,
    ):
        played = [each["id"] for each in sequence]
        plan = Pupil(POOL).plan(
            0.7, len(played), campaign={"challenges": POOL}, played=played, story=name
        )
        assert faults(plan, TABLES[name]) == []


@pytest.fixture(scope="module")
def quest():
    return Pupil(POOL).plan(campaign=CAMPAIGN, story="fantasy")


def test_the_validator_rejects_planted_faults(quest):
    beats = plain(quest.story)["beats"]
    sequence = [next(each for each in POOL if each["id"] == c) for c in quest.challenges]

    def complaints(beats, sequence=sequence):
        return " ".join(story_faults(beats, sequence, TABLES["fantasy"]))

    assert complaints(beats) == ""
    for place in range(len(beats)):
        assert complaints(beats[:place] + beats[place + 1 :])
    assert "leaves 'keep Alder Ford" in complaints(beats[:-1])
    assert "wrong challenge" in complaints(beats, sequence[::-1])
    scene = next(place for place, beat in enumerate(beats) if beat["challenge"])
    unmotivated = copy.deepcopy(beats)
    unmotivated[scene]["motivated_by"] = []
    assert "not motivated" in complaints(unmotivated)


def test_pipelined_keeps_the_challenges_and_parallel_does_better_in_all(quest):
    assert quest.challenges == Pupil(POOL).plan(campaign=CAMPAIGN).challenges
    joint = Pupil(POOL).plan(campaign=CAMPAIGN, story="fantasy", mode="parallel")
    assert joint.total < quest.total
    assert joint.story.cost < quest.story.cost
    assert not joint.exact


def test_the_weight_trades_fit_for_story():
    fit, story = (
        Pupil(POOL).plan(campaign=CAMPAIGN, story="fantasy", mode="parallel", weight=weight)
        for weight in (0, 1)
    )
    assert fit.cost < story.cost
    assert fit.story.cost > story.story.cost


def test_parallel_finds_a_story_where_pipelined_has_none():
    options = {"story": Domain.from_dict(SIEGE), "campaign": {"challenges": SIEGE_POOL}}
    with pytest.raises(FlowbandError, match=r'lead to step 1, .* use mode "parallel"'):
        Pupil(SIEGE_POOL).plan(0.8, 3, **options)
    plan = Pupil(SIEGE_POOL).plan(0.8, 3, mode="parallel", **options)
    assert plan.challenges == ["frost", "frost", "flame"]
    assert plan.story.text() == "A siege. Hold.\n\nHold.\n\nGo."
    assert faults(plan, SIEGE, SIEGE_POOL) == []


def test_a_domain_with_hundreds_of_scenes_for_one_challenge_is_told():
    feud = {"roles": {"a": "character", "b": "character"}, "text": "{a} and {b}."}
    domain = {
        "characters": {f"knight{n}": "a knight" for n in range(20)},
        "events": {
            "insult": {**feud, "opens": "feud {a} {b}"},
            "duel": {**feud, "closes": "feud {a} {b}", "stages": {}},
        },
    }
    plan = Pupil(POOL).plan(0.7, 5, story=Domain.from_dict(domain), budget=1000)
    assert faults(plan, domain) == []
    assert len({str(beat.roles) for beat in plan.story.beats}) == 5


def test_with_nothing_new_the_story_stays(quest):
    again = Pupil(POOL).plan(campaign=CAMPAIGN, previous=quest, seed=5)
    assert again.story == quest.story


def test_a_plan_stored_by_the_first_release_is_replanned():
    stored = json.loads((Path(__file__).parents[2] / "fixtures/stored/plan-1.json").read_text())
    plan = Pupil(POOL).plan(campaign=CAMPAIGN, previous=stored)
    assert plan.challenges[:2] == stored["challenges"][:2]
    assert [step.played for step in plan.steps] == [True, True, False]
    told = [beat["event"] for beat in stored["story"]["beats"] if beat["step"] < 2]
    assert [beat.event for beat in plan.story.beats if beat.step < 2] == told


def test_play_that_strays_is_retold_from_there(quest):
    stray = next(
        e["id"]
        for e in POOL
        if e["skill"] != quest.steps[2].skill and e["id"] not in quest.challenges
    )
    plan = Pupil(POOL).plan(
        campaign=CAMPAIGN, previous=quest, played=[*quest.challenges[:2], stray]
    )
    assert plan.story.paragraphs()[:2] == quest.story.paragraphs()[:2]
    assert faults(plan, TABLES["fantasy"]) == []


def test_text_takes_names_capitals_and_parameters_and_leaves_braces_in_them_alone():
    domain = {
        "characters": {"imp": {"name": "the {imp}", "den": "cave"}},
        "places": {"cave": "a cave"},
        "events": {
            "taunt": {
                "roles": {"foe": "character"},
                "opens": "beat {foe}",
                "text": "{Foe} taunts.",
            },
            "fight": {
                "roles": {"foe": "character"},
                "stages": {},
                "closes": "beat {foe}",
                "text": "{challenge.count} wait in {foe.den}.",
            },
        },
    }
    pool = [{**SIEGE_POOL[0], "parameters": {"count": 3}}]
    story = Pupil(pool).plan(0.7, 1, campaign={"challenges": pool, "story": domain}).story
    assert story.text() == "The {imp} taunts. 3 wait in a cave."
    assert (story.beats[1].closes, story.beats[1].motivated_by) == (["beat the {imp}"], [0])


@pytest.mark.parametrize(
    ("event", "change", "words"),
    [
        ("lift", {"requires": "hled"}, "events.lift: unknown fact 'hled'. Did you mean 'held'"),
        ("hold", {"serves": "seige"}, "unknown thread 'seige'"),
        ("hold", {"serves": []}, "needs a motive"),
        ("hold", {"text": "{foe}"}, "events.hold: unknown blank 'foe'"),
        ("hold", {"roles": {"foe": "ogre"}}, "unknown kind of role"),
        ("hold", {"cots": 2}, "Did you mean 'cost'"),
        ("hold", {"requires": "he*"}, "only in removes"),
        ("besiege", {"opens": ["siege", "feud"]}, "a thread that no event closes"),
    ],
)
def test_mistakes_in_a_domain_are_refused_by_name(event, change, words):
    domain = copy.deepcopy(SIEGE)
    domain["events"][event] |= change
    with pytest.raises(FlowbandError, match=words):
        Pupil(SIEGE_POOL).plan(0.7, 2, story=Domain.from_dict(domain))
