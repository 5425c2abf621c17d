"""Fills a gap: the few events that lead from one state to what a scene, or the ending, needs.

This is means-ends analysis. It takes the first fact that is amiss, picks an event that mends it,
brings about that event's own needs in the same way, and goes on until nothing is amiss.
"""

import random
from collections import defaultdict
from typing import NamedTuple

from flowband.tailoring.story.world import Action, Condition, Literal, Told, World, bits_of

_WAYS_KEPT = 6


class Way(NamedTuple):
    cost: float
    state: int
    actions: Told


class Bridges:
    """`seed` orders events of equal cost. After `effort` searches, every gap is a dead end."""

    def __init__(self, world: World, seed: int, effort: int) -> None:
        draw = random.Random(seed).random
        self.whim = {action: draw() * 1e-6 for action in world.actions}
        self.effort = effort
        self._world = world
        self._menders: dict[Literal, list[Action]] = defaultdict(list)
        self._aftermaths: dict[int, list[Action]] = defaultdict(list)
        self._known: dict[tuple[int, int, int, int], list[Way]] = {}
        self._pursued: set[Literal] = set()
        for action in sorted(world.actions, key=self._price):
            if action.event.aftermath:
                # Filed under one fact that it needs, so that most need not be looked at.
                self._aftermaths[next(bits_of(action.condition.needs), 0)].append(action)
            elif action.stages is None and action.name not in world.domain.opening:
                for literal in action.effects():
                    self._menders[literal].append(action)
        self._cues = sum(self._aftermaths)

    def ways(self, state: int, condition: Condition, longest: int) -> list[Way]:
        """The cheapest few ways to meet the condition in at most `longest` events."""
        if not condition.unmet(state):
            return [Way(0.0, state, ())]
        if longest <= 0 or self.effort <= 0:
            return []
        key = state, condition.needs, condition.avoids, longest
        if key in self._known:
            return self._known[key]
        self.effort -= 1
        ways = self._search(state, condition, longest)
        # What failed on the way to some other fact may yet succeed for its own sake.
        if ways or not self._pursued:
            self._known[key] = ways
        return ways

    def aftermath(self, state: int) -> Way:
        """Whatever follows a scene at once."""
        told: Told = ()
        for _ in range(self._world.domain.longest_gap):
            cued = (a for cue in (0, *bits_of(state & self._cues)) for a in self._aftermaths[cue])
            ready = [a for a in cued if not a.condition.unmet(state) and a not in told]
            if not ready:
                break
            action = min(ready, key=self._price)
            state, told = action.after(state), (*told, action)
        return Way(0.0, state, told)

    def _price(self, action: Action) -> float:
        return action.event.cost + self.whim[action]

    def _search(self, state: int, condition: Condition, longest: int) -> list[Way]:
        found: dict[int, Way] = {}
        for literal in condition.amiss(state):
            firsts = self._mend(state, literal, longest)
            for first in firsts:
                for rest in self.ways(first.state, condition, longest - len(first.actions)):
                    way = Way(first.cost + rest.cost, rest.state, first.actions + rest.actions)
                    if way.state not in found or way.cost < found[way.state].cost:
                        found[way.state] = way
            # Another order is worth trying only if this fact could be mended but the rest not.
            if found or not firsts:
                break
        return _cheapest(list(found.values()))

    def _mend(self, state: int, literal: Literal, longest: int) -> list[Way]:
        if literal in self._pursued:
            return []
        self._pursued.add(literal)
        ways = []
        menders = self._menders.get(literal, ())
        self.effort -= len(menders) // 8
        for action in menders:
            cost = self._price(action)
            for way in self.ways(state, action.condition, longest - 1)[:2]:
                ways.append(Way(way.cost + cost, action.after(way.state), (*way.actions, action)))
        self._pursued.remove(literal)
        return _cheapest(ways)


def _cheapest(ways: list[Way]) -> list[Way]:
    return sorted(ways, key=lambda way: way.cost)[:_WAYS_KEPT]
