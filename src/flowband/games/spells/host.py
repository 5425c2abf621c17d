"""Where The Eightfold Road meets Flowband: plan the quest, and plan again after each battle."""

import random
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from flowband import Campaign, Plan, SkillModel
from flowband.core.files import PathLike
from flowband.games.hosting import Gauge, Host, Insight, Rating, Sitting
from flowband.games.spells.battle import Battle, monster_kind
from flowband.games.spells.rules import BEST_EFFECT, ELEMENTS, MOST_MONSTERS, NO_SPELL

FOLDER = Path(__file__).parent
CASTS_LOG = "casts.csv"
PRACTICE = ("wisp-fire", "golem-ice", "shade-water", "phantom-earth")

_CHANGE_COST = 0.005
"""The player never sees the plan, so only the story gains from keeping to it."""
_BUDGET = 20_000


@cache
def campaign() -> Campaign:
    return Campaign.load(FOLDER / "campaign.toml")


def monsters_of(challenge: str) -> list[str]:
    return [part.id for part in campaign().challenge(challenge).parts]


def plain_battle(number: int) -> list[str]:
    """A battle as the paper had them: the same for every player, with every element in view."""
    return [f"golem-{each}" for each in random.Random(number).sample(ELEMENTS, MOST_MONSTERS)]


class Quest:
    """One player's plan, kept up to date. This is all of Flowband that the game needs."""

    def __init__(self, model: SkillModel, **options: Any) -> None:
        self.player = model.player()
        self._options = {"change_cost": _CHANGE_COST, "budget": _BUDGET, **options}
        self._played: list[str] = []
        self.plan: Plan | None = None

    def replan(self) -> Plan:
        self.plan = self.player.plan(
            campaign=campaign(), previous=self.plan, played=self._played, **self._options
        )
        return self.plan

    def observe(self, challenge: str, outcomes: list[tuple[str, float]]) -> None:
        for monster, outcome in outcomes:
            self.player.observe(monster, outcome, skill=monster_kind(monster)[1])
        self._played.append(challenge)


class SpellsHost(Host):
    rounds = most_rounds = 11
    ratings = (
        Rating("difficulty", "How difficult was that battle?", {1: "very easy", 5: "very hard"}),
        Rating("enjoyment", "How much did you enjoy it?", {1: "not at all", 5: "very much"}),
    )

    def __init__(self, sitting: Sitting) -> None:
        super().__init__(sitting, ["challenge", "skill", "outcome", "performance", "score"])
        self._casts_log = self._journal(
            CASTS_LOG, ["player", "round", "turn", "challenge", "spell", "effect", "seconds"]
        )
        self._quest = None
        if sitting.adaptive:
            model = sitting.model or self.load_model()
            self._quest = Quest(model, seed=sitting.seed % 2**32)
        self._observed: list[float | None] = []
        self.waited = 0.0
        """Seconds of the present turn, which count towards a round that ends in it."""

    @classmethod
    def load_model(cls, path: PathLike | None = None) -> SkillModel:
        return SkillModel.load(path or FOLDER / "model.json")

    @property
    def over(self) -> bool:
        return self.battle.over

    @property
    def seconds(self) -> float:
        return float(self.battle.state.seconds + self.waited)

    def cast(self, target: int, slot: int, seconds: float) -> int:
        """Take a turn, and give its effect."""
        effect, self.waited = self.battle.cast(target, slot, seconds), 0.0
        if not self.practising:
            state = self.battle.state
            spell = state.monsters["last_spell"][target]
            cast = {"turn": int(state.turn), "challenge": self.battle.monsters[target]}
            result = {"spell": None if spell == NO_SPELL else ELEMENTS[spell], "effect": effect}
            row = {**self._place(), **cast, **result, "seconds": round(seconds, 2)}
            self._casts_log.add([row], durable=False)
        return effect

    def story(self, ending: bool = False) -> list[str]:
        """What happens on the way to this battle, or after the last."""
        plan = self._quest and self._quest.plan
        if not plan or not plan.story or self.practising:
            return []
        return [beat.text for beat in plan.story.at(self.round - 1 + ending)]

    def insight(self) -> Insight | None:
        if self._quest is None or (plan := self._quest.plan) is None:
            return None
        forecast, step = self._quest.player.forecast, plan.steps[self.round - 1]
        means = {each: forecast(f"golem-{each}", skill=each).mean for each in ELEMENTS}
        reason = (
            f"The curve asks for {step.target:.0%} in battle {self.round}, and from these monsters "
            f"you are expected to get {step.expected:.0%}. The bars are forecasts against golems."
        )
        return Insight(
            "share of the best possible effect",
            (0.3, 1.0),
            wanted=[each.target for each in plan.steps],
            expected=[each.expected for each in plan.steps],
            observed=self._observed,
            gauges=[Gauge(element, mean, f"{mean:.0%}") for element, mean in means.items()],
            reason=reason,
        )

    def _set_up(self) -> None:
        self.waited = 0.0
        if self.practising:
            self.battle = Battle(PRACTICE)
        elif self._quest is not None:
            self._challenge = self._quest.replan().challenges[self.round - 1]
            self.battle = Battle(monsters_of(self._challenge))
        elif scheduled := self._scheduled():
            self.battle = Battle(monsters_of(str(scheduled["challenge"])))
        else:
            self.battle = Battle(plain_battle(self.round))

    def _learn(self) -> None:
        if self._quest is not None:
            outcomes = self.battle.outcomes()
            self._quest.observe(self._challenge, outcomes)
            self._observed.append(fmean(each for _, each in outcomes) if outcomes else None)

    def _rows(self) -> list[dict[str, Any]]:
        score = {"score": int(self.battle.state.score)}
        rows = [
            {"challenge": monster, "skill": monster_kind(monster)[1], "outcome": outcome}
            | {"performance": BEST_EFFECT * outcome}
            for monster, outcome in self.battle.outcomes()
        ]
        return [row | score for row in rows or [{}]]
