"""The rules of a battle: four heroes take turns to cast at a line of monsters."""

import numpy as np

from flowband.games.engine import Record, layout, rule

ELEMENTS = ("fire", "water", "acid", "ice", "lightning", "earth", "force", "undeath")
EFFECT = np.array(
    [
        [1, 0, 1, 2, 1, 2, 1, 0],
        [2, 1, 0, 1, 0, 1, 2, 1],
        [1, 2, 1, 0, 1, 0, 1, 2],
        [0, 1, 2, 1, 2, 1, 0, 1],
        [1, 2, 1, 0, 1, 0, 1, 2],
        [0, 1, 2, 1, 2, 1, 0, 1],
        [1, 0, 1, 2, 1, 2, 1, 0],
        [2, 1, 0, 1, 0, 1, 2, 1],
    ]
)
"""The damage of a spell (row) to a monster (column): Table 1 of Zook and Riedl (2012)."""
BEST_EFFECT = 2
POINTS = (0, 2, 5)
TURN_SECONDS = 10.0

HEROES = ("Hearthkeeper", "Stormcaller", "Hedge Witch", "Tidewarden")
SPELLBOOKS = np.array([[0, 1, 2, 3], [4, 5, 6, 7], [5, 0, 7, 2], [1, 4, 3, 6]])
"""Each hero's elements. Every book holds an answer to every monster."""

GUISES = ("wisp", "golem", "shade", "phantom")
"""A wisp shows its weakness, a golem its element, a shade only at first, and a phantom never."""
WISP, GOLEM, SHADE, PHANTOM = range(4)

MOST_MONSTERS = 6
MONSTER_HEALTH = 2
LAST_TURN = 32
NO_SPELL = -1

MONSTER = layout(counts="element guise health casts effect last_spell last_effect")
BATTLE = layout("seconds", "monster_count standing turn score", monsters=(MONSTER, MOST_MONSTERS))


@rule
def begin(battle: Record) -> None:
    """Raise the monsters, whose elements and guises are already set."""
    battle.standing, battle.turn, battle.score, battle.seconds = battle.monster_count, 0, 0, 0.0
    for index in range(battle.monster_count):
        monster = battle.monsters[index]
        monster.health, monster.casts, monster.effect = MONSTER_HEALTH, 0, 0
        monster.last_spell = NO_SPELL


@rule
def cast(battle: Record, target: int, slot: int, seconds: float) -> int:
    """Take a turn that lasted `seconds`, and give its effect. A late spell does nothing.

    The monsters strike back, for a point, after any turn on which none of them fell.
    """
    monster = battle.monsters[target]
    effect, monster.last_spell = 0, NO_SPELL
    if seconds < TURN_SECONDS:
        monster.last_spell = SPELLBOOKS[battle.turn % len(SPELLBOOKS), slot]
        monster.last_effect = effect = EFFECT[monster.last_spell, monster.element]
    monster.casts += 1
    monster.effect += effect
    monster.health = max(0, monster.health - effect)
    battle.score += POINTS[effect] - (monster.health > 0)
    battle.standing -= monster.health == 0
    battle.seconds += min(seconds, TURN_SECONDS)
    battle.turn += 1
    return effect


@rule
def is_over(battle: Record) -> bool:
    return bool(battle.standing == 0 or battle.turn >= LAST_TURN)
