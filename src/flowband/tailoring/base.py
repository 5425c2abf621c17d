"""A skill model without its players: its kernels, plain or compiled, and what they all share."""

import threading
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from typing import Any

from flowband.compiler.backends import backend
from flowband.core import documents
from flowband.core.quitting import Quitting, quit_tables
from flowband.runtime.player import blocks, calls, saving, shortlist
from flowband.runtime.player.campaign import CampaignTables
from flowband.runtime.player.choice import TargetCurve, choice_for
from flowband.runtime.player.machine import Capacities, PlayerMachine, machine_for, model_keys
from flowband.runtime.player.tables import SkillTables
from flowband.tailoring.methods.background import Background
from flowband.tailoring.methods.engine import Engine
from flowband.tailoring.outlook import ForecastPool, pool_entries

_ENTRIES = (
    *(calls.begin, calls.add_skill, calls.set_feature, calls.forecast, calls.observe),
    *(calls.start_steps, calls.add_step, calls.choose_next, shortlist.shortlist, calls.choose),
    *(saving.reset, saving.save, saving.start_resuming, saving.resume_until_cramped),
    blocks.reindex,
    calls.quit_chance,
)


class Kernels:
    """The entry kernels by name, and `build`, which gives a record in the form that they take."""

    def __init__(self, compiled: bool) -> None:
        run = backend(_ENTRIES, compiled, brief=True)
        self.build, self.builder = run.build, run.builder
        self.begin, self.reset = run.kernel(calls.begin), run.kernel(saving.reset)
        self.add_skill, self.set_feature = (
            run.kernel(calls.add_skill),
            run.kernel(calls.set_feature),
        )
        self.forecast, self.observe = run.kernel(calls.forecast), run.kernel(calls.observe)
        self.start_steps, self.add_step = run.kernel(calls.start_steps), run.kernel(calls.add_step)
        self.shortlist, self.choose = run.kernel(shortlist.shortlist), run.kernel(calls.choose)
        self.choose_next = run.kernel(calls.choose_next)
        self.save, self.start_resuming = run.kernel(saving.save), run.kernel(saving.start_resuming)
        self.resume_until_cramped = run.kernel(saving.resume_until_cramped)
        self.quit_chance = run.kernel(calls.quit_chance)
        self.reindex = run.kernel(blocks.reindex)


def fingerprint_of(body: Mapping[str, Any]) -> str:
    """What a log called its columns changes no forecast."""
    return documents.fingerprint({name: part for name, part in body.items() if name != "reading"})


class BaseSkillModel:
    """All of a `SkillModel` that a `Player` uses."""

    def __init__(
        self,
        engine: Engine,
        background: Background | None = None,
        compiled: bool = False,
        quitting: Quitting | None = None,
        reading: Mapping[str, Any] | None = None,
    ) -> None:
        self.quitting = quitting
        self.reading = dict(reading or {})
        """Where the fit found things in its log, as options of the reader."""
        self.engine, self.background, self.compiled = engine, background, compiled
        self.method = engine.method
        self.scale = engine.scale
        self.lower_is_better = engine.scale.lower_is_better
        self.span = abs(engine.scale.unit) if engine.scale.bounded else None
        self.challenges = tuple(engine.catalogue.entries)
        self.skills = tuple(engine.catalogue.skills)
        self.features = tuple(engine.catalogue.features)
        self.kernels = Kernels(compiled)
        self.scratch = threading.local()
        """For what is too large for each player to hold, and which no call leaves in use."""

    def __reduce__(self) -> tuple[Any, ...]:
        parts = (self.engine, self.background, self.compiled, self.quitting, self.reading)
        return type(self), parts, self._known_fingerprint()

    def _known_fingerprint(self) -> dict[str, str]:
        """A loaded model goes by its file's, which a copy could not work out again."""
        return {"fingerprint": self.fingerprint} if "fingerprint" in vars(self) else {}

    def machine(self) -> PlayerMachine:
        """A small machine for a new player, still to be reset."""
        return self._blank_machine()

    def pool(self, challenges: Iterable[object] | None = None) -> ForecastPool:
        """Challenges made ready for `Player.outlook`; by default, all."""
        if challenges is None:
            return self._whole_pool
        catalogue = self.engine.catalogue
        entries = pool_entries(catalogue, challenges)
        if all(entry == catalogue.entries.get(entry.id) for entry in entries):
            return self._whole_pool.part([entry.place for entry in entries])
        return ForecastPool.of(self.engine, entries)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for equal models. A saved belief means something only under its own model."""
        return fingerprint_of(self.to_dict())

    @cached_property
    def save_keys(self) -> tuple[float, float]:
        return model_keys(self.engine.tables, self.fingerprint)

    def to_dict(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "scale": self.scale._asdict(),
            "catalogue": self.engine.catalogue.to_dict(),
            "engine": self.engine.to_dict(),
            "background": self.background and self.background.to_dict(),
            **({"quitting": self.quitting.to_dict()} if self.quitting else {}),
            **({"reading": self.reading} if self.reading else {}),
        }

    @cached_property
    def tables(self) -> SkillTables:
        return self.engine.tables._replace(quitting=quit_tables(self.quitting))

    @cached_property
    def _tables(self) -> SkillTables:
        return self.kernels.build(self.tables)

    @cached_property
    def _blank_machine(self) -> Callable[[], PlayerMachine]:
        no_choice = self.kernels.build(choice_for(0, CampaignTables(), TargetCurve()))
        return self.kernels.builder(partial(machine_for, self._tables, no_choice, Capacities()))

    @cached_property
    def _whole_pool(self) -> ForecastPool:
        return ForecastPool.of(self.engine, list(self.engine.catalogue.entries.values()))
