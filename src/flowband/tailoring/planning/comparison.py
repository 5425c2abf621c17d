"""One campaign as weak, typical and strong players would meet it."""

from dataclasses import dataclass
from typing import Any, Protocol, Unpack

from flowband.tailoring.planning.plan import Plan
from flowband.tailoring.planning.request import PlanOptions

PERCENTILES = {"weak": 0.1, "typical": 0.5, "strong": 0.9}
"""Each is believed to be better than this share of new players."""


class PlayerSource(Protocol):
    """A skill model, as far as a preview needs one."""

    def player_at(self, percentile: float) -> Any: ...


@dataclass(frozen=True)
class Preview:
    plans: dict[str, Plan]
    """By the player's standing."""


def preview(
    model: PlayerSource,
    curve: object = None,
    length: int | None = None,
    **options: Unpack[PlanOptions],
) -> Preview:
    """A plan for a new player of each standing. It takes what `player.plan` takes."""
    players = {name: model.player_at(percentile) for name, percentile in PERCENTILES.items()}
    return Preview({name: each.plan(curve, length, **options) for name, each in players.items()})
