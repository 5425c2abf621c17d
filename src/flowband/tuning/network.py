"""A model's equations laid out as arrays, to evaluate the whole graph at many settings at once.

Every knob, given, factor and derived value has a row in one array of values. A belief's weights
have a slot for the level, one for the pooled terms (fixed at 1), and one for each personal term.
"""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from flowband.core.arrays import Array, Indices, Mask
from flowband.tuning.description import Derived, Game
from flowband.tuning.equations import PLAYS, Equation, Shape, Term
from flowband.tuning.filter import Beliefs, Rows, chance, exponential, make_rules, rows_where
from flowband.tuning.lookup import Lookup, Terms

LEVEL, POOLED, FIRST_PERSONAL = 0, 1, 2
NO_UNIT = 1e-150
"""The unit of a factor whose size is still unknown."""
WEAKEST = 0.25
"""A cause of known sign is taken to have at least this share of its usual effect."""
_ONE = Shape(PLAYS, (1.0, 1.0))


def derive(spec: Derived, inputs: Sequence[Array]) -> Array:
    """A derived value from the values that it is `of`."""
    if spec.type == "difference":
        return inputs[0] - inputs[1]
    if spec.type == "distance":
        return np.abs(inputs[0] - spec.centre)
    # Multiplying by zero keeps a missing input missing.
    return sum((np.where(inputs[0] >= edge, 1.0, 0.0) for edge in spec.edges), inputs[0] * 0.0)


class Layer(NamedTuple):
    """Factors whose causes all lie in earlier layers, and the derived values that follow them."""

    equations: Indices
    rows: Indices
    terms: Terms
    membership: Array
    bend: Lookup | None
    logged: Rows | None
    binary: Rows | None
    derived: list[str]


class Route(NamedTuple):
    """Values derived from knobs and givens alone, and then each layer in turn."""

    derived: list[str]
    layers: list[Layer]


class Network:
    def __init__(self, game: Game, equations: Mapping[str, Equation]) -> None:
        self.game = game
        self.factors = list(game.factors)
        self.equations = [equations[name] for name in self.factors]
        names = [*game.knobs, *game.givens, PLAYS, *self.factors, *game.derived]
        self.rows = {name: row for row, name in enumerate(names)}
        self.first_factor = self.rows[PLAYS] + 1
        self.factor_rows = slice(self.first_factor, self.first_factor + len(self.factors))
        self.width = FIRST_PERSONAL + max(len(each.personal()) for each in self.equations)
        self.units = np.array([equation.unit or NO_UNIT for equation in self.equations])
        settling = np.array([equation.settling for equation in self.equations], dtype=float)
        self.settling = settling if settling.any() else None
        measured = [self._ancestors(name, through=game.derived) for name in self.factors]
        reads = np.array([[name in each for name in self.factors] for each in measured], float)
        self._effects = [
            (cause, np.flatnonzero(column).tolist())
            for cause, column in enumerate(reads.T)
            if column.any()
        ]
        self.rules = make_rules(
            [factor.kind for factor in game.factors.values()],
            [equation.noise for equation in self.equations],
            [
                np.inf if factor.cutoff is None else factor.cutoff / unit
                for factor, unit in zip(game.factors.values(), self.units, strict=True)
            ],
            _bends(self.equations),
            reads,
        )
        self.placed = [pair for index in range(len(self.factors)) for pair in self._place(index)]
        self.observed_terms = Terms(self.placed, self.rows, averaged=False)
        self.averaged_terms = Terms(self.placed, self.rows, averaged=True)
        self.blur = np.array([term.blur for _, term in self.placed])
        self.typical_weights, self.typical_covariance = self._prior()
        self.least_weights = np.where(self._slots(lambda term: term.signed), WEAKEST, -1e300)
        unsigned = self._slots(lambda term: not term.weight and term.shape.cause in game.knobs)
        self.unsigned = unsigned.astype(float) if unsigned.any() else None
        logs = [
            factor.kind in ("count", "positive") and equations[name].bend is None
            for name, factor in game.factors.items()
        ]
        self.straight_logs = np.array(logs, dtype=float) if any(logs) else None
        borrows = [[each.borrows.get(n, 0.0) for n in self.factors] for each in self.equations]
        self.borrows = np.array(borrows) if np.any(borrows) else None
        self.form_slots = self._slots(lambda term: term.shape.cause == PLAYS).astype(float)
        self.form_slots[:, LEVEL] = 1.0
        self.passing = [
            (term.shape.cause, *divmod(slot, self.width))
            for slot, term in self.placed
            if term.passing
        ]
        self.derived_order = [name for name in game.order() if name in game.derived]
        self.whole = self._route(game.order())
        self.watching = self._route([game.target.factor, *game.limits])

    def prior(self) -> Beliefs:
        """A new player's beliefs."""
        count = len(self.factors)
        noise = np.array([equation.noise.variance for equation in self.equations])
        mean, covariance = self.typical_weights, self.typical_covariance
        return Beliefs(mean.copy(), covariance.copy(), noise, *np.zeros((3, count)))

    def has_gaps(self, present: Sequence[float]) -> bool:
        """Whether some factor was observed without one of its causes."""
        for cause, effects in self._effects:
            if not present[cause] and any(present[effect] for effect in effects):
                return True
        return False

    def features(self, terms: Array) -> Array:
        """The value that each weight multiplies, from the values of all terms."""
        size = len(self.factors) * self.width
        summed: Any = np.bincount(self.observed_terms.slots, terms, size)
        features: Array = summed.reshape(-1, self.width)
        return features

    def expect(
        self,
        values: Array,
        weights: Array,
        units: Array,
        shifts: Array | None = None,
        known: Array | None = None,
        route: Route | None = None,
    ) -> Array:
        """Fill in each factor's expected value. `values` has a column for each setting to try.

        `shifts` is added to the equations' predictors. Rows where `known` is 1 keep their values.
        """
        flat = weights.reshape(-1)
        first_derived, layers = route or self.whole
        self.fill_derived(values, first_derived)
        for layer in layers:
            result = (layer.membership * flat[layer.terms.slots]) @ layer.terms(values)
            if shifts is not None:
                result += shifts[layer.equations]
            if layer.bend is not None:
                result += layer.bend(result)
            if layer.logged is not None:
                result[layer.logged] = exponential(result[layer.logged])
            if layer.binary is not None:
                result[layer.binary] = chance(result[layer.binary])
            result *= units[layer.equations, None]
            if known is not None:
                result = np.where(known[layer.equations, None] > 0, values[layer.rows], result)
            values[layer.rows] = result
            self.fill_derived(values, layer.derived)
        return values

    def fill_derived(self, values: Array, names: Sequence[str]) -> None:
        for name in names:
            spec = self.game.derived[name]
            values[self.rows[name]] = derive(spec, [values[self.rows[each]] for each in spec.of])

    def _slots(self, test: Callable[[Term], bool]) -> Mask:
        """Marks the personal weights whose terms pass the test."""
        marked = np.zeros(len(self.factors) * self.width, dtype=bool)
        marked[[slot for slot, term in self.placed if term.personal and test(term)]] = True
        return marked.reshape(-1, self.width)

    def _place(self, index: int) -> list[tuple[int, Term]]:
        equation, start = self.equations[index], index * self.width
        personal = enumerate(equation.personal(), start + FIRST_PERSONAL)
        pooled = [(start + POOLED, term) for term in equation.terms if not term.personal]
        return [(start + LEVEL, Term(_ONE)), *pooled, *personal]

    def _prior(self) -> tuple[Array, Array]:
        mean = np.zeros((len(self.equations), self.width))
        covariance = np.zeros((len(self.equations), self.width, self.width))
        for index, equation in enumerate(self.equations):
            weights = [term.weight for term in equation.personal()]
            slots = [LEVEL, *range(FIRST_PERSONAL, FIRST_PERSONAL + len(weights))]
            mean[index, slots] = [equation.level, *weights]
            mean[index, POOLED] = 1.0
            covariance[index][np.ix_(slots, slots)] = equation.covariance
        return mean, covariance

    def _route(self, wanted: Iterable[str]) -> Route:
        """The layers that give these values, and nothing that they do not depend on."""
        needed = {each for name in wanted for each in (name, *self._ancestors(name))}
        depth = dict.fromkeys(self.rows, 0)
        for name in self.game.order():
            deepest = max((depth[cause] for cause in self._causes(name)), default=0)
            depth[name] = deepest + (name in self.game.factors)

        def at(level: int, names: Iterable[str]) -> list[str]:
            return [name for name in names if name in needed and depth[name] == level]

        layers = [
            self._layer(at(level, self.factors), at(level, self.derived_order))
            for level in range(1, max(depth[name] for name in needed) + 1)
        ]
        return Route(at(0, self.derived_order), layers)

    def _layer(self, factors: list[str], derived: list[str]) -> Layer:
        indices = [self.factors.index(name) for name in factors]
        members, kinds = np.array(indices), np.array([self.game.factors[n].kind for n in factors])
        terms = Terms([pair for i in indices for pair in self._place(i)], self.rows, averaged=True)
        return Layer(
            members,
            members + self.first_factor,
            terms,
            (terms.slots // self.width == members[:, None]).astype(float),
            _bends([self.equations[index] for index in indices]),
            rows_where(np.isin(kinds, ["count", "positive"])),
            rows_where(kinds == "binary"),
            derived,
        )

    def _causes(self, name: str) -> list[str]:
        """What an equation really reads, which for a guessed one is not what the game lists."""
        if name in self.game.factors:
            return [term.shape.cause for term in self.equations[self.factors.index(name)].terms]
        return list(self.game.derived[name].of) if name in self.game.derived else []

    def _ancestors(self, name: str, through: Container[str] | None = None) -> set[str]:
        found: set[str] = set()
        waiting = [name]
        while waiting:
            fresh = set(self._causes(waiting.pop())) - found
            found |= fresh
            waiting += [each for each in fresh if through is None or each in through]
        return found


def _bends(equations: Sequence[Equation]) -> Lookup | None:
    if not any(equation.bend for equation in equations):
        return None
    straight = Shape("", (0.0, 0.0))
    return Lookup([each.bend or straight for each in equations], range(len(equations)))
