"""What every request passes first: the checks that keep other web pages out."""

import re

from starlette.types import ASGIApp, Receive, Scope, Send

from flowband.service.options import Options, is_loopback
from flowband.service.refusals import RefusalError
from flowband.service.routing import refusal_reply

_HOST = re.compile(r"(?:\[(.+)\]|([^:]+))(?::\d+)?")
_PROXY_HEADERS = (b"forwarded", b"x-forwarded-for", b"x-real-ip")


class OriginCheck:
    """CORS alone only hides replies: a form or a simple request would still be carried out."""

    def __init__(self, app: ASGIApp, options: Options) -> None:
        self._app = app
        self._keyless = options.key is None
        self._origins = frozenset(options.allow_origins)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            if objection := self._objection(dict(scope["headers"]), scope["path"]):
                return await refusal_reply(RefusalError(403, objection))(scope, receive, send)
            # Route on the path as it was sent, so that an id may hold an encoded slash.
            scope["path"] = scope["raw_path"].decode("latin-1")
        return await self._app(scope, receive, send)

    def _objection(self, headers: dict[bytes, bytes], path: str) -> str | None:
        host = headers.get(b"host", b"").decode("latin-1")
        if self._keyless:
            # A page can point its own name at 127.0.0.1, and so become of the same origin.
            name = _HOST.fullmatch(host)
            if not (name and is_loopback(name[1] or name[2])):
                return "With no key, the service answers only as localhost, 127.0.0.1 or [::1]."
            if not headers.keys().isdisjoint(_PROXY_HEADERS):
                return "Behind a proxy the service needs a key. Set FLOWBAND_KEY."
        site = headers.get(b"sec-fetch-site")
        if b"origin" in headers:
            origin = headers[b"origin"].decode("latin-1")
            own = site == b"same-origin" or origin in (f"http://{host}", f"https://{host}")
            if not (own or origin in self._origins or "*" in self._origins):
                return "This origin is not allowed. Start the service with --allow-origin."
        elif site in (b"cross-site", b"same-site") and path not in ("/", "/dashboard"):
            return "Another site may link to the dashboard, and to nothing else."
        return None
