"""A log of plays to a skill model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Unpack

from flowband.core.errors import unknown_name
from flowband.core.progress import Progress, silent
from flowband.fitting.skill.elo import fit_elo
from flowband.fitting.skill.filter import fit_filter
from flowband.fitting.skill.plays import read_plays
from flowband.logs import LogSource, ReadOptions
from flowband.tailoring.model import ENGINES, SkillModel


@dataclass(frozen=True)
class SkillFit:
    model: SkillModel = field(repr=False)
    notes: list[str]


def fit_skill(
    log: LogSource,
    method: str = "filter",
    *,
    features: Sequence[str] = (),
    attempts: str | None = None,
    kind: str | None = None,
    lower_is_better: bool = False,
    seed: int = 0,
    progress: Progress = silent,
    **reading: Unpack[ReadOptions],
) -> SkillFit:
    """Fit a skill model to a log of `player`, `challenge`, `outcome` and perhaps `skill`."""
    if method not in ENGINES:
        raise unknown_name("method", method, ENGINES)
    plays = read_plays(log, features, attempts, kind, lower_is_better, **reading)
    return SkillFit(SkillModel(fit_elo(plays, seed) if method == "elo" else fit_filter(plays, seed, progress)), plays.notes)
