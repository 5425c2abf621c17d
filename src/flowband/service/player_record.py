"""One player during one transaction.

What is stored is a snapshot and the events since. Saving and resuming cost far more than learning,
so an observation is only appended, and the snapshot is renewed now and then. A decision renews it
at once: decisions are never made again, so a refitted model cannot rewrite what a game was told.
"""

import json
from typing import Any, NamedTuple, TypedDict, Unpack

from pydantic_core import from_json, to_json

from flowband.core.errors import FlowbandError
from flowband.service import trends
from flowband.service.served_models import Data, PlayerCall, ServedModel
from flowband.service.storage import tables
from flowband.service.storage.database import Database
from flowband.service.storage.tables import EventRow, PlayerRow

LONGEST_TAIL = 64
"""Events that may follow a snapshot, which bounds the work of resuming a player."""
_DECISIONS = ("adjust", "event", "control", "deal")
REPLAYED = ("observe", *_DECISIONS)
"""The calls that change a Tuner or Player."""


class Memo(TypedDict, total=False):
    """What the service remembers of a player beyond their Tuner or Player."""

    step: str | None
    """The id of the last adjustment, or of the one that it replaced."""
    before_step: Data
    """The settings that it started from."""
    operator_mode: str | None
    """The mode to return to, while the player has switched tuning off."""
    factor: str
    target: float | None
    """What the last decision aimed at."""
    recent_miss: float
    judged_rounds: int
    source: int
    """That of the first observation that their token made."""


class Savepoint(NamedTuple):
    """A point to go back to."""

    row: PlayerRow
    events: int
    marks: int
    saved: str | None


class PlayerRecord:
    def __init__(self, database: Database, served: ServedModel, row: PlayerRow, live: Any) -> None:
        self._database = database
        self._decided = False
        self._read_memo: Memo | None = None
        """The row's memo with this job's changes, which `settle` writes back."""
        self.served = served
        self.row = row
        self.live = live
        """The Tuner or Player as of `row`, or None while nothing has needed it."""
        self.events: list[EventRow] = []
        self.marks: list[trends.Mark] = []
        """What the new events add to the dashboard's trends."""
        self.saved: str | None = None
        """A new snapshot, to be stored with the new events."""
        self.fetched: str | None = None
        """The stored snapshot, if it was read ahead."""
        self.loads = 0

    def read(self, call: PlayerCall) -> Data:
        return self.served.perform(self._woken(), call.name, call.arguments)

    def write(self, call: PlayerCall, now: float) -> Data:
        """Carry out a call, and add it to the events."""
        if call.name == "adjust":
            call = self._as_one_step(call)
        elif call.name == "control" and "mode" in call.arguments:
            call = self._with_permitted_mode(call)
        carry_out = self._observe if call.name == "observe" else self._decide
        try:
            return carry_out(call, call.arguments, now)
        except FlowbandError:
            if not call.lenient:
                raise
            usable, played, faults = self.served.salvage(call.arguments)
            if not faults or (call.arguments.get("values") and not played["values"]):
                raise
        return {**carry_out(call._replace(arguments=usable), played, now), "ignored": faults}

    def settle(self) -> None:
        """End a job, and renew the snapshot where that is due."""
        if self._read_memo is not None:
            self.row = self.row._replace(memo=as_json(self._read_memo))
        if self._decided or self.row.seq - self.row.snapshot_seq >= LONGEST_TAIL:
            self.renew_snapshot()

    def renew_snapshot(self) -> None:
        self.saved = self._woken().save()
        in_force = as_json(self.served.in_force(self.live))
        self.row = self.row._replace(snapshot_seq=self.row.seq, in_force=in_force)
        self._decided = False

    def savepoint(self) -> Savepoint:
        return Savepoint(self.row, len(self.events), len(self.marks), self.saved)

    def go_back(self, savepoint: Savepoint) -> None:
        self.row, self.saved = savepoint.row, savepoint.saved
        del self.events[savepoint.events :]
        del self.marks[savepoint.marks :]
        self.live, self._decided, self._read_memo = None, False, None

    def _observe(self, call: PlayerCall, stored: Data, now: float) -> Data:
        reply: Data = {}
        at_hand = self.live is not None or self.fetched is not None
        # The chance of quitting is in the reply, and only the woken player can give it.
        if (
            at_hand
            or self.served.model.quitting
            or not self.row.seq
            or not self._plainly_valid(call)
        ):
            if self._decided or not self.row.seq:
                self._note_in_force()
            reply = self.read(call)
        self._append(call, stored, self.row.in_force, now)
        if call.source is not None and "source" not in self._memo():
            self._remember(source=call.source)
        if decision := stored.get("decision"):
            self._note_decision(decision, self.served.ends(stored.get("settings", {})))
        self._judge(stored)
        return reply

    def _decide(self, call: PlayerCall, stored: Data, now: float) -> Data:
        if not self.row.seq:
            self._note_in_force()
        result = self.read(call)
        self._decided |= call.name in _DECISIONS
        ends = self.served.ends(result.get("settings", {}), self.live)
        if decision := result.get("decision"):
            self._note_decision(decision, ends)
        elif "settings" in result:
            self.row = self.row._replace(at_bound=as_json(ends))
        if "controls" in result:
            self.row = self.row._replace(mode=result["controls"]["mode"])
        self._append(call, stored, as_json(result), now)
        return result

    def _note_decision(self, decision: Data, at_bound: dict[str, str]) -> None:
        """Whether it was made here or on the player's device."""
        self.row = self.row._replace(status=decision["status"], at_bound=as_json(at_bound))
        self._remember(factor=self.served.factor, target=decision["target"])
        self.marks += trends.decision_marks(at_bound)

    def _as_one_step(self, call: PlayerCall) -> PlayerCall:
        """An adjustment whose answer the game never had is taken back by its replacement."""
        self.served.require("adjust")
        arguments, memo = dict(call.arguments), self._memo()
        replaced = arguments.pop("replaces", None)
        step = call.id if replaced is None else str(replaced)
        if step is not None and step == memo.get("step"):
            arguments["rewind"] = memo["before_step"]
        else:
            self._remember(step=step, before_step=self._woken().settings)
        return call._replace(arguments=arguments)

    def _with_permitted_mode(self, call: PlayerCall) -> PlayerCall:
        """A player who switches tuning off and on again comes back to the operator's mode."""
        mode = call.arguments["mode"]
        operator_mode = self._memo().get("operator_mode") or self.row.mode
        self._remember(operator_mode=operator_mode if call.by_token and mode == "off" else None)
        if call.by_token and mode == "on":
            return call._replace(arguments={**call.arguments, "mode": operator_mode})
        return call

    def _judge(self, observation: Data) -> None:
        """Follow how far this player's play lies from their target."""
        memo = self._memo()
        if (target := memo.get("target")) is None:
            return
        if (observed := self.served.observed(observation, memo["factor"])) is None:
            return
        rounds = memo.get("judged_rounds", 0) + 1
        miss = trends.running_mean(memo.get("recent_miss", 0.0), observed - target, rounds)
        self._remember(recent_miss=miss, judged_rounds=rounds)
        self.marks.append(trends.miss_mark(memo["factor"], miss))

    def _memo(self) -> Memo:
        if self._read_memo is None:
            self._read_memo = from_json(self.row.memo)
        return self._read_memo

    def _remember(self, **changes: Unpack[Memo]) -> None:
        self._memo().update(changes)

    def _plainly_valid(self, call: PlayerCall) -> bool:
        """An observation that a new player would accept can be stored without waking this one."""
        newcomer = self.served.start(None)
        try:
            self.served.perform(newcomer, call.name, call.arguments)
        except FlowbandError:
            return False
        finally:
            self.served.retire(newcomer)
        return True

    def _append(self, call: PlayerCall, arguments: Data, result: str, now: float) -> None:
        row = self.row
        observations = row.observations + (call.name == "observe")
        self.row = row._replace(seq=row.seq + 1, observations=observations, updated=now)
        self.events.append(
            EventRow(*row.key, self.row.seq, call.name, call.id, now, as_json(arguments), result)
        )

    def _note_in_force(self) -> None:
        self.row = self.row._replace(in_force=as_json(self.served.in_force(self._woken())))

    def _woken(self) -> Any:
        if self.live is None:
            self.live = self._load() if self.row.seq else self.served.start(None)
        return self.live

    def _load(self) -> Any:
        self.loads += 1
        key, since = self.row.key, self.row.snapshot_seq
        saved = self.saved or self.fetched
        if since and not saved:
            saved = tables.snapshots(self._database, [key]).get(key)
        try:
            live, since = self.served.start(saved), since if saved else 0
        except (
            FlowbandError
        ):  # Damaged, or of no use to this model. The events that are kept will do.
            live, since = self.served.start(None), 0
        last = self.row.seq - len(self.events)
        stored = tables.events_between(self._database, key, since, last) if since < last else []
        for event in [*stored, *self.events]:
            if event.seq > since and event.call in REPLAYED:
                self.served.replay(live, event.call, json.loads(event.arguments))
        return live


def as_json(data: object) -> str:
    return to_json(data, inf_nan_mode="null").decode()
