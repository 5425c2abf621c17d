"""The routes that a game calls. A player's token reaches these, for that player alone."""

import json
from functools import reduce
from typing import Annotated

from fastapi import Path, Query, Request

from flowband.core.errors import FlowbandError
from flowband.core.values import LONGEST_ID, as_id
from flowband.service import bodies, replies
from flowband.service.limits import CALLS_A_HEAVY_CALL
from flowband.service.refusals import RefusalError
from flowband.service.routing import Audience, RouteTable, address_of, holder_of, service_of
from flowband.service.served_models import Data, PlayerCall
from flowband.service.storage import listings
from flowband.service.writer import Job

Model = Annotated[str, Path(description="The stem of the model's file.")]
Player = Annotated[str, Path(min_length=1, max_length=LONGEST_ID)]

_OPEN_CONTROLS = {"offset", "traits", "mode"}
_NOT_ARGUMENTS = {"id", "call", "player", "adjust"}

routes = RouteTable(
    Audience.PLAYER,
    "/v1/models/{model}/players/{player}",
    tags=["player"],
    responses=replies.REFUSALS,
)


@routes.add("POST", "/observe", response_model=replies.ObserveReply)
async def observe(request: Request, model: Model, player: Player, body: bodies.ObserveBody) -> Data:
    """Learn from a round or a challenge, and adjust too if asked."""
    return await _one(request, model, player, "observe", body)


@routes.add("POST", "/adjust", response_model=replies.AdjustReply)
async def adjust(request: Request, model: Model, player: Player, body: bodies.AdjustBody) -> Data:
    """Choose the next settings."""
    return await _one(request, model, player, "adjust", body)


@routes.add("POST", "/event", response_model=replies.InForceReply)
async def event(request: Request, model: Model, player: Player, body: bodies.EventBody) -> Data:
    """Apply the changes that were waiting for this event."""
    return await _one(request, model, player, "event", body)


@routes.add("POST", "/control", response_model=replies.ControlReply)
async def control(request: Request, model: Model, player: Player, body: bodies.ControlBody) -> Data:
    """Set the designer's controls for this player."""
    return await _one(request, model, player, "control", body)


@routes.add(
    "POST", "/forecast", response_model=replies.SkillForecastReply | replies.CausalForecastReply
)
async def forecast(
    request: Request, model: Model, player: Player, body: bodies.ForecastBody
) -> Data:
    """What to expect of this player. Changes nothing."""
    return await _one(request, model, player, "forecast", body)


@routes.add("POST", "/next", response_model=replies.NextReply, name="next")
async def next_challenge(
    request: Request, model: Model, player: Player, body: bodies.NextBody
) -> Data:
    """Choose the next challenge."""
    return await _one(request, model, player, "next", body)


@routes.add("POST", "/plan", response_model=replies.PlanReply)
async def plan(request: Request, model: Model, player: Player, body: bodies.PlanBody) -> Data:
    """Choose a sequence of challenges. Changes nothing."""
    service = service_of(request)
    service.access.charge(holder_of(request), CALLS_A_HEAVY_CALL - 1)
    [call] = _calls(request, player, "plan", body)
    return await service.plan(model, call)


@routes.add("POST", "/group", response_model=replies.GroupReply)
async def group(request: Request, model: Model, player: Player, body: bodies.GroupBody) -> Data:
    """This player's group in a study. The first answer stands, whatever is asked later."""
    call = PlayerCall(player, "group", body.study, {"player": player, **body.model_dump()})
    return (await service_of(request).perform(model, call))[0]


@routes.add("POST", "/deal", response_model=replies.DealReply)
async def deal(request: Request, model: Model, player: Player, body: bodies.DealBody) -> Data:
    """Aim at one of a few targets, drawn by the player's id. The exported log says which."""
    return await _one(request, model, player, "deal", body)


@routes.add("POST", "/batch", response_model=replies.BatchReply)
async def batch(
    request: Request, model: Model, player: Player, body: bodies.PlayerBatchBody
) -> Data:
    """Several calls for this player, all or none."""
    return await run_batch(request, model, player, body, body.erased)


@routes.add("GET", "", response_model=replies.PlayerReply)
async def state(request: Request, model: Model, player: Player) -> Data:
    """Where this player stands."""
    return await _one(request, model, player, "state", bodies.Body())


@routes.add("GET", "/history", response_model=replies.HistoryReply)
async def history(
    request: Request, model: Model, player: Player, query: Annotated[bodies.HistoryQuery, Query()]
) -> Data:
    """This player's calls, with the reason for each decision."""
    events = await service_of(request).store.read(
        lambda database: listings.latest_events(
            database, (model, player), query.before, query.limit + 1
        )
    )
    page = events[: query.limit]
    return {
        "events": [
            {name: getattr(each, name) for name in ("seq", "call", "id", "received")}
            | {"arguments": json.loads(each.arguments), "result": json.loads(each.result)}
            for each in page
        ],
        "next": page[-1].seq if len(events) > len(page) else None,
    }


@routes.add("DELETE", "", response_model=replies.EraseReply)
async def erase(request: Request, model: Model, player: Player) -> Data:
    """Erase all that this model holds on the player."""
    service = service_of(request)
    service.access.charge(holder_of(request), CALLS_A_HEAVY_CALL - 1)
    return {"erased": await service.store.erase(model, player)}


async def run_batch(
    request: Request,
    model: str,
    player: str | None,
    body: bodies.BatchBody,
    erased: int | None = None,
) -> Data:
    """With no `player`, each call names its own."""
    service = service_of(request)
    service.access.charge(holder_of(request), max(len(body.calls) - 1, 0))
    calls: list[PlayerCall] = []
    places: list[int] = []  # In the batch, of each of `calls`.
    for place, each in enumerate(body.calls):
        try:
            if (player is None) == (each.player is None):
                raise FlowbandError("A call names its player in a model's batch, and only there.")
            made = _calls(request, player or as_id(each.player, "player"), each.call, each)
        except FlowbandError as error:
            raise RefusalError.in_batch(error, place) from None
        calls += [call._replace(lenient=body.lenient) for call in made]
        places += [place] * len(made)
    try:
        results = await service.store.submit(Job(model, calls, erased))
    except RefusalError as error:
        error.index = None if error.index is None else places[error.index]
        raise
    answers: list[Data] = [{} for _ in body.calls]
    for place, result in zip(places, results, strict=True):
        answers[place] = _merged(answers[place], result)
    return {"replies": answers}


async def _one(request: Request, model: str, player: str, name: str, body: bodies.Body) -> Data:
    results = await service_of(request).perform(model, *_calls(request, player, name, body))
    return reduce(_merged, results)


def _merged(observed: Data, adjusted: Data) -> Data:
    """One reply to an observation that asked to adjust."""
    ignored = observed.get("ignored", []) + adjusted.get("ignored", [])
    return adjusted | observed | ({"ignored": ignored} if ignored else {})


def _calls(request: Request, player: str, name: str, body: bodies.Body) -> list[PlayerCall]:
    """One call, or two for an observation that asks to adjust."""
    by_token, arguments = holder_of(request) is not None, _arguments(body)
    if name == "control" and by_token:
        _check_open_to_player(arguments)
    if name == "deal":
        arguments["player"] = player  # The draw goes by it.
    given_id = getattr(body, "id", None)
    call_id = None if given_id is None else as_id(given_id, "id")
    keeps_source = by_token and name == "observe"
    source = service_of(request).access.source(address_of(request)) if keeps_source else None
    calls = [PlayerCall(player, name, call_id, arguments, by_token, source=source)]
    if asked := vars(body).get("adjust"):
        at = {"at": arguments["at"]} if "at" in arguments else {}
        calls.append(
            PlayerCall(
                player, "adjust", call_id, at if asked is True else _arguments(asked), by_token
            )
        )
    return calls


def _arguments(body: bodies.Body) -> Data:
    return {
        field: value.model_dump() if field == "decision" else value
        for field, value in vars(body).items()
        if value is not None and field not in _NOT_ARGUMENTS
    }


def _check_open_to_player(controls: Data) -> None:
    if not _OPEN_CONTROLS.issuperset(controls) or controls.get("mode") == "frozen":
        raise RefusalError(403, "A player's token may set only offset, traits, and mode off or on.")
