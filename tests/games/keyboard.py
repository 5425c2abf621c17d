"""A player who sits at a window with no screen, and presses real keys."""

from collections import Counter

import pygame

FRAME = 0.25
_ANSWERS = {
    "consent": [pygame.K_y],
    "question": [pygame.K_2],
    "rating": [pygame.K_4, pygame.K_RETURN],
}


def press(key):
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=key))


def release(key):
    pygame.event.post(pygame.event.Event(pygame.KEYUP, key=key))


class Keyboard:
    """Pass it as `wait`. `play(frame)` gives the keys to hold in a round, and `answers` those to
    tap on other screens, where the default is Enter."""

    def __init__(self, play, **answers):
        self._play, self._answers = play, _ANSWERS | answers
        self._held, self._frame, self._screen = set(), 0, None
        self.visits = Counter()

    def __call__(self, screen):
        self._frame = self._frame + 1 if screen == self._screen else 0
        self._screen = screen
        self.visits[screen] += self._frame == 0
        assert self._frame < 5000, f"stuck on {screen}"
        if screen == "round":
            wanted = list(self._play(self._frame))
        else:
            wanted = self._answers.get(screen, [pygame.K_RETURN]) * (self._frame % 2)
        for key in self._held - set(wanted):
            release(key)
        for key in wanted:
            if key not in self._held:
                press(key)
        self._held = set(wanted)
        return FRAME
