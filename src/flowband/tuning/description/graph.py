"""A description's parts, and the questions that can be asked of its causal graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from flowband.core.errors import FlowbandError, unknown_name
from flowband.tuning.description.parts import Derived, Factor, Given, Knob, Sign
from flowband.tuning.description.target import Limit, Target

SECTIONS = {
    "knobs": Knob,
    "context": Given,
    "ambiance": Given,
    "traits": Given,
    "factors": Factor,
    "derived": Derived,
    "limits": Limit,
}


@dataclass(frozen=True)
class GameGraph:
    """What a `Game` holds, which may not have been checked yet."""

    knobs: Mapping[str, Knob]
    factors: Mapping[str, Factor]
    target: Target
    """Given a list, this holds the first, which controls and reports speak of."""
    name: str = "Game"
    genre: str | None = None
    context: Mapping[str, Given] = field(default_factory=dict)
    ambiance: Mapping[str, Given] = field(default_factory=dict)
    traits: Mapping[str, Given] = field(default_factory=dict)
    derived: Mapping[str, Derived] = field(default_factory=dict)
    limits: Mapping[str, Limit] = field(default_factory=dict)
    break_seconds: float = 1800.0
    """A gap this long between two calls ends a sitting."""
    max_easing: float | None = None
    """The cap on what losing on purpose can gain: how far each knob may move towards easier than
    the hardest setting that the player has held on target, as a share of its range."""
    other_targets: tuple[Target, ...] = ()

    @property
    def targets(self) -> tuple[Target, ...]:
        return (self.target, *self.other_targets)

    @cached_property
    def givens(self) -> Mapping[str, Given]:
        """Context, ambiance and traits together."""
        return {**self.context, **self.ambiance, **self.traits}

    @cached_property
    def sections(self) -> Mapping[str, str]:
        """For each name in the graph, the section that holds it, such as "knobs"."""
        named = (section for section in SECTIONS if section != "limits")
        return {name: section for section in named for name in getattr(self, section)}

    @cached_property
    def exposures(self) -> tuple[str, ...]:
        """The columns that hold the counts' durations."""
        return tuple(factor.exposure for factor in self.factors.values() if factor.exposure)

    @cached_property
    def events(self) -> tuple[str, ...]:
        """What the knobs' changes may wait for."""
        return tuple(dict.fromkeys(knob.event for knob in self.knobs.values() if knob.event))

    def part(self, name: str) -> Knob | Given | Factor | Derived:
        if name not in self.sections:
            raise unknown_name("name", name, self.sections)
        found: Knob | Given | Factor | Derived = getattr(self, self.sections[name])[name]
        return found

    def choices(self, name: str) -> tuple[str, ...]:
        """The choices of a knob or a given. A number has none."""
        return getattr(self.part(name), "choices", ())

    def signs(self, name: str) -> Mapping[str, Sign]:
        """The direct causes of `name`, each with its sign."""
        part = self.part(name)
        if isinstance(part, Derived):
            pattern: dict[str, tuple[Sign, ...]] = {"difference": ("+", "-"), "bins": ("+",)}
            return dict(zip(part.of, pattern.get(part.type, ("?",)), strict=True))
        return part.caused_by if isinstance(part, Factor) else {}

    def causes(self, name: str) -> tuple[str, ...]:
        """The direct causes of `name`. Knobs and givens have none."""
        return tuple(self.signs(name))

    def order(self) -> tuple[str, ...]:
        """Factors and derived values, each after its causes."""
        return self._order

    def influences(self, name: str) -> dict[str, Sign]:
        """Everything with a path to `name`, and its sign along those paths: "?" if they differ."""
        found: dict[str, Sign] = {name: "+"}
        for effect in reversed(self.order()):
            for cause, sign in self.signs(effect).items() if effect in found else ():
                through = _product(sign, found[effect])
                found[cause] = through if found.get(cause, through) == through else "?"
        del found[name]
        return found

    @cached_property
    def _order(self) -> tuple[str, ...]:
        return _causal_order({n: self.causes(n) for n in (*self.factors, *self.derived)})


def _causal_order(causes: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """The keys, each after those of its causes that are keys too."""
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(causes, ()))
    for name, each in causes.items():
        sorter.add(name, *(cause for cause in each if cause in causes))
    try:
        return tuple(sorter.static_order())
    except CycleError as error:
        loop = " -> ".join(error.args[1])
        raise FlowbandError(f"the causes form a cycle: {loop}. Remove one link.") from None


def _product(first: Sign, second: Sign) -> Sign:
    if "?" in (first, second):
        return "?"
    return "+" if first == second else "-"
