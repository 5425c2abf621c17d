"""A bot at the keys: it reacts late, misjudges where the ball will land, and has lapses."""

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
from flowband.games.slime.rules import HOME, begin, is_over, step

HANDS = layout("reaction misjudging lapses daring goal error", "luck flight wait leaps")

_GLANCE_TICKS = 6


def hands_of(person: Person) -> Record:
    """The limits that a person plays with just now."""
    _, aim, attention = person.abilities()
    hands = blank(HANDS)
    hands.reaction = person.reaction_seconds()
    hands.misjudging = 36.0 * math.exp(-0.3 * aim)
    hands.lapses = 0.2 / (1.0 + math.exp(1.0 + 0.8 * attention))
    hands.daring = 1.0 / (1.0 + math.exp(1.0 - aim))
    return hands


def play_matches(match: Record, hands: Record, matches: int, patience: int) -> float:
    """Play matches of at most `patience` ticks, and give their mean margin."""
    margin = 0
    for _ in range(matches):
        begin(match)
        while not is_over(match) and match.ticks < patience:
            _watch(match, hands)
            avatar = match.avatar
            move = towards(hands.goal - avatar.x, 0.6 * avatar.speed * TICK)
            step(match, move, _jumps(match, hands))
        margin += match.avatar.score - match.npc.score
    return float(margin / matches)


@rule
def _watch(match: Record, hands: Record) -> None:
    """Update where the bot means to stand. Its guess improves as the ball nears."""
    ball = match.ball
    if match.pause > 0:
        hands.goal = -HOME
    elif hands.flight != match.flights:
        hands.flight = match.flights
        delay = hands.reaction * (1.0 + 0.2 * scatter(hands))
        hands.wait = int((delay + (0.5 if uniform(hands) < hands.lapses else 0.0)) / TICK)
        hands.error = hands.misjudging * scatter(hands)
        hands.leaps = uniform(hands) < hands.daring
    elif hands.wait > 0:
        hands.wait -= 1
    elif ball.lands_at > 0.0:
        hands.goal = -HOME
    else:
        hands.wait = _GLANCE_TICKS
        doubt = 0.55 + abs(ball.lands_at - ball.x) / 200.0
        hands.goal = ball.lands_at - 6.0 + hands.error * doubt


@rule
def _jumps(match: Record, hands: Record) -> bool:
    ball, avatar = match.ball, match.avatar
    under = -280.0 < ball.x < 0.0 and abs(ball.x + 0.1 * ball.vx - avatar.x) < 22.0
    return bool(hands.leaps and under and ball.vy < 0.0 and ball.y < avatar.jump + 150.0)
