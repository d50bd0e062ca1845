"""Keep an app that has no limits from the visitors of a proxy."""

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

LOOPBACK = ("127.0.0.1", "localhost", "::1", "[::1]")
_REFUSAL = (
    "This request came through a proxy or under another name, and the app was started for its own "
    "computer. Start it with --limits to serve others, or with --no-limits if all who can reach it "
    "may read its computer's files."
)


class RefuseProxied:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and _is_proxied(HTTPConnection(scope)):
            await PlainTextResponse(_REFUSAL, 403)(scope, receive, send)
        else:
            await self._app(scope, receive, send)


def _is_proxied(request: HTTPConnection) -> bool:
    marks = ("forwarded", "x-forwarded-for", "x-real-ip")
    return request.url.hostname not in LOOPBACK or any(mark in request.headers for mark in marks)
