"""Who may ask: the holder of the token, at our own address, from our own page.

The token is the start of every path. A cookie would not do: a browser sends a host's cookies to all of its ports.
"""

from __future__ import annotations

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    # This keeps the address, and so the token, from every other port too.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_HTTP_PORT = 80


class Guard:
    def __init__(self, app: ASGIApp, port: int, base: str, ticket: str | None = None) -> None:
        self._app = app
        self._base = base
        # A path that leads to the page once.
        self._ticket = ticket
        self._hosts = {name + f":{port}" * (port != _HTTP_PORT) for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._own_answer(Request(scope)) or self._app)(scope, receive, with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        reads = request.method in ("GET", "HEAD")
        if host not in self._hosts:
            return _refusal("the request is for another host.")
        if origin != f"http://{host}" and not (reads and origin is None):
            return _refusal("the request does not come from this page.")
        path = request.scope["path"]
        if self._ticket and _starts_with(path, self._ticket):
            self._ticket = None
            return RedirectResponse(self._base, 303)
        if not _starts_with(path, self._base):
            return _refusal("open the address that `bus-dev ui` printed. Its token is new each time it starts.")
        return None


def _starts_with(path: str, secret: str) -> bool:
    given = f"{path}/"[: len(secret)]
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _refusal(why: str) -> Response:
    return PlainTextResponse(f"Refused: {why}\n", 403)
