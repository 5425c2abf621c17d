"""The shapes of replies, for the OpenAPI document. A reply may hold more than is named here."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from flowband.service.bodies import Status

Settings = dict[str, int | float | str]


class Refusal(BaseModel):
    detail: str
    index: int | None = Field(None, description="In a batch, the call that was refused.")


class Decision(BaseModel):
    status: Status
    reason: str
    factor: str
    target: float | None
    expected: float | None


class Counted(BaseModel):
    counted: bool = Field(description="False if this id had been counted before.")
    observations: int


class Observed(Counted):
    settings: Settings | None = Field(None, description="Present when asked to adjust.")
    pending: Settings | None = None
    decision: Decision | None = None


class InForce(Counted):
    settings: Settings
    pending: Settings = Field(description="Changes that wait for an event.")


class Adjusted(InForce):
    decision: Decision


class Controlled(InForce):
    controls: dict[str, Any]


class Chosen(Counted):
    challenge: str
    decision: Decision


class Grouped(Counted):
    study: str
    group: str


class SkillForecast(BaseModel):
    mean: float
    low: float
    high: float


class CausalForecast(BaseModel):
    expected: dict[str, float | None]


class Planned(BaseModel):
    challenges: list[str]
    steps: list[dict[str, Any]]


class Replies(BaseModel):
    replies: list[
        Adjusted | Controlled | InForce | Chosen | Counted | SkillForecast | CausalForecast
    ]


class PlayerSummary(BaseModel):
    player: str
    observations: int
    status: Status
    updated: float = Field(description="When the last call came, in Unix seconds.")


class PlayerState(PlayerSummary):
    model: str
    settings: Settings | None = None
    pending: Settings | None = None
    controls: dict[str, Any] | None = None


class Erased(BaseModel):
    erased: bool = Field(description="False if nothing was held.")


class PastEvent(BaseModel):
    seq: int
    call: str
    id: str | None
    received: float
    arguments: dict[str, Any]
    result: dict[str, Any]


class History(BaseModel):
    events: list[PastEvent] = Field(description="Newest first.")


class Players(BaseModel):
    players: list[PlayerSummary]
    next: str | None = Field(description="The `start` of the next page.")


class Model(BaseModel):
    name: str
    kind: Literal["causal", "skill"]
    fingerprint: str


class Models(BaseModel):
    models: list[Model]


class Frozen(BaseModel):
    frozen: bool


class Overview(Model, Frozen):
    players: int
    statuses: dict[Status, int]


class Credentials(BaseModel):
    player: str
    token: str


class Health(BaseModel):
    status: Literal["ok"]


REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        401: "No key or token, or a wrong one",
        403: "Not for this token, origin or host",
        404: "No such model or player",
        413: "The body is too large",
        422: "Bad input. Nothing was changed",
        429: "Too many calls. Retry-After says how long to wait",
        503: "The database is away. Send the call again, with the same id",
    }.items()
}
