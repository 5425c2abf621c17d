"""Whether a new model would tune players quite otherwise than the one in service.

The log was played under the old model, so it shows that model's faults. The new one's would show
only once it was served, at settings of its own choosing.
"""

from functools import partial

import numpy as np

from flowband import CausalModel, SkillModel
from flowband.core.arrays import Array
from flowband.fitting.loading import Model
from flowband.trials.controllers import Tuned
from flowband.trials.course import course_of
from flowband.trials.loop import Runner
from flowband.trials.populations import CausalPopulation

_MATTERS = 0.25
"""A knob's effect, as a share of the strongest."""
_PLAYERS, _ROUNDS = 40, 30
_MUCH_WORSE = 1.5
"""Refits that agree with the old model seldom have over 1.25 times its error among its players."""


def is_fitted(model: Model) -> bool:
    if isinstance(model, SkillModel):
        return bool(model.background and any(model.background.plays))
    return any(each.source == "fitted" for each in model.equations.factors.values())


def overturns_effects(old: Model, new: Model) -> bool:
    """Whether a knob now acts the other way or half as much, or the tuning is much changed."""
    if isinstance(old, SkillModel) or isinstance(new, SkillModel):
        return False
    for target in old.game.targets:
        before, after = (_effects(each, target.factor) for each in (old, new))
        if ((before * after < 0) & (abs(after) > _MATTERS * abs(after).max(initial=0))).any():
            return True
        if is_fitted(old) and after @ before < before @ before / 2:
            return True
    return is_fitted(old) and not old.game.target.maximize and _misses_old_players(old, new)


def _effects(model: CausalModel, factor: str) -> Array:
    """Of each numeric knob over its range, for a typical player."""
    ends = [
        [model.predict({name: end}).get(factor, 0.0) for end in (knob.min, knob.max)]
        for name, knob in model.game.knobs.items()
        if knob.type != "choice"
    ]
    return np.array([high - low for low, high in ends])


def _misses_old_players(old: CausalModel, new: CausalModel) -> bool:
    """Both tune the same players, who are drawn from the old model."""
    runner = Runner(course_of(CausalPopulation(old), _ROUNDS))
    methods = [partial(Tuned, each.as_compiled()) for each in (old, new)]
    before, after = runner.errors(methods, range(_PLAYERS))
    return bool(after > _MUCH_WORSE * before)
