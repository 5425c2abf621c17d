"""How the three kinds of enemy arrive, fly and shoot."""

import math

from flowband.games.engine import TICK, Record, clamp, layout, rule, scatter, uniform
from flowband.games.starfighter.space import HEIGHT, WIDTH, launch

KINDS = ("skulker", "warden", "hornet")
"""The thesis's evasive, defensive and offensive enemies: from the easiest to the hardest."""
MOST_ENEMIES = 16
SHOT_SPEED = 300.0

ENEMY = layout("x y goal_x goal_y reload charge", "kind hull wounds born struck_at")

_RANGE = (440.0, 350.0, 280.0)
_ROAMING = (230.0, 170.0, 120.0)
_EAGERNESS = (0.8, 0.9, 1.0)
_SPEED = 120.0
_SPAWN_TICKS = 14
_RETHINK_TICKS = 48
_IN_SIGHTS = 30.0


@rule
def spawn_enemy(world: Record) -> None:
    wanted = world.wanted
    if world.enemy_count >= min(wanted.enemies, MOST_ENEMIES):
        return
    world.spawn_wait -= 1
    if world.spawn_wait > 0:
        return
    enemy = world.enemies[world.enemy_count]
    enemy.x, enemy.y = WIDTH + 20.0, HEIGHT * uniform(world)
    enemy.kind, enemy.hull, enemy.reload = wanted.enemy_kind, wanted.enemy_hull, wanted.enemy_reload
    enemy.wounds, enemy.born, enemy.struck_at = 0, world.ticks, 0
    enemy.charge = 0.8 * uniform(world)
    world.enemy_count += 1
    world.spawn_wait = _SPAWN_TICKS
    world.tally.spawns += 1


@rule
def fly_enemies(world: Record) -> None:
    ship, tally = world.ship, world.tally
    for index in range(world.enemy_count):
        enemy = world.enemies[index]
        if (world.ticks - enemy.born) % _RETHINK_TICKS == 0:
            away = _RANGE[enemy.kind] * (0.75 + 0.5 * uniform(world))
            aside = _ROAMING[enemy.kind] * (2.0 * uniform(world) - 1.0)
            enemy.goal_x = min(ship.x + away, WIDTH - 40.0)
            enemy.goal_y = clamp(ship.y + aside, 30.0, HEIGHT - 30.0)
        enemy.x += clamp(2.0 * (enemy.goal_x - enemy.x), -2.0 * _SPEED, _SPEED) * TICK
        enemy.y += clamp(2.0 * (enemy.goal_y - enemy.y), -_SPEED, _SPEED) * TICK
        across, down = ship.x - enemy.x, ship.y - enemy.y
        distance = max(math.sqrt(across**2 + down**2), 1.0)
        tally.enemy_ticks += 1
        tally.distance += distance
        tally.targets += across < 0.0 and abs(down) < _IN_SIGHTS
        enemy.charge += _EAGERNESS[enemy.kind] * TICK / enemy.reload
        if enemy.charge >= 1.0:
            _shoot(world, enemy, across / distance, down / distance)


@rule
def _shoot(world: Record, enemy: Record, across: float, down: float) -> None:
    enemy.charge = 0.4 * (uniform(world) - 0.5)
    stray = 0.06 * scatter(world)
    vx, vy = SHOT_SPEED * (across - stray * down), SHOT_SPEED * (down + stray * across)
    world.shot_count = launch(world.shots, world.shot_count, (enemy.x, enemy.y, vx, vy), enemy.kind)
    world.tally.enemy_shots += 1
