"""What Prometheus reads. No label holds a player's id."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Histogram(
            "flowband_request_seconds",
            "Time to answer a request",
            ["route", "status"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.commits = Histogram(
            "flowband_commit_seconds",
            "Time to apply and commit the calls that waited together",
            buckets=_SECONDS,
            registry=registry,
        )
        self.events = Counter("flowband_events", "Events committed", registry=registry)
        self.loads = Counter(
            "flowband_player_loads", "Players rebuilt from the database", registry=registry
        )
        self.failures = Counter(
            "flowband_database_failures", "Transactions that failed", registry=registry
        )
        self.cached = Gauge("flowband_cached_players", "Players in memory", registry=registry)
        self.waiting = Gauge("flowband_waiting_calls", "Calls in the queue", registry=registry)
