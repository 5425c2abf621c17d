"""What a designer says about a game: its knobs, what they cause, and what to aim at."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from flowband.core.curves import Curve

Value = float | int | str
Sign = Literal["+", "-", "?"]
Kind = Literal["real", "positive", "count", "binary"]


@dataclass(frozen=True)
class Knob:
    """A setting that the tuner may change."""

    type: Literal["int", "float", "choice"]
    initial: Value
    min: float = 0.0
    max: float = 0.0
    choices: tuple[str, ...] = ()
    max_change: float | None = None
    """In one adjustment. For a choice, in places along `choices`."""
    max_harder: float | None = None
    """In one adjustment towards harder."""
    max_sitting_change: float | None = None
    """From where the knob stood when the sitting began."""
    applies: Literal["now", "event", "easier"] = "now"
    """At once, at `event`, or at once if easier and otherwise at `event`."""
    event: str | None = None
    node: str | None = None


@dataclass(frozen=True)
class Given:
    """Something the tuner sees but does not set: context, ambiance or a player's trait."""

    type: Literal["choice", "float"] = "choice"
    choices: tuple[str, ...] = ()
    """Left empty, they come from the log."""
    min: float | None = None
    max: float | None = None
    node: str | None = None


@dataclass(frozen=True)
class Factor:
    """Something measured in play, or rated by the player."""

    role: Literal["performance", "metric", "rating"]
    kind: Kind
    caused_by: Mapping[str, Sign]
    """A choice's sign, where it has one, runs along the order of its choices."""
    exposure: str | None = None
    """For a count: the log's column that holds each row's duration."""
    scale: tuple[float, float] | None = None
    """The lowest and highest possible values, such as the ends of a rating scale."""
    cutoff: float | None = None
    """A value at or above this means "at least this", as with a time limit."""
    missing: tuple[float, ...] = ()
    """Values that mean "not measured"."""
    typical: float | None = None
    """A rough value at the initial settings, for a start with no data."""
    coefficients: Mapping[str, float | Mapping[str, float]] = field(default_factory=dict)
    """Stated effects on the scale of the link: for each unit of a cause, or for each choice."""
    intercept: float | None = None
    node: str | None = None


@dataclass(frozen=True)
class Derived:
    """A value computed from others: `of[0] - of[1]`, `|of[0] - centre|`, or the bin of `of[0]`."""

    type: Literal["difference", "distance", "bins"]
    of: tuple[str, ...]
    centre: float = 0.0
    edges: tuple[float, ...] = ()
    """The bin is the number of edges at or below the value."""
    node: str | None = None


@dataclass(frozen=True)
class Target:
    """What to aim at: a value, a curve over progress, a table by context, or the maximum."""

    factor: str
    value: float | Curve | None = None
    """With a table, the value for every context that the table does not list."""
    by: str | None = None
    table: Mapping[str, float] = field(default_factory=dict)
    maximize: bool = False
    harder: Literal["higher", "lower"] | None = None
    too_hard_cost: float = 1.0
    """The cost of a miss on the hard side, where one on the easy side costs 1."""
    tolerance: float = 0.0


@dataclass(frozen=True)
class Limit:
    """Bounds on a factor's expected value, which override the target."""

    min: float | None = None
    max: float | None = None


@dataclass(frozen=True)
class Game:
    """A whole description. Each mapping is keyed by name, and names are unique across them."""

    knobs: Mapping[str, Knob]
    factors: Mapping[str, Factor]
    target: Target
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
