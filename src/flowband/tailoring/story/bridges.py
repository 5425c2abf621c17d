"""Fills a gap: the few events that lead from one state to what a scene, or the ending, needs.

This is means-ends analysis. It takes the first fact that is amiss, picks an event that mends it,
brings about that event's own needs in the same way, and goes on until nothing is amiss.
"""

import random
from collections import defaultdict
from typing import NamedTuple

from flowband.tailoring.story.world import Action, Condition, Literal, World

_WAYS_KEPT = 6


class Way(NamedTuple):
    cost: float
    state: int
    actions: tuple[Action, ...]


class Bridges:
    """`seed` orders events of equal cost. After `effort` searches, every gap is a dead end."""

    def __init__(self, world: World, seed: int, effort: int) -> None:
        draw = random.Random(seed).random
        self.whim = {action: draw() * 1e-6 for action in world.actions}
        self.effort = effort
        self._world = world
        self._menders: dict[Literal, list[Action]] = defaultdict(list)
        self._aftermaths: list[Action] = []
        self._known: dict[tuple[int, int, int, int], list[Way]] = {}
        self._pursued: set[Literal] = set()
        for action in sorted(world.actions, key=lambda each: each.event.cost + self.whim[each]):
            if action.event.aftermath:
                self._aftermaths.append(action)
            elif action.stages is None and action.name not in world.domain.opening:
                for wanted, bits in ((True, action.adds), (False, action.removes & ~action.adds)):
                    while bits:
                        self._menders[bits & -bits, wanted].append(action)
                        bits &= bits - 1

    def ways(self, state: int, condition: Condition, longest: int) -> list[Way]:
        """The cheapest few ways to meet the condition in at most `longest` events."""
        amiss = condition.unmet(state)
        if not amiss:
            return [Way(0.0, state, ())]
        if longest <= 0 or self.effort <= 0:
            return []
        key = state, condition.needs, condition.avoids, longest
        if key in self._known:
            return self._known[key]
        self.effort -= 1
        ways = self._search(state, condition, amiss, longest)
        # What failed on the way to some other fact may yet succeed for its own sake.
        if ways or not self._pursued:
            self._known[key] = ways
        return ways

    def aftermath(self, state: int) -> Way:
        """Whatever follows a scene at once."""
        told: tuple[Action, ...] = ()
        for _ in range(self._world.domain.longest_gap):
            ready = (a for a in self._aftermaths if not a.condition.unmet(state) and a not in told)
            if (action := next(ready, None)) is None:
                break
            state, told = action.after(state), (*told, action)
        return Way(0.0, state, told)

    def _search(self, state: int, condition: Condition, amiss: int, longest: int) -> list[Way]:
        found: dict[int, Way] = {}
        for literal in (each for each in condition.order if each[0] & amiss):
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
        for action in self._menders.get(literal, ()):
            cost = action.event.cost + self.whim[action]
            for way in self.ways(state, action.condition, longest - 1)[:2]:
                ways.append(Way(way.cost + cost, action.after(way.state), (*way.actions, action)))
        self._pursued.remove(literal)
        return _cheapest(ways)


def _cheapest(ways: list[Way]) -> list[Way]:
    return sorted(ways, key=lambda way: way.cost)[:_WAYS_KEPT]
