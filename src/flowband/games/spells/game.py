"""The Eightfold Road with bots at the keys, in the shape that a trial takes."""

from statistics import fmean
from typing import Any

from flowband import SkillModel
from flowband.games.engine import compiled, luck_from
from flowband.games.people import Person
from flowband.games.spells.battle import Battle, monster_kind
from flowband.games.spells.bot import fight, first_mind, refresh, rehearse, take_turn
from flowband.games.spells.host import Quest, SpellsHost, campaign, monsters_of

_BEST_LIKED = 0.78

_fight = compiled(fight)
_rehearse = compiled(rehearse)
_take_turn = compiled(take_turn)


class SpellsBot(Person):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self._mind = first_mind(self)
        self._rest(0.0)

    def play(self, challenge: str) -> list[float]:
        """Fight one battle, and give the outcome for each monster."""
        battle = Battle(monsters_of(challenge))
        _fight(battle.state, self._mind)
        self._rest(battle.state.seconds)
        return [outcome for _, outcome in battle.outcomes()]

    def sit(self, host: SpellsHost) -> dict[str, float]:
        """Play the host's round, and give the ratings."""
        while not host.over:
            host.cast(*_take_turn(host.battle.state, self._mind))
        self._rest(host.seconds)
        felt = fmean(outcome for _, outcome in host.battle.outcomes())
        difficulty = 3.0 - 6.0 * (felt - _BEST_LIKED) + self.rng.normal(0.0, 0.8)
        enjoyment = 4.0 - 5.0 * abs(felt - _BEST_LIKED) + self.rng.normal(0.0, 0.8)
        ratings = {"difficulty": difficulty, "enjoyment": enjoyment}
        return {name: min(max(round(value), 1), 5) for name, value in ratings.items()}

    def expected(self, challenge: str, replays: int = 1000) -> float:
        """The coming battle's mean outcome over fresh luck. It changes nothing."""
        spare = self._mind.copy()
        spare.luck = luck_from(self.replay_seed())
        return _rehearse(Battle(monsters_of(challenge)).state, self._mind, spare, replays)

    def _rest(self, seconds: float) -> None:
        self.practise(seconds)
        refresh(self._mind, self)
        self._mind.luck = luck_from(self.new_seed())


class _Tailor:
    """Flowband's part in a trial: the game's own quest, which needs no story there."""

    def __init__(self, model: SkillModel) -> None:
        self._quest = Quest(model, story=False)

    def choose(self, round: int, target: float) -> str:
        return self._quest.replan().challenges[round]

    def observe(self, challenge: str, outcomes: list[float]) -> None:
        self._quest.observe(challenge, list(zip(monsters_of(challenge), outcomes, strict=False)))


class SpellsGame:
    """A round is one battle, and the target the campaign's curve."""

    rounds = SpellsHost.rounds
    host = SpellsHost
    name = "The Eightfold Road"

    def __init__(self) -> None:
        self.challenges = [battle.id for battle in campaign().pool]
        self.target = campaign().curve

    def player(self, seed: int) -> SpellsBot:
        return SpellsBot(seed)

    def tailor(self, model: SkillModel) -> _Tailor:
        return _Tailor(model)

    def rows(self, challenge: str, outcomes: list[float]) -> list[dict[str, Any]]:
        """The log has a row for each monster, since a battle is seldom met twice."""
        return [
            {"challenge": monster, "skill": monster_kind(monster)[1], "outcome": outcome}
            for monster, outcome in zip(monsters_of(challenge), outcomes, strict=False)
        ]
