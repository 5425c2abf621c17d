"""What Flowband believes and why it acted, drawn beside a shrunken game."""

import pygame

from flowband.games.front import canvas
from flowband.games.front.canvas import DIM, GOLD, MINT, NIGHT, PAPER, SKY, text
from flowband.games.hosting import Insight

_GAME = pygame.Rect(12, 12, 624, 351)
_CHART = pygame.Rect(690, 76, 240, 130)
_FEWEST_PLACES = 5
_MOST_PLACES = 40
_LONG_REASON = 330


def draw_overlay(screen: pygame.Surface, insight: Insight | None) -> None:
    game = pygame.transform.smoothscale(screen, _GAME.size)
    screen.fill(canvas.blend(NIGHT, SKY, 0.08))
    screen.blit(game, _GAME)
    canvas.panel(screen, (12, 375, 624, 153))
    canvas.panel(screen, (648, 12, 300, 516))
    text(screen, "Why it acted", 24, GOLD, topleft=(28, 388))
    text(screen, "Tab closes this", 18, DIM, topright=(620, 391))
    text(screen, "What Flowband believes", 24, GOLD, topleft=(664, 26))
    reason = insight.reason if insight else "It has decided nothing yet."
    text(screen, reason, 18 if len(reason) > _LONG_REASON else 21, width=592, topleft=(28, 416))
    if insight is None:
        return
    text(screen, insight.measure.capitalize(), 18, DIM, topleft=(664, 50))
    _chart(screen, insight)
    for row, gauge in enumerate(insight.gauges):
        y = 254 + 33 * row
        text(screen, gauge.label, 19, DIM, topleft=(664, y))
        text(screen, gauge.reading, 19, topright=(932, y))
        canvas.bar(screen, (664, y + 17, 268, 6), gauge.share, SKY)


def _chart(screen: pygame.Surface, insight: Insight) -> None:
    low, high = insight.span
    first = max(0, len(insight.wanted) - _MOST_PLACES)
    places = max(len(insight.wanted) - first, _FEWEST_PLACES)

    def point(place: int, value: float) -> tuple[float, float]:
        share = min(max((value - low) / (high - low), 0.0), 1.0)
        return _CHART.left + _CHART.width * place / (places - 1), _CHART.bottom - _CHART.h * share

    for value in (low, (low + high) / 2, high):
        x, y = point(0, value)
        pygame.draw.line(screen, (44, 50, 76), (x, y), (_CHART.right, y))
        text(screen, f"{value:g}", 16, DIM, midright=(x - 7, y))
    wanted = list(insight.wanted[first:])
    wanted += wanted[-1:] * (places - len(wanted))
    pygame.draw.aalines(screen, GOLD, False, [point(*each) for each in enumerate(wanted)])
    for series, colour, rim in ((insight.observed, PAPER, 0), (insight.expected, MINT, 2)):
        for place, each in enumerate(series[first:]):
            if each is not None:
                pygame.draw.aacircle(screen, colour, point(place, each), 3 + rim, rim)
    for name, colour, x in (("target", GOLD, 690), ("expected", MINT, 770), ("you", PAPER, 870)):
        pygame.draw.aacircle(screen, colour, (x, 228), 4)
        text(screen, name, 18, DIM, midleft=(x + 10, 229))
