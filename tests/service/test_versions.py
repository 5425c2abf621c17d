"""Versions over HTTP: every process follows the database, and games fetch the one in service."""

import pytest

from flowband import CausalModel, FlowbandError
from flowband.export import export_model
from tests.service.calls import ADA, ARENA, KEY, PUZZLES, bearer, post
from tests.service.models import GAME, write_game
from tests.service.processes import eventually


def aim_at(http, arena, target):
    write_game(arena, GAME.replace("value = 2", f"value = {target}"))
    return post(http, f"{ARENA}/reload")["version"]


def target(http):
    return post(http, f"{ADA}/adjust")["decision"]["target"]


def test_a_pin_holds_in_every_process_and_through_restarts_and_new_files(
    start, db, arena, tmp_path
):
    one, other = start(db), start(db)
    assert [aim_at(one, arena, each) for each in (3, 3, 4)] == [2, 2, 3]
    assert post(one, f"{ARENA}/pin", version=2)["pinned"]
    assert target(one) == 3
    eventually(lambda: target(other) == 3)
    assert aim_at(other, arena, 5) == 2
    assert target(start(db)) == 3
    assert one.post(f"{ARENA}/refit").status_code == 409
    assert one.post(f"{ARENA}/pin", json={"version": 9}).status_code == 404

    page = one.get(f"{ARENA}/versions?limit=3").json()
    assert (page["version"], page["waiting"], page["next"]) == (2, 4, 2)
    assert [each["number"] for each in page["versions"]] == [4, 3, 2]
    (tmp_path / "third.json").write_bytes(one.get(f"{ARENA}/versions/3").content)
    assert CausalModel.load(tmp_path / "third.json").game.target.value == 4

    post(other, f"{ARENA}/pin", version=None)
    eventually(lambda: target(one) == 5)
    assert one.get(ADA).json()["settings"]


def test_both_kinds_run_compiled(start):
    served = start().app.state.service.registry.models.values()
    assert [each.start(None).model.compiled for each in served] == [True, True]


def test_the_data_are_the_exports_and_are_sent_only_when_they_have_changed(start, arena, puzzles):
    http = start()
    assert http.get(f"{PUZZLES}/data").text == export_model(puzzles, "data").source
    first = http.get(f"{ARENA}/data")
    assert first.text == export_model(arena, "data").source
    tag = first.headers["ETag"]
    for held in (tag, f'"other", W/{tag}'):
        again = http.get(f"{ARENA}/data", headers={"If-None-Match": held})
        assert (again.status_code, again.content, again.headers["ETag"]) == (304, b"", tag)
    aim_at(http, arena, 5)
    changed = http.get(f"{ARENA}/data", headers={"If-None-Match": tag})
    assert (changed.status_code, changed.text) == (200, export_model(arena, "data").source)


def test_the_data_keep_the_campaign_that_a_game_was_exported_with(start, puzzles, tmp_path):
    campaign = tmp_path / "campaign.toml"
    campaign.write_text("length = 3\ncurve = 0.6\n")
    data = start(campaigns={"puzzles": campaign}).get(f"{PUZZLES}/data").text
    assert data == export_model(puzzles, "data", campaign=campaign).source
    assert data != export_model(puzzles, "data").source
    for name, fault in {"arena": "goes with a skill model", "puzzle": "puzzles"}.items():
        with pytest.raises(FlowbandError, match=fault):
            start(campaigns={name: campaign})


@pytest.mark.parametrize("enrolling", [False, True])
def test_the_data_are_public_only_where_anyone_may_enrol(start, enrolling):
    http = start(key=KEY, allow_enrolment=enrolling)
    token = bearer(post(http, f"{ADA}/token")["token"])
    own = http.get(f"{ARENA}/data?player=ada", headers=token)
    assert own.headers["Cache-Control"].startswith("public" if enrolling else "private")
    others = [
        http.get(f"{PUZZLES}/data?player=ada", headers=token),
        http.get(f"{ARENA}/data", headers={"Authorization": ""}),
    ]
    assert [each.status_code for each in others] == ([200, 200] if enrolling else [403, 401])
    assert http.get(f"{ARENA}/versions/1", headers=token).status_code == 403


def test_a_round_decided_on_the_device_counts_as_if_it_had_been_decided_here(start, arena):
    http, tuner = start(), CausalModel.load(arena).tuner()
    for _ in range(4):
        settings, why = tuner.adjust(), tuner.explain()
        decision = {name: getattr(why, name) for name in ("target", "status", "reason", "factor")}
        post(http, f"{ADA}/observe", values={"deaths": 30}, settings=settings, decision=decision)
        tuner.observe({"deaths": 30})
    [ada] = http.get(f"{ARENA}/players").json()["players"]
    assert (ada["status"], ada["at_bound"]) == ("too hard", {"enemies": "lowest"})
    periods = http.get(f"{ARENA}/trends?period=day").json()["periods"]
    assert sum(each["decisions"] for each in periods) == 4
    assert periods[-1]["misses"][0]["median"] == pytest.approx(28, rel=0.05)
    forecast = post(http, f"{ADA}/forecast", settings=settings)["expected"]
    assert forecast == pytest.approx(tuner.predict(), rel=0.05)
