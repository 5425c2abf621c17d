"""A host runs one player's rounds: it asks Flowband what comes next, tells it what happened, and
keeps the log. People and bots sit at the same hosts, which know nothing of a screen.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from flowband.core.files import PathLike
from flowband.games.journal import Journal
from flowband.games.people import GAMER_TYPES
from flowband.tuning.description import Value

TUNED, FIXED, DESIGNED = "tuned", "fixed", "designed"
ROUNDS_LOG = "rounds.csv"

ABOUT_THE_PLAYER = {
    "age": ("How old are you?", ("under 20", "20 to 29", "30 to 39", "40 or over")),
    "gender": ("What is your gender?", ("female", "male", "another")),
    "gamer_type": ("What kind of gamer are you?", GAMER_TYPES),
}


@dataclass(frozen=True)
class Sitting:
    """Who is playing, and under what conditions."""

    player: str = "you"
    group: str = TUNED
    answers: Mapping[str, str] = field(default_factory=dict)
    """To the questions of ABOUT_THE_PLAYER."""
    schedule: Sequence[Mapping[str, Value]] = ()
    """Where play is not adaptive, what each round holds. Left empty, the game's own choice."""
    model: Any = None
    """Left out, the model that ships with the game."""
    folder: Path | None = None
    """Where the logs go. Left out, nothing is written."""
    seed: int = 0

    @property
    def adaptive(self) -> bool:
        """Any group but these two follows the player, so a study may set models side by side."""
        return self.group not in (FIXED, DESIGNED)


@dataclass(frozen=True)
class Rating:
    """A question asked after each round. `anchors` say what some points of the scale mean."""

    name: str
    question: str
    anchors: Mapping[int, str]

    @property
    def scale(self) -> range:
        return range(min(self.anchors), max(self.anchors) + 1)


@dataclass(frozen=True)
class Gauge:
    label: str
    share: float
    reading: str


@dataclass(frozen=True)
class Insight:
    """What Flowband believes and why it acted. The three series hold a value for each decision."""

    measure: str
    span: tuple[float, float]
    wanted: Sequence[float]
    expected: Sequence[float | None]
    observed: Sequence[float | None]
    gauges: Sequence[Gauge]
    reason: str


class Host(ABC):
    """Call `begin`, play, call `end`, and then `rate` if the player was asked."""

    rounds: ClassVar[int]
    most_rounds: ClassVar[int | None] = None
    ratings: ClassVar[tuple[Rating, ...]]

    def __init__(self, sitting: Sitting, columns: Sequence[str]) -> None:
        self.sitting = sitting
        self.round = 0
        self.practising = False
        self._rng = np.random.default_rng(sitting.seed)
        about = ("player", "group", *ABOUT_THE_PLAYER, "seed", "round")
        rated = (rating.name for rating in self.ratings)
        self._log = self._journal(ROUNDS_LOG, [*about, *columns, "round_time", "quit", *rated])

    @classmethod
    @abstractmethod
    def load_model(cls, path: PathLike | None = None) -> Any:
        """A model that suits this game: by default, the one that ships with it."""

    def begin(self, practice: bool = False) -> None:
        """Set up the next round. A practice round is neither logged nor learned from."""
        self.practising = practice
        self.round += not practice
        self._set_up()

    def end(self) -> None:
        """Log and learn from the round, whether it ran its course or the player ended it."""
        if self.practising:
            return
        sitting = self.sitting
        shared = {**self._place(), "group": sitting.group, **sitting.answers, "seed": sitting.seed}
        ending = {"round_time": round(max(self.seconds, 0.01), 2), "quit": int(not self.over)}
        self._log.add([shared | row | ending for row in self._rows()])
        self._learn()

    def rate(self, ratings: Mapping[str, float]) -> None:
        self._log.amend(ratings)

    @property
    @abstractmethod
    def over(self) -> bool:
        """Whether the round has run its course."""

    @property
    @abstractmethod
    def seconds(self) -> float:
        """How long the round has lasted."""

    @abstractmethod
    def insight(self) -> Insight | None:
        """None until Flowband has decided something for this player."""

    @abstractmethod
    def _set_up(self) -> None: ...

    @abstractmethod
    def _learn(self) -> None: ...

    @abstractmethod
    def _rows(self) -> Sequence[dict[str, Any]]:
        """The round's rows of the log."""

    def _scheduled(self) -> Mapping[str, Value]:
        schedule = self.sitting.schedule
        return schedule[(self.round - 1) % len(schedule)] if schedule and self.round else {}

    def _journal(self, name: str, columns: Sequence[str]) -> Journal:
        return Journal(self.sitting.folder and self.sitting.folder / name, columns)

    def _place(self) -> dict[str, object]:
        return {"player": self.sitting.player, "round": self.round}

    def _new_seed(self) -> int:
        return int(self._rng.integers(2**62))
