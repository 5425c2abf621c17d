"""One battle, as a game's own code would hold it: monsters in, outcomes out."""

from collections.abc import Sequence

from flowband.games.engine import blank, compiled
from flowband.games.spells import rules

_begin, _cast = compiled(rules.begin), compiled(rules.cast)


def monster_kind(monster: str) -> tuple[str, str]:
    """The guise and element in a monster's id, such as "shade-ice"."""
    guise, element = monster.split("-")
    return guise, element


class Battle:
    """A battle against a line of monsters. It holds no luck: the casts decide everything."""

    def __init__(self, monsters: Sequence[str]) -> None:
        self.monsters = list(monsters)
        self.state = state = blank(rules.BATTLE)
        state.monster_count = len(monsters)
        for index, (guise, element) in enumerate(map(monster_kind, monsters)):
            state.monsters["guise"][index] = rules.GUISES.index(guise)
            state.monsters["element"][index] = rules.ELEMENTS.index(element)
        _begin(state)

    def cast(self, target: int, slot: int, seconds: float) -> int:
        return _cast(self.state, target, slot, seconds)

    @property
    def over(self) -> bool:
        return rules.is_over(self.state)

    def outcomes(self) -> list[tuple[str, float]]:
        """Each monster that was cast at, and the share of the best effect that the casts had."""
        tallies = self.state.monsters[["casts", "effect"]].tolist()
        return [
            (monster, effect / (rules.BEST_EFFECT * casts))
            for monster, (casts, effect) in zip(self.monsters, tallies, strict=False)
            if casts
        ]
