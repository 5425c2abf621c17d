"""What an operator chooses, checked before anything starts."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from flowband.core.errors import FlowbandError, quote
from flowband.core.files import PathLike
from flowband.service.limits import SHORTEST_KEY

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^/\sA-Z]+")


@dataclass(frozen=True)
class Options:
    """The options of `flowband serve`."""

    db: str = field(default="flowband.db", repr=False)
    """The path of an SQLite file, or a postgresql:// URL."""
    host: str = "127.0.0.1"
    port: int = 8000
    key: str | None = field(default=None, repr=False)
    allow_origins: tuple[str, ...] = ()
    allow_enrolment: bool = False
    rate: float = 20.0
    """Calls a second, for each player's token."""
    enrolment_rate: float = 1.0
    """New players a second, for each address."""
    operator_rate: float | None = None
    """Calls a second, for all callers together who hold the key or need none."""
    cache: int = 2000
    """How many players are kept in memory."""
    keep_days: float | None = None
    """Events older than this expire. By default none does."""
    learn: bool = False
    """Refit as events arrive, and serve each model that is better."""
    campaigns: Mapping[str, PathLike] = field(default_factory=dict)
    """By model, the campaign that its exported games keep when they load its data."""

    def __post_init__(self) -> None:
        self._check_exposure()
        for origin in self.allow_origins:
            if origin != "*" and not _ORIGIN.fullmatch(origin):
                raise FlowbandError(
                    f"{quote(origin)} is not an origin. Write it as a browser does, in lower case "
                    "and with no path: https://game.example or http://localhost:5173."
                )
        for name in ("rate", "enrolment_rate", "operator_rate"):
            if (rate := getattr(self, name)) is not None and not rate > 0:
                raise FlowbandError(f"The {name.replace('_', ' ')} must be above 0, not {rate}.")
        if self.keep_days is not None and not self.keep_days > 0:
            raise FlowbandError(f"The days to keep must be above 0, not {self.keep_days}.")
        if self.cache < 0:
            raise FlowbandError(f"The cache must hold 0 players or more, not {self.cache}.")
        if not 0 <= self.port <= 65535:
            raise FlowbandError(f"The port must be from 0 to 65535, not {self.port}.")

    def _check_exposure(self) -> None:
        advice = "Set FLOWBAND_KEY, or pass --key-file."
        if self.key is None:
            if not is_loopback(self.host):
                raise FlowbandError(
                    f"Other machines could reach {quote(self.host)}, so it needs a key. {advice}"
                )
            if "*" in self.allow_origins:
                raise FlowbandError(f"Allowing every web page needs a key. {advice}")
        elif len(self.key) < SHORTEST_KEY or not re.fullmatch(r"[!-~]+", self.key):
            raise FlowbandError(
                f"The key must be {SHORTEST_KEY} or more ASCII characters with no spaces. "
                "Make one with: openssl rand -hex 24"
            )


@lru_cache(16)
def is_loopback(host: str) -> bool:
    """Judged by the text alone: a name that resolves to loopback now may not do so later."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
