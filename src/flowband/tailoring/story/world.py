"""A domain with every role cast, ready to search. A state is an integer, a bit for each fact."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product

from flowband.core import fields
from flowband.core.errors import FlowbandError, quote, unknown_name
from flowband.tailoring.challenges import Select
from flowband.tailoring.placeholders import fill, placeholders_in
from flowband.tailoring.story.domain import CHALLENGE, SKILL, Domain, Entity, Event, kinds_of

MOST_ACTIONS = 20_000
MOST_FACTS = 20_000
MOST_MENTIONS = 500_000

_NOT = "not "
_ANY = "*"
_LAST_LETTER = chr(0x10FFFF)

Literal = tuple[int, bool]
"""A fact's bit, and whether it must be set."""


@dataclass(frozen=True, slots=True)
class Condition:
    needs: int
    avoids: int
    order: tuple[Literal, ...]
    """The same, one fact at a time, in the order in which to bring them about."""

    @classmethod
    def of(cls, literals: Iterable[Literal]) -> "Condition":
        order = tuple(dict.fromkeys(literals))
        needs = sum(bit for bit, wanted in order if wanted)
        return cls(needs, sum(bit for bit, wanted in order if not wanted), order)

    def unmet(self, state: int) -> int:
        """The bits that are not as they must be."""
        return (self.needs & ~state) | (self.avoids & state)

    def amiss(self, state: int) -> Iterator[Literal]:
        """The same, in order."""
        unmet = self.unmet(state)
        return (each for each in (self.order if unmet else ()) if each[0] & unmet)


@dataclass(frozen=True, eq=False, slots=True)
class Action:
    """An event with its roles cast."""

    name: str
    event: Event = field(repr=False)
    cast: Mapping[str, str]
    condition: Condition
    adds: int
    removes: int
    stages: Select | None

    def after(self, state: int) -> int:
        return state & ~self.removes | self.adds

    def effects(self) -> Iterator[Literal]:
        yield from ((bit, True) for bit in bits_of(self.adds))
        yield from ((bit, False) for bit in bits_of(self.removes & ~self.adds))


Told = tuple[Action, ...]


def bits_of(mask: int) -> Iterator[int]:
    while mask:
        yield mask & -mask
        mask &= mask - 1


class World:
    """The actions that can ever happen in a domain, for a pool with these skills."""

    def __init__(self, domain: Domain, skills: tuple[str, ...]) -> None:
        self.domain = domain
        self._entities = domain.entities
        self._skills = {skill: {"name": skill, "group": SKILL} for skill in skills}
        self._bits: dict[tuple[bool, str], int] = {}
        self._mentions = 0
        self.start = sum({self._bit(fact) for fact in domain.start})
        casts = self._casts()
        for name, _, ids in casts:
            with fields.at(f"events.{name}"):
                self._declare(domain.events[name], ids)
        self._facts = sorted(phrase for thread, phrase in self._bits if not thread)
        self._check_names(casts)
        self.threads = sum(bit for (thread, _), bit in self._bits.items() if thread)
        self.actions = self._possible([self._action(*each) for each in casts])
        closed = ((bit, False) for (thread, _), bit in reversed(self._bits.items()) if thread)
        self.ending = Condition.of([*self._literals(domain.goal, {}), *closed])

    def values(self, event: Event, cast: Mapping[str, str], readable: bool) -> dict[str, str]:
        """What each blank stands for: ids in facts and threads, names in text."""
        values = {}
        for role, key in cast.items():
            entity = (self._skills if event.roles[role] == SKILL else self._entities)[key]
            values[role] = entity["name"] if readable else key
            for trait, value in entity.items():
                named = readable and trait != "name" and value in self._entities
                values[f"{role}.{trait}"] = self._entities[value]["name"] if named else value
        return values

    def _casts(self) -> list[tuple[str, dict[str, str], dict[str, str]]]:
        """Each event's name with each cast, and the ids that its blanks then stand for."""
        by_kind: dict[str, list[str]] = defaultdict(list, {SKILL: list(self._skills)})
        entity: Entity
        for key, entity in self._entities.items():
            for kind in kinds_of(entity) - {SKILL}:
                by_kind[kind].append(key)
        events = self.domain.events
        choices = {name: [by_kind[kind] for kind in events[name].roles.values()] for name in events}
        ways = sum(math.prod(map(len, each)) for each in choices.values())
        fields.at_most(ways, MOST_ACTIONS, "ways to cast the events' roles")
        casts = []
        for name, event in events.items():
            for keys in product(*choices[name]):
                if len(
                    set(zip(keys, (k == SKILL for k in event.roles.values()), strict=True))
                ) == len(keys):
                    cast = dict(zip(event.roles, keys, strict=True))
                    casts.append((name, cast, self.values(event, cast, readable=False)))
        return casts

    def _declare(self, event: Event, ids: Mapping[str, str]) -> None:
        """Give a bit to whatever the event can make true, and check its wording's blanks."""
        self._count(sum(len(each) for each in vars(event).values() if isinstance(each, tuple)))
        for fact in event.adds:
            self._bit(fill(fact, ids))
        for thread in event.opens:
            self._bit(fill(thread, ids), thread=True)
        for blank in (blank for text in event.text for blank in placeholders_in(text)):
            plain = blank[:1].lower() + blank[1:]
            staged = event.stages is not None and plain.partition(".")[0] == CHALLENGE
            if plain not in ids and not staged:
                raise unknown_name("blank", blank, ids)

    def _check_names(self, casts: list[tuple[str, dict[str, str], dict[str, str]]]) -> None:
        """A phrase that nothing ever makes true, however it is cast, is misspelt."""
        by_event = defaultdict(list, {"": [dict[str, str]()]})
        for name, _, ids in casts:
            by_event[name].append(ids)
        for name, every in by_event.items():
            event = self.domain.events.get(name)
            facts = (*event.requires, *event.removes) if event else self.domain.goal
            threads = (*event.serves, *event.closes) if event else ()
            with fields.at(f"events.{name}" if event else "goal"):
                for thread, phrases in ((False, facts), (True, threads)):
                    for phrase in phrases:
                        bare = phrase if thread else phrase.removeprefix(_NOT)
                        if not any(self._known(fill(bare, ids), thread) for ids in every):
                            known = [text for kind, text in self._bits if kind == thread]
                            what = "thread" if thread else "fact"
                            raise unknown_name(what, fill(bare, every[0]), known)

    def _action(self, name: str, cast: dict[str, str], ids: dict[str, str]) -> Action:
        event = self.domain.events[name]
        with fields.at(f"events.{name}"):
            opens, serves, closes = (
                [self._bit(fill(thread, ids), thread=True) for thread in threads]
                for threads in (event.opens, event.serves, event.closes)
            )
            condition = Condition.of(
                [
                    *((bit, True) for bit in serves + closes),
                    *self._literals(event.requires, ids),
                    *((bit, False) for bit in opens),
                ]
            )
            adds = {self._bit(fill(fact, ids)) for fact in event.adds}
            removes = {bit for fact in event.removes for bit in self._known(fill(fact, ids), False)}
            stages = event.stages and Select(
                *(tuple(fill(each, ids) for each in names) for names in vars(event.stages).values())
            )
        return Action(
            name, event, cast, condition, sum({*adds, *opens}), sum({*removes, *closes}), stages
        )

    def _literals(self, phrases: Iterable[str], ids: Mapping[str, str]) -> Iterator[Literal]:
        for phrase in phrases:
            fact = fill(phrase.removeprefix(_NOT), ids)
            if phrase.startswith(_NOT):
                yield from ((bit, False) for bit in self._known(fact, False))
            elif fact.endswith(_ANY):
                raise FlowbandError(
                    f"{quote(phrase)}: {_ANY} may stand only in removes or after not."
                )
            else:
                yield self._bit(fact), True

    def _bit(self, phrase: str, thread: bool = False) -> int:
        fields.at_most(len(self._bits), MOST_FACTS, "facts and threads")
        return self._bits.setdefault((thread, phrase), 1 << len(self._bits))

    def _known(self, phrase: str, thread: bool) -> list[int]:
        """The bits of a phrase, which may end in a star to stand for any ending."""
        if thread or not phrase.endswith(_ANY):
            return [self._bits[thread, phrase]] if (thread, phrase) in self._bits else []
        first = bisect_left(self._facts, phrase[:-1])
        last = bisect_left(self._facts, phrase[:-1] + _LAST_LETTER)
        self._count(last - first)
        return [self._bits[False, fact] for fact in self._facts[first:last]]

    def _count(self, mentions: int) -> None:
        self._mentions += mentions
        fields.at_most(self._mentions, MOST_MENTIONS, "mentions of facts in the events as cast")

    def _possible(self, actions: list[Action]) -> list[Action]:
        """Those whose needs can come true, and whose threads some action can close."""
        closable = 0
        for action in actions:
            closable |= action.removes
        waiting = [each for each in actions if not each.adds & self.threads & ~closable]
        for name in {each.name for each in actions} - {each.name for each in waiting}:
            raise FlowbandError(f"events.{name}: opens a thread that no event closes.")
        reached, queue = self.start, list(waiting)
        blocked: dict[int, list[Action]] = defaultdict(list)
        while queue:
            action = queue.pop()
            if lacking := action.condition.needs & ~reached:
                blocked[lacking & -lacking].append(action)
                continue
            for bit in bits_of(action.adds & ~reached):
                queue += blocked.pop(bit, ())
            reached |= action.adds
        return [each for each in waiting if not each.condition.needs & ~reached]


@lru_cache(maxsize=8)
def world_of(domain: Domain, skills: tuple[str, ...]) -> World:
    """Casting takes longer than telling, and a game replans often."""
    with fields.at(f"story {domain.name!r}"):
        return World(domain, skills)
