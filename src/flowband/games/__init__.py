"""The three reference games, and the bots that play them."""

from importlib import import_module
from typing import Any

from flowband.core.errors import unknown_name

GAMES = {
    "slime": "Jelly Volley: slime volleyball, tuned between matches",
    "starfighter": "Cinder Run: a space shooter, tuned every fifteen seconds",
    "spells": "The Eightfold Road: a spell battle, with its battles and quest planned",
}


def load_game(name: str) -> Any:
    """The game of this name with its population of bots, ready for a trial."""
    if name not in GAMES:
        raise unknown_name("game", name, GAMES)
    return getattr(import_module(f"flowband.games.{name}.game"), f"{name.title()}Game")()
