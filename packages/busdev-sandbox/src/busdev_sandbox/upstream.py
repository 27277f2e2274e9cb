"""Reaching an allowed host: directly, or through the user's own proxy."""

from __future__ import annotations

import base64
import ipaddress
import socket
from collections.abc import Mapping
from contextlib import ExitStack
from urllib.parse import unquote, urlsplit

from busdev_sandbox.requests import Request

_CONNECT_SECONDS = 30


class LocalAddressError(Exception):
    """A name that only a pattern allows leads to this machine, or to a link-local address."""


def open_connection(request: Request, env: Mapping[str, str], *, may_be_local: bool) -> tuple[socket.socket, bytes]:
    """Connect and send the request on. Return the connection, and what the client has to be told first."""
    tunnel, proxy = request.method == "CONNECT", _users_proxy(request, env)
    with ExitStack() as stack:
        if proxy:
            if not may_be_local and _is_local(request.host):
                raise LocalAddressError
            url = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
            if url.scheme != "http":
                raise ValueError(f"your proxy is a {url.scheme}:// one, and only http:// is supported")
            login = base64.b64encode(unquote(f"{url.username}:{url.password or ''}").encode()).decode()
            server = stack.enter_context(socket.create_connection((url.hostname, url.port or 80), _CONNECT_SECONDS))
            also = (f"Proxy-Authorization: Basic {login}",) if url.username else ()
            server.sendall(request.head(for_proxy=True, also=also))
        else:
            server = stack.enter_context(_connect(request.host, request.port, may_be_local))
            server.sendall(b"" if tunnel else request.head())
        server.settimeout(None)
        stack.pop_all()
    return server, b"HTTP/1.1 200 Connection established\r\n\r\n" if tunnel and not proxy else b""


def _connect(host: str, port: int, may_be_local: bool) -> socket.socket:
    # Resolved once, so that the address that was checked is the one that is used.
    *others, last = addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    if not may_be_local and any(map(_is_local, addresses)):
        raise LocalAddressError
    for each in others:
        try:
            return socket.create_connection((each, port), _CONNECT_SECONDS)
        except OSError:
            continue
    return socket.create_connection((last, port), _CONNECT_SECONDS)


def _is_local(host: str) -> bool:
    try:
        ip = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    ip = getattr(ip, "ipv4_mapped", None) or ip
    return ip.is_loopback or ip.is_link_local or ip.is_unspecified


def _users_proxy(request: Request, env: Mapping[str, str]) -> str | None:
    def setting(name: str) -> str:
        return env.get(f"{name}_proxy") or env.get(f"{name.upper()}_PROXY", "")

    if not (proxy := setting("https" if request.method == "CONNECT" else "http") or setting("all")):
        return None
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    return None if proxy_bypass_environment(f"{request.host}:{request.port}", {"no": setting("no")}) else proxy
