"""A causal model: a game's description with an equation for each factor."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from flowband.core import documents
from flowband.core.arrays import Array
from flowband.core.errors import FlowbandError, quote
from flowband.core.files import PathLike, as_path, read_text, write_text
from flowband.tuning.description import Game, Value
from flowband.tuning.equations import PLAYS, Equation
from flowband.tuning.inputs import Inputs, Reading, possible_range
from flowband.tuning.network import Network
from flowband.tuning.party import Aim, Party
from flowband.tuning.priors import described_equations
from flowband.tuning.recording import RecordingTuner
from flowband.tuning.search import View
from flowband.tuning.solvers import Solver
from flowband.tuning.tuner import Tuner

if TYPE_CHECKING:
    from flowband.tuning.sampled import SampledPlayer

KIND, FORMAT = "causal model", 1
MOST_ROUNDS_AT_ONCE = 10.0


class CausalModel:
    """How a game's knobs cause its outcomes, for the whole population. It never changes.

    Made from a `Game` alone, it starts from the stated coefficients, or from the signs.
    """

    def __init__(
        self,
        game: Game,
        equations: Mapping[str, Equation] | None = None,
        usual: Mapping[str, float] | None = None,
        round_length: float | None = None,
    ) -> None:
        """`usual` has the typical practice and numeric givens; `round_length` is a duration."""
        if not isinstance(game, Game):
            raise FlowbandError(f"Expected a Game, not {quote(game)}. For a file, use load().")
        self.game = game
        self.equations = dict(equations or described_equations(game))
        self.usual = dict(usual or {})
        self.round_length = round_length
        self.inputs = Inputs(game)
        self.network = Network(game, self.equations)
        self.knob_names = list(game.knobs)
        self.initial_values = [
            self.inputs.number(n, knob.initial) for n, knob in game.knobs.items()
        ]
        self.ranges = np.array(
            [
                len(k.choices) - 1.0 if k.choices else k.max - k.min or 1.0
                for k in game.knobs.values()
            ]
        )
        self.blank_nodes = [0.0] * (len(game.factors) + len(game.derived))
        self.watched = np.array([self.network.rows[n] for n in (game.target.factor, *game.limits)])
        self.harder = {"higher": 1.0, "lower": -1.0, None: 0.0}[game.target.harder]
        """The direction in which the target's factor moves as the game gets harder, if known."""
        self.additive = all(self._is_additive(name) for name in (game.target.factor, *game.limits))

    @classmethod
    def load(cls, path: PathLike) -> "CausalModel":
        """Read a fitted model, a `game.toml`, or a GODMODE `.txt` file."""
        suffix = as_path(path).suffix.lower()
        if suffix == ".toml":
            return cls(Game.load(path))
        if suffix == ".txt":
            from flowband.tuning.godmode_file import read_godmode

            return cls(read_godmode(path))
        text = read_text(path, documents.LARGEST_MODEL)
        with documents.unseal(text, KIND, FORMAT, str(path)) as body:
            equations = {name: Equation.from_data(each) for name, each in body["equations"].items()}
            return cls(Game.from_dict(body["game"]), equations, body["usual"], body["round_length"])

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, or to a `.txt` file in GODMODE's format."""
        suffix = as_path(path).suffix.lower()
        if suffix == ".toml":
            raise FlowbandError(f"{path}: a .toml file holds a description. Save a model as .json.")
        if suffix == ".txt":
            from flowband.tuning.godmode_file import write_godmode

            write_godmode(self.stated(), path)
        else:
            write_text(path, documents.seal(KIND, FORMAT, self._body()))

    @cached_property
    def fingerprint(self) -> str:
        return documents.fingerprint(self._body())

    def predict(
        self,
        settings: Mapping[str, Any] | None = None,
        context: Mapping[str, Any] | None = None,
        traits: Mapping[str, Any] | None = None,
    ) -> dict[str, float]:
        """Each factor's expected value for a typical player. Knobs left out are as initial."""
        knobs = self.knob_values({} if settings is None else settings, self.initial_values)
        view = self.typical_view(context, traits)
        column = view.column[:, None]
        column[: len(knobs), 0] = knobs
        return self.named_nodes(self.network.expect(column, view.weights, view.units)[:, 0])

    def typical_view(
        self, context: Mapping[str, Any] | None = None, traits: Mapping[str, Any] | None = None
    ) -> View:
        """A typical player, with the usual amount of practice, as a search sees them."""
        givens = self.given_values(
            self.inputs.givens({} if context is None else context, "context"),
            self.inputs.givens({} if traits is None else traits, "trait"),
        )
        row = [*self.initial_values, *givens, self.usual.get(PLAYS, 0.0), *self.blank_nodes]
        network = self.network
        return View(np.array(row), network.typical_weights, network.units, 0.0 * network.units)

    @overload
    def tuner(
        self,
        saved: str | None = None,
        *,
        traits: Mapping[str, Any] | None = None,
        solver: Solver = "auto",
        record: Literal[True],
    ) -> RecordingTuner: ...
    @overload
    def tuner(
        self,
        saved: str | None = None,
        *,
        traits: Mapping[str, Any] | None = None,
        solver: Solver = "auto",
        record: bool = False,
    ) -> Tuner: ...
    def tuner(
        self,
        saved: str | None = None,
        *,
        traits: Mapping[str, Any] | None = None,
        solver: Solver = "auto",
        record: bool = False,
    ) -> Tuner:
        """A tuner for a new player, or for a `saved` one. With `record` it keeps a decision log."""
        tuner = RecordingTuner(self, solver) if record else Tuner(self, solver)
        if saved is not None:
            tuner.resume(saved)
        if traits is not None:
            tuner.control(traits=traits)
        if isinstance(tuner, RecordingTuner):
            tuner.begin_log()
        return tuner

    def party(
        self, players: Iterable[Any] | str = (), aim: Aim = "mean", solver: Solver = "auto"
    ) -> Party:
        """A party of these ids, or of a mapping from ids to their tuners; or a saved party."""
        if isinstance(players, str):
            return Party.resume(self, players, solver)
        return Party.of(self, players, aim, solver)

    def sample_player(self, rng: "np.random.Generator") -> "SampledPlayer":
        """A simulated player, drawn from the population that the model describes."""
        from flowband.tuning.sampled import SampledPlayer

        return SampledPlayer(self, rng)

    def stated(self) -> Game:
        """The description with each equation stated as the nearest straight line."""
        from flowband.tuning.stating import stated_game

        return stated_game(self)

    def margin(self, target: float, units: Array) -> float:
        """The largest miss that still counts as on target."""
        game = self.game
        if game.target.tolerance:
            return game.target.tolerance
        name = game.target.factor
        while name in game.derived:
            name = game.derived[name].of[0]
        kind, equation = game.factors[name].kind, self.equations[name]
        if kind == "real":
            spread = math.sqrt(max(equation.covariance[0][0], equation.noise.variance))
            return 0.25 * spread * float(units[self.network.factors.index(name)])
        size = abs(target) if name == game.target.factor else self._typical_outcomes[name]
        return 0.05 if kind == "binary" else 0.1 * size

    def hardening(self, knob: int, before: float, after: float) -> float:
        """Above 0 if moving this knob makes the game harder for a typical player."""
        points, hardness = self._hardness[knob]
        there, here = np.interp([after, before], points, hardness).tolist()
        return float(there - here)

    def knob_values(self, settings: Mapping[str, Any], others: list[float]) -> list[float]:
        """The rows of the knobs: `settings` where it names them, and elsewhere `others`."""
        values = list(others)
        for name, value in self.inputs.settings(settings).items():
            values[self.inputs.places[name]] = self.inputs.number(name, value)
        return values

    def given_values(self, *sources: Mapping[str, Value | None]) -> list[float]:
        """The rows of context, ambiance and traits. What is unknown is taken to be typical."""
        values, first = list(self._typical_givens), len(self.knob_names)
        for source in sources:
            for name, value in source.items():
                if value is not None:
                    values[self.inputs.places[name] - first] = self.inputs.number(name, value)
        return values

    def arrays_of(self, known: list[float], reading: Reading) -> tuple[Array, Array, Array]:
        """An observation as the network's values, and each factor's presence and exposure."""
        count = len(reading.values)
        derived = self.blank_nodes[count:]
        joined = np.array(
            [*known, *reading.values, *derived, *reading.present, *reading.exposure], float
        )
        return joined[: -2 * count], joined[-2 * count : -count], joined[-count:]

    def rounds_in(self, duration: float | None) -> float:
        """An observation's length, in the rounds that the model was fitted to."""
        if duration is None or self.round_length is None:
            return 1.0
        return min(duration / self.round_length, MOST_ROUNDS_AT_ONCE)

    def breaks_in(self, gap: float) -> float:
        """A gap of this many seconds, in shortest breaks. It is 0 within a sitting."""
        breaks = gap / max(self.game.break_seconds, 1e-9)
        return breaks if breaks >= 1.0 else 0.0

    def named_nodes(self, column: Array) -> dict[str, float]:
        names = [*self.game.factors, *self.game.derived]
        values = dict(zip(names, column[self.network.first_factor :].tolist(), strict=True))
        for name, factor in self.game.factors.items():
            low, high = possible_range(factor)
            values[name] = min(max(values[name], low), high)
        return values

    @cached_property
    def _typical_outcomes(self) -> dict[str, float]:
        return self.predict()

    @cached_property
    def _typical_givens(self) -> list[float]:
        return [
            float(len(given.choices))
            if given.type == "choice"
            else self.usual.get(name, ((given.min or 0.0) + (given.max or 0.0)) / 2)
            for name, given in self.game.givens.items()
        ]

    @cached_property
    def _hardness(self) -> list[tuple[Array, Array]]:
        """For each knob, some of its values and how hard each is beside the initial settings."""
        view = self.typical_view()
        tables = []
        for index, knob in enumerate(self.game.knobs.values()):
            points = (
                np.arange(len(knob.choices)) if knob.choices else np.linspace(knob.min, knob.max, 9)
            )
            values = view.column[:, None].repeat(len(points), axis=1)
            values[index] = points
            expected = self.network.expect(values, view.weights, view.units)[self.watched[0]]
            tables.append((points.astype(float), expected * self.harder))
        return tables

    def _is_additive(self, name: str) -> bool:
        """Whether the value is a sum of one function of each knob."""
        game = self.game
        if name in game.derived:
            spec = game.derived[name]
            return spec.type == "difference" and all(map(self._is_additive, spec.of))
        if name not in game.factors:
            return True
        for term in self.equations[name].terms:
            cause = term.shape.cause
            if term.partner and cause in game.knobs and term.partner.cause in game.knobs:
                return False
            is_node = cause != PLAYS and cause not in self.inputs.places
            if is_node and not (len(term.shape.values) == 2 and self._is_additive(cause)):
                return False
        return game.factors[name].kind == "real" and self.equations[name].bend is None

    def _body(self) -> dict[str, Any]:
        return {
            "game": self.game.to_dict(),
            "equations": {name: equation.to_data() for name, equation in self.equations.items()},
            "usual": self.usual,
            "round_length": self.round_length,
        }
