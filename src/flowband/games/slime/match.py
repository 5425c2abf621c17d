"""One match, as a game's own code would hold it: settings in, measures out."""

from collections.abc import Mapping

from flowband.games.engine import TICK, Record, blank, compiled, luck_from
from flowband.games.slime import rules
from flowband.tuning.description import Value

_begin, _step = compiled(rules.begin), compiled(rules.step)


class Match:
    """A match to five points. The same settings, seed and keys give the same match."""

    def __init__(self, settings: Mapping[str, Value], seed: int) -> None:
        self.state = state = blank(rules.MATCH)
        state.luck = luck_from(seed)
        state.gravity = settings["gravity"]
        state.level = rules.LEVELS.index(str(settings["npc_level"]))
        state.avatar.speed, state.avatar.jump = settings["avatar_speed"], settings["avatar_jump"]
        state.npc.speed, state.npc.jump = settings["npc_speed"], settings["npc_jump"]
        _begin(state)

    def step(self, move: int, jump: bool) -> None:
        _step(self.state, move, jump)

    @property
    def over(self) -> bool:
        return rules.is_over(self.state)

    @property
    def seconds(self) -> float:
        return float(self.state.ticks * TICK)

    def measures(self) -> dict[str, float]:
        """The factors of game.toml. A match that was ended early has no margin."""
        avatar, npc = self.state.avatar, self.state.npc
        measures = {"round_time": self.seconds} | _volleys("avatar", avatar) | _volleys("npc", npc)
        if reactions := self.state.stopwatch.reactions:
            measures["reaction"] = float(TICK * self.state.stopwatch.ticks / reactions)
        if self.over:
            measures["margin"] = float(avatar.score - npc.score)
        return measures


def _volleys(side: str, slime: Record) -> dict[str, float]:
    """How far, and for how long, this side's volleys made the other run."""
    if slime.volleys == 0:
        return {}
    return {
        f"{side}_distance": float(slime.asked_distance / slime.volleys),
        f"{side}_pressure": float(slime.asked_seconds / slime.volleys),
    }
