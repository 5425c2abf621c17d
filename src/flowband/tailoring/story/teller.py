"""One beam search over challenges and events together.

The caller prices the challenges that may come next. Offer one at each step, and the search fills
the gaps of a finished plan; offer them all, and it weighs fit against story.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flowband.core.errors import FlowbandError
from flowband.tailoring.pool import Indices, Mask, Pool, Select
from flowband.tailoring.story.beats import telling_cost
from flowband.tailoring.story.bridges import Bridges
from flowband.tailoring.story.world import Action, World

Prices = Callable[[Indices], NDArray[np.float64]]
"""For unfinished plans, the cost of each challenge as the next step: infinite if it cannot be."""

Told = tuple[Action, ...]

_WIDENINGS = (1, 4, 16)
_EFFORT_A_PLACE = 400
"""The gaps that may be searched for each place in the beam, at each step."""
_SCENES_TRIED = 4
_SETTINGS_TRIED = 12
_LONGEST_ENDING = 40
_LOOSE_END = 1.0
"""A guess at what an open thread will cost to close."""


class Draft(NamedTuple):
    """A story so far."""

    cost: float
    state: int
    told: Told
    plan: tuple[int, ...]


@dataclass(frozen=True)
class Script:
    """An earlier story, to keep where it was played and to prefer where it was not."""

    opening: Told = ()
    chapters: Sequence[Told] = ()
    """For each step: the events before its scene, the scene, and its aftermath."""
    ending: Told = ()
    played: int = 0


class Teller:
    """Tells stories of one world about the challenges of one pool."""

    def __init__(self, world: World, pool: Pool, seed: int) -> None:
        self.world, self._seed = world, seed
        scenes: dict[Select, list[Action]] = defaultdict(list)
        for action in world.actions:
            if action.stages is not None:
                scenes[action.stages].append(action)
        self._fits: dict[Select, Mask] = {select: pool.matching(select) for select in scenes}
        # A setting is the scenes that stage the same challenges, with those challenges' places.
        self._settings = [
            (np.flatnonzero(self._fits[select]), scenes[select])
            for select in scenes
            if self._fits[select].any()
        ]
        staged = np.zeros(len(pool), dtype=bool)
        for places, _ in self._settings:
            staged[places] = True
        if not staged.all():
            lost = pool[int(np.argmin(staged))]
            wanted = "; ".join(dict.fromkeys(map(str, list(scenes)[:8]))) or "nothing"
            raise FlowbandError(
                f"story {world.domain.name!r}: no scene can stage {lost.id!r} (skill "
                f"{lost.skill!r}, tags {list(lost.tags)}). Its scenes stage: {wanted}."
            )

    def script(self, beats: Sequence[tuple[str, Mapping[str, str]]], played: int) -> Script:
        """The script of an earlier story, from each beat's event and roles."""
        actions = {(each.name, *sorted(each.cast.items())): each for each in self.world.actions}
        told: list[Action] = []
        for name, roles in beats:
            if (action := actions.get((name, *sorted(roles.items())))) is None:
                raise FlowbandError(
                    f"previous: story {self.world.domain.name!r} has no event {name!r} with roles "
                    f"{dict(roles)}. Replan with the story that the plan was made with."
                )
            told.append(action)
        chapters: list[Told] = []
        opening = len(self.world.domain.opening)
        pending: Told = ()
        for action in told[opening:]:
            if action.stages is not None:
                chapters.append((*pending, action))
                pending = ()
            elif action.event.aftermath and chapters and not pending:
                chapters[-1] += (action,)
            else:
                pending += (action,)
        return Script(tuple(told[:opening]), chapters, pending, played)

    def tell(self, prices: Prices, length: int, weight: float, width: int, script: Script) -> Draft:
        """The cheapest story found, at `weight` for each unit of story cost.

        Where none was found, it is the longest draft, with an infinite cost.
        """
        for widening in _WIDENINGS:
            places = width * widening
            bridges = Bridges(self.world, self._seed, _EFFORT_A_PLACE * places * (length + 1))
            search = _Search(self, bridges, prices, weight, places, script)
            draft = search.run(length)
            if draft.cost < np.inf or not search.crowded:
                break
        return draft

    def scenes(self, prices: NDArray[np.float64], most: int) -> Iterator[tuple[int, list[Action]]]:
        """The cheapest challenge of each of the `most` cheapest settings, with its scenes."""
        best = [(int(at[np.argmin(prices[at])]), scenes) for at, scenes in self._settings]
        best.sort(key=lambda each: prices[each[0]])
        return ((place, scenes) for place, scenes in best[:most] if prices[place] < np.inf)

    def staged_by(self, chapter: Told) -> Mask:
        """The challenges that a chapter's scene can stage."""
        return next(self._fits[each.stages] for each in chapter if each.stages is not None)


@dataclass
class _Search:
    teller: Teller
    bridges: Bridges
    prices: Prices
    weight: float
    width: int
    script: Script
    crowded: bool = False
    """Something was left out for want of room, so a wider search might do better."""

    def run(self, length: int) -> Draft:
        drafts = [self._opening()]
        for step in range(length):
            plans = np.array([each.plan for each in drafts], dtype=np.intp).reshape(
                len(drafts), step
            )
            children: list[Draft] = []
            for draft, prices in zip(drafts, self.prices(plans), strict=True):
                kept = list(self._as_before(draft, prices, step))
                children += kept
                if not (kept and step < self.script.played):
                    children += self._afresh(draft, prices)
            if not children:
                return drafts[0]._replace(cost=np.inf)
            drafts = self._best(children, self.width * (1 if step < length - 1 else _SCENES_TRIED))
        endings = [ending for draft in drafts for ending in self._endings(draft)]
        return min(endings, key=lambda each: each.cost, default=drafts[0]._replace(cost=np.inf))

    def _opening(self) -> Draft:
        world = self.teller.world
        state = _replayed(world.start, self.script.opening)
        if state is not None and tuple(a.name for a in self.script.opening) == world.domain.opening:
            return Draft(0.0, state, self.script.opening, ())
        draft = Draft(0.0, world.start, (), ())
        for name in world.domain.opening:
            ready = [
                a for a in world.actions if a.name == name and not a.condition.unmet(draft.state)
            ]
            if not ready:
                raise FlowbandError(
                    f"story {world.domain.name!r}: opening: what {name!r} requires does not hold."
                )
            action = min(ready, key=self.bridges.whim.__getitem__)
            draft = Draft(0.0, action.after(draft.state), (*draft.told, action), ())
        return draft

    def _as_before(self, draft: Draft, prices: NDArray[np.float64], step: int) -> Iterator[Draft]:
        """The script's chapter for this step. Its events are free, so that they change last."""
        for chapter in self.script.chapters[step : step + 1]:
            fitting = np.where(self.teller.staged_by(chapter), prices, np.inf)
            place, state = int(np.argmin(fitting)), _replayed(draft.state, chapter)
            if state is not None and fitting[place] < np.inf:
                cost = draft.cost + float(fitting[place])
                yield Draft(cost, state, draft.told + chapter, (*draft.plan, place))

    def _afresh(self, draft: Draft, prices: NDArray[np.float64]) -> Iterator[Draft]:
        options = [
            (prices[place] + self.weight * self._guess(draft, scene), place, scene)
            for place, scenes in self.teller.scenes(prices, max(_SETTINGS_TRIED, self.width))
            for scene in scenes
        ]
        options.sort(key=lambda option: option[0])
        tries = max(_SCENES_TRIED, self.width // 2)
        for _, place, scene in options:
            if tries == 0:
                self.crowded = True
                return
            longest = self.teller.world.domain.longest_gap
            ways = self.bridges.ways(draft.state, scene.condition, longest)
            tries -= bool(ways)
            for way in ways:
                after = self.bridges.aftermath(scene.after(way.state))
                child = self._extended(draft, (*way.actions, scene, *after.actions), after.state)
                yield child._replace(cost=child.cost + prices[place], plan=(*draft.plan, place))

    def _guess(self, draft: Draft, scene: Action) -> float:
        """Roughly what a scene will cost, without searching for a way to it."""
        events = scene.condition.unmet(draft.state).bit_count()
        own = telling_cost((*draft.told, scene), len(draft.told))
        return events + own + self.bridges.whim[scene]

    def _endings(self, draft: Draft) -> Iterator[Draft]:
        ending = self.teller.world.ending
        state = _replayed(draft.state, self.script.ending)
        if state is not None and not ending.unmet(state):
            yield draft._replace(state=state, told=draft.told + self.script.ending)
        else:
            for way in self.bridges.ways(draft.state, ending, _LONGEST_ENDING):
                yield self._extended(draft, way.actions, way.state)

    def _extended(self, draft: Draft, actions: Told, state: int) -> Draft:
        told = draft.told + actions
        cost = telling_cost(told, len(draft.told)) + sum(
            map(self.bridges.whim.__getitem__, actions)
        )
        return Draft(draft.cost + self.weight * cost, state, told, draft.plan)

    def _best(self, drafts: list[Draft], count: int) -> list[Draft]:
        """The cheapest drafts, but first the best with each number of open threads: a cheap draft
        may have opened more than it can close. Other tellings of one plan come last.
        """
        threads = self.teller.world.threads
        loose = self.weight * _LOOSE_END
        drafts.sort(key=lambda each: each.cost + loose * (each.state & threads).bit_count())
        by_threads, by_plan = Counter[int](), Counter[tuple[int, ...]]()
        ranked: dict[tuple[int, tuple[int, ...]], tuple[int, Draft]] = {}
        for draft in drafts:
            if (draft.state, draft.plan) not in ranked:
                still_open = (draft.state & threads).bit_count()
                rank = 0 if not by_threads[still_open] else 1 + by_plan[draft.plan] // 2
                ranked[draft.state, draft.plan] = rank, draft
                by_threads[still_open] += 1
                by_plan[draft.plan] += 1
        self.crowded |= len(ranked) > count
        return [draft for _, draft in sorted(ranked.values(), key=lambda each: each[0])[:count]]


def _replayed(state: int, actions: Told) -> int | None:
    """The state after these events, if each can happen in its turn."""
    for action in actions:
        if action.condition.unmet(state):
            return None
        state = action.after(state)
    return state
