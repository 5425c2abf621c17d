"""What a comparison of groups finds."""

import math
from dataclasses import dataclass, field
from typing import Literal

from flowband.studies.comparison.fun import FunEquation
from flowband.studies.inference.results import Estimate, Test

Verdict = Literal["higher", "lower", "no clear difference", "too few"]


@dataclass(frozen=True)
class GroupMean:
    group: str
    players: int
    rows: int
    mean: Estimate
    """The mean of the players' means."""
    marginal_mean: Estimate
    """As if each group had everyone's traits and baselines, and in a crossover their rounds."""
    median: float
    row_wise_mean: float


@dataclass(frozen=True)
class Difference:
    """A group less the control. The verdict goes by `adjusted`, and allows for the other tests."""

    group: str
    against: str
    raw: Estimate
    adjusted: Estimate
    effect_size: float
    """Hedges' g: the adjusted difference in standard deviations of the players' means."""
    effect_size_low: float
    effect_size_high: float
    relative: float
    """The adjusted difference as a share of the control's mean."""
    rank_p: float
    """Mann-Whitney on the players' means, or Wilcoxon in a crossover."""
    p_adjusted: float = math.nan
    verdict: Verdict = "too few"


@dataclass(frozen=True)
class Slice:
    """The comparison at one level of a trait, or in one round."""

    level: str
    players: dict[str, int]
    means: dict[str, Estimate]
    differences: dict[str, Estimate]
    p_adjusted: dict[str, float]


@dataclass(frozen=True)
class Breakdown:
    column: str
    slices: list[Slice]
    interaction: Test
    """Whether the difference between the groups varies from slice to slice."""
    p_adjusted: float


@dataclass(frozen=True)
class Trend:
    """How a group's players change from one round to the next, each against themselves."""

    group: str
    slope: Estimate
    against_control: Estimate | None


@dataclass(frozen=True)
class Outlier:
    """One player who holds much of a measure's variance."""

    player: str
    group: str
    value: float
    share: float
    differences_without: dict[str, Estimate]


@dataclass(frozen=True)
class Measure:
    name: str
    binary: bool
    players: int
    rows: int
    adjusted_for: list[str]
    groups: list[GroupMean]
    differences: list[Difference]
    test: Test
    """Whether any of the groups differ, adjusted."""
    row_wise_anova: Test
    row_wise_chi_square: Test | None
    by_trait: list[Breakdown]
    by_round: Breakdown | None
    trends: list[Trend]
    carry_over: Test | None
    """In a crossover: whether players' overall means depend on the group that they began in."""
    outlier: Outlier | None
    censored: int = 0
    """Players who arrived too late for this measure to be known."""


@dataclass(frozen=True)
class Split:
    """The groups' sizes beside those intended."""

    players: dict[str, int]
    intended: dict[str, float]
    test: Test
    uneven: bool


@dataclass(frozen=True)
class Comparison:
    group: str
    control: str
    alpha: float
    players: int
    crossover: bool
    split: Split
    measures: list[Measure]
    fun: FunEquation | None = None
    abilities: dict[str, list[float]] | None = None
    """For each player, the outcome expected of them at the reference after each of their rows."""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
