"""A bot at the keys: it half remembers the spell table, learns it by casting, and can run late."""

import math

import numpy as np

from flowband.games.engine import Record, blank, layout, rule, scatter, uniform
from flowband.games.people import Person
from flowband.games.spells.rules import (
    BEST_EFFECT,
    EFFECT,
    ELEMENTS,
    PHANTOM,
    SHADE,
    SPELLBOOKS,
    TURN_SECONDS,
    WISP,
    begin,
    cast,
    is_over,
)

_COUNT = len(ELEMENTS)
MIND = layout("pondering attention learning", "luck", recall=("f8", (_COUNT, _COUNT)))

# Log odds of recall: anyone guesses what puts out fire, and nobody what undoes force.
_OBVIOUSNESS = np.array([1.4, 0.2, -0.7, 1.0, -0.2, -0.1, -1.1, -0.6])


def first_mind(person: Person) -> Record:
    """What a person remembers after reading the spell table once."""
    mind = blank(MIND)
    by_element = _OBVIOUSNESS + person.rng.normal(0.0, 0.7, _COUNT)
    odds = 1.5 * person.talent - 0.6 + by_element + person.rng.normal(0.0, 0.4, (_COUNT, _COUNT))
    mind.recall[:] = 1.0 / (1.0 + np.exp(-odds))
    return mind


def refresh(mind: Record, person: Person) -> None:
    """Set the limits that a person plays with just now."""
    quickness, memory, attention = person.abilities()
    mind.pondering = 3.6 * math.exp(-0.25 * quickness)
    mind.attention = 1.0 / (1.0 + math.exp(-0.7 - 1.1 * attention))
    mind.learning = 0.4 / (1.0 + math.exp(-0.8 * memory))


@rule
def take_turn(battle: Record, mind: Record) -> tuple[int, int, float]:
    """The target, the spell's slot and the seconds taken. The bot learns from what it will see."""
    target = 0
    while battle.monsters[target].health == 0:
        target += 1
    monster, hero = battle.monsters[target], battle.turn % len(SPELLBOOKS)
    seconds = mind.pondering * math.exp(0.4 * scatter(mind))
    slot, knew_element = _choose(mind, monster, hero)
    if knew_element and seconds < TURN_SECONDS:
        spell = SPELLBOOKS[hero, slot]
        recall = mind.recall[spell, monster.element]
        mind.recall[spell, monster.element] = recall + mind.learning * (1.0 - recall)
    return target, slot, seconds


@rule
def fight(battle: Record, mind: Record) -> float:
    """Play a battle, learning from it, and give the mean over monsters of the share of the best."""
    begin(battle)
    while not is_over(battle):
        target, slot, seconds = take_turn(battle, mind)
        cast(battle, target, slot, seconds)
    total, met = 0.0, 0
    for index in range(battle.monster_count):
        if battle.monsters[index].casts > 0:
            total += battle.monsters[index].effect / (BEST_EFFECT * battle.monsters[index].casts)
            met += 1
    return total / met


def rehearse(battle: Record, mind: Record, spare: Record, replays: int) -> float:
    """The mean of `fight` over fresh luck. Only `spare`, a copy of the mind, learns."""
    total = 0.0
    for _ in range(replays):
        for spell in range(_COUNT):
            for element in range(_COUNT):
                spare.recall[spell, element] = mind.recall[spell, element]
        total += fight(battle, spare)
    return total / replays


@rule
def _choose(mind: Record, monster: Record, hero: int) -> tuple[int, bool]:
    """The slot of the spell that seems best, and whether the bot knew what it was facing."""
    alert = uniform(mind) < mind.attention
    hidden = monster.guise == PHANTOM or (monster.guise == SHADE and not alert)
    reads_hint = monster.guise == WISP and (alert or uniform(mind) < 0.4)
    best, highest = 0, -1.0
    for slot in range(SPELLBOOKS.shape[1]):
        spell = SPELLBOOKS[hero, slot]
        recalled = uniform(mind) < mind.recall[spell, monster.element]
        guess = 1.0
        if reads_hint or (recalled and not hidden):
            guess = EFFECT[spell, monster.element]
        elif recalled and alert and monster.last_spell >= 0:
            guess = _deduce(monster, spell)
        guess += 0.1 * uniform(mind)
        if guess > highest:
            best, highest = slot, guess
    return best, not hidden


@rule
def _deduce(monster: Record, spell: int) -> float:
    """A spell's mean effect over the elements that would explain what the last spell did."""
    total, count = 0.0, 0
    for element in range(_COUNT):
        if EFFECT[monster.last_spell, element] == monster.last_effect:
            total += EFFECT[spell, element]
            count += 1
    return total / count
