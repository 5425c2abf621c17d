"""The pictures of Cinder Run."""

import random
from functools import cache

import pygame

from flowband.games.front import canvas
from flowband.games.front.canvas import GOLD, MINT, NIGHT, PAPER, SKY, Brush, Colour, blend

WEAPON_COLOURS = (SKY, MINT, (220, 160, 255))
ENEMY_COLOURS = ((255, 122, 110), (255, 170, 70), (240, 110, 200), (190, 220, 90))


@cache
def nebula() -> pygame.Surface:
    image = canvas.gradient(canvas.SIZE, (10, 12, 30), (22, 16, 48), (12, 14, 34))
    clouds = (((110, 50, 160), 330, 700, 150), ((20, 100, 150), 300, 220, 420))
    for colour, radius, x, y in (*clouds, ((190, 70, 70), 220, 860, 470)):
        canvas.stamp(image, canvas.glow(colour, radius, 110), x, y)
    canvas.stamp(image, canvas.sprite((300, 300), _planet), 850, 500)
    return image


def _planet(brush: Brush) -> None:
    brush.disc((130, 66, 70), 150, 150, 146)
    brush.disc((52, 30, 58), 156, 157, 142)
    for x, y, radius in ((90, 80, 16), (160, 52, 10), (190, 110, 24), (60, 140, 9)):
        brush.disc((43, 25, 50), x, y, radius)


@cache
def stars() -> list[tuple[float, float, float]]:
    """Each star's place, and its nearness from 0 to 1."""
    rng = random.Random(1)
    return [(rng.uniform(0, 960), rng.uniform(0, 510), rng.random() ** 2) for _ in range(110)]


@cache
def ship() -> pygame.Surface:
    def paint(brush: Brush) -> None:
        brush.shape((70, 120, 200), (4, 1), (16, 1), (36, 20), (16, 39), (4, 39), (13, 20))
        brush.shape(PAPER, (4, 13), (30, 12), (56, 20), (30, 28), (4, 27))
        brush.shape((176, 186, 210), (4, 20), (56, 20), (30, 28), (4, 27))
        brush.oval((30, 70, 130), (26, 16, 16, 8))
        brush.block(GOLD, (6, 0, 16, 3), 1)
        brush.block(GOLD, (6, 37, 16, 3), 1)

    return canvas.sprite((56, 40), paint)


@cache
def enemy(kind: int, colour: Colour, size: float = 1.0) -> pygame.Surface:
    dark = blend(colour, NIGHT, 0.5)

    def skulker(brush: Brush) -> None:
        brush.shape(dark, (14, 22), (34, 0), (46, 4), (36, 22), (46, 40), (34, 44))
        brush.oval(colour, (2, 13, 38, 18))
        brush.disc(NIGHT, 13, 22, 4)

    def warden(brush: Brush) -> None:
        brush.shape(dark, (4, 12), (20, 0), (42, 4), (46, 22), (42, 40), (20, 44), (4, 32))
        brush.block(colour, (0, 18, 20, 8), 2)
        brush.disc(colour, 26, 22, 14)
        brush.disc(NIGHT, 23, 22, 6)

    def hornet(brush: Brush) -> None:
        brush.shape(dark, (6, 0), (44, 10), (36, 22), (44, 34), (6, 44), (26, 30), (26, 14))
        brush.shape(colour, (0, 22), (30, 11), (46, 22), (30, 33))
        brush.shape(NIGHT, (13, 22), (25, 18), (25, 26))

    image = canvas.sprite((46, 44), (skulker, warden, hornet)[kind])
    return pygame.transform.smoothscale_by(image, size)


@cache
def crate() -> pygame.Surface:
    def paint(brush: Brush) -> None:
        brush.block(GOLD, (0, 0, 22, 22), 5)
        for x in (4, 9.5, 15):
            brush.block((120, 80, 20), (x, 5, 3, 12), 1)

    return canvas.sprite((22, 22), paint)
