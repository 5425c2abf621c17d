"""Drawing that every screen uses: colours, text, panels, bars and smooth sprites."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import pygame

Colour = tuple[int, int, int] | tuple[int, int, int, int]
Point = tuple[float, float]
Box = tuple[float, float, float, float]

SIZE = WIDTH, HEIGHT = 960, 540
MIDDLE = WIDTH // 2

NIGHT = (14, 17, 33)
PAPER = (242, 240, 232)
DIM = (160, 168, 192)
GOLD = (255, 204, 92)
MINT = (96, 224, 178)
CORAL = (255, 122, 110)
SKY = (112, 190, 255)

_OVERSAMPLING = 3


@lru_cache(maxsize=512)
def _lettering(words: str, size: int, colour: Colour, width: int, centred: bool) -> pygame.Surface:
    font = pygame.font.Font(None, size)
    font.align = pygame.FONT_CENTER if centred else pygame.FONT_LEFT
    font.set_linesize(round(size * 0.9))
    return font.render(words, True, colour, None, width)


def text(
    screen: pygame.Surface,
    words: str,
    size: int,
    colour: Colour = PAPER,
    width: int = 0,
    **place: Point,
) -> pygame.Rect:
    """Write, wrapped at `width`, at a place such as `center=(x, y)`, and give the space taken."""
    image = _lettering(words, size, colour, width, bool(place.keys() & {"center", "midtop"}))
    return screen.blit(image, image.get_rect(**place))


def panel(screen: pygame.Surface, box: Box, alpha: int = 215, edge: Colour | None = None) -> None:
    image = pygame.Surface(box[2:], pygame.SRCALPHA)
    pygame.draw.rect(image, (*NIGHT, alpha), image.get_rect(), border_radius=12)
    pygame.draw.rect(image, edge or (255, 255, 255, 50), image.get_rect(), 2 if edge else 1, 12)
    screen.blit(image, box[:2])


def bar(screen: pygame.Surface, box: Box, share: float, colour: Colour) -> None:
    x, y, width, height = box
    pygame.draw.rect(screen, (52, 58, 86), box, border_radius=int(height))
    filled = width * min(max(share, 0.0), 1.0)
    if filled >= 1:
        pygame.draw.rect(screen, colour, (x, y, filled, height), border_radius=int(height))


def key_cap(screen: pygame.Surface, name: str, right: float, middle: float) -> pygame.Rect:
    """Draw a key that ends at `right`."""
    label = _lettering(name, 20, NIGHT, 0, False)
    cap = pygame.Rect(0, 0, max(24, label.get_width() + 14), 22)
    cap.midright = (int(right), int(middle))
    pygame.draw.rect(screen, DIM, cap.move(0, 2), border_radius=5)
    pygame.draw.rect(screen, PAPER, cap, border_radius=5)
    screen.blit(label, label.get_rect(center=(cap.centerx, cap.centery + 2)))
    return cap


def key_hints(screen: pygame.Surface, hints: Sequence[tuple[str, str]], y: float) -> None:
    """A centred row of keys, each with what it does."""
    widths = [(max(24, _width(key) + 14), _width(does) + 30) for key, does in hints]
    x = MIDDLE - (sum(map(sum, widths)) - 22) / 2
    for (key, does), (cap, label) in zip(hints, widths, strict=True):
        key_cap(screen, key, x + cap, y)
        text(screen, does, 20, midleft=(x + cap + 8, y + 2))
        x += cap + label


def _width(words: str) -> int:
    return _lettering(words, 20, NIGHT, 0, False).get_width()


def gradient(size: tuple[int, int], *stops: Colour) -> pygame.Surface:
    """Colours that blend evenly from top to bottom."""
    image = pygame.Surface(size)
    for y in range(size[1]):
        place, share = divmod(y / size[1] * (len(stops) - 1), 1.0)
        image.fill(blend(stops[int(place)], stops[int(place) + 1], share), (0, y, size[0], 1))
    return image


def blend(first: Colour, second: Colour, share: float) -> Colour:
    mixed = pygame.Color(first).lerp(second, share)
    return mixed.r, mixed.g, mixed.b


class Brush:
    """Paints oversized, so that the shrunken sprite has smooth edges."""

    def __init__(self, image: pygame.Surface) -> None:
        self._image = image

    def oval(self, colour: Colour, box: Box) -> None:
        pygame.draw.ellipse(self._image, colour, [_OVERSAMPLING * each for each in box])

    def disc(self, colour: Colour, x: float, y: float, radius: float) -> None:
        self.oval(colour, (x - radius, y - radius, 2 * radius, 2 * radius))

    def shape(self, colour: Colour, *corners: Point) -> None:
        points = [(_OVERSAMPLING * x, _OVERSAMPLING * y) for x, y in corners]
        pygame.draw.polygon(self._image, colour, points)

    def block(self, colour: Colour, box: Box, rounding: int = 0) -> None:
        scaled = [_OVERSAMPLING * each for each in box]
        pygame.draw.rect(self._image, colour, scaled, border_radius=_OVERSAMPLING * rounding)


def sprite(size: tuple[int, int], paint: Callable[[Brush], None]) -> pygame.Surface:
    image = pygame.Surface((size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING), pygame.SRCALPHA)
    paint(Brush(image))
    return pygame.transform.smoothscale(image, size)


@lru_cache(maxsize=128)
def glow(colour: Colour, radius: int, strength: int = 150) -> pygame.Surface:
    image = pygame.Surface((2 * radius, 2 * radius), pygame.SRCALPHA)
    for ring in range(radius, 0, -1):
        alpha = round(strength * (1.0 - ring / radius) ** 2)
        pygame.draw.circle(image, (*colour[:3], alpha), (radius, radius), ring)
    return image


def stamp(screen: pygame.Surface, image: pygame.Surface, x: float, y: float) -> None:
    screen.blit(image, image.get_rect(center=(x, y)))
