"""The person behind a bot: talent, learning, form, patience and opinions.

Nothing here knows of Flowband's models. The opinions are assumptions written to exercise the
studies, and are no evidence of what people enjoy.
"""

import math

import numpy as np

GAMER_TYPES = ("casual", "average", "hardcore")
FAIR = 5
TOP_RATING = 9

_FORM_SPREAD = 0.15
_FORM_SECONDS = 300.0


class Person:
    """One simulated person. Ability is in standard deviations of the population."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.talent = float(np.clip(self.rng.normal(), -2.2, 2.2))
        self._quirks = self.rng.normal(0.0, 0.35, 3)
        self._room_to_learn = self.rng.uniform(0.2, 1.2)
        self._learning_seconds = self.rng.uniform(240.0, 900.0)
        self._fairness_bias, self._fun_bias = self.rng.normal(0.0, 0.6, 2)
        self._patience = self.rng.lognormal(math.log(1500.0), 0.5)
        self._replay_seed = self.new_seed()
        self._played = 0.0
        self._form = 0.0
        self_image = self.talent + self.rng.normal(0.0, 0.7)
        # Not `traits`, which a trial would pass to Flowband and give it a start on its rivals.
        self.answers = {"gamer_type": GAMER_TYPES[int(np.digitize(self_image, (-0.5, 0.7)))]}

    def abilities(self) -> tuple[float, float, float]:
        """Quickness, aim and attention as they are now."""
        learned = self._room_to_learn * (1.0 - math.exp(-self._played / self._learning_seconds))
        quickness, aim, attention = self._quirks + self.talent + learned + self._form - 0.4
        return float(quickness), float(aim), float(attention)

    def reaction_seconds(self) -> float:
        return 0.14 + 0.2 * math.exp(-0.4 * self.abilities()[0])

    def practise(self, seconds: float) -> None:
        self._played += seconds
        kept = math.exp(-seconds / _FORM_SECONDS)
        self._form = kept * self._form + _FORM_SPREAD * math.sqrt(1 - kept**2) * self.rng.normal()

    def new_seed(self) -> int:
        return int(self.rng.integers(2**62))

    def replay_seed(self) -> int:
        """Luck for replays of the coming round, which leaves the luck of real play untouched."""
        return self._replay_seed + round(1000 * self._played)

    def rate(self, edge: float, polish: float = 0.0) -> dict[str, float]:
        """Fairness and fun from 0 to 9, after a round that went `edge` points of fairness well.

        Fun peaks at a fair game, and falls faster on the hard side.
        """
        felt = FAIR + edge + self._fairness_bias + self.rng.normal(0.0, 0.9)
        fun = 6.3 - (0.8 * (FAIR - felt) if felt < FAIR else 0.35 * (felt - FAIR)) + polish
        fun += self._fun_bias + self.rng.normal(0.0, 1.2)
        return {"fair": _on_scale(felt), "fun": _on_scale(fun)}

    def gives_up(self, edge: float, seconds: float) -> bool:
        """Whether the last `seconds` were enough. A lopsided game wears patience faster."""
        return bool(self.rng.random() < seconds * (1.0 + edge**2) / self._patience)


def _on_scale(rating: float) -> float:
    return float(min(max(round(rating), 0), TOP_RATING))
