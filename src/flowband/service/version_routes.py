"""The routes for a model's versions: listing, pinning, refitting, and giving one to a game."""

import asyncio
import json
from typing import Annotated

from fastapi import Path, Query, Request, Response

from flowband.core.errors import FlowbandError
from flowband.service import bodies, replies
from flowband.service.player_routes import Model
from flowband.service.refusals import RefusalError
from flowband.service.routing import PRIVATE, Audience, RouteTable, service_of
from flowband.service.served_models import Data
from flowband.service.storage import versions
from flowband.service.storage.database import Database

_SHARED_SECONDS = 60
_DOCUMENT = {"content": {"application/json": {"schema": {"type": "object"}}}}

routes = RouteTable(
    Audience.OPERATOR, "/v1/models/{model}", tags=["versions"], responses=replies.REFUSALS
)


@routes.add("GET", "/versions", response_model=replies.VersionsReply, name="versions")
async def list_versions(
    request: Request, model: Model, query: Annotated[bodies.VersionsQuery, Query()]
) -> Data:
    """The model's versions, newest first, and how the last refit went."""

    def page(database: Database) -> Data:
        state = versions.serving(database, model)
        found = versions.listed(database, model, query.before, query.limit + 1)
        return {
            "version": state.number,
            "pinned": bool(state.pinned),
            "waiting": state.file if state.file_waits else None,
            "last_refit": json.loads(state.last_refit),
            "versions": [_listed(each) for each in found[: query.limit]],
            "next": found[-2].number if len(found) > query.limit else None,
        }

    service = service_of(request)
    return await service.store.read(page) | {"learning": service.options.learn}


@routes.add("GET", "/versions/{number}", responses={200: _DOCUMENT, **replies.REFUSALS})
async def version_file(
    request: Request, model: Model, number: Annotated[str, Path(pattern=r"^[0-9]{1,15}$")]
) -> Response:
    """One version, as a model's file."""
    if not (number.isascii() and number.isdigit() and len(number) <= 15):
        raise FlowbandError("A version goes by its number.")
    text = await service_of(request).registry.text(model, int(number))
    return Response(text, headers=PRIVATE, media_type="application/json")


@routes.add("POST", "/pin", response_model=replies.VersionsReply)
async def pin(request: Request, model: Model, body: bodies.PinBody) -> Data:
    """Serve this version, in every process, until the pin is lifted."""
    await service_of(request).registry.pin(model, body.version)
    return await list_versions(request, model, bodies.VersionsQuery.model_validate({}))


@routes.add(
    "POST",
    "/refit",
    response_model=replies.RefitReport,
    responses={409: {"model": replies.RefusalReply}, **replies.REFUSALS},
)
async def refit(request: Request, model: Model) -> Data | None:
    """Refit now, as --learn does, and answer when that is done."""
    service = service_of(request)
    state = await service.store.read(lambda database: versions.serving(database, model))
    if state.pinned:
        raise RefusalError(409, f"Version {state.number} is pinned. Lift the pin first.")
    return await service.learner.refit(model)


@routes.add("GET", "/findings", response_model=replies.FindingsReply)
async def findings(request: Request, model: Model) -> Data:
    """The level table, the alarms and any trial of targets. Asking has them renewed."""
    return await service_of(request).learner.findings(model)


@routes.add(
    "GET",
    "/data",
    Audience.GAME,
    responses={200: _DOCUMENT, 304: {"description": "Not changed"}, **replies.REFUSALS},
)
async def data(
    request: Request, model: Model, query: Annotated[bodies.DataQuery, Query()]
) -> Response:
    """The model in service, as `flowband export --to data` writes it, for a game to `load`."""
    service = service_of(request)
    text, tag = await asyncio.to_thread(service.registry.exported, model)
    shared = service.options.allow_enrolment
    caching = f"public, max-age={_SHARED_SECONDS}" if shared else "private, no-cache"
    headers = PRIVATE | {"cache-control": caching, "etag": tag}
    # A proxy that compresses the reply makes its tag a weak one.
    held = request.headers.get("if-none-match", "").replace("W/", "").split(",")
    if not {tag, "*"}.isdisjoint(map(str.strip, held)):
        return Response(status_code=304, headers=headers)
    return Response(text, headers=headers, media_type="application/json")


def _listed(version: versions.Version) -> Data:
    plain = {name: getattr(version, name) for name in ("number", "source", "fingerprint", "made")}
    return plain | {"refit": json.loads(version.refit)}
