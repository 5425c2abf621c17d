"""The pictures of The Eightfold Road. Each element has a shape as well as a colour."""

import random
from functools import cache

import pygame

from flowband.games.front import canvas
from flowband.games.front.canvas import GOLD, NIGHT, PAPER, Brush, Colour, Point, blend

SPELL_NAMES = ("Kindle", "Riptide", "Etch", "Rime", "Skyfork", "Cairn", "Shove", "Wither")
COLOURS = (
    (255, 120, 70),
    (80, 150, 255),
    (160, 225, 70),
    (170, 235, 250),
    (255, 225, 80),
    (200, 150, 100),
    (255, 140, 200),
    (175, 135, 245),
)
UNKNOWN = (130, 138, 160)

_ROBES = ((214, 92, 70), (226, 186, 80), (104, 172, 104), (84, 140, 220))
_SIGNS: tuple[tuple[Point, ...], ...] = (
    ((17, 4), (24, 16), (23, 23), (16, 27), (9, 23), (8, 16), (11, 10), (14, 15)),
    ((6, 15), (11, 10), (16, 15), (21, 10), (26, 15), (26, 22), (21, 17), (16, 22), (11, 17),
     (6, 22)),
    ((13, 6), (19, 6), (19, 13), (25, 24), (7, 24), (13, 13)),
    ((16, 4), (19, 13), (28, 16), (19, 19), (16, 28), (13, 19), (4, 16), (13, 13)),
    ((20, 4), (18, 13), (24, 13), (12, 28), (14, 18), (8, 18)),
    ((5, 23), (13, 8), (18, 16), (21, 13), (27, 23)),
    ((6, 13), (16, 13), (16, 7), (27, 16), (16, 25), (16, 19), (6, 19)),
    ((14, 5), (18, 5), (18, 11), (24, 11), (24, 15), (18, 15), (18, 27), (14, 27),
     (14, 15), (8, 15), (8, 11), (14, 11)),
)  # fmt: skip


@cache
def forest() -> pygame.Surface:
    image = canvas.gradient(canvas.SIZE, (16, 20, 52), (44, 62, 104), (70, 110, 120), (20, 30, 40))
    rng = random.Random(3)
    for _ in range(60):
        image.fill((190, 200, 230), (rng.uniform(0, 960), rng.uniform(0, 170), 2, 2))
    canvas.stamp(image, canvas.glow((200, 220, 255), 120, 120), 250, 110)
    pygame.draw.aacircle(image, (232, 236, 244), (250, 110), 30)

    def trees(brush: Brush) -> None:
        for colour, foot, tall in (((38, 58, 88), 290, 130), ((25, 42, 64), 310, 100)):
            for x in range(0, 1000, 34):
                top, trunk = foot - tall * rng.uniform(0.6, 1.1), x + rng.uniform(-12, 12)
                brush.shape(colour, (trunk, top), (trunk + 32, foot), (trunk - 32, foot))

    image.blit(canvas.sprite((960, 310), trees))
    image.blit(canvas.gradient((960, 240), (34, 60, 66), (20, 32, 44), NIGHT), (0, 300))
    return image


@cache
def sign(element: int) -> pygame.Surface:
    def paint(brush: Brush) -> None:
        brush.disc(COLOURS[element], 16, 16, 16)
        brush.shape(NIGHT, *_SIGNS[element])

    return canvas.sprite((32, 32), paint)


@cache
def hero(index: int) -> pygame.Surface:
    robe = _ROBES[index]

    def paint(brush: Brush) -> None:
        brush.block((150, 110, 80), (54, 22, 3, 70), 1)
        brush.disc(blend(robe, PAPER, 0.6), 55.5, 18, 6)
        brush.shape(robe, (20, 44), (36, 44), (48, 92), (6, 92))
        brush.shape(blend(robe, NIGHT, 0.3), (20, 44), (25, 44), (20, 92), (6, 92))
        brush.shape(robe, (32, 50), (56, 56), (56, 63), (32, 63))
        brush.disc(((240, 200, 170), (170, 120, 90))[index % 2], 28, 37, 11)
        brush.disc(NIGHT, 33, 38, 1.6)
        brush.shape(robe, (16, 30), (21, 0), (40, 30))
        brush.oval(blend(robe, NIGHT, 0.3), (7, 26, 42, 8))

    return canvas.sprite((64, 92), paint)


@cache
def monster(guise: int, colour: Colour) -> pygame.Surface:
    dark = blend(colour, NIGHT, 0.45)

    def wisp(brush: Brush) -> None:
        brush.shape(dark, (22, 42), (50, 4), (50, 24), (62, 18), (58, 52))
        brush.disc(dark, 39, 50, 20)
        brush.disc(colour, 38, 51, 16)
        _eyes(brush, 34, 50, NIGHT)

    def golem(brush: Brush) -> None:
        for box in ((0, 34, 15, 36), (61, 34, 15, 36), (19, 66, 16, 24), (41, 66, 16, 24)):
            brush.block(dark, box, 6)
        brush.block(colour, (13, 28, 50, 44), 10)
        brush.block(dark, (21, 8, 32, 26), 8)
        _eyes(brush, 34, 21, GOLD)

    def shade(brush: Brush) -> None:
        brush.shape(
            colour, (44, 0), (58, 30), (68, 90), (52, 80), (38, 90), (24, 80), (8, 90), (18, 26)
        )
        brush.oval(NIGHT, (22, 20, 28, 28))
        _eyes(brush, 34, 34, PAPER)

    def phantom(brush: Brush) -> None:
        sheet = (*colour[:3], 190)
        brush.disc(sheet, 38, 32, 26)
        brush.shape(sheet, (12, 32), (64, 32), (70, 80), (54, 70), (44, 84), (32, 70), (16, 80))
        _eyes(brush, 33, 30, NIGHT)
        brush.oval(NIGHT, (28, 41, 10, 13))

    return canvas.sprite((76, 90), (wisp, golem, shade, phantom)[guise])


def _eyes(brush: Brush, x: float, y: float, colour: Colour) -> None:
    for side in (-6, 6):
        brush.oval(colour, (x + side - 2.5, y - 4, 5, 8))
