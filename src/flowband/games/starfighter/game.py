"""Cinder Run with bots at the keys, in the shape that a trial takes."""

import math
from collections.abc import Mapping
from typing import Any

from flowband import Game
from flowband.games.engine import TICKS_A_SECOND, Record, compiled, luck_from
from flowband.games.people import Person
from flowband.games.starfighter.bot import fly, pilot_of
from flowband.games.starfighter.host import StarfighterHost
from flowband.games.starfighter.sortie import ADJUST_SECONDS, Sortie, ask
from flowband.tuning.description import Value

_REPLAYS_A_FLIGHT = 4
"""A flight is costly and holds several hits, so it counts as this many replays."""
_WAITING_KNOBS = ("weapon", "ship_hull")
_FAIR_DAMAGE = 0.2
_USUAL_KILLS = 0.7

_fly = compiled(fly)


class StarfighterBot(Person):
    _sortie: Sortie | None = None

    def play(self, settings: Mapping[str, Value], context: object = None) -> list[dict[str, Any]]:
        """Fly on for fifteen seconds, and give each second's measures.

        Each also names the weapon and hull in force, which may lag behind `settings`.
        """
        sortie = self._sortie = self._sortie or Sortie(settings, self.new_seed())
        sortie.ask(settings)
        pilot, seconds = self._pilot(), []
        for _ in range(ADJUST_SECONDS):
            in_force = sortie.in_force()
            _fly(sortie.world, pilot, TICKS_A_SECOND)
            seconds.append(sortie.report()[0] | {knob: in_force[knob] for knob in _WAITING_KNOBS})
        self.practise(ADJUST_SECONDS)
        return seconds

    def sit(self, host: StarfighterHost) -> dict[str, float]:
        """Play the host's round until it ends or patience does, and give the ratings."""
        while True:
            pilot = self._pilot()
            for _ in range(ADJUST_SECONDS):
                _fly(host.sortie.world, pilot, TICKS_A_SECOND)
                host.second_passed()
            self.practise(ADJUST_SECONDS)
            edge = _edge(host.sortie)
            if host.over or self.gives_up(edge, ADJUST_SECONDS):
                polish = (host.ambiance["sound"] == "on") + (host.ambiance["looks"] == "varied")
                return self.rate(edge, 0.5 * (polish - 2))

    def expected(
        self, settings: Mapping[str, Value], context: object = None, replays: int = 400
    ) -> dict[str, float]:
        """The mean damage a second in the coming fifteen, over fresh luck. It changes nothing."""
        start = (self._sortie or Sortie(settings, 0)).world.copy()
        ask(start, settings)
        start.tally.damage = start.tally.hull_seconds = 0
        pilot, damage, exposure = pilot_of(self), 0, 0.0
        pilot.luck, luck = luck_from(self.replay_seed()), luck_from(self.replay_seed() + 1)
        for _ in range(math.ceil(replays / _REPLAYS_A_FLIGHT)):
            world = start.copy()
            world["luck"] = luck
            _fly(world, pilot, ADJUST_SECONDS * TICKS_A_SECOND)
            tally, luck = world["tally"], world["luck"]
            damage, exposure = damage + tally["damage"], exposure + tally["hull_seconds"]
        return {"damage": float(damage / exposure)}

    def _pilot(self) -> Record:
        pilot = pilot_of(self)
        pilot.luck = luck_from(self.new_seed())
        return pilot


def _edge(sortie: Sortie) -> float:
    """How far above fair a sortie has felt: damage counts against it, and kills for it."""
    measures = sortie.measures()
    damage = measures["damage"] / measures["hull_seconds"]
    kills = measures["kills"] / measures["seconds"]
    hurt = math.log((damage + 0.03) / (_FAIR_DAMAGE + 0.03))
    return -2.2 * hurt + 0.7 * math.log((kills + 0.1) / (_USUAL_KILLS + 0.1))


class StarfighterGame:
    """A round is the fifteen seconds between two adjustments, and a trial ten minutes."""

    rounds = 40
    host = StarfighterHost

    def __init__(self) -> None:
        self.description = Game.load(StarfighterHost.folder / "game.toml")

    def player(self, seed: int) -> StarfighterBot:
        return StarfighterBot(seed)
