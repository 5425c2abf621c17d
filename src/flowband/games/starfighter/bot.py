"""A bot at the keys: it sees shots late, tracks only some of them, and aims imperfectly."""

import math

from flowband.games.engine import (
    TICK,
    Record,
    blank,
    layout,
    rule,
    scatter,
    towards,
    uniform,
)
from flowband.games.people import Person
from flowband.games.starfighter.enemies import SHOT_SPEED
from flowband.games.starfighter.rules import AMMO_CRATE, MOST_AMMO, SHIP_SPEED, step
from flowband.games.starfighter.space import HEIGHT

PILOT = layout("reaction misjudging attention goal_x goal_y", "luck wait fires")

_GLANCE_TICKS = 5
_HOME_X = 170.0
_DANGER_SECONDS = 0.6
_BERTH = 36.0


def pilot_of(person: Person) -> Record:
    """The limits that a person plays with just now."""
    _, aim, attention = person.abilities()
    pilot = blank(PILOT)
    pilot.reaction = person.reaction_seconds()
    pilot.misjudging = 12.0 * math.exp(-0.4 * aim)
    pilot.attention = 1.0 / (1.0 + math.exp(0.3 - 0.9 * attention))
    return pilot


def fly(world: Record, pilot: Record, ticks: int) -> None:
    ship = world.ship
    slack = 0.6 * SHIP_SPEED * TICK
    for _ in range(ticks):
        pilot.wait -= 1
        if pilot.wait <= 0:
            pilot.wait = _GLANCE_TICKS
            _hunt(world, pilot)
            _collect(world, pilot)
            if uniform(pilot) < pilot.attention:
                _dodge(world, pilot)
        across, down = towards(pilot.goal_x - ship.x, slack), towards(pilot.goal_y - ship.y, slack)
        step(world, across, down, pilot.fires > 0)


@rule
def _hunt(world: Record, pilot: Record) -> None:
    """Line up on the enemy that is nearest to the line of fire."""
    ship = world.ship
    off_line = HEIGHT
    for index in range(world.enemy_count):
        enemy = world.enemies[index]
        if enemy.x > ship.x and abs(enemy.y - ship.y) < abs(off_line):
            off_line = enemy.y - ship.y
    seen = off_line + pilot.misjudging * scatter(pilot)
    pilot.fires = world.enemy_count > 0 and (abs(seen) < 40.0 or ship.weapon == 2)
    pilot.goal_x = _HOME_X
    pilot.goal_y = ship.y + seen if off_line < HEIGHT else 0.5 * HEIGHT


@rule
def _collect(world: Record, pilot: Record) -> None:
    ship = world.ship
    nearest = 170.0
    for index in range(world.pickup_count):
        pickup = world.pickups[index]
        needed = pickup.kind != AMMO_CRATE or ship.ammo < 0.6 * MOST_AMMO
        if needed and -20.0 < pickup.x - ship.x < nearest:
            nearest = pickup.x - ship.x
            pilot.goal_y = pickup.y


@rule
def _dodge(world: Record, pilot: Record) -> None:
    """Pick the safest of up, stay and down, judging by the shots it has had time to see."""
    ship = world.ship
    best, least = 0, math.inf
    wish = towards(pilot.goal_y - ship.y, 15.0)
    blur = 0.5 * pilot.misjudging * scatter(pilot)
    for move in range(-1, 2):
        danger = 0.0 if move == wish else 0.01
        for index in range(world.shot_count):
            shot = world.shots[index]
            across, down = ship.x - shot.x, ship.y + blur - shot.y
            arrives = (across * shot.vx + down * shot.vy) / SHOT_SPEED**2
            if 0.0 < arrives < _DANGER_SECONDS and shot.age * TICK > pilot.reaction:
                shift = move * SHIP_SPEED * min(arrives, 0.25)
                shift = shift if 20.0 < ship.y + shift < HEIGHT - 20.0 else 0.0
                misses_by = abs(across * shot.vy - (down + shift) * shot.vx) / SHOT_SPEED
                danger += max(0.0, _BERTH - misses_by) / (0.1 + arrives)
        if danger < least:
            best, least = move, danger
    if best != wish:
        pilot.goal_y = ship.y + 60.0 * best
        pilot.wait = _GLANCE_TICKS + 2
