"""How the studies' reports state and draw estimates, intervals and tests."""

import math
from collections.abc import Sequence

from flowband.reports.charts import Marks
from flowband.reports.common import number
from flowband.studies.inference.association import Association
from flowband.studies.inference.results import IntervalEstimate, Test

_TINY_P = 1e-4
_MOST_DECIMALS = 6


def span(low: float, high: float) -> str:
    return "-" if math.isnan(low + high) else f"{number(low)} to {number(high)}"


def r_text(value: float, found: Association) -> str:
    """A correlation, with enough decimals to tell the ends of its interval apart."""
    width = found.high - found.low
    decimals = math.ceil(-math.log10(width)) if 0 < width < 0.01 else 2
    return f"{value:z.{min(decimals, _MOST_DECIMALS)}f}"


def r_span(found: Association) -> str:
    if math.isnan(found.low):
        return "-"
    return f"{r_text(found.low, found)} to {r_text(found.high, found)}"


def interval(estimate: IntervalEstimate) -> str:
    return span(estimate.low, estimate.high)


def interval_name(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}% interval"


def sure(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}% sure"


def p_text(p: float) -> str:
    if math.isnan(p):
        return "no test possible"
    return f"p < {_TINY_P}" if p < _TINY_P else f"p = {p:.2g}"


def citation(test: Test) -> str:
    """As a paper would print it."""
    if math.isnan(test.p):
        return "-"
    if test.df_error is None:
        return f"chi-square({test.df:g}) = {number(test.statistic)}"
    return f"F({test.df:g}, {round(test.df_error, 1):,.10g}) = {number(test.statistic)}"


def as_marks(name: str, estimates: Sequence[IntervalEstimate], colour: str | None = None) -> Marks:
    # An interval from two or three players would dwarf the rest of the picture.
    lows = [each.low if each.df >= 2.5 else math.nan for each in estimates]
    highs = [each.high if each.df >= 2.5 else math.nan for each in estimates]
    return Marks(name, [each.value for each in estimates], lows, highs, colour=colour)
