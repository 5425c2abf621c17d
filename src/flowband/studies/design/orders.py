"""Who meets what, and when: counterbalanced rounds and randomisation in blocks."""

import math
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from flowband.core.arrays import AnyArray
from flowband.core.errors import FlowbandError

_LARGEST_BLOCK = 100


def williams_square(size: int) -> AnyArray:
    """Orders in which each condition stands in each place, and follows each other, equally often.

    That takes `size` orders where `size` is even, and twice as many where it is odd.
    """
    steps = np.arange(size)
    first = np.where(steps % 2, (steps + 1) // 2, -(steps // 2))
    square: AnyArray = (steps[:, None] + first) % size
    return square if size % 2 == 0 else np.vstack([square, (steps[:, None] - first) % size])


def counterbalanced(conditions: int, players: int, rounds: int) -> AnyArray:
    """The condition for each player and round.

    Each full set of `conditions` players takes the rows of a Williams square. Players left over go
    through the conditions in turn, so that no condition is played twice more than another.
    """
    square = williams_square(conditions)
    whole = players - players % conditions
    plan = np.empty((players, rounds), dtype=int)
    plan[:whole] = square[np.ix_(np.arange(whole) % len(square), np.arange(rounds) % conditions)]
    if rounds % conditions == 0:
        plan[whole:] = np.tile(
            square[np.arange(whole, players) % len(square)], rounds // conditions
        )
    else:
        rest, turns = np.arange(players - whole), williams_square(rounds)
        plan[whole:] = (rest[:, None] * rounds + turns[rest % len(turns)]) % conditions
    return plan


def block_of(shares: Mapping[str, float]) -> AnyArray:
    """The smallest run of groups, by number, that holds each in its share."""
    fractions = [Fraction(share).limit_denominator(_LARGEST_BLOCK) for share in shares.values()]
    size = math.lcm(*(fraction.denominator for fraction in fractions))
    if size > _LARGEST_BLOCK or not np.allclose([*map(float, fractions)], [*shares.values()]):
        raise FlowbandError(
            f"The groups' weights need blocks of more than {_LARGEST_BLOCK} players. "
            "Use a simpler ratio, such as 2 to 1."
        )
    return np.repeat(np.arange(len(fractions)), [int(each * size) for each in fractions])


def blocked(strata: AnyArray, block: AnyArray, rng: np.random.Generator) -> AnyArray:
    """Deal each stratum's players, in order, from shuffled copies of `block`.

    The players left over from all strata share further blocks, so the totals stay even too.
    """
    order = np.argsort(strata, kind="stable")
    size = len(block)
    dealt = np.empty(len(strata), dtype=int)
    spare: list[int] = []
    for members in np.split(order, np.flatnonzero(np.diff(strata[order])) + 1):
        whole = len(members) - len(members) % size
        dealt[members[:whole]] = rng.permuted(np.tile(block, (whole // size, 1)), axis=1).ravel()
        spare += rng.permutation(members[whole:]).tolist()
    # One order, repeated: any stratum's leftovers then get different places in the block.
    dealt[spare] = np.resize(rng.permutation(block), len(spare))
    return dealt
