"""Puts the routes together as one application, and runs it."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from flowband.core.errors import FlowbandError
from flowband.core.files import PathLike
from flowband.service import operator_routes, player_routes, public_routes
from flowband.service.gate import Gate
from flowband.service.limits import DATABASE_SECONDS
from flowband.service.options import Options
from flowband.service.routing import Shortcut
from flowband.service.state import Service

_SCHEMES = {
    "key": {"type": "http", "scheme": "bearer", "description": "The operator's key."},
    "token": {"type": "http", "scheme": "bearer", "description": "One player's token."},
}
_BACKLOG = 2048
_KEEP_ALIVE_SECONDS = 75
"""Longer than a load balancer's usual 60, so that it never reuses a connection being closed."""


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        document["components"]["securitySchemes"] = _SCHEMES
        return document


def create_app(models: Sequence[PathLike], options: Options) -> FastAPI:
    """The service as an ASGI application. Loads the models and migrates the database now."""
    app = _Api(
        title="Flowband",
        version=version("flowband"),
        docs_url=None,  # Those pages load scripts from other sites.
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # Paths hold players' ids.
        lifespan=_lifespan,
    )
    for module in (player_routes, operator_routes, public_routes):
        app.routes.extend(module.router.routes)
    app.state.service = Service(models, options)
    app.add_middleware(Shortcut, routes=app.routes)
    if options.allow_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=options.allow_origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["Authorization"],
            expose_headers=["Retry-After"],
        )
    app.add_middleware(Gate, options=options)
    return app


def serve(
    models: Sequence[PathLike], options: Options, started: Callable[[str], None] = print
) -> None:
    """Serve until stopped. `started` is given the service's URL."""
    with _listener(options) as listener:
        app = create_app(models, options)
        listener.listen(_BACKLOG)
        host, port = listener.getsockname()[:2]
        started(f"http://{f'[{host}]' if ':' in host else host}:{port}")
        run_app(app, listener)


def run_app(app: FastAPI, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,  # Paths hold players' ids.
        server_header=False,
        ws="none",
        backlog=_BACKLOG,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=2 * DATABASE_SECONDS,
    )
    uvicorn.Server(config).run([listener])


def _listener(options: Options) -> socket.socket:
    """Bound but not yet listening, so that whoever can connect will be answered."""
    listener = socket.socket(socket.AF_INET6 if ":" in options.host else socket.AF_INET)
    if os.name == "posix":  # On Windows this would let two services share the port.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((options.host, options.port))
    except OSError as error:
        listener.close()
        raise FlowbandError(
            f"Cannot listen on {options.host} port {options.port} ({error.strerror}). "
            "Choose another with --host or --port."
        ) from None
    return listener


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    watching = asyncio.create_task(service.catalogue.watch())
    yield
    watching.cancel()
    service.close()
