"""Where Cinder Run meets Flowband: observe every second, and adjust every fifteen."""

from pathlib import Path
from statistics import fmean, mode
from typing import Any

from flowband.games.engine import TICKS_A_SECOND
from flowband.games.hosting import DESIGNED, Sitting
from flowband.games.starfighter.sortie import ADJUST_SECONDS, EVENTS, Sortie
from flowband.games.tuned_host import TunedHost
from flowband.tuning.description import Value

SECONDS_LOG = "seconds.csv"
ROUND_SECONDS = 300
PRACTICE_SECONDS = 60


class StarfighterHost(TunedHost):
    folder = Path(__file__).parent
    measure = "tenths of a ship lost a second"
    span = (0.0, 0.6)

    def __init__(self, sitting: Sitting) -> None:
        super().__init__(sitting, extra_columns=["seconds", "hull_seconds"])
        each_second = [name for name in self._columns if name != "round_time"]
        self._seconds_log = self._journal(SECONDS_LOG, ["player", "round", *each_second])

    @property
    def length(self) -> int:
        return PRACTICE_SECONDS if self.practising else ROUND_SECONDS

    @property
    def over(self) -> bool:
        return bool(self.sortie.world.ticks >= self.length * TICKS_A_SECOND)

    @property
    def seconds(self) -> float:
        return self.sortie.seconds

    def second_passed(self) -> None:
        """Call this after each whole second of play."""
        measures, events = self.sortie.report()
        self._observe(measures, self._held[-1])
        for event in events:
            self._event(event)
        if not self.practising:
            row = {**self._place(), **self._held[-1], **self.ambiance, **measures}
            self._seconds_log.add([row], durable=False)
        self._damage.append(measures["damage"] / measures["hull_seconds"])
        self._show_outcome(fmean(self._damage))
        if len(self._damage) == ADJUST_SECONDS and not self.over:
            self._damage.clear()
            self.sortie.ask(self._adjust())
        self._held.append(self.sortie.in_force())

    def _set_up(self) -> None:
        self.sortie = Sortie(self._adjust(), self._new_seed())
        for event in EVENTS.values():  # A new ship starts with everything in force.
            self._event(event)
        self._held = [self.sortie.in_force()]
        self._damage: list[float] = []
        varies = self.sitting.group == DESIGNED and not self.practising
        self.ambiance = {
            name: given.choices[self._rng.integers(2) if varies else -1]
            for name, given in self.game.ambiance.items()
        }

    def _learn(self) -> None:
        if self.seconds > 0:
            self._observe({"round_time": self.seconds})

    def _rows(self) -> list[dict[str, Any]]:
        usual = {name: _usual([held[name] for held in self._held]) for name in self.game.knobs}
        return [{**usual, **self.ambiance, **(self.sortie.measures() if self.seconds else {})}]


def _usual(values: list[Any]) -> Value:
    """The one setting that stands for a knob which moved during the round."""
    if isinstance(values[0], str) or len(set(values)) == 1:
        return mode(values)  # type: ignore[no-any-return]
    return round(fmean(values), None if isinstance(values[0], int) else 3)
