"""Bots go through a study as people do, and leave the same logs."""

from collections.abc import Iterable
from dataclasses import replace

from flowband.games import load_game
from flowband.games.hosting import Sitting


def seat_bots(name: str, sittings: Iterable[Sitting]) -> None:
    """Play each sitting with the bot that its seed draws: a practice round, then rated rounds."""
    game = load_game(name)
    for sitting in sittings:
        bot = game.player(sitting.seed)
        # The game's luck must not be the stream that drew the bot's talent.
        host = game.host(replace(sitting, answers=bot.answers, seed=bot.new_seed() % 2**32))
        host.begin(practice=True)
        bot.sit(host)
        for _ in range(len(sitting.schedule) or host.rounds):
            host.begin()
            ratings = bot.sit(host)
            host.end()
            host.rate(ratings)
