"""Samples in each vendor's documented shape give the log of the same plays in a clean CSV."""

import gzip
import json

import pandas as pd
import pytest

from flowband import FlowbandError
from flowband.fitting import fit_skill
from flowband.logs import EVERY_COLUMN, read_log
from tests.logs import exports
from tests.logs.helpers import ROLES, plays, saved, texts

PLAYS = exports.simulated_plays(players=12, each=8)


def at(seconds):
    return 1_715_000_000 + seconds


def progression(name, seconds, **more):
    return {
        "category": "progression",
        "event_id": name,
        "user_id": "u",
        "client_ts": at(seconds),
    } | more


def lines(folder, *events):
    return saved(folder, exports.json_lines(events), "events.json")


@pytest.mark.parametrize("vendor", exports.EXPORTS)
def test_an_export_reads_as_the_clean_file(vendor, tmp_path):
    write, reading = exports.EXPORTS[vendor]
    clean = read_log(saved(tmp_path, exports.clean(PLAYS)), ROLES)
    log = read_log(saved(tmp_path, write(PLAYS), "export"), ROLES, **reading)
    assert len(clean) == len(PLAYS)
    assert log.starts.tolist() == clean.starts.tolist()
    assert [name[-2:] for name in texts(log, "challenge")] == [
        name[-2:] for name in texts(clean, "challenge")
    ]
    assert log.numbers("outcome").tolist() == clean.numbers("outcome").tolist()
    assert log.times.tolist() == clean.times.tolist()
    assert "xAPI" in vendor or log.players == clean.players
    assert vendor.split()[0] in log.notes[1]


@pytest.mark.parametrize("vendor", exports.EXPORTS)
def test_an_export_gives_the_same_model(vendor, tmp_path):
    write, reading = exports.EXPORTS[vendor]
    many = exports.simulated_plays(players=30, each=12)
    clean = fit_skill(saved(tmp_path, exports.clean(many))).model
    model = fit_skill(saved(tmp_path, write(many), "export"), **reading).model
    forecasts = [[m.player().forecast(c).mean for c in m.challenges] for m in (clean, model)]
    assert forecasts[0] == forecasts[1]
    assert len(set(forecasts[0])) == 6
    assert "xAPI" in vendor or model.fingerprint == clean.fingerprint


def test_an_export_reads_the_same_from_a_frame_and_from_packed_daily_files(tmp_path):
    text = exports.firebase(PLAYS)
    expected = plays(saved(tmp_path, text))
    events = text.splitlines(keepends=True)
    (folder := tmp_path / "days").mkdir()
    saved(folder, gzip.compress("".join(events[:100]).encode()), "events_20240506.json.gz")
    saved(folder, gzip.compress("".join(events[80:]).encode()), "events_20240507.json.gz")
    assert plays(folder) == expected
    assert plays(pd.DataFrame(map(json.loads, events))) == expected


def test_a_start_with_no_end_is_a_loss_unless_skipped(tmp_path):
    names = ["Start:a", "Start:a", "Complete:a", "Start:b"]
    path = lines(tmp_path, *(progression(name, second) for second, name in enumerate(names)))
    assert plays(path) == [("u", "a", 0), ("u", "a", 1), ("u", "b", 0)]
    assert "Counted as lost 2 starts with no end" in read_log(path, ROLES).notes[-1]
    assert plays(path, abandoned="skip") == [("u", "a", 1)]


def test_a_retry_in_the_second_of_the_failure_is_not_abandoned(tmp_path):
    events = [("Start:a", 0), ("Start:a", 5), ("Fail:a", 5), ("Complete:a", 9)]
    path = lines(tmp_path, *(progression(*event) for event in events))
    assert plays(path) == [("u", "a", 0), ("u", "a", 1)]


def test_equal_failures_are_two_and_a_repeated_id_is_one(tmp_path):
    fail = progression("Fail:a", 0)
    assert len(plays(lines(tmp_path, fail, fail))) == 2
    one, other = fail | {"event_uuid": "1"}, fail | {"event_uuid": "2"}
    assert len(plays(lines(tmp_path, one, other, one, fail, fail))) == 4


def test_a_score_can_be_the_outcome(tmp_path):
    events = progression("Start:a", 0), progression("Fail:a", 1, score=0), progression("Start:a", 2)
    assert plays(lines(tmp_path, *events), outcome="score") == [("u", "a", 0)]


def test_raw_events_and_the_arm_of_an_experiment(tmp_path):
    log = read_log(saved(tmp_path, exports.firebase(PLAYS)), ["player", "event", "firebase_exp_1"])
    assert texts(log, "event").count("first_open") == 12
    assert log.labels("firebase_exp_1").names == ["0", "1"]
    every = read_log(tmp_path / "log.csv", ["player"], [EVERY_COLUMN])
    assert "user_properties.firebase_exp_1" in every.columns


def test_a_causal_log_in_a_payload(tmp_path):
    path = saved(tmp_path, exports.unity(PLAYS))
    log = read_log(
        path,
        ["player", "level", "cleared"],
        columns={"cleared": "EVENT_JSON.result.won"},
        where={"EVENT_NAME": "levelEnded"},
    )
    assert log.numbers("cleared").sum() == sum(play.won for play in PLAYS)


def test_a_measure_called_time_is_not_the_clock(tmp_path):
    events = [
        progression("Fail:a", second, custom_fields={"time": 9 - second}) for second in (1, 2)
    ]
    log = read_log(lines(tmp_path, *events), ["time"])
    assert log.numbers("time").tolist() == [8, 7]
    assert log.times.tolist() == [at(1), at(2)]


def test_a_payload_export_without_options_lists_its_paths(tmp_path):
    with pytest.raises(FlowbandError, match=r"EVENT_JSON\.level.*--challenge COLUMN"):
        read_log(saved(tmp_path, exports.unity(PLAYS)), ROLES)


def test_no_address_leaves_an_xapi_export(tmp_path):
    path = saved(tmp_path, exports.xapi(PLAYS))
    log = read_log(path, ROLES, [EVERY_COLUMN], where="actor.mbox!=mailto:p3@example.org")
    said = [*log.players, *log.notes, *(n for c in log.columns for n in log.labels(c).names)]
    for call in (
        lambda: log.numbers("actor.mbox"),
        lambda: read_log(path, ROLES, time="actor.mbox"),
    ):
        with pytest.raises(FlowbandError) as error:
            call()
        said.append(str(error.value))
    assert len(set(log.players)) == 11
    assert [text for text in said if "@" in text] == []


def test_a_voided_statement_is_left_out(tmp_path):
    kept, voided = (exports.statement(play, "completed", {"success": True}) for play in PLAYS[:2])
    voiding = exports.statement(PLAYS[2], "voided") | {"object": {"id": voided["id"]}}
    assert len(plays(lines(tmp_path, kept, voided, voiding))) == 1
