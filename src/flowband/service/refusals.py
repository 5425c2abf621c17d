"""Bad input that has an HTTP status of its own. Any other FlowbandError is a 422."""

from flowband.core.errors import FlowbandError


class RefusalError(FlowbandError):
    def __init__(
        self, status: int, message: str, *, index: int | None = None, wait: int | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.index = index
        """Which call of a batch was refused."""
        self.wait = wait
        """Seconds after which the same request may succeed."""

    @classmethod
    def in_batch(cls, error: FlowbandError, index: int) -> "RefusalError":
        return cls(error.status if isinstance(error, cls) else 422, str(error), index=index)


def unavailable() -> RefusalError:
    """The cause goes to the log only, since it may name hosts and users."""
    return RefusalError(
        503, "The database is not answering. Send the call again, with the same id.", wait=1
    )
