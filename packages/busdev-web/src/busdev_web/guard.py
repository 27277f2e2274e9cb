"""Who may ask: the holder of the token, at our own address, from our own page."""

from __future__ import annotations

import secrets
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_HTTP_PORT = 80


class Guard:
    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token = app, token
        self._hosts = {name + f":{port}" * (port != _HTTP_PORT) for name in ("127.0.0.1", "localhost")}
        # A browser keeps one set of cookies for all ports of a host.
        self._cookie = f"bus-dev-{port}"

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
        if self._is_token(request.query_params.get("token")):
            return self._admission(request) if reads else None
        if self._is_token(request.cookies.get(self._cookie)):
            return None
        return _refusal("open the address that `bus-dev ui` printed. Its token is new each time it starts.")

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self._token.encode())

    def _admission(self, request: Request) -> Response:
        """Trade the token for a cookie, so that it does not stay in the address bar."""
        query = request.url.remove_query_params("token").query
        response = RedirectResponse("/" + quote(request.scope["path"].lstrip("/")) + f"?{query}" * bool(query), 303)
        response.set_cookie(self._cookie, self._token, httponly=True, samesite="lax")
        return response


def _refusal(why: str) -> Response:
    return PlainTextResponse(f"Refused: {why}\n", 403)
