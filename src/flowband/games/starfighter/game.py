"""Cinder Run with bots at the keys, in the shape that a trial takes."""

import math
from collections.abc import Mapping
from pathlib import Path

from flowband.games.engine import TICKS_A_SECOND, luck_from
from flowband.games.people import Person
from flowband.games.starfighter.bot import fly, pilot_of
from flowband.games.starfighter.sortie import ADJUST_SECONDS, Sortie, ask
from flowband.tuning.description import Game, Value

FOLDER = Path(__file__).parent

_REPLAYS = 100
_WAITING_KNOBS = ("weapon", "ship_hull")
_FAIR_DAMAGE = 2.0
_USUAL_KILLS = 0.7


class StarfighterBot(Person):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self._sortie: Sortie | None = None
        self._pilot = pilot_of(self)

    def play(self, settings: Mapping[str, Value], context: object = None) -> list[dict[str, Value]]:
        """Fly on for fifteen seconds, and give each second's measures.

        Each also names the weapon and hull in force, which may lag behind `settings`.
        """
        sortie = self._sortie = self._sortie or Sortie(settings, self.new_seed())
        sortie.ask(settings)
        self.get_ready()
        seconds: list[dict[str, Value]] = []
        for _ in range(ADJUST_SECONDS):
            in_force = sortie.in_force()
            self.fly_a_second(sortie)
            seconds.append({**sortie.report()[0], **{k: in_force[k] for k in _WAITING_KNOBS}})
        self.practise(ADJUST_SECONDS)
        return seconds

    def expected(self, settings: Mapping[str, Value], context: object = None) -> dict[str, float]:
        """The mean damage a second in the coming fifteen, over fresh luck. It changes nothing."""
        start = (self._sortie or Sortie(settings, 0)).world.copy()
        ask(start, settings)
        pilot, damage = pilot_of(self), 0.0
        pilot.luck, luck = luck_from(self.replay_seed()), luck_from(self.replay_seed() + 1)
        for _ in range(_REPLAYS):
            world = start.copy()
            world.luck = luck
            fly(world, pilot, ADJUST_SECONDS * TICKS_A_SECOND)
            damage, luck = damage + world.tally.damage, world.luck
        return {"damage": float(damage / _REPLAYS - start.tally.damage) / ADJUST_SECONDS}

    def get_ready(self) -> None:
        """Bring what has been learned so far to the keys."""
        self._pilot = pilot_of(self)
        self._pilot.luck = luck_from(self.new_seed())

    def fly_a_second(self, sortie: Sortie) -> None:
        fly(sortie.world, self._pilot, TICKS_A_SECOND)

    def edge(self, sortie: Sortie) -> float:
        """How far above fair the sortie has felt: damage counts against it, and kills for it."""
        measures = sortie.measures()
        damage, kills = (measures[name] / measures["seconds"] for name in ("damage", "kills"))
        hurt = math.log((damage + 0.3) / (_FAIR_DAMAGE + 0.3))
        return -2.2 * hurt + 0.7 * math.log((kills + 0.1) / (_USUAL_KILLS + 0.1))


class StarfighterGame:
    """A round is the fifteen seconds between two adjustments, and a trial ten minutes."""

    rounds = 40

    def __init__(self) -> None:
        self.description = Game.load(FOLDER / "game.toml")

    def player(self, seed: int) -> StarfighterBot:
        return StarfighterBot(seed)
