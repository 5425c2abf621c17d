"""Simulated plays, in each vendor's documented shape: shuffled, with repeats and noise."""

import csv
import io
import json
import random
from datetime import UTC, datetime
from typing import NamedTuple

import pyarrow as pa
from pyarrow import parquet


class Play(NamedTuple):
    player: str
    level: str
    won: bool
    at: int
    abandoned: bool

    def stamp(self, spelling="%Y-%m-%dT%H:%M:%S.000Z", shift=0):
        return datetime.fromtimestamp(self.at + shift, UTC).strftime(spelling)

    def uuid(self, kind):
        return f"{self.player}-{self.at}-{kind}"


def simulated_plays(players, each):
    draw, plays = random.Random(0), []
    for player in range(players):
        skill = draw.gauss(0, 1)
        for turn in range(each):
            level = draw.randrange(6)
            won = draw.gauss(skill, 1) > level / 2 - 1
            at = 1_715_000_000 + 600 * turn + player
            plays.append(Play(f"p{player}", f"w1:l{level}", won, at, not won and turn % 4 == 0))
    return plays


def steps(plays):
    """Each play's start and end: (play, "start" | "won" | "lost", seconds from the play's time)."""
    for play in plays:
        yield play, "start", 0 if play.abandoned else -30
        if not play.abandoned:
            yield play, "won" if play.won else "lost", 0


def delivered(events, repeats=True):
    events = list(events)
    events += events[::7] if repeats else []
    random.Random(0).shuffle(events)
    return events


def json_lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def table(rows):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def clean(plays):
    return table(
        [
            {"player": p.player, "challenge": p.level, "outcome": int(p.won), "time": p.at}
            for p in plays
        ]
    )


STATUS = {"start": "Start", "won": "Complete", "lost": "Fail"}


def gameanalytics(plays):
    def event(play, category, name, shift):
        data = {"category": category, "event_id": name, "user_id": play.player, "v": 2}
        data |= {"client_ts": play.at + shift, "event_uuid": play.uuid(category + name)}
        data |= {"attempt_num": 2} if name.startswith("Complete") else {}
        return {
            "arrival_ts": 1_716_000_000,
            "game_id": 1,
            "data": data,
            "user_meta": {"install_ts": 1},
        }

    events = [
        event(p, "progression", f"{STATUS[s]}:{p.level}", shift) for p, s, shift in steps(plays)
    ]
    events += [event(play, "design", "Fail:shop:purchase", 5) for play in plays[::5]]
    return json_lines(delivered(events))


def gameanalytics_warehouse(plays):
    rows = [
        {
            "event_client_ts": play.stamp("%Y-%m-%d %H:%M:%S UTC", shift),
            "event_arrival_ts": "2024-06-01 00:00:00 UTC",
            "user_id": play.player,
            "player_id": play.player[::-1],
            "progression_status": STATUS[step],
            **dict(zip(("progression_1", "progression_2"), play.level.split(":"), strict=True)),
            "progression_3": "",
            "custom_fields": json.dumps({"ball_color": "red"}),
        }
        for play, step, shift in steps(plays)
    ]
    return table(delivered(rows, repeats=False))


def _firebase_events(plays, integer):
    def pair(key, value):
        slots = dict.fromkeys(("string_value", "int_value", "float_value", "double_value"))
        filled = (
            {"string_value": value} if isinstance(value, str) else {"int_value": integer(value)}
        )
        return {"key": key, "value": slots | filled}

    def event(play, name, shift, **parameters):
        arm = pair("firebase_exp_1", str(int(play.player[1:]) % 2))
        arm["value"]["set_timestamp_micros"] = integer(1)
        return {
            "event_date": play.stamp("%Y%m%d"),
            "event_timestamp": integer((play.at + shift) * 10**6),
            "event_name": name,
            "event_params": [pair(*each) for each in {"ga_session_id": 7, **parameters}.items()],
            "event_bundle_sequence_id": integer(play.at % 1000),
            "user_id": None,
            "user_pseudo_id": play.player,
            "user_properties": [arm],
            "device": {"category": "mobile", "web_info": None},
            "items": [],
        }

    for play in {play.player: play for play in reversed(plays)}.values():
        yield event(play, "first_open", -99)
    for play, step, shift in steps(plays):
        if step == "start":
            yield event(play, "level_start", shift, level_name=play.level)
        else:
            success = [int(play.won), str(play.won).lower(), str(int(play.won))][play.at % 3]
            yield event(play, "level_end", shift, level_name=play.level, success=success)


def firebase(plays):
    return json_lines(delivered(_firebase_events(plays, integer=str)))


def firebase_parquet(plays):
    events = pa.Table.from_pylist(delivered(_firebase_events(plays, integer=int)))
    parquet.write_table(events, out := io.BytesIO())
    return out.getvalue()


def statement(play, verb, result=None, shift=0, kind="level"):
    return {
        "id": play.uuid(verb + kind),
        "actor": {
            "mbox": f"mailto:{play.player}@example.org",
            "name": f"{play.player}@example.org",
        },
        "verb": {"id": f"http://adlnet.gov/expapi/verbs/{verb}", "display": {"en-US": verb}},
        "object": {
            "id": f"https://example.org/{kind}/{play.level}",
            "definition": {"type": f"https://w3id.org/xapi/seriousgames/activity-types/{kind}"},
        },
        "timestamp": play.stamp("%Y-%m-%dT%H:%M:%S.000+02:00", shift + 7200),
        "stored": "2024-06-01T00:00:00.000Z",
    } | ({"result": result} if result else {})


def xapi(plays):
    statements = [
        statement(play, "initialized", shift=shift)
        if step == "start"
        else statement(play, "completed", {"success": play.won, "score": {"raw": 10}})
        for play, step, shift in steps(plays)
    ]
    statements += [statement(play, "initialized", kind="serious-game") for play in plays[::8]]
    statements += [statement(play, "progressed", {"success": True}, -9) for play in plays[::3]]
    return json.dumps({"statements": delivered(statements), "more": ""}, indent=1)


def unity(plays):
    def row(play, name, **payload):
        return {
            "EVENT_ID": 3_000_000_000_000_000_000 + play.at * 2 + bool(payload),
            "EVENT_TIMESTAMP": play.stamp("%Y-%m-%d %H:%M:%S.000"),
            "EVENT_NAME": name,
            "USER_ID": play.player,
            "EVENT_JSON": json.dumps({"eventUUID": play.uuid(name), **payload}, indent=2),
        }

    rows = [row(play, "levelEnded", level=play.level, result={"won": play.won}) for play in plays]
    return table(delivered(rows + [row(play, "gameRunning") for play in plays[::3]]))


def playfab(plays):
    def row(number, play, name):
        data = {"OriginalTimestamp": play.stamp("%Y-%m-%dT%H:%M:%S.0000000Z")}
        data |= {"OriginalId": play.uuid(name), "Payload": {"level": play.level, "won": play.won}}
        return {
            "FullName_Name": name,
            "Entity_Id": f"{play.player}-{number % 2}",
            "EntityLineage_master_player_account": play.player,
            "EventId": f"{number:032x}",
            "Timestamp": "2024-06-01T00:00:00Z",
            "EventData": json.dumps(data),
        }

    events = [(play, "level_end") for play in plays] + [(play, "replay") for play in plays[::3]]
    return table([row(number, *event) for number, event in enumerate(delivered(events))])


EXPORTS = {
    "GameAnalytics": (gameanalytics, {}),
    "GameAnalytics warehouse": (gameanalytics_warehouse, {}),
    "Firebase": (firebase, {}),
    "Firebase Parquet": (firebase_parquet, {}),
    "xAPI": (xapi, {}),
    "Unity": (unity, {"challenge": "EVENT_JSON.level", "outcome": "EVENT_JSON.result.won"}),
    "PlayFab": (
        playfab,
        {"challenge": "Payload.level", "outcome": "won", "where": "FullName_Name=level_end"},
    ),
}
