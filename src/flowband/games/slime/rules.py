"""The rules of a match. Lengths are pixels, the net stands at x = 0, and y points up.

The avatar plays on the left. Where the ball meets a slime decides how deep the return goes, a hit
from the air is flatter and so quicker, and the ball gains pace with every hit.
"""

import math

from flowband.games.engine import TICK, Record, clamp, layout, rule, towards, uniform

HALF_COURT = 440.0
NET_HEIGHT = 78.0
SLIME_RADIUS = 46.0
BALL_RADIUS = 11.0
REACH = SLIME_RADIUS + BALL_RADIUS
POINTS_TO_WIN = 5
LEVELS = ("chaser", "reader", "seer")
HOME = 230.0

_SLIME_GRAVITY = 2000.0
_LOB_HEIGHT = 300.0
_PACE_GAIN = 1.05
_SERVE_TICKS = 30
_SLOWEST_REACTION_TICKS = 24

SLIME = layout("x y vy facing speed jump asked_distance asked_seconds", "score volleys")
BALL = layout("x y vx vy pace lands_at")
STOPWATCH = layout(counts="last_move running ticks reactions")
MATCH = layout(
    "gravity",
    "luck ticks pause level flights",
    avatar=SLIME,
    npc=SLIME,
    ball=BALL,
    stopwatch=STOPWATCH,
)


@rule
def begin(match: Record) -> None:
    """Zero the score and tallies, keeping the settings."""
    match.ticks = match.stopwatch.ticks = match.stopwatch.reactions = 0
    _take_side(match.avatar, 1.0)
    _take_side(match.npc, -1.0)
    _serve(match, -1.0 if uniform(match) < 0.5 else 1.0)


@rule
def step(match: Record, move: int, jump: bool) -> None:
    """One tick, with the avatar's keys: `move` is -1, 0 or 1."""
    match.ticks += 1
    _move(match.avatar, move, jump)
    _move(match.npc, _npc_move(match), _npc_jumps(match))
    if match.pause > 0:
        match.pause -= 1
        return
    _time_reaction(match.stopwatch, move)
    _fly(match)
    ball = match.ball
    if ball.x < 0:
        _strike(match, match.avatar, match.npc)
    else:
        _strike(match, match.npc, match.avatar)
    if ball.y < BALL_RADIUS:
        winner = match.npc if ball.x < 0 else match.avatar
        winner.score += 1
        _serve(match, winner.facing)


@rule
def is_over(match: Record) -> bool:
    return bool(max(match.avatar.score, match.npc.score) >= POINTS_TO_WIN)


@rule
def _take_side(slime: Record, facing: float) -> None:
    slime.facing, slime.x, slime.y, slime.vy = facing, -facing * HOME, 0.0, 0.0
    slime.score = slime.volleys = 0
    slime.asked_distance = slime.asked_seconds = 0.0


@rule
def _serve(match: Record, side: float) -> None:
    """Toss the ball from above the net to the side that lost the point."""
    ball = match.ball
    ball.x, ball.y, ball.pace = 0.0, 200.0, 1.0
    _launch(match, side * (150.0 + 160.0 * uniform(match)), _LOB_HEIGHT + 40.0)
    match.pause = _SERVE_TICKS


@rule
def _launch(match: Record, lands_at: float, apex: float) -> None:
    """Send the ball over `apex`, to come down to head height at `lands_at`."""
    ball = match.ball
    ball.vy = math.sqrt(2.0 * match.gravity * (apex - ball.y))
    seconds = ball.vy / match.gravity + math.sqrt(2.0 * (apex - REACH) / match.gravity)
    ball.vx = (lands_at - ball.x) / seconds
    ball.lands_at = lands_at
    match.flights += 1
    match.stopwatch.running = lands_at < 0.0


@rule
def _time_reaction(stopwatch: Record, move: int) -> None:
    """Time the player from the ball's leaving for their side to their first new step."""
    if stopwatch.running and move != 0 and move != stopwatch.last_move:
        stopwatch.ticks += min(stopwatch.running, _SLOWEST_REACTION_TICKS)
        stopwatch.reactions += 1
        stopwatch.running = 0
    stopwatch.running += stopwatch.running > 0
    stopwatch.last_move = move


@rule
def _move(slime: Record, move: int, jump: bool) -> None:
    from_net = -slime.facing * (slime.x + move * slime.speed * TICK)
    slime.x = -slime.facing * clamp(from_net, SLIME_RADIUS + 4.0, HALF_COURT - SLIME_RADIUS)
    if jump and slime.y == 0.0:
        slime.vy = math.sqrt(2.0 * _SLIME_GRAVITY * slime.jump)
    slime.y = max(0.0, slime.y + (slime.vy - 0.5 * _SLIME_GRAVITY * TICK) * TICK)
    slime.vy = slime.vy - _SLIME_GRAVITY * TICK if slime.y > 0.0 else 0.0


@rule
def _fly(match: Record) -> None:
    ball = match.ball
    seconds = TICK * ball.pace
    x = ball.x + ball.vx * seconds
    ball.y += (ball.vy - 0.5 * match.gravity * seconds) * seconds
    ball.vy -= match.gravity * seconds
    if (x * ball.x < 0.0 and ball.y < NET_HEIGHT + BALL_RADIUS) or abs(x) > HALF_COURT:
        ball.vx *= -0.4
        ball.lands_at = ball.x
    else:
        ball.x = x


@rule
def _strike(match: Record, hitter: Record, receiver: Record) -> None:
    ball = match.ball
    across, above = ball.x - hitter.x, ball.y - hitter.y
    if ball.vy > 0.0 or above < -BALL_RADIUS or across**2 + max(above, 0.0) ** 2 > REACH**2:
        return
    lean = across * hitter.facing / REACH
    depth = min(225.0 + 220.0 * lean + 240.0 * (uniform(match) - 0.5), HALF_COURT - 25.0)
    apex = max(_LOB_HEIGHT - 1.1 * hitter.y, ball.y + 30.0)
    _launch(match, hitter.facing * depth, apex)
    ball.pace *= _PACE_GAIN
    if depth > 0.0:
        distance = abs(ball.lands_at - receiver.x)
        hitter.asked_distance += distance
        hitter.asked_seconds += distance / receiver.speed
        hitter.volleys += 1


@rule
def _npc_move(match: Record) -> int:
    """The chaser follows the ball, the reader leads it, and the seer knows where it will land."""
    ball, npc = match.ball, match.npc
    if ball.lands_at < 0.0:
        goal = HOME
    elif match.level == 0:
        goal = ball.x + 30.0 if ball.x > 0.0 else HOME
    elif match.level == 1:
        goal = ball.x + 0.7 * (ball.lands_at - ball.x) + 8.0 if ball.x > 30.0 else HOME
    else:
        goal = ball.lands_at + 8.0 if ball.x > -60.0 else HOME
    return towards(goal - npc.x, 0.6 * npc.speed * TICK)


@rule
def _npc_jumps(match: Record) -> bool:
    ball, npc = match.ball, match.npc
    near_net_and_under = 0.0 < ball.x < 260.0 and abs(ball.x + 0.1 * ball.vx - npc.x) < 22.0
    return bool(near_net_and_under and ball.vy < 0.0 and ball.y < npc.jump + 150.0)
