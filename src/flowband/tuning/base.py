"""A causal model without its tuners: the description and equations, as the run time takes them."""

from collections.abc import Callable, Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from flowband.compiler.backends import backend
from flowband.core import documents
from flowband.core.errors import FlowbandError, quote
from flowband.core.quitting import Quitting, quit_tables
from flowband.runtime.kernels import NONE
from flowband.runtime.tuner import calls, deciding, graph, observing
from flowband.runtime.tuner.allocation import machine_for, view_for
from flowband.runtime.tuner.state import TunerMachine, View
from flowband.tuning.description import Game
from flowband.tuning.equations.forms import Equations
from flowband.tuning.equations.priors import described_equations
from flowband.tuning.equations.tables import tables_of
from flowband.tuning.inputs import Inputs

ENTRIES = (
    *calls.ENTRIES,
    calls.decide,
    calls.expect_all,
    calls.open_decision,
    observing.pass_time,
    calls.prepare,
    calls.survey_member,
    calls.survey_player,
    observing.wear_off,
    deciding.continue_decision,
    graph.expect_node,
    graph.read_weights,
    graph.view_typically,
)


class BaseCausalModel:
    """It never changes, so threads may share it."""

    def __init__(
        self,
        game: Game,
        equations: Equations | None = None,
        *,
        compiled: bool = False,
        earlier_fingerprint: str | None = None,
        quitting: Quitting | None = None,
        reading: Mapping[str, Any] | None = None,
        history: Any = None,
    ) -> None:
        """`earlier_fingerprint` is what the model had in a file of format 1."""
        if not isinstance(game, Game):
            raise FlowbandError(f"Expected a Game, not {quote(game)}. For a file, use load().")
        self.game, self.compiled = game, compiled
        self.equations = equations or described_equations(game)
        self.earlier_fingerprint, self.quitting = earlier_fingerprint, quitting
        self.reading = dict(reading or {})
        """Where the fit found things in its log, as options of the reader."""
        self.history = history
        """What the fit left for a refit, as JSON data. Nothing in a game reads it."""
        earlier_key = NONE if earlier_fingerprint is None else float(int(earlier_fingerprint, 16))
        self.tables = tables_of(game, self.equations, float(int(self.fingerprint, 16)), earlier_key)
        self.inputs = Inputs(game, self.tables)
        level = self.inputs.places[quitting.context] if quitting and quitting.context else -1
        if level >= self.tables.graph.plays:
            raise ValueError("its chance of quitting goes by something that is no context")
        self.tables.quitting = quit_tables(quitting, level)
        self._backend = backend(ENTRIES, compiled, brief=True)
        self.built = self._backend.build(self.tables)
        """The tables in the form that `kernels` take."""
        self.kernels = SimpleNamespace(**{e.__name__: self._backend.kernel(e) for e in ENTRIES})

    def __getstate__(self) -> tuple[Any, ...]:
        return self.game, self.equations, self.compiled, self.kept()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        game, equations, compiled, kept = state
        BaseCausalModel.__init__(self, game, equations, compiled=compiled, **kept)

    def kept(self) -> dict[str, Any]:
        """What a copy takes over beside the game and the equations, as keywords."""
        names = "earlier_fingerprint", "quitting", "reading", "history"
        return {name: getattr(self, name) for name in names}

    @cached_property
    def fingerprint(self) -> str:
        return documents.fingerprint(self.to_data())

    def to_data(self) -> dict[str, Any]:
        quitting = {"quitting": self.quitting.to_dict()} if self.quitting else {}
        return {"game": self.game.to_dict(), "equations": self.equations.to_data(), **quitting}

    def predict(
        self,
        settings: Mapping[str, Any] | None = None,
        context: Mapping[str, Any] | None = None,
        traits: Mapping[str, Any] | None = None,
    ) -> dict[str, float]:
        """Each factor's expected value for a typical player. Knobs left out are as initial."""
        view = self.typical_view()
        self.place(view, settings, context, traits)
        self.kernels.expect_all(self.built, view)
        return self.named_nodes(view)

    def new_machine(self) -> TunerMachine:
        machine = self._blank_machine()
        self.kernels.reset(machine)
        return machine

    @cached_property
    def _blank_machine(self) -> Callable[[], TunerMachine]:
        tables, built = self.tables, self.built

        def make() -> TunerMachine:
            machine = machine_for(tables)
            machine.model = built
            return machine

        return self._backend.builder(make)

    def typical_view(self) -> View:
        """A typical player, with the usual amount of practice."""
        view = self._backend.build(view_for(self.tables))
        self.kernels.view_typically(self.built, view)
        return view

    def place(self, view: View, settings: object, context: object, traits: object) -> None:
        """Put these in a view. What they leave out is as initial, or typical."""
        inputs, tables = self.inputs, self.tables
        knobs, plays = tables.knobs.count, tables.graph.plays
        values: Any = view.values
        values[:plays] = [*tables.knobs.initial, *tables.graph.typical[knobs:plays]]  # type: ignore[index, misc]
        for place, number in inputs.settings({} if settings is None else settings).items():
            values[place] = number
        for given, what in ((context, "context"), (traits, "trait")):
            for name, value in ({} if given is None else inputs.givens(given, what)).items():
                if value is not None:
                    values[inputs.places[name]] = inputs.given_number(name, value)

    def named_nodes(self, view: View) -> dict[str, float]:
        first, last = self.tables.graph.plays + 1, self.tables.graph.first_previous
        values: Any = view.values
        return dict(zip(self.inputs.names[first:last], values[first:last], strict=True))
