"""Stored events as the files that the other commands read. One player is in memory at a time."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from tempfile import TemporaryFile

from flowband import Game, SkillModel
from flowband.core.values import as_seconds
from flowband.logs.write import csv_lines
from flowband.service.player_record import REPLAYED, as_json
from flowband.service.served_causal import ServedCausalModel
from flowband.service.served_models import Data, ServedModel
from flowband.service.served_skill import ServedSkillModel
from flowband.service.storage.database import Database
from flowband.service.storage.listings import all_events
from flowband.service.storage.tables import EventRow


def observations(database: Database, model: str, served: ServedModel, study: str) -> Iterator[str]:
    """A row for each observation. They wait on disk until all the columns are known."""
    columns = dict.fromkeys(["player", *_usual_columns(served)])
    all_timed = True
    with TemporaryFile("w+", encoding="utf-8") as spool:
        for row in _rows(database, model, served, study):
            columns.update(dict.fromkeys(row))
            all_timed &= "observed_at" in row
            print(json.dumps(row), file=spool)
        # Readers order rows by `time`, so it has that name only where every row has one.
        clock = "time" if all_timed and "time" not in columns else "observed_at"
        header = [clock if name == "observed_at" else name for name in columns]
        spool.seek(0)
        yield from csv_lines(header, (map(json.loads(line).get, columns) for line in spool))


def decisions(database: Database, model: str, served: ServedModel) -> Iterator[str]:
    """Decisions stand as they were given. An observation's `expected` is by today's model."""
    assert isinstance(served, ServedCausalModel)
    for player, events in _by_player(database, model):
        tuner = served.model.tuner(record=True)
        for event in (each for each in events if each.call in REPLAYED):
            arguments, result = json.loads(event.arguments), json.loads(event.result)
            if event.call == "observe":
                arguments["settings"] = result.get("settings", {}) | arguments.get("settings", {})
            first = len(tuner.log)
            served.replay(tuner, event.call, arguments)
            for entry in tuner.log[first:]:
                if entry["call"] == event.call not in ("observe", "deal"):
                    entry.update(result.get("decision", {}), settings=result["settings"])
        yield from (as_json({"player": player, **entry}) + "\n" for entry in tuner.log)


def _by_player(database: Database, model: str) -> Iterator[tuple[str, list[EventRow]]]:
    for player, events in groupby(all_events(database, model), lambda event: event.player):
        yield player, list(events)


def _rows(database: Database, model: str, served: ServedModel, study: str) -> Iterator[Data]:
    for player, events in _by_player(database, model):
        assigned = [each for each in events if (each.call, each.id) == ("group", study)]
        group = {"group": json.loads(assigned[0].result)["group"]} if assigned else {}
        for event, dealt in _under_deals(events, study):
            given = json.loads(event.arguments)
            received = datetime.fromtimestamp(event.received, UTC).isoformat(
                timespec="milliseconds"
            )
            row = {**group, **dealt, "event_id": event.id, "received_at": received}
            if "at" in given:
                row["observed_at"] = as_seconds(given["at"])
            if isinstance(served, ServedCausalModel):
                row |= round_row(served.model.game, given, json.loads(event.result))
            elif isinstance(served, ServedSkillModel) and "challenge" in given:
                row |= play_row(served.model, given)
            yield {**row, "player": player}


def _under_deals(events: list[EventRow], study: str) -> Iterator[tuple[EventRow, Data]]:
    """Each observation, with the target that this study had dealt by then."""
    dealt: Data = {}
    for event in events:
        if event.call == "deal":
            result = json.loads(event.result)
            dealt = {"target": result["target"]} if result["study"] == study else {}
        elif event.call == "observe":
            yield event, dealt


def _usual_columns(served: ServedModel) -> list[str]:
    if isinstance(served, ServedCausalModel):
        game = served.model.game
        givens = [*game.context, *game.ambiance, *game.traits]
        return [*game.knobs, *givens, *game.factors, *game.exposures]
    return ["challenge", "outcome"]


def round_row(game: Game, given: Data, in_force: Data) -> Data:
    row: Data = {}
    if "duration" in given:
        row = dict.fromkeys(game.exposures or ["duration"], given["duration"])
    for source in (in_force, given):
        row |= source.get("settings", {}) | source.get("context", {})
    return row | {k: v for k, v in given.get("values", {}).items() if v is not None}


def play_row(model: SkillModel, given: Data) -> Data:
    """Skills and features that the game left to the model are filled in, for the next fit."""
    skills, features = model.describe(given["challenge"])
    row: Data = features | given.get("features", {})
    row["challenge"] = str(given["challenge"])
    row["outcome"] = given["outcome"] / given.get("duration", 1)
    skill = given.get("skill", skills)
    if skill not in ((), []):
        row["skill"] = "|".join(map(str, skill)) if isinstance(skill, list | tuple) else str(skill)
    return row | {"attempts": given.get("attempts", 1)}
