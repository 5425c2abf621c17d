"""Applies the requests that waited together in one transaction, each call at most once."""

import json
import random
import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from flowband.core.errors import FlowbandError, quote
from flowband.service.account import Account, Mark
from flowband.service.metrics import Metrics
from flowband.service.refusals import RefusalError
from flowband.service.served import Call, Data, Served
from flowband.service.storage import tables
from flowband.service.storage.database import Database, Key
from flowband.service.storage.tables import EventId, Head

_READS = ("forecast", "state", "save")


class Job(NamedTuple):
    """The calls of one request. They take effect together or not at all."""

    model: str
    calls: Sequence[Call]


Outcome = list[Data] | Exception


class _Cached(NamedTuple):
    stamp: int
    served: Served
    live: Any


class Ledger:
    """Used from one thread. The cache only saves work: the database alone says what is true."""

    def __init__(
        self, database: Database, models: Mapping[str, Served], cache: int, metrics: Metrics
    ) -> None:
        self.database = database
        self._models = models
        self._cache: OrderedDict[Key, _Cached] = OrderedDict()
        self._capacity = cache
        self._metrics = metrics
        self._stamps = random.SystemRandom()
        metrics.cached.set_function(self._cache.__len__)

    def commit(self, jobs: Sequence[Job]) -> list[Outcome]:
        keys = {(job.model, call.player) for job in jobs for call in job.calls}
        ids = {_id(job.model, call) for job in jobs for call in job.calls if call.id is not None}
        with self._metrics.commits.time(), self.database.transaction(writing=True):
            self.database.lock(keys)
            accounts = self._open(keys)
            self._fetch_snapshots(jobs, accounts)
            round_ = _Round(self.database, accounts, tables.results(self.database, ids))
            outcomes = [round_.attempt(job) for job in jobs]
            self._store(accounts, round_.now)
        self._keep(accounts)
        return outcomes

    def erase(self, key: Key) -> bool:
        self._cache.pop(key, None)
        with self.database.transaction(writing=True):
            held = tables.erase(self.database, key)
        if held:
            self.database.scrub()
        return held

    def freeze(self, model: str, frozen: bool, call_id: str | None) -> bool:
        """Whether the model is now frozen."""
        with self.database.transaction(writing=True):
            tables.add_freeze(self.database, model, frozen, call_id)
            return tables.is_frozen(self.database, model)

    def _open(self, keys: set[Key]) -> dict[Key, Account]:
        """Players leave the cache here, and return only once their changes are committed."""
        heads = tables.heads(self.database, keys)
        accounts = {}
        for key in keys:
            served, head = self._models[key[0]], heads.get(key) or Head(*key)
            cached = self._cache.pop(key, None)
            current = cached and cached.stamp == head.stamp and cached.served is served
            live = cached.live if cached and current else None
            accounts[key] = Account(self.database, served, head, live)
        return accounts

    def _fetch_snapshots(self, jobs: Sequence[Job], accounts: dict[Key, Account]) -> None:
        """One query for all who are sure to be woken, in place of one for each."""
        woken = {(job.model, c.player) for job in jobs for c in job.calls if c.name != "observe"}
        asleep = [key for key in woken if accounts[key].live is None]
        for key, saved in tables.snapshots(self.database, asleep).items():
            accounts[key].fetched = saved

    def _store(self, accounts: dict[Key, Account], now: float) -> None:
        stamp = self._stamps.randrange(1, 2**62)
        changed = {key: account for key, account in accounts.items() if account.events}
        for account in changed.values():
            account.head = account.head._replace(stamp=stamp, updated=now)
        saved = {key: account.saved for key, account in changed.items() if account.saved}
        tables.put_snapshots(self.database, saved)
        tables.put_heads(self.database, [account.head for account in changed.values()])
        events = [event for account in changed.values() for event in account.events]
        tables.add_events(self.database, events)

    def _keep(self, accounts: dict[Key, Account]) -> None:
        for key, account in accounts.items():
            if account.live is not None and account.head.seq:
                self._cache[key] = _Cached(account.head.stamp, account.served, account.live)
        while len(self._cache) > self._capacity:
            self._cache.popitem(last=False)
        self._metrics.events.inc(sum(len(account.events) for account in accounts.values()))
        self._metrics.loads.inc(sum(account.loads for account in accounts.values()))


class _Round:
    """The jobs of one transaction, taken in order."""

    def __init__(
        self, database: Database, accounts: dict[Key, Account], counted: dict[EventId, str]
    ) -> None:
        self._database = database
        self._accounts = accounts
        self._counted = counted
        self._frozen: dict[str, bool] = {}
        self.now = time.time()

    def attempt(self, job: Job) -> Outcome:
        """The job's replies, or its error. One job's failure leaves the others standing."""
        marks: dict[Account, Mark] = {}
        replies: list[Data] = []
        try:
            for call in job.calls:
                account = self._accounts[job.model, call.player]
                if account not in marks:
                    marks[account] = account.mark()
                replies.append(self._reply(account, call))
            for account in marks:
                account.settle()
        except self._database.failure:
            raise
        except Exception as error:
            for account, mark in marks.items():
                for event in account.events[mark.events :]:
                    self._counted.pop((job.model, event.player, event.call, event.id or ""), None)
                account.go_back(mark)
            if isinstance(error, FlowbandError):
                return RefusalError.in_batch(error, min(len(replies), len(job.calls) - 1))
            return error
        return replies

    def _reply(self, account: Account, call: Call) -> Data:
        model = account.head.model
        if call.name in _READS:
            return self._read(account, call)
        earlier = self._counted.get(_id(model, call))
        if earlier is not None:
            result = {} if call.name == "observe" else json.loads(earlier)
        else:
            result = self._record(account, call)
            if call.id is not None:
                self._counted[_id(model, call)] = account.events[-1].result
        return {**result, "counted": earlier is None, "observations": account.head.observations}

    def _record(self, account: Account, call: Call) -> Data:
        if call.name == "observe":
            account.observe(call, self.now)
            return {}
        if call.name in ("adjust", "event") and self._is_frozen(account.head.model):
            call = call._replace(arguments={**call.arguments, "all_frozen": True})
        return account.decide(call, self.now)

    def _read(self, account: Account, call: Call) -> Data:
        if call.name != "state":
            return account.read(call)
        head = account.head
        if not head.seq:
            raise RefusalError(404, f"Nothing is held on the player {quote(head.player)}.")
        known = {"model": head.model, "player": head.player, "observations": head.observations}
        return {**known, "status": head.status, "updated": head.updated, **account.read(call)}

    def _is_frozen(self, model: str) -> bool:
        if model not in self._frozen:
            self._frozen[model] = tables.is_frozen(self._database, model)
        return self._frozen[model]


def _id(model: str, call: Call) -> EventId:
    return model, call.player, call.name, call.id or ""
