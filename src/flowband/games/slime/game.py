"""Jelly Volley with bots at the keys, in the shape that a trial takes."""

from collections.abc import Mapping

from flowband import Game
from flowband.games.engine import TICKS_A_SECOND, compiled, luck_from
from flowband.games.people import Person
from flowband.games.slime.bot import hands_of, play_matches
from flowband.games.slime.host import SlimeHost
from flowband.games.slime.match import Match
from flowband.tuning.description import Value

_LONGEST_TICKS = 1800 * TICKS_A_SECOND

_play_matches = compiled(play_matches)


class SlimeBot(Person):
    def play(self, settings: Mapping[str, Value], context: object = None) -> dict[str, float]:
        """Play one match and rate it."""
        match = Match(settings, self.new_seed())
        ratings = self._take_keys(match)
        return match.measures() | ratings

    def sit(self, host: SlimeHost) -> dict[str, float]:
        """Play the host's round, and give the ratings."""
        return self._take_keys(host.match)

    def expected(
        self, settings: Mapping[str, Value], context: object = None, replays: int = 400
    ) -> dict[str, float]:
        """The coming match's mean margin over fresh luck. It changes nothing."""
        match, hands = Match(settings, self.replay_seed()), hands_of(self)
        hands.luck = luck_from(self.replay_seed() + 1)
        return {"margin": _play_matches(match.state, hands, replays, _LONGEST_TICKS)}

    def _take_keys(self, match: Match) -> dict[str, float]:
        hands = hands_of(self)
        hands.luck = luck_from(self.new_seed())
        _play_matches(match.state, hands, 1, _LONGEST_TICKS)
        self.practise(match.seconds)
        return self.rate(0.6 * (match.state.avatar.score - match.state.npc.score))


class SlimeGame:
    """A round is one match, and the target an even one."""

    rounds = 20
    host = SlimeHost

    def __init__(self) -> None:
        self.description = Game.load(SlimeHost.folder / "game.toml")

    def player(self, seed: int) -> SlimeBot:
        return SlimeBot(seed)
