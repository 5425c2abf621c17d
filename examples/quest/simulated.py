"""Simulated players for the quest. Run this file to write their playtest to battles.csv."""

import math
import random

from flowband.logs import write_log

HARDNESS = {
    "fire": -0.4,
    "water": -0.3,
    "acid": 0.1,
    "ice": -0.1,
    "lightning": 0.2,
    "earth": 0.0,
    "force": 0.3,
    "undeath": 0.5,
}


class Mage:
    """Gets better with every battle, and most of all against the element that it was about."""

    def __init__(self, seed, talent=None):
        self.luck = random.Random(seed)
        self.talent = self.luck.gauss(0, 0.8) if talent is None else talent
        self.battles = dict.fromkeys(HARDNESS, 0)

    def fight(self, element, enemies, boss):
        practice = 0.4 * math.log1p(self.battles[element]) + 0.03 * sum(self.battles.values())
        odds = 2.7 + self.talent + practice - HARDNESS[element] - 0.55 * enemies - 2 * boss
        self.battles[element] += 1
        return int(self.luck.random() < 1 / (1 + math.exp(-odds)))


def playtest(players=250, battles=16):
    """Random battles, as the columns of a log."""
    rows, chance = [], random.Random(-1)
    for player in range(players):
        mage = Mage(player + 2)
        for _ in range(battles):
            element, boss = chance.choice(list(HARDNESS)), int(chance.random() < 0.25)
            enemies = chance.choice([0, 2] if boss else [1, 2, 4, 6])
            name = f"{element} warden +{enemies}" if boss else f"{enemies} {element}"
            rows.append((player, name, element, enemies, boss, mage.fight(element, enemies, boss)))
    names = ("player", "challenge", "skill", "enemies", "boss", "outcome")
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


if __name__ == "__main__":
    write_log("battles.csv", playtest())
