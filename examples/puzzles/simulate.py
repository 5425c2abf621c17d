"""Simulated learners who play simulated puzzles. Run it to write plays.csv again.

They follow none of Flowband's equations: each skill climbs towards a ceiling of the player's own,
at a rate of their own, and rusts over breaks; and results come through a normal curve.
"""

import csv
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

SKILLS = ("logic", "memory", "spatial")
DAY = 86_400
NEW_YEAR = 1_767_225_600


class Puzzle(NamedTuple):
    id: str
    skill: str
    size: int
    difficulty: float


def make_puzzles(count, rng):
    sizes = rng.integers(3, 10, count).tolist()
    return [
        Puzzle(f"level-{n + 1}", SKILLS[n % 3], size, 0.28 * (size - 6) + rng.normal(0, 0.25))
        for n, size in enumerate(sizes)
    ]


class Learner:
    def __init__(self, rng):
        talent = rng.normal(0, 0.5)
        self.first = {skill: talent + rng.normal(-0.1, 0.3) for skill in SKILLS}
        self.room, self.rate = rng.uniform(0.4, 1.6), rng.lognormal(-2.7, 0.4)
        self.learned = dict.fromkeys(SKILLS, 0.0)
        self.clock, self.rng = NEW_YEAR + int(rng.integers(30 * DAY)), rng

    def chance(self, puzzle):
        skill = self.first[puzzle.skill] + self.learned[puzzle.skill]
        return 0.5 * math.erfc((puzzle.difficulty - skill) / math.sqrt(2))

    def play(self, puzzle):
        won = int(self.rng.random() < self.chance(puzzle))
        self.learned[puzzle.skill] += self.rate * (self.room - self.learned[puzzle.skill])
        self.clock += int(self.rng.integers(40, 200))
        return won

    def rest(self, days):
        self.clock += int(days * DAY)
        self.learned = {skill: gain * 0.93**days for skill, gain in self.learned.items()}


def simulate(puzzles, players, plays, rng, breaks=0.04):
    """The rows of a log in which players pick puzzles at random, and now and then take a break."""
    for number in range(players):
        learner = Learner(rng)
        for place in rng.integers(len(puzzles), size=plays):
            if rng.random() < breaks:
                learner.rest(rng.exponential(5))
            puzzle = puzzles[place]
            row = {"player": f"sim-{number + 1}", "time": learner.clock, "challenge": puzzle.id}
            yield row | {
                "skill": puzzle.skill,
                "size": puzzle.size,
                "outcome": learner.play(puzzle),
            }


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    rows = list(simulate(make_puzzles(24, generator), 70, 50, generator))
    with Path(__file__).with_name("plays.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
