"""What a designer says about a game: its knobs, what they cause, and what to aim at."""

from flowband.core.fields import Value, choice_text
from flowband.tuning.description.game import Game, as_game
from flowband.tuning.description.parts import Derived, Factor, Given, Kind, Knob, Sign
from flowband.tuning.description.target import Limit, Target

__all__ = [
    "Derived",
    "Factor",
    "Game",
    "Given",
    "Kind",
    "Knob",
    "Limit",
    "Sign",
    "Target",
    "Value",
    "as_game",
    "choice_text",
]
