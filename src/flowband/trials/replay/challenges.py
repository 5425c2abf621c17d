"""Replays the players of a game of challenges."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from flowband.core.curves import Curve
from flowband.core.errors import FlowbandError
from flowband.core.progress import silent
from flowband.fitting.skill.fit import fit_skill
from flowband.fitting.skill.plays import Plays, plays_of, usable_plays
from flowband.fitting.skill.quitting import add_quitting
from flowband.logs import Log, LogSource, ReadOptions, read_log
from flowband.runtime.player.layout import BELIEF
from flowband.tailoring.model import SkillModel
from flowband.tailoring.player import Player
from flowband.trials.populations import drawn_outcome, usual_target
from flowband.trials.replay.simulators import FEWEST_SEEN, ExtrapolatedRounds, Quitter, Round, named
from flowband.tuning.sampled import drawn_from


class ReplayedSkillModel:
    factor = "outcome"

    def __init__(
        self,
        model: SkillModel,
        log: LogSource,
        target: float | Curve | None,
        **reading: Unpack[ReadOptions],
    ) -> None:
        if model.background and model.background.attempts:
            raise FlowbandError(
                "This model was fitted to totals of attempts, and a replay needs a log and a model "
                "with a row for each attempt."
            )
        self.model = model.compile()
        wanted = usual_target(model) if target is None else target
        self.curve = wanted if isinstance(wanted, Curve) else Curve.constant(wanted)
        read = read_log(log, ["player", "challenge", "outcome"], ["skill"], **reading)
        self.log = usable_plays(read, None, model.scale.binary)

    def simulator(self, log: Log, quitter: Quitter, rounds: int, seed: int) -> "ChallengeSimulator":
        scale = self.model.scale
        fit = fit_skill(log, kind=scale.kind, lower_is_better=scale.lower_is_better, seed=seed)
        plays = plays_of(log, (), None, fit.model.scale, False, fit.model.engine.catalogue)
        model = add_quitting(quitter(plays), fit.model, {}, seed, silent)
        targets = [self.curve(each) for each in np.linspace(0, 1, rounds).tolist()]
        return ChallengeSimulator(self.model, model.compile(), plays, targets)


class ChallengeSimulator:
    def __init__(
        self, tailoring: SkillModel, model: SkillModel, plays: Plays, targets: list[float]
    ) -> None:
        self._model, self._plays, self._targets = model, plays, targets
        # Building a compiled player costs more than replaying one, so these serve for everyone.
        self._players = [tailoring.player(), *(model.player() for _ in range(3))]
        self._ids = list(plays.catalogue.entries)

    def replay(
        self, rows: range, rounds: int, rng: np.random.Generator
    ) -> tuple[list[Round], list[Round]]:
        model, plays, targets = self._model, self._plays, self._targets
        real = [(self._ids[plays.challenges[row]], float(plays.outcomes[row])) for row in rows]
        (tailor, known, onlooker, double), quits = map(_afresh, self._players), []
        for challenge, outcome in real:
            known.observe(challenge, outcome)
            quits.append(self._quit(known))
        self._resemble(double, known, rng)
        shipped, tuned = [], []
        for (challenge, outcome), target, quit in zip(real, targets, quits, strict=False):
            shipped.append(Round(challenge, double.forecast(challenge).mean, target, quit))
            double.observe(challenge, outcome)
        self._resemble(double, known, rng)
        for target in targets[:rounds]:
            challenge = tailor.next(target)
            forecast = double.forecast(challenge)
            outcome = drawn_outcome(forecast, model.scale, rng)
            for each in (double, tailor, onlooker):
                each.observe(challenge, outcome)
            tuned.append(Round(challenge, forecast.mean, target, self._quit(onlooker)))
        return shipped, tuned

    def strays(self, actions: Sequence[Any], places: Sequence[int]) -> list[ExtrapolatedRounds]:
        plays, numbers = self._plays, {name: place for place, name in enumerate(self._ids)}
        chosen = np.array([numbers.get(each, -1) for each in actions])
        rare = np.bincount(plays.challenges, minlength=len(numbers) + 1)[chosen] < FEWEST_SEEN
        # A late level has met only players who lasted, so it says nothing of how new ones take it.
        firsts = np.full(len(numbers) + 1, np.inf)
        np.minimum.at(firsts, plays.challenges, plays.so_far())
        early = ~rare & (firsts[chosen] > 2 * np.array(places) + FEWEST_SEEN)

        def commonest(mask: Any) -> str:
            names, counts = np.unique(np.array(actions)[mask], return_counts=True)
            return named(names[np.argsort(-counts, kind="stable")].tolist())

        return [
            ExtrapolatedRounds(
                "rare challenges", rare, f"under {FEWEST_SEEN} plays of each", commonest(rare)
            ),
            ExtrapolatedRounds(
                "challenges given early", early, "only much later in play", commonest(early)
            ),
        ]

    def _quit(self, player: Player) -> float:
        return player.quit_chance() if self._model.quitting else 0.0

    def _resemble(self, double: Player, known: Player, rng: np.random.Generator) -> None:
        """Start anew, with an overall skill that is certain, and drawn from the belief in `known`.

        Their knack for each skill and challenge stays open, and is settled as they play.
        """
        rank = self._model.engine.tables.filter.dynamics.rank
        identity = np.eye(rank)[np.tril_indices(rank)]
        place = slice(BELIEF, BELIEF + rank + len(identity))
        fitted: Any = known._machine.belief.numbers
        certain: Any = _afresh(double)._machine.belief.numbers
        # The filter stores its covariance less the identity.
        belief = np.array(fitted[place]) + np.append(np.zeros(rank), identity)
        certain[place] = [*drawn_from(belief, rank, rng).tolist(), *(-identity).tolist()]


def _afresh(player: Player) -> Player:
    player.model.kernels.reset(player._machine, 0.0)
    return player
