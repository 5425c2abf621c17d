"""What happens around every endpoint: who may call it, reading its input, and refusals.

FastAPI declares the routes and writes the OpenAPI document. Its own handler would read the body
before asking who sent it, and its dependency solver costs more than learning an observation.
"""

import time
from collections.abc import Callable, Coroutine, Sequence
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import unquote

from fastapi.routing import APIRoute
from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_json
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from flowband.core.errors import FlowbandError, quote
from flowband.service.bodies import PlayerId
from flowband.service.limits import BYTES_A_CALL, LARGEST_BODY
from flowband.service.refusals import RefusalError, in_words

if TYPE_CHECKING:
    from flowband.service.state import Service

PRIVATE = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
_PLAYER_ID: TypeAdapter[str] = TypeAdapter(PlayerId)


def json_reply(data: object, status: int = 200) -> Response:
    return Response(to_json(data, inf_nan_mode="null"), status, PRIVATE, "application/json")


def refusal_reply(error: FlowbandError) -> Response:
    if not isinstance(error, RefusalError):
        error = RefusalError(422, str(error))
    place = {} if error.index is None else {"index": error.index}
    reply = json_reply({"detail": str(error), **place}, error.status)
    if error.wait is not None:
        reply.headers["retry-after"] = str(error.wait)
    if error.status == 401:
        reply.headers["www-authenticate"] = "Bearer"
    return reply


def service_of(request: Request) -> "Service":
    return request.app.state.service  # type: ignore[no-any-return]


def holder_of(request: Request) -> tuple[str, str] | None:
    """The model and player of the caller's token, or None for the operator."""
    return request.scope.get("flowband.holder")


class OperatorRoute(APIRoute):
    """A route for whoever holds the key.

    An endpoint takes `request`, the path's parameters, and a `body` or `query` model.
    """

    security: ClassVar[list[dict[str, list[str]]]] = [{"key": []}]

    def admit(self, request: Request, credential: str | None, path: dict[str, str]) -> None:
        access = service_of(request).access
        if not access.is_operator(credential):
            raise access.refusal(credential)
        access.admit(None)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        self.openapi_extra = {"security": self.security}
        body = self._model_of(self.dependant.body_params)
        query = self._model_of(self.dependant.query_params)

        async def handle(request: Request) -> Response:
            started = time.perf_counter()
            try:
                reply = await self._answer(request, body, query)
            except ValidationError as error:
                reply = refusal_reply(in_words(error))
            except FlowbandError as error:
                reply = refusal_reply(error)
            except ClientDisconnect:
                reply = refusal_reply(RefusalError(400, "The request was cut short."))
            timings = service_of(request).metrics.requests.labels(self.name, reply.status_code)
            timings.observe(time.perf_counter() - started)
            return reply

        self.handler = handle
        return handle

    async def _answer(
        self, request: Request, body: type[BaseModel] | None, query: type[BaseModel] | None
    ) -> Response:
        given: dict[str, Any] = {name: _decoded(text) for name, text in request.path_params.items()}
        scheme, _, credential = request.headers.get("authorization", "").partition(" ")
        self.admit(request, credential.strip() if scheme.lower() == "bearer" else None, given)
        if "model" in given:
            service_of(request).catalogue.find(given["model"])
        if "player" in given:
            _PLAYER_ID.validate_python(given["player"])
        if body:
            text = await _body_of(request)
            if (holder := holder_of(request)) and len(text) > BYTES_A_CALL:
                service_of(request).access.charge(holder, len(text) // BYTES_A_CALL)
            given["body"] = body.model_validate_json(text or b"{}")
        if query:
            given["query"] = query.model_validate(dict(request.query_params))
        result = await self.endpoint(request=request, **given)
        return result if isinstance(result, Response) else json_reply(result)

    @staticmethod
    def _model_of(fields: list[Any]) -> type[BaseModel] | None:
        return fields[0].field_info.annotation if fields else None


class PlayerRoute(OperatorRoute):
    """A route for the operator, or for the holder of this player's token."""

    security: ClassVar[list[dict[str, list[str]]]] = [{"key": []}, {"token": []}]

    def admit(self, request: Request, credential: str | None, path: dict[str, str]) -> None:
        access = service_of(request).access
        holder = None
        if not access.is_operator(credential):
            holder = (path["model"], path["player"])
            access.check_token(credential, *holder)
        request.scope["flowband.holder"] = holder
        access.admit(holder)


class EnrolmentRoute(OperatorRoute):
    """A route for the operator, or for anyone where the operator allows it."""

    def admit(self, request: Request, credential: str | None, path: dict[str, str]) -> None:
        service = service_of(request)
        if service.options.allow_enrolment and not service.access.is_operator(credential):
            service.access.admit_newcomer(request.client.host if request.client else "")
        else:
            super().admit(request, credential, path)


class PublicRoute(OperatorRoute):
    """A route that gives away nothing."""

    security: ClassVar[list[dict[str, list[str]]]] = []

    def admit(self, request: Request, credential: str | None, path: dict[str, str]) -> None:
        pass


class Shortcut:
    """Hands a game's calls straight to their routes, past layers that these routes never use."""

    def __init__(self, app: ASGIApp, routes: Sequence[object]) -> None:
        self._app = app
        self._routes = [each for each in routes if isinstance(each, PlayerRoute)]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        for route in self._routes if scope["type"] == "http" else ():
            if scope["method"] in (route.methods or ()) and (
                found := route.path_regex.match(scope["path"])
            ):
                scope["path_params"] = found.groupdict()
                reply = await route.handler(Request(scope, receive))
                return await reply(scope, receive, send)
        return await self._app(scope, receive, send)


def _decoded(segment: str) -> str:
    try:
        return unquote(segment, errors="strict")
    except UnicodeDecodeError:
        raise FlowbandError(f"The path's {quote(segment)} is not percent-encoded UTF-8.") from None


async def _body_of(request: Request) -> bytes:
    body = bytearray()
    size = int(request.headers.get("content-length", 0))
    if size <= LARGEST_BODY:
        async for chunk in request.stream():
            body += chunk
            if (size := len(body)) > LARGEST_BODY:
                break
    if size > LARGEST_BODY:
        raise RefusalError(413, f"The body is over the limit of {LARGEST_BODY // 2**10} KB.")
    return bytes(body)
