"""Where Jelly Volley meets Flowband: adjust before each match, and observe after it."""

from pathlib import Path
from typing import Any

from flowband.games.slime.match import Match
from flowband.games.tuned_host import TunedHost


class SlimeHost(TunedHost):
    folder = Path(__file__).parent
    measure = "your lead at the end of a match"
    span = (-5.0, 5.0)

    @property
    def over(self) -> bool:
        return self.match.over

    @property
    def seconds(self) -> float:
        return self.match.seconds

    def _set_up(self) -> None:
        self.settings = self._adjust()
        self.match = Match(self.settings, self._new_seed())

    def _learn(self) -> None:
        measures = self.match.measures()
        if self.over:
            self._observe(measures)
            self._show_outcome(measures["margin"])

    def _rows(self) -> list[dict[str, Any]]:
        return [{**self.settings, **self.match.measures()}]
