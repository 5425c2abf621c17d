import json

import pytest

from flowband import FlowbandError
from flowband.tailoring.planning import Campaign, Challenge, Fixed, NoRepeat, Select, Template

FILE = """
length = 4
curve = { shape = "ramp", tolerance = 0.02 }
story = "training"
challenges = [7, { id = "boss", skill = ["fire", "ice"], tags = "boss" }]

[[templates]]
id = "{count} {element} imps"
skill = "{element}"
tags = ["pack of {count}"]
features = { enemies = "{count}", "is {element}" = 1 }
parameters = { count = [1, 3], element = ["fire", "ice"] }

[[templates]]
id = "escort of {count}"
parameters = { count = [0, 2] }
parts = ["boss", { id = "7", times = "{count}" }]

[[rules]]
kind = "fixed"
of = { tag = "boss" }
at = -1
"""


@pytest.fixture
def campaign(tmp_path):
    (tmp_path / "campaign.toml").write_text(FILE)
    return Campaign.load(tmp_path / "campaign.toml")


def test_templates_make_a_challenge_for_each_combination(campaign):
    assert len(campaign.pool) == 8
    assert campaign.challenge("3 ice imps") == Challenge(
        "3 ice imps",
        "ice",
        ["pack of 3"],
        {"enemies": 3, "is ice": 1},
        {"count": 3, "element": "ice"},
    )
    assert [part.id for part in campaign.challenge("escort of 2").parts] == ["boss", "7", "7"]
    assert campaign.challenge(7).id == "7"
    assert campaign.pool.matching(Select(skill="ice")).sum() == 3


def test_the_file_python_and_plain_data_agree(campaign):
    assert campaign.rules == (Fixed(Select(tag="boss"), at=-1),)
    again = Campaign.from_dict(json.loads(json.dumps(campaign.to_dict())))
    assert list(again.pool) == list(campaign.pool)
    assert (again.rules, again.curve, again.story) == (
        campaign.rules,
        campaign.curve,
        campaign.story,
    )


def test_a_sample_of_a_vast_template_is_the_same_every_time():
    names = "abcdefghijkl"
    template = Template(
        "".join(f"{{{n}}}" for n in names), dict.fromkeys(names, range(10)), sample=3
    )
    assert [each.id for each in template.challenges()] == [
        "276299893786",
        "414699482850",
        "874254734595",
    ]


def test_a_conflict_is_told_in_the_designers_words():
    rules = [NoRepeat(within=1), Fixed("a", at=1), Fixed("b", at=3), Fixed("a", at=2)]
    with pytest.raises(FlowbandError) as refusal:
        Campaign(["a", "b"], rules=rules, length=4)
    assert str(refusal.value).splitlines()[:4] == [
        "These rules cannot all hold in a plan of 4 steps:",
        "  rule 1 (no challenge repeats within 1 step)",
        "  rule 2 ('a' at step 1)",
        "  rule 4 ('a' at step 2)",
    ]


def rule(**table):
    return {"challenges": ["a", {"id": "b", "tags": ["boss"]}], "length": 3, "rules": [table]}


def template(**table):
    return {"templates": [{"id": "t{n}", "parameters": {"n": [1, 2]}, **table}]}


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({"lenght": 3}, "Did you mean 'length'"),
        ({"pool": []}, "unknown key 'pool'"),
        ({"length": 10**6}, "from 1 to 500"),
        ({"format": 2}, "Upgrade"),
        ({"challenges": ["a", "a"]}, "'a' stands 2 times"),
        ({"challenges": [{"id": "a", "features": {"x": "big"}}]}, "challenge 1: features.x"),
        ({"challenges": [{"id": "a", "parts": [{"id": "b", "parts": ["c"]}]}]}, "of its own"),
        ({"story": "other.toml"}, "unknown story"),
        (rule(kind="quotas"), "rule 1: .*Did you mean 'quota'"),
        (rule(of="a"), "kind is missing"),
        (rule(kind="quota", of="a"), "needs at_least"),
        (rule(kind="quota", of={"tag": "bos"}, at_most=1), "rule 1: .*Did you mean 'boss'"),
        (rule(kind="quota", of=[], at_most=1), "lists no challenge"),
        (rule(kind="quota", of={"id": "a", "tag": "boss"}, at_most=1), "holds no"),
        (rule(kind="fixed", of="a", at=0), "first step is 1"),
        (rule(kind="fixed", of="a", at=4), "outside a plan of 3"),
        (rule(kind="no_repeat", by="skill"), "'a' has no skill"),
        (template(id="t"), "template 1: id must hold {n}"),
        (template(skill="{n.__class__}"), "unknown blank"),
        (template(parameters={"n": []}), "lists no value"),
        (template(id="{n}{m}", parameters={"n": range(999), "m": range(999)}), "Set sample"),
    ],
)
def test_mistakes_are_refused_with_their_place(data, words):
    with pytest.raises(FlowbandError, match=words):
        Campaign.from_dict(data)
