"""The kernels strung into the three steps of a play, and unrolled for one model."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

from flowband.tailoring.filter import layout
from flowband.tailoring.filter.beliefs import Play, learn, look, trace
from flowband.tailoring.filter.outcomes import centred, conclude, judge, summarise
from flowband.tailoring.filter.parameters import Parameters
from flowband.tailoring.filter.state import BLANK
from flowband.tailoring.scale import Scale, standardise
from flowband.tailoring.unroll import symbolic, unroll

Numbers = list[Any]


class Steps(NamedTuple):
    """Each takes and gives lists, as `_sight`, `_forecast` and `_observe` do after the model."""

    sight: Callable[..., Any]
    forecast: Callable[..., Any]
    observe: Callable[..., Any]

    @classmethod
    def of(cls, scale: Scale, parameters: Parameters, skills: int) -> "Steps":
        """The steps for a challenge with this many skills."""
        rank = parameters.dynamics.rank
        blocks = [layout.block_length(rank)] + [len(BLANK)] * (1 + skills)
        profile, work = layout.profile_length(rank), layout.work_at(len(blocks), rank) + 2
        return cls(
            unroll(partial(_sight, scale, parameters), [profile, 1, *blocks]),
            unroll(partial(_forecast, scale, parameters), [profile, work, 1]),
            unroll(partial(_observe, scale, parameters), [profile, work, 3, *blocks]),
        )


def _sight(
    scale: Scale, parameters: Parameters, profile: Numbers, pause: Numbers, *blocks: Numbers
) -> list[Numbers]:
    """The work of looking at a play, with its predictor's mean and variance at the end."""
    work = [0.0] * layout.work_at(len(blocks), parameters.dynamics.rank)
    state, play = _lay_out(parameters, profile, work, blocks)
    mean, variance = symbolic(look)(parameters.dynamics, state, play, pause[0], 0.0, 0.0, 0.0)
    symbolic(summarise)(scale, profile, mean, variance, work)
    return [[*work, mean, variance]]


def _forecast(
    scale: Scale, parameters: Parameters, profile: Numbers, work: Numbers, correction: Numbers
) -> list[Numbers]:
    model = (scale, parameters.scatter, profile)
    return [symbolic(conclude)(*model, work[-2], work, correction[0], 0.0)]


def _observe(
    scale: Scale,
    parameters: Parameters,
    profile: Numbers,
    work: Numbers,
    result: Numbers,
    *blocks: Numbers,
) -> list[Numbers]:
    """The blocks after a play. `result` is its outcome, attempts and pause."""
    outcome, attempts, pause = result
    state, play = _lay_out(parameters, profile, work, blocks)
    standard = symbolic(standardise)(scale, outcome)
    expected, step, shrink = symbolic(judge)(scale.bounded, profile, *work[-2:], standard, attempts)
    symbolic(learn)(parameters.dynamics.rank, state, play, pause, step, shrink)
    symbolic(trace)(state, play, centred(scale.bounded, standard), standard - expected)
    return [state[start:end] for start, end in pairwise(accumulate(map(len, blocks), initial=0))]


def _lay_out(
    parameters: Parameters, profile: Numbers, work: Numbers, blocks: tuple[Numbers, ...]
) -> tuple[Numbers, Play]:
    """A state that holds just these blocks, and the play that touches them."""
    rank, skills = parameters.dynamics.rank, len(blocks) - 2
    slots = [*accumulate(map(len, blocks[:-1]), initial=0)]
    shares = [1.0, 1.0] + [1 / max(skills, 1)] * skills
    play = Play(profile, len(blocks), slots, shares, work, [0.0] * rank, [0.0] * rank)
    return [*chain(*blocks)], play
