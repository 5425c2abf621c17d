"""What a game offers in order to be simulated. It need not import or inherit any of this.

In place of `expected`, a player may have `replay`, with one more argument, a seed: it gives what
`play` would, with fresh luck, and changes nothing. docs/reference/simulate.md lists the optional
members, and `check_game` tries them all.
"""

import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from flowband.core.curves import Curve
from flowband.core.errors import FlowbandError
from flowband.tuning.description import Game, Value

Settings = Mapping[str, Value]
Observation = Mapping[str, Any]


class KnobPlayer(Protocol):
    def play(self, settings: Settings, context: Settings, /) -> Observation | Sequence[Observation]:
        """Play a round and learn from it. Give the factors measured, once or several times."""


class KnobGame(Protocol):
    """A game that is tuned by its knobs."""

    @property
    def description(self) -> Game: ...

    def player(self, seed: int, /) -> KnobPlayer:
        """A new player. The seed decides who they are, and all their luck."""


class ChallengePlayer(Protocol):
    def play(self, challenge: str, /) -> float | Sequence[float]:
        """Play a challenge and learn from it. Give its outcome, or that of each of its turns."""


class ChallengeGame(Protocol):
    """A game that is tailored by choosing its challenges."""

    @property
    def challenges(self) -> Sequence[str]: ...

    @property
    def target(self) -> float | Curve: ...

    def player(self, seed: int, /) -> ChallengePlayer:
        """A new player. The seed decides who they are, and all their luck."""


@contextmanager
def users_code(doing: str) -> Iterator[None]:
    """Report an exception from a user's game with the line that raised it."""
    try:
        yield
    except FlowbandError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise FlowbandError(
            f"{doing} raised {type(error).__name__}: {error} ({place.filename}:{place.lineno})"
        ) from error
