"""The way from a request to the database and back.

One thread writes. Whatever arrives while it commits waits, and goes into the next commit together,
so that one sync of the disk serves many requests and none is answered before its sync.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import TypeVar

from flowband.core.errors import FlowbandError
from flowband.service.limits import DATABASE_SECONDS, MOST_WAITING
from flowband.service.metrics import Metrics
from flowband.service.options import Options
from flowband.service.refusals import RefusalError, unavailable
from flowband.service.served_models import Data, ServedModel
from flowband.service.storage import database_at, expiry
from flowband.service.storage.database import Database, DatabaseError
from flowband.service.storage.schema import migrate
from flowband.service.writer import Job, JobResult, Writer

_CALLS_A_COMMIT = 256
_LONGEST_HOLD_SECONDS = 0.01
"""How long answers wait for the next group, which a lock may be keeping."""
_PLAYERS_AN_EXPIRY = 8
"""In one transaction. Few, since calls wait behind it."""
_SECONDS_BETWEEN_SCRUBS = 0.2
_Result = TypeVar("_Result")
_log = logging.getLogger("flowband.service")


class Store:
    def __init__(
        self, options: Options, models: Mapping[str, ServedModel], metrics: Metrics
    ) -> None:
        self._place = options.db
        self._metrics = metrics
        self._writer = Writer(database_at(options.db), models, options.cache, metrics)
        self._writer_thread = ThreadPoolExecutor(1, "flowband-writer")
        self._reading = database_at(options.db)
        self._reader_thread = ThreadPoolExecutor(1, "flowband-reader")
        self._download_thread = ThreadPoolExecutor(1, "flowband-exporter")
        self._waiting: deque[tuple[Job, asyncio.Future[JobResult]]] = deque()
        self._waiting_calls = 0
        self._draining: asyncio.Task[None] | None = None
        self._scrubbing: asyncio.Task[None] | None = None
        self._away = False
        metrics.waiting.set_function(lambda: self._waiting_calls)
        with _opening():
            migrate(self._writer.database)

    def prepare(self, change: Callable[[Database], _Result]) -> _Result:
        """Like `write`, for the time before anything is served."""
        with _opening():
            return _write(self._writer.database, change)

    async def submit(self, job: Job) -> list[Data]:
        """The job's replies, once what it changed is on disk."""
        if self._waiting_calls >= MOST_WAITING:
            raise RefusalError(429, "Too many calls are waiting. Send it again later.", wait=1)
        done: asyncio.Future[JobResult] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, done))
        self._waiting_calls += len(job.calls)
        if self._draining is None:
            self._draining = asyncio.create_task(self._drain())
        outcome = await done
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def erase(self, model: str, player: str) -> bool:
        """Waits a while for the bytes to go too. Behind a reader, they go when it is done."""
        held = await self._run(self._writer_thread, partial(self._writer.erase, (model, player)))
        if held:
            await asyncio.wait([self.scrub()], timeout=DATABASE_SECONDS / 2)
        return held

    def scrub(self) -> asyncio.Task[None]:
        """Clear what was erased out of the database's journal, trying until that works."""

        async def keep_trying() -> None:
            while True:
                with suppress(RefusalError):
                    if await self._run(self._writer_thread, self._writer.database.scrub):
                        return
                await asyncio.sleep(_SECONDS_BETWEEN_SCRUBS)

        # The one thread takes work in order, so a scrub that has yet to end follows this erasure.
        if self._scrubbing is None or self._scrubbing.done():
            self._scrubbing = asyncio.create_task(keep_trying())
        return self._scrubbing

    async def expire(self, model: str, before: float) -> int:
        """Delete the events received before then, a few at a time. Gives how many."""
        deleted = 0
        after: str | None = ""
        while after is not None:
            page = partial(expiry.players_due, model=model, after=after, before=before)
            due, following = await self.read(page)
            for first in range(0, len(due), _PLAYERS_AN_EXPIRY):
                turn = partial(self._writer.expire, due[first : first + _PLAYERS_AN_EXPIRY], before)
                deleted += await self._run(self._writer_thread, turn)
            if not due:  # Otherwise a player with a long history may need another turn.
                after = following
        return deleted

    async def flush_counts(self) -> None:
        await self._run(self._writer_thread, self._writer.flush_counts)

    async def freeze(self, model: str, frozen: bool, call_id: str | None) -> bool:
        return await self._run(
            self._writer_thread, partial(self._writer.freeze, model, frozen, call_id)
        )

    async def check(self) -> None:
        """Refuses as a call would, if the database is away."""
        await self._run(self._writer_thread, partial(_read, self._writer.database, _ping))

    async def read(self, query: Callable[[Database], _Result]) -> _Result:
        """Run a short query beside the writer."""
        return await self._run(self._reader_thread, partial(_read, self._reading, query))

    async def write(self, change: Callable[[Database], _Result]) -> _Result:
        """Make a short change, in a transaction of its own."""
        return await self._run(self._writer_thread, partial(_write, self._writer.database, change))

    async def read_at_length(self, query: Callable[[Database], _Result]) -> _Result:
        """Run an export, on a connection of its own. It begins its own transactions."""

        def work() -> _Result:
            with closing(database_at(self._place)) as database:
                return query(database)

        return await self._run(self._download_thread, work, patient=True)

    def close(self) -> None:
        if self._scrubbing:
            self._scrubbing.cancel()
        self._writer_thread.submit(self._writer.flush_counts)
        self._writer_thread.submit(self._writer.database.close)
        self._reader_thread.submit(self._reading.close)
        for thread in (self._download_thread, self._reader_thread, self._writer_thread):
            thread.shutdown()

    async def _drain(self) -> None:
        """One group is answered, and its callers return, while the database stores the next.

        Answering at once would take Python's lock just when the writer needs it, and leave this
        thread idle afterwards. Groups of even size keep both busy.
        """
        loop, calls = asyncio.get_running_loop(), self._waiting_calls
        unanswered: list[tuple[asyncio.Future[JobResult], JobResult]] = []

        def answer() -> None:
            for done, outcome in unanswered:
                if not done.cancelled():
                    done.set_result(outcome)
            unanswered.clear()

        while self._waiting:
            calls = min((calls + self._waiting_calls + 1) // 2, _CALLS_A_COMMIT)
            group = self._take(calls)
            storing = partial(loop.call_soon_threadsafe, answer)
            commit = partial(self._writer.commit, [job for job, _ in group], storing)
            patience = loop.call_later(_LONGEST_HOLD_SECONDS, answer)
            try:
                outcomes = await self._run(self._writer_thread, commit)
            except Exception as error:
                group += self._take(self._waiting_calls)  # They would only wait as long again.
                outcomes = [error] * len(group)
            patience.cancel()
            unanswered += zip((done for _, done in group), outcomes, strict=True)
        answer()
        self._draining = None

    def _take(self, calls: int) -> list[tuple[Job, asyncio.Future[JobResult]]]:
        """At least one job if any waits, since an empty batch has no calls."""
        group: list[tuple[Job, asyncio.Future[JobResult]]] = []
        left_after = self._waiting_calls - calls
        while self._waiting and (self._waiting_calls > left_after or not group):
            group.append(self._waiting.popleft())
            self._waiting_calls -= len(group[-1][0].calls)
        return group

    async def _run(
        self,
        thread: ThreadPoolExecutor,
        work: Callable[[], _Result],
        patient: bool = False,
    ) -> _Result:
        try:
            async with asyncio.timeout(None if patient else 2 * DATABASE_SECONDS):
                result = await asyncio.get_running_loop().run_in_executor(thread, work)
        except (DatabaseError, TimeoutError) as error:
            self._metrics.failures.inc()
            if not self._away:
                _log.warning("The database is away. %s", str(error) or "It gave no answer in time.")
            self._away = True
            raise unavailable() from None
        if self._away:
            _log.warning("The database is back.")
            self._away = False
        return result


def _read(database: Database, query: Callable[[Database], _Result]) -> _Result:
    with database.transaction(writing=False):
        return query(database)


def _write(database: Database, change: Callable[[Database], _Result]) -> _Result:
    with database.transaction(writing=True):
        return change(database)


@contextmanager
def _opening() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        raise FlowbandError(f"The database cannot be opened. {error}") from None


def _ping(database: Database) -> None:
    database.query("SELECT version FROM flowband_migrations")
