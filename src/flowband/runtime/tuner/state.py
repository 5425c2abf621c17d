"""What one tuner holds: its belief, its knobs and its last decision, with room to work in."""

from flowband.runtime.clock import Clock
from flowband.runtime.kernels import NONE, Floats, Ints, record
from flowband.runtime.quitting import Habits
from flowband.runtime.repeats import Repeats
from flowband.runtime.sections import Sheet
from flowband.runtime.tuner.tables import CausalTables
from flowband.runtime.wording import Page

IDS_KEPT = 256
LONGEST_TEXT = 1024
"""In bytes, which holds any 256 characters."""
LAGS = 9
"""Results may come up to one less than this many rounds late."""
RUNGS = 12
"""The most options that a number has on each side of where it stands."""
FINE_NUDGE = 0.01
ON, FROZEN, OFF = range(3)


@record
class Belief:
    """Two readings of play so far: that the player is steady, and that they have just changed."""

    steady: Floats
    changed: Floats
    chances: Floats
    """For each block, of the second reading."""
    anchors: Floats
    """What each wandering weight last multiplied."""
    noises: Floats
    units: Floats
    seen: Floats
    lasts: Floats
    """How far a settling factor's last value lay from its origin."""


@record
class Evidence:
    """What one outcome said about its predictor, and scratch for the update."""

    line: Floats
    gain: Floats
    other_gain: Floats
    shocks: Floats
    """For each block, by how much the round's outliers widen a sudden change."""
    elapsed: Floats
    """For each block, the rounds by which it is to drift."""
    mean: float = 0.0
    variance: float = 0.0
    noise: float = 0.0
    """The predictor's mean and variance beforehand, and one play's variance, after any bend."""
    step: float = 0.0
    shrink: float = 0.0
    information: float = 0.0
    log_chance: float = 0.0
    """Less that of a perfect forecast."""
    surprise: float = 0.0
    """The squared miss, in standard deviations."""
    wild: float = 0.0
    """The chance that it was an outlier."""
    miss: float = 0.0
    size: float = 0.0
    """The precision of the outcome's own distribution."""
    point: float = 0.0
    slope: float = 1.0
    """Where the bend was read, and its slope there."""


@record
class Lag:
    """The settings at the last few results, newest first, and how well each explains them."""

    settings: Floats
    effects: Floats
    products: Floats
    squares: Floats
    variation: float = 0.0
    count: float = 0.0
    outcome: float = NONE
    effect: float = 0.0
    rounds: int = 0


@record
class Agreement:
    """Fading sums, over successive results, of the changes in outcome and in the knobs' effect."""

    products: float = 0.0
    squares: float = 0.0
    variation: float = 0.0
    count: float = 0.0
    outcome: float = NONE
    effect: float = 0.0
    stranded: float = 0.0
    """For how many results the target has been clearly missed, with no move known to help."""
    trial: float = 0.0
    """The results still to come while the opposite signs are tried."""


@record
class KnobState:
    """Where the knobs stand, and the controls on them."""

    values: Floats
    waiting: Floats
    sitting_start: Floats
    hardest_held: Floats
    pins: Floats
    lows: Floats
    highs: Floats
    mode: int = ON
    offset: float = 0.0
    named_offset: float = NONE
    """Towards harder, in margins."""
    dealt: float = NONE
    """A trial's value for the first target, in place of the designer's."""


@record
class Givens:
    """Context, ambiance and traits, by node. A choice is its key, and unknown is NONE."""

    values: Floats
    labels: Ints
    label_lengths: Ints


@record
class Verdict:
    """The facts of the last decision, from which `explain` is worded."""

    before: Floats
    after: Floats
    waits: Ints
    overruled: Ints
    targets: Floats
    was: Floats
    expected: Floats
    margins: Floats
    obstacles: Ints
    """For each limit: 1 if it stands in the way, and 2 if its factor was never measured too."""
    made: int = 0
    aside: int = 0
    examined: int = 1
    nearest: float = NONE
    """The best that the knobs can do, where the target is out of their reach."""


@record
class View:
    """One player as a forecast sees them."""

    belief: Floats
    values: Floats
    units: Floats
    noises: Floats
    seen: Floats
    weights: Floats
    features: Floats
    predictors: Floats


@record
class Survey:
    """The graph collapsed at one point: what each option alone would do to each watched value."""

    view: View
    party: Floats
    """The members' views, one after another, where there are several."""
    point: Floats
    lows: Floats
    highs: Floats
    values: Floats
    linked: Floats
    variances: Floats
    option_starts: Ints
    options: Floats
    effects: Floats
    doubts: Floats
    spreads: Floats
    """By option and watch: the change in the mean, that in the variance, and its own deviation."""
    trial: Floats
    slopes: Floats
    covariances: Floats
    moved_terms: Ints
    moved_equations: Ints
    moves: Floats
    moved: int = 0
    last_shift: float = 0.0
    nudge: float = FINE_NUDGE
    """The step by which slopes are measured, on an equation's link."""
    members: int = 1
    weakest: int = 0
    observations: float = 0.0


@record
class Search:
    """What is wanted, on each watch's link, and the picks among the survey's options."""

    lows: Floats
    highs: Floats
    below: Floats
    above: Floats
    """The cost of each unit under `lows` and over `highs`."""
    pulls: Floats
    """The gain from each unit, for a maximum."""
    scales: Floats
    home: Floats
    reach: Floats
    rates: Floats
    prices: Floats
    picks: Ints
    kept: Ints
    tried: Ints
    means: Floats
    variances: Floats
    distance_price: float = NONE
    whole_range: int = 0
    passes: int = 0
    fresh: int = 0
    """1 before the player's first result."""
    listed: int = 0
    """1 once this search has options."""
    stake: float = 0.0
    floor: float = 0.0
    least_rate: float = 0.0
    thorough: int = 1
    """0 for hill climbing alone."""


@record
class Call:
    """The arguments of the call in hand, and what was wrong with it."""

    values: Floats
    """By name. Nothing given is NONE."""
    given: Ints
    givens: Givens
    text: Ints
    text_length: int = 0
    problem: int = 0
    culprit: int = -1


@record
class TunerMachine:
    model: CausalTables
    belief: Belief
    evidence: Evidence
    lag: Lag
    agreement: Agreement
    knob_state: KnobState
    givens: Givens
    met: Floats
    """For each context, the value that the passing weights have learned about."""
    previous: Floats
    clock: Clock
    habits: Habits
    repeats: Repeats
    verdict: Verdict
    glance: View
    """For all but decisions, whose own view must last until they are explained."""
    known: Ints
    survey: Survey
    search: Search
    call: Call
    sheet: Sheet
    page: Page
    observations: float = 0.0
    plays: float = 0.0
    progress: float = 0.0
    rust: float = 0.0
    variety: float = 0.0
    seed: float = 0.0
    luck: float = 0.0
    """The state of the draws that vary which knob is moved."""
    news: int = 1
    """Something has happened that the last decision did not know."""
