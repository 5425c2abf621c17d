"""Simulated learners who follow none of Flowband's equations, and the filter that knows theirs.

    chance = guess + (1 - guess - slip) * Phi(sharpness * (talent + learned - difficulty))

Practice closes a share of the distance to the learner's own ceiling, most when the challenge is
neither trivial nor hopeless, and a little carries over to other skills. Whatever is not practised
fades. Learners differ in talent for each skill, in ceiling, in rate and in forgetting.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from flowband import Curve

SKILLS = 6
GUESS, SLIP = 0.05, 0.03
TRANSFER = 0.1
LESSON_OF_A_LOSS = 0.6


class Population(NamedTuple):
    talent: float
    """The standard deviation of talent among learners."""
    unevenness: float
    """That of one learner's talent among skills."""
    ceilings: tuple[float, float]
    rate: float
    """The median share of the way to the ceiling that a play teaches. Its log varies by 0.5."""
    forgetting: float
    """The most that anyone loses in a round, of each skill that they did not practise."""


QUICK = Population(1.4, 0.3, (2.5, 4.0), 0.15, 0.03)
"""They learn much, which a filter can foresee."""
UNEVEN = Population(1.4, 0.5, (1.5, 3.5), 0.08, 0.04)
"""They learn less and differ more by skill, so that even the true filter gains little on Elo."""


class Course:
    """A challenge game for `flowband.trials`."""

    rounds = 120
    target = Curve.climax(0.85, 0.55, 0.8)

    def __init__(self, population: Population = QUICK, size: int = 180) -> None:
        rng = np.random.default_rng(1)
        self.population = population
        self.challenges = [f"c{number:04}" for number in range(size)]
        self.places = {name: place for place, name in enumerate(self.challenges)}
        self.skill_of = np.arange(size) % SKILLS
        self.skills = {name: f"s{self.skill_of[place]}" for name, place in self.places.items()}
        self.difficulty = rng.uniform(-4.5, 6.0, size)
        self.sharpness = rng.lognormal(-0.2, 0.1, size)

    def player(self, seed: int) -> "Learner":
        return Learner(self, seed)


class Minds:
    """Many learners at once, one row each. `traits` are standard normal draws."""

    def __init__(self, course: Course, traits) -> None:
        self.course, self.traits = course, traits
        general, ceiling, rate, forgetting = traits[:, SKILLS:].T[:, :, None]
        people = course.population
        self.talent = people.talent * general + people.unevenness * traits[:, :SKILLS]
        self.ceiling = np.interp(ndtr(ceiling), (0, 1), people.ceilings)
        self.rate = people.rate * np.exp(0.5 * rate)
        self.keeps = 1 - people.forgetting * ndtr(forgetting)
        self.learned = np.zeros((len(traits), SKILLS))

    @classmethod
    def draw(cls, course: Course, count: int, rng: np.random.Generator) -> "Minds":
        return cls(course, rng.standard_normal((count, SKILLS + 4)))

    def chances(self, places, rows=slice(None)):
        course, skills = self.course, self.course.skill_of[places]
        ability = self.talent[rows][:, skills] + self.learned[rows][:, skills]
        margin = course.sharpness[places] * (ability - course.difficulty[places])
        return GUESS + (1 - GUESS - SLIP) * ndtr(margin)

    def practise(self, place: int, chance, won) -> None:
        """`chance` is a column, and `won` a number or a column."""
        practised = np.arange(SKILLS) == self.course.skill_of[place]
        stretch = 0.4 + 2.4 * chance * (1 - chance)
        lesson = np.minimum(self.rate * stretch * np.where(won, 1, LESSON_OF_A_LOSS), 1)
        self.learned += lesson * np.where(practised, 1, TRANSFER) * (self.ceiling - self.learned)
        self.learned *= np.where(practised, 1, self.keeps)


class Learner:
    def __init__(self, course: Course, seed: int) -> None:
        self._rng = np.random.default_rng([seed, 2])
        self._mind = Minds.draw(course, 1, self._rng)

    def expected(self, challenge: str) -> float:
        return float(self._mind.chances([self._mind.course.places[challenge]])[0, 0])

    def play(self, challenge: str) -> float:
        chance = self.expected(challenge)
        won = self._rng.random() < chance
        self._mind.practise(self._mind.course.places[challenge], chance, won)
        return float(won)


class Oracle:
    """One player under the true equations, difficulties and population: a particle filter.

    It sees only wins and losses, and chooses as Flowband does: the forecast nearest the target.
    """

    def __init__(self, course: Course, particles: int = 2_000) -> None:
        self._rng = np.random.default_rng(3)
        self._minds = Minds.draw(course, particles, self._rng)
        self._weights = np.ones(particles)

    def next(self, target: float) -> str:
        forecasts = self._minds.chances(slice(None), self._resampled(128)).mean(axis=0)
        return self._minds.course.challenges[np.argmin(np.abs(forecasts - target))]

    def observe(self, challenge: str, outcome: float) -> None:
        place = self._minds.course.places[challenge]
        chance = self._minds.chances([place])
        self._weights *= (chance if outcome else 1 - chance)[:, 0]
        self._minds.practise(place, chance, outcome)
        if self._weights.sum() ** 2 < 0.5 * len(chance) * (self._weights**2).sum():
            self._renew()

    def _resampled(self, count: int):
        total = np.cumsum(self._weights)
        return np.searchsorted(total, (np.arange(count) + 0.5) / count * total[-1])

    def _renew(self, keep: float = 0.97) -> None:
        """Resample, and part the copies without changing mean or covariance (Liu and West)."""
        minds = self._minds
        cloud = np.hstack([minds.traits, minds.learned])[self._resampled(len(self._weights))]
        centred = cloud - cloud.mean(axis=0)
        mixing = np.linalg.qr(centred / np.sqrt(len(cloud)), mode="r")
        noise = self._rng.standard_normal(cloud.shape) @ mixing
        cloud += (keep - 1) * centred + np.sqrt(1 - keep**2) * noise
        self._minds = Minds(minds.course, cloud[:, :-SKILLS])
        self._minds.learned = cloud[:, -SKILLS:]
        self._weights[:] = 1
