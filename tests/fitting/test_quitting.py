"""The fitted chance of quitting finds a planted truth, and a game gets it from the run time."""

import numpy as np
import pytest
from starlette.testclient import TestClient

from flowband import FlowbandError
from flowband.fitting import fit_skill
from flowband.fitting.loading import open_model
from flowband.service import Options, create_app
from flowband.service.registry import served_model
from tests.fitting.leavers import fitted, played
from tests.service.calls import post

COLUMNS = {"challenge": "level", "outcome": "won"}


def chances(model, log, timed=True):
    skill = hasattr(model, "player")
    for _, rows in log.groupby("player"):
        live = model.player() if skill else model.tuner()
        for row in rows.itertuples():
            at = row.time if timed else None
            if skill:
                live.observe(row.level, row.won, at=at)
            else:
                values = {"won": row.won, "seconds": row.seconds, "hits": row.hits}
                settings = {"enemies": row.enemies, "fog": row.fog}
                live.observe(values, settings, {"level": row.level}, at=at)
            yield live.quit_chance()


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("kind", ["skill", "causal"])
def test_a_stored_model_gives_the_planted_chances(kind, timed, tmp_path):
    fitted(kind).save(tmp_path / "model.json")
    log = played(40, 1).groupby("player").head(15)
    log["found"] = list(chances(open_model(tmp_path / "model.json"), log, timed))
    means = log.groupby("true_quit").found.mean()
    assert np.allclose(means, means.index, rtol=0.5)


@pytest.mark.parametrize(
    ("kind", "play"),
    [
        ("skill", {"challenge": "wall", "outcome": 0}),
        ("causal", {"values": {"won": 0}, "context": {"level": "wall"}}),
    ],
)
def test_the_service_replies_with_it(kind, play, tmp_path):
    fitted(kind).save(tmp_path / "model.json")
    served = served_model(open_model(tmp_path / "model.json"))
    live = served.start(None)
    chance = served.perform(live, "observe", play)["quit_chance"]
    assert 0.1 < chance == served.perform(served.start(live.save()), "state", {})["quit_chance"]

    app = create_app([tmp_path / "model.json"], Options(db=str(tmp_path / "x.db"), cache=0))
    with TestClient(app, "http://127.0.0.1") as http:
        ada = "/v1/models/model/players/ada"
        for call in ("first", "of a player who is not in memory", "first"):
            reply = post(http, f"{ada}/observe", id=call, **play)
            assert 0.1 < reply["quit_chance"] == http.get(ada).json()["quit_chance"]


def test_a_refit_to_a_short_log_keeps_the_chance_and_the_column_names():
    old, log = fitted("skill"), played(20, 2)
    new = fit_skill(log.assign(time=log.time + 1e7), start=old).model
    assert new.fingerprint != old.fingerprint
    assert (new.quitting, new.reading) == (old.quitting, COLUMNS)


def test_column_names_do_not_part_a_model_from_its_saves(tmp_path):
    log = played(20, 2)
    fit_skill(log, "elo", **COLUMNS).model.save(tmp_path / "model.json")
    plain = fit_skill(log.rename(columns={"level": "challenge", "won": "outcome"}), "elo").model
    assert open_model(tmp_path / "model.json").fingerprint == plain.fingerprint


def test_a_log_that_cannot_show_quits_is_refused():
    log = played(20, 2)
    with pytest.raises(FlowbandError, match="needs the log's clock"):
        fit_skill(log.drop(columns="time"), quit_after="7d", **COLUMNS)
    with pytest.raises(FlowbandError, match="lasts under 200 days"):
        fit_skill(log, quit_after="200d", **COLUMNS)
    with pytest.raises(FlowbandError, match="--quit-after"):
        fit_skill(log, "elo", **COLUMNS).model.player().quit_chance()
