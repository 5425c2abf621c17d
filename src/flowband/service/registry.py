"""The models being served, by name.

The database says which version of each is in service, and every process follows it. A model's file
that changes becomes a version. A version is loaded and compiled beside the calls, and then swapped
in whole.
"""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from flowband import SkillModel
from flowband.core.documents import LARGEST_MODEL, is_description
from flowband.core.errors import FlowbandError, unknown_name
from flowband.core.files import PathLike, read_text
from flowband.fitting.loading import Model, model_in, open_model
from flowband.service.metrics import Metrics
from flowband.service.options import Options
from flowband.service.refusals import RefusalError
from flowband.service.served_causal import ServedCausalModel
from flowband.service.served_models import ServedModel
from flowband.service.served_skill import ServedSkillModel
from flowband.service.storage import versions
from flowband.service.storage.database import Database
from flowband.service.store import Store
from flowband.tailoring.planning.campaign import Campaign

_log = logging.getLogger("flowband.service")


class ModelRegistry:
    def __init__(self, paths: Sequence[PathLike], options: Options, metrics: Metrics) -> None:
        self._paths: dict[str, Path] = {}
        for path in map(Path, paths):
            if path.stem in self._paths:
                raise FlowbandError(
                    f"{self._paths[path.stem]} and {path} would both be served as "
                    f"{path.stem!r}. Rename one."
                )
            self._paths[path.stem] = path
        self._stamps = {name: _stamp(path) for name, path in self._paths.items()}
        self._loading = asyncio.Lock()
        files = {name: _read(path) for name, path in self._paths.items()}
        self.models = {name: served for name, (served, _) in files.items()}
        self._campaigns = {name: Campaign.load(path) for name, path in options.campaigns.items()}
        for name in self._campaigns:
            self.exported(name)  # A campaign that does not suit its model stops the start.
        self.store = Store(options, self.models, metrics)
        for name, (served, text) in files.items():
            state = self.store.prepare(partial(_offer, name=name, served=served, text=text))
            if state.number != state.file or state.pinned:
                stored = partial(_texts, name=name, number=state.number)
                served = _opened(name, state.number, *self.store.prepare(stored))
            self._serve(name, state.number, served)

    def find(self, name: str) -> ServedModel:
        if name not in self.models:
            raise RefusalError(404, str(unknown_name("model", name, self.models)))
        return self.models[name]

    def exported(self, name: str) -> tuple[str, str]:
        """The model in service as data, with any campaign, and its entity tag."""
        return self.find(name).exported(self._campaigns.get(name))

    async def reload(self, name: str) -> None:
        """Calls go on meanwhile. If the file is of no use, the model in service stays."""
        async with self._loading:
            path = self._paths[name]
            self._stamps[name] = _stamp(path)
            new, text = await asyncio.to_thread(_read, path)
            self._check_kind(name, new, str(path))
            try:
                state = await self.store.write(partial(_offer, name=name, served=new, text=text))
            except RefusalError:
                self._stamps[name] = None  # The database is away, so the next look tries again.
                raise
            if state.number == state.file and not state.pinned:
                self._serve(name, state.number, new)
        await self.follow()

    async def pin(self, name: str, number: int | None) -> None:
        """A version that cannot be loaded is never pinned."""
        async with self._loading:
            served = None if number is None else await self._load(name, number)
            if served:
                self._check_kind(name, served, f"Version {number}")
            state = await self.store.write(partial(versions.pin, model=name, number=number))
            if served:
                self._serve(name, state.number, served)
        await self.follow()

    async def text(self, name: str, number: int) -> str:
        return await self.store.read(partial(_text_of, name=name, number=number))

    async def follow(self) -> None:
        """Take up the versions that the database says are in service."""
        async with self._loading:
            for name, number in (await self.store.read(versions.in_service)).items():
                if name in self.models and number != self.models[name].version:
                    self._serve(name, number, await self._load(name, number))

    async def look(self) -> None:
        """For what has changed, in the files and in the database."""
        for name, path in self._paths.items():
            if _stamp(path) != self._stamps[name]:
                try:
                    await self.reload(name)
                except RefusalError:
                    raise
                except Exception as error:  # No file may keep the others from being seen.
                    _log.warning("%s The earlier model stays in service.", error)
        await self.follow()

    async def _load(self, name: str, number: int) -> ServedModel:
        texts = await self.store.read(partial(_texts, name=name, number=number))
        return await asyncio.to_thread(_opened, name, number, *texts)

    def _serve(self, name: str, number: int, served: ServedModel) -> None:
        earlier = self.models[name].version
        if number != earlier:
            served.version, self.models[name] = number, served
            if earlier:
                _log.info("Now serving version %d of %s (%s).", number, name, served.fingerprint)

    def _check_kind(self, name: str, new: ServedModel, where: str) -> None:
        if new.kind != (kind := self.models[name].kind):
            raise FlowbandError(f"{where}: a {new.kind} model cannot replace a {kind} one.")


def served_model(model: Model) -> ServedModel:
    """Compiled here, so that no call waits for that."""
    return ServedSkillModel(model) if isinstance(model, SkillModel) else ServedCausalModel(model)


def _read(path: Path) -> tuple[ServedModel, str]:
    """A fitted model is stored as its file has it, since its players go by that file's checksum."""
    if is_description(path):
        model = open_model(path)
        return served_model(model), model.to_text()
    text = read_text(path, LARGEST_MODEL)
    return served_model(model_in(text, str(path))), text


def _offer(database: Database, name: str, served: ServedModel, text: str) -> versions.Serving:
    state = versions.offer_file(database, name, served.fingerprint, text)
    if state.file_waits:
        _log.warning("Version %d of %s is pinned, so its new file waits.", state.number, name)
    return state


def _text_of(database: Database, name: str, number: int) -> str:
    if (text := versions.text_of(database, name, number)) is None:
        raise RefusalError(404, f"The model {name!r} has no version {number}.")
    return text


def _texts(database: Database, name: str, number: int) -> tuple[str, str | None]:
    """A version's, and the newest version's if that is another."""
    [newest] = versions.listed(database, name, 2**53, 1)
    later = _text_of(database, name, newest.number) if newest.number > number else None
    return _text_of(database, name, number), later


def _opened(name: str, number: int, text: str, later: str | None) -> ServedModel:
    served = served_model(model_in(text, f"Version {number} of {name}"))
    if later:
        served.allow_for(model_in(later, f"The newest version of {name}"))
    return served


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
