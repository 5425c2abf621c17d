"""Retention and time played, from raw events."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from flowband.core.arrays import AnyArray
from flowband.core.errors import FlowbandError
from flowband.core.values import Moment, as_seconds, as_whole
from flowband.logs import Log, LogSource

DAY = 86_400.0
BREAK_SECONDS = 1800.0
"""A longer gap between two events is a break, and no time played."""


@dataclass(frozen=True)
class Retention:
    """Day N is the 24 hours that begin N days after a player's start."""

    days: Sequence[int] = (1, 7)
    assigned: LogSource | None = None
    """Everyone who was given a group, so that those who never played count too. Its clock, if it
    has one, gives each player's start; otherwise that is their first event."""
    until: Moment | None = None
    """When the log ends. By default, at its last event."""


def retention_measures(
    events: Log, players: AnyArray, starts: AnyArray, retention: Retention
) -> dict[str, AnyArray]:
    """For each player: whether they came back on each day, and their minutes of play.

    `players` gives each event's player, or -1. `starts` is NaN where the first event is the start.
    A measure is NaN for a player whose window had not closed when the log ended.
    """
    if events.times is None:
        raise FlowbandError(
            f"{events.name}: retention needs a clock. Say which column holds it with --time COLUMN."
        )
    days = sorted({as_whole(day, "A day of retention", 1, 36_500) for day in retention.days})
    if not days:
        raise FlowbandError("Name at least one day of retention, such as 1 or 7.")
    until = retention.until
    end = events.times.max() if until is None else as_seconds(until, "until")
    known = (players >= 0) & (events.times <= end)
    players, times = players[known], events.times[known]
    first = np.full(len(starts), np.inf)
    np.minimum.at(first, players, times)
    starts = np.where(np.isnan(starts), first, starts)
    # With neither a start nor an event, a player is taken to have had their chance.
    observed = np.where(np.isinf(starts), np.inf, (end - starts) / DAY)
    ages = (times - starts[players]) / DAY
    measures = {}
    for day in days:
        back = np.bincount(players, np.floor(ages) == day, len(starts)) > 0
        measures[f"retention_{day}"] = np.where(observed >= day + 1, back, np.nan)
    window = max((day for day in days if (observed[np.isfinite(observed)] >= day).any()), default=1)
    gaps = np.diff(times)
    playing = (np.diff(players) == 0) & (gaps >= 0) & (gaps <= BREAK_SECONDS)
    playing &= (ages[:-1] >= 0) & (ages[1:] < window)
    minutes = np.bincount(players[1:][playing], gaps[playing], len(starts)) / 60
    measures[f"minutes_played_by_day_{window}"] = np.where(observed >= window, minutes, np.nan)
    return measures
