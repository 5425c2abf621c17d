"""How the studies' reports say numbers, and draw them with their intervals."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from flowband.core.words import in_turn
from flowband.reports.page import cell_text
from flowband.studies.inference.association import Association
from flowband.studies.inference.results import Estimate, Test

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LISTED = 6
_TINY_P = 1e-4


def number(value: float) -> str:
    """Three significant digits, for a sentence."""
    return cell_text(value) if not abs(value) < 1e3 else f"{value:.3g}"


def span(low: float, high: float) -> str:
    return "-" if math.isnan(low + high) else f"{number(low)} to {number(high)}"


def r_span(found: Association) -> str:
    return "-" if math.isnan(found.low) else f"{found.low:.2f} to {found.high:.2f}"


def interval(estimate: Estimate) -> str:
    return span(estimate.low, estimate.high)


def level(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}% interval"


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


def listed(names: Iterable[str]) -> str:
    items = list(names)
    if len(items) > _MOST_LISTED:
        items[_MOST_LISTED - 1 :] = [f"{len(items) - _MOST_LISTED + 1:,} more"]
    return in_turn(items)


def draw_estimates(axes: "Axes", places: Any, estimates: Sequence[Estimate], **style: Any) -> None:
    values = np.array([each.value for each in estimates])
    reach = np.array([[e.value - e.low, e.high - e.value] for e in estimates]).reshape(-1, 2).T
    # An interval from two or three players would dwarf the rest of the picture.
    reach[:, [each.df < 2.5 for each in estimates]] = np.nan
    axes.errorbar(places, values, np.abs(reach), **{"marker": "o", "capsize": 3, **style})
