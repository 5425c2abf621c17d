"""Sparks and sounds. They change nothing in a game."""

import math
import random
from dataclasses import dataclass
from functools import cache

import numpy as np
import pygame

from flowband.games.front.canvas import Colour

SAMPLE_RATE = 22050


@dataclass
class _Spark:
    place: pygame.Vector2
    velocity: pygame.Vector2
    life: float
    colour: Colour


class Sparks:
    def __init__(self) -> None:
        self._sparks: list[_Spark] = []
        self._rng = random.Random(0)

    def burst(self, x: float, y: float, colour: Colour, count: int = 18) -> None:
        for _ in range(count):
            heading, speed = self._rng.uniform(0, 360), self._rng.uniform(40, 90 + 7 * count)
            velocity = pygame.Vector2(speed, 0).rotate(heading)
            life = self._rng.uniform(0.25, 0.6)
            self._sparks.append(_Spark(pygame.Vector2(x, y), velocity, life, colour))

    def advance(self, seconds: float) -> None:
        for spark in self._sparks:
            spark.place += seconds * spark.velocity
            spark.life -= seconds
        self._sparks = [spark for spark in self._sparks if spark.life > 0]

    def draw(self, screen: pygame.Surface) -> None:
        for spark in self._sparks:
            pygame.draw.aacircle(screen, spark.colour, spark.place, 1 + 7 * spark.life)


@cache
def tone(first: float, last: float, seconds: float) -> bytes:
    """A soft note that slides from one pitch to another, as 16-bit samples."""
    samples = round(SAMPLE_RATE * seconds)
    phase = np.cumsum(np.geomspace(first, last, samples)) * math.tau / SAMPLE_RATE
    envelope = np.minimum(1.0, np.arange(samples) / 80) * np.linspace(1.0, 0.0, samples) ** 2
    wave = (np.sin(phase) + 0.25 * np.sin(3 * phase)) * envelope
    return bytes((4000 * wave).astype(np.int16).tobytes())
