"""Applies the requests that waited together in one transaction, each call at most once."""

import json
import random
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from flowband.core.errors import FlowbandError, quote
from flowband.service.metrics import Metrics
from flowband.service.player_record import PlayerRecord, Savepoint
from flowband.service.refusals import RefusalError
from flowband.service.served_models import Data, PlayerCall, ServedModel
from flowband.service.storage import expiry, tables, versions
from flowband.service.storage.database import Database, Key
from flowband.service.storage.tables import EventId, PlayerRow
from flowband.service.trends import TrendCounter

_READS = ("forecast", "state", "save")
_EXPIRED = ""
"""In place of the first answer to a call whose event has expired."""


class Job(NamedTuple):
    """The calls of one request. They take effect together or not at all."""

    model: str
    calls: Sequence[PlayerCall]
    erased: int | None = None
    """The last erasure of their player that the sender knows of. After a later one, none counts."""


JobResult = list[Data] | Exception


class _Cached(NamedTuple):
    stamp: int
    served: ServedModel
    live: Any


class Writer:
    """Used from one thread. The cache only saves work: the database alone says what is true."""

    def __init__(
        self, database: Database, models: Mapping[str, ServedModel], cache: int, metrics: Metrics
    ) -> None:
        self.database = database
        self._models = models
        self._cache: OrderedDict[Key, _Cached] = OrderedDict()
        self._capacity = cache
        self._metrics = metrics
        self._stamps = random.SystemRandom()
        self._trends = TrendCounter()
        self._observed: Counter[str] = Counter()
        metrics.cached.set_function(self._cache.__len__)

    def commit(
        self, jobs: Sequence[Job], storing: Callable[[], object] = lambda: None
    ) -> list[JobResult]:
        """`storing` is called once only the database has work left."""
        keys = {(job.model, call.player) for job in jobs for call in job.calls}
        with self._metrics.commits.time(), self.database.transaction(writing=True):
            records = self._open(keys)
            self._fetch_snapshots(jobs, records)
            transaction = _Transaction(self.database, records, jobs)
            results = [transaction.attempt(job) for job in jobs]
            with self.database.pipeline():
                self._store([record for record in records.values() if record.events])
                storing()
        self._keep(records)
        for record in (each for each in records.values() if each.marks):
            self._trends.add(record.row.model, transaction.now, record.marks)
        for record in records.values():
            self._observed.update(each.model for each in record.events if each.call == "observe")
        return results

    def flush_counts(self) -> None:
        """Store the counts that are not worth a trip to the database at each call."""
        self._trends.flush(self.database)
        if self._observed:
            with self.database.transaction(writing=True):
                self.database.lock({(model, "") for model in self._observed})
                for model, count in self._observed.items():
                    versions.count_observations(self.database, model, count)
            self._observed.clear()

    def erase(self, key: Key) -> bool:
        self._cache.pop(key, None)
        with self.database.transaction(writing=True):
            return tables.erase(self.database, key, _now_ms())

    def expire(self, keys: Sequence[Key], before: float) -> int:
        """Delete some of these players' old events, once a snapshot holds what they taught."""
        deleted, changed = 0, []
        with self.database.transaction(writing=True):
            for record in self._open(set(keys)).values():
                if events := expiry.old_events(self.database, record.row, before):
                    if record.row.snapshot_seq < events[-1].seq:
                        record.renew_snapshot()
                    deleted += expiry.delete(self.database, record.row, events)
                    record.row = record.row._replace(expired_seq=events[-1].seq)
                    changed.append(record)
            self._store(changed)
        return deleted

    def freeze(self, model: str, frozen: bool, call_id: str | None) -> bool:
        """Whether the model is now frozen."""
        with self.database.transaction(writing=True):
            tables.add_freeze(self.database, model, frozen, call_id)
            return tables.is_frozen(self.database, model)

    def _open(self, keys: set[Key]) -> dict[Key, PlayerRecord]:
        """Players leave the cache here, and return only once their changes are committed."""
        self.database.lock(keys)
        player_rows = tables.player_rows(self.database, keys)
        records = {}
        for key in keys:
            served, row = self._models[key[0]], player_rows.get(key) or PlayerRow(*key)
            cached = self._cache.pop(key, None)
            current = cached and cached.stamp == row.stamp and cached.served is served
            live = cached.live if cached and current else None
            if cached and not current:
                cached.served.retire(cached.live)
            records[key] = PlayerRecord(self.database, served, row, live)
        return records

    def _fetch_snapshots(self, jobs: Sequence[Job], records: dict[Key, PlayerRecord]) -> None:
        """One query for all who are sure to be woken, in place of one for each."""
        woken = {(job.model, c.player) for job in jobs for c in job.calls if c.name != "observe"}
        asleep = [key for key in woken if records[key].live is None]
        for key, saved in tables.snapshots(self.database, asleep).items():
            records[key].fetched = saved

    def _store(self, changed: Sequence[PlayerRecord]) -> None:
        stamp = self._stamps.randrange(1, 2**62)
        for record in changed:
            record.row = record.row._replace(stamp=stamp)
        saved = {record.row.key: record.saved for record in changed if record.saved}
        tables.put_snapshots(self.database, saved)
        tables.put_player_rows(self.database, [record.row for record in changed])
        tables.add_events(self.database, [event for record in changed for event in record.events])

    def _keep(self, records: dict[Key, PlayerRecord]) -> None:
        for key, record in records.items():
            if record.live is not None and record.row.seq:
                self._cache[key] = _Cached(record.row.stamp, record.served, record.live)
        while len(self._cache) > self._capacity:
            _, oldest = self._cache.popitem(last=False)
            oldest.served.retire(oldest.live)
        self._metrics.events.inc(sum(len(record.events) for record in records.values()))
        self._metrics.loads.inc(sum(record.loads for record in records.values()))


class _Transaction:
    """The jobs of one transaction, taken in order."""

    def __init__(
        self, database: Database, records: dict[Key, PlayerRecord], jobs: Sequence[Job]
    ) -> None:
        self._database = database
        self._records = records
        self._frozen: dict[str, bool] = {}
        self.now = time.time()
        ids = {_id(job.model, call) for job in jobs for call in job.calls if call.id is not None}
        self._counted = tables.results(database, ids)
        perhaps_expired = [each for each in ids if records[each.model, each.player].row.expired_seq]
        self._counted |= dict.fromkeys(expiry.known_ids(database, perhaps_expired), _EXPIRED)
        guarded = (job for job in jobs if job.erased is not None)
        keys = {(job.model, call.player) for job in guarded for call in job.calls}
        self._erasures = tables.erasures(database, keys)

    def attempt(self, job: Job) -> JobResult:
        """The job's replies, or its error. One job's failure leaves the others standing."""
        if job.erased is not None and job.calls:
            erased = self._erasures.get((job.model, job.calls[0].player), 0)
            if erased > job.erased:
                advice = "This player was erased. Drop the calls that were made before then."
                return RefusalError(410, advice, erased=erased, now=_now_ms())
        savepoints: dict[PlayerRecord, Savepoint] = {}
        replies: list[Data] = []
        try:
            for call in job.calls:
                record = self._records[job.model, call.player]
                if record not in savepoints:
                    savepoints[record] = record.savepoint()
                replies.append(self._reply(record, call))
            for record in savepoints:
                record.settle()
        except self._database.failure:
            raise
        except Exception as error:
            for record, savepoint in savepoints.items():
                for event in record.events[savepoint.events :]:
                    self._counted.pop(EventId(*record.row.key, event.call, event.id or ""), None)
                record.go_back(savepoint)
            if isinstance(error, FlowbandError):
                return RefusalError.in_batch(error, min(len(replies), len(job.calls) - 1))
            return error
        return replies

    def _reply(self, record: PlayerRecord, call: PlayerCall) -> Data:
        model = record.row.model
        if call.name in _READS:
            return self._read(record, call)
        earlier = self._counted.get(_id(model, call))
        if earlier is not None:
            result = _repeated(record, call, earlier)
        else:
            if call.name in ("adjust", "event") and self._is_frozen(model):
                call = call._replace(arguments={**call.arguments, "all_frozen": True})
            result = record.write(call, self.now)
            if call.id is not None:
                self._counted[_id(model, call)] = record.events[-1].result
        return {**result, "counted": earlier is None, "observations": record.row.observations}

    def _read(self, record: PlayerRecord, call: PlayerCall) -> Data:
        if call.name != "state":
            return record.read(call)
        row = record.row
        if not row.seq:
            raise RefusalError(404, f"Nothing is held on the player {quote(row.player)}.")
        known = {"model": row.model, "player": row.player, "observations": row.observations}
        return {**known, "status": row.status, "updated": row.updated, **record.read(call)}

    def _is_frozen(self, model: str) -> bool:
        if model not in self._frozen:
            self._frozen[model] = tables.is_frozen(self._database, model)
        return self._frozen[model]


def _repeated(record: PlayerRecord, call: PlayerCall, first_answer: str) -> Data:
    """The first answer or, where that has expired, the present one. Nothing changes."""
    asking_state = PlayerCall(call.player, "state", None, {})
    if call.name == "observe":
        quits = record.served.model.quitting
        return {"quit_chance": record.read(asking_state)["quit_chance"]} if quits else {}
    if first_answer != _EXPIRED:
        return json.loads(first_answer)  # type: ignore[no-any-return]
    if call.name == "next":
        return record.read(call)
    state = record.read(asking_state)
    in_force = {"settings": state["settings"], "pending": state["pending"]}
    return in_force | ({"decision": state["explanation"]} if call.name == "adjust" else {})


def _id(model: str, call: PlayerCall) -> EventId:
    return EventId(model, call.player, call.name, call.id or "")


def _now_ms() -> int:
    return int(1000 * time.time())
