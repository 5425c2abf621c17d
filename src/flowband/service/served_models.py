"""A model as the service sees it: each call's JSON in, and its reply out.

Nothing is decided here. Each method passes its arguments to the Tuner or Player by name, and uses
only what the manual says of them.
"""

import hashlib
import threading
from abc import ABC, abstractmethod
from collections import deque
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from flowband import (
    FlowbandError,
    assign_group,
)
from flowband.fitting.loading import Model
from flowband.service.limits import MOST_IGNORED

Data = dict[str, Any]
_MOST_SPARES = 256


class PlayerCall(NamedTuple):
    player: str
    name: str
    id: str | None
    arguments: Data
    by_token: bool = False
    """Made by the player, and not by the operator."""
    lenient: bool = False
    """What the model cannot take is passed over, and the rest counts."""
    source: int | None = None
    """Stands for the address from which a token's observation came."""


class Salvage(NamedTuple):
    """What is left of a call that names things which the model cannot take."""

    usable: Data
    """The arguments for the Tuner or Player."""
    played: Data
    """The arguments to store. What was passed over stands under "ignored"."""
    faults: list[Data]
    """The `field`, `name` and `detail` of each."""


class ServedModel(ABC):
    kind: ClassVar[str]
    model: Model
    version = 0
    factor: str
    """What decisions aim at first."""
    names: set[str]
    """All that the `named` arguments may hold."""
    needs: ClassVar[dict[str, tuple[str, ...]]]
    """The calls that this kind of model takes, with the arguments that each must have."""
    foreign: ClassVar[frozenset[str]]
    """Arguments that belong to the other kind."""
    named: ClassVar[tuple[str, ...]]
    """Arguments that map names to values. A change of model may outdate the names."""

    def __init__(self, model: Model) -> None:
        self.fingerprint = model.fingerprint
        self._spares: deque[Any] = deque(maxlen=_MOST_SPARES)
        self._exporting = threading.Lock()
        self._exported: tuple[str, str] | None = None

    def exported(self, campaign: object) -> tuple[str, str]:
        """The model as data for an exported game, and its entity tag. Made once, on first use."""
        from flowband.export.payload import payload_of

        with self._exporting:
            if self._exported is None:
                text = payload_of(self.model, campaign).sealed()
                self._exported = text, f'"{hashlib.sha256(text.encode()).hexdigest()[:32]}"'
            return self._exported

    def start(self, saved: str | None) -> Any:
        """A new or resumed Tuner or Player. A spare one is quicker than building another."""
        try:
            live = self._spares.pop()
        except IndexError:
            live = self._new()
        self._resume(live, saved or self._newcomer)
        return live

    def allow_for(self, later: Model) -> None:  # noqa: B027
        """Go on taking calls that name what only a later version has."""

    def retire(self, live: Any) -> None:
        """Hand back what `start` gave, to be someone else."""
        self._spares.append(live)

    @cached_property
    def _newcomer(self) -> str:
        return str(self._new().save())

    @abstractmethod
    def _new(self) -> Any: ...

    @abstractmethod
    def _resume(self, live: Any, saved: str) -> None: ...

    @abstractmethod
    def observed(self, arguments: Data, factor: str) -> float | None:
        """What an observation says of the factor aimed at, in the target's units."""

    @abstractmethod
    def _check_named(self, newcomer: Any, field: str, name: str, value: object) -> None: ...

    def in_force(self, live: Any) -> Data:
        """What an observation is taken to have been played under, unless it says otherwise."""
        return {}

    def ends(self, settings: Data, live: Any = None) -> dict[str, str]:
        """The knobs that can go no further, each with "lowest" or "highest"."""
        return {}

    def perform(self, live: Any, name: str, arguments: Data) -> Data:
        self.require(name)
        if not self.foreign.isdisjoint(arguments):
            unfit = " or ".join(map(repr, sorted(self.foreign.intersection(arguments))))
            raise FlowbandError(f"This is a {self.kind} model, so {name} takes no {unfit}.")
        for needed in self.needs.get(name, ()):
            if needed not in arguments:
                raise FlowbandError(f"For a {self.kind} model, {name} needs {needed!r}.")
        return getattr(self, f"_{name}")(live, **arguments)  # type: ignore[no-any-return]

    def replay(self, live: Any, name: str, stored: Data) -> None:
        """Make a stored call again. It may name what a refitted model lacks; the rest counts."""
        arguments = {field: value for field, value in stored.items() if field != "ignored"}
        try:
            self.perform(live, name, arguments)
        except FlowbandError:
            with suppress(FlowbandError):
                self.perform(live, name, self.salvage(arguments).usable)

    def salvage(self, arguments: Data) -> Salvage:
        newcomer, usable = self.start(None), dict(arguments)
        ignored: dict[str, Data] = {}
        faults: list[Data] = []
        for field in (each for each in self.named if each in arguments):
            usable[field] = {}
            for name, value in arguments[field].items():
                if len(faults) >= MOST_IGNORED and name not in self.names:
                    continue
                try:
                    self._check_named(newcomer, field, name, value)
                    usable[field][name] = value
                except FlowbandError as error:
                    ignored.setdefault(field, {})[name] = value
                    faults.append({"field": field, "name": name, "detail": str(error)})
        self.retire(newcomer)
        return Salvage(usable, {**usable, "ignored": ignored}, faults)

    def require(self, name: str) -> None:
        if not hasattr(self, f"_{name}"):
            calls = ", ".join(self.needs)
            raise FlowbandError(f"This is a {self.kind} model, with no {name}. It takes {calls}.")

    def _observe(self, live: Any, decision: object = None, **arguments: Any) -> Data:
        live.observe(**arguments)
        return self._quit_chance(live)

    def _quit_chance(self, live: Any) -> Data:
        return {"quit_chance": live.quit_chance()} if self.model.quitting else {}

    def _save(self, live: Any) -> Data:
        return {"saved": live.save()}

    def _state(self, live: Any) -> Data:
        return self._quit_chance(live)

    def _group(self, live: Any, player: str, groups: Any, study: str) -> Data:
        return {"study": study, "group": assign_group(player, groups, salt=study)}

    def _deal(self, live: Any, player: str, targets: list[float], study: str) -> Data:
        return {"study": study, "target": live.deal(player, targets, salt=study)}
