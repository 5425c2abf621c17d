"""The field of play, and the small things that cross it: bolts, enemy shots and pickups."""

from flowband.games.engine import TICK, Record, layout, rule

WIDTH = 960.0
HEIGHT = 480.0
MOST_BODIES = 64

BODY = layout("x y vx vy", "kind age")


@rule
def launch(bodies: Record, count: int, motion: tuple[float, float, float, float], kind: int) -> int:
    """Add a body with this position and velocity, if there is room, and give the new count."""
    if count == MOST_BODIES:
        return count
    body = bodies[count]
    body.x, body.y, body.vx, body.vy = motion
    body.kind, body.age = kind, 0
    return count + 1


@rule
def drift(bodies: Record, count: int, index: int, spent: bool) -> int:
    """Move a body, or drop it if it is spent or has left the field, and give the new count."""
    body = bodies[index]
    body.x += body.vx * TICK
    body.y += body.vy * TICK
    body.age += 1
    if spent or not (-10.0 < body.x < WIDTH + 40.0 and -10.0 < body.y < HEIGHT + 10.0):
        bodies[index] = bodies[count - 1]
        return count - 1
    return count
