"""The little of HTTP that a proxy has to read. Bodies pass through unread."""

from __future__ import annotations

import re
import socket
from typing import NamedTuple
from urllib.parse import urlsplit

from busdev_sandbox.errors import SandboxError
from busdev_sandbox.hosts import address, host_rule

_LONGEST_HEAD = 1 << 16
_FOR_THE_PROXY = re.compile(r"(connection|keep-alive|proxy-[\w-]+):", re.IGNORECASE)


class Request(NamedTuple):
    method: str
    host: str
    port: int
    path: str
    version: str
    headers: list[str]

    def head(self, *, for_proxy: bool = False, also: tuple[str, ...] = ()) -> bytes:
        """The request as it is sent on. It names the host that was checked, however the client spelt it."""
        target = address(self.host, self.port)
        if self.method == "CONNECT":
            headers = [f"Host: {target}"]
        else:
            target = f"http://{target}{self.path}" if for_proxy else self.path
            # The client's next request may be for another host.
            headers = [*self.headers, "Connection: close"]
        return "\r\n".join([f"{self.method} {target} {self.version}", *headers, *also, "", ""]).encode("latin-1")


def read_request(client: socket.socket) -> Request:
    """Raise ValueError for what is no request to a proxy."""
    first, *headers = read_head(client).decode("latin-1").rstrip("\r\n").split("\r\n")
    method, target, version = first.split()
    url = urlsplit(f"//{target}" if method == "CONNECT" else target)
    if method != "CONNECT" and url.scheme != "http":
        raise ValueError(target)
    try:
        rule = host_rule(address(url.hostname or "", url.port or 80))
    except SandboxError:
        raise ValueError(target) from None
    if rule.is_pattern:
        raise ValueError(target)
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    kept = [header for header in headers if not _FOR_THE_PROXY.match(header)]
    return Request(method, rule.host, url.port or 80, path, version, kept)


def read_head(client: socket.socket) -> bytes:
    """Read to the blank line, and no further."""
    head = b""
    while b"\r\n\r\n" not in head:
        waiting = client.recv(_LONGEST_HEAD, socket.MSG_PEEK)
        if not waiting or len(head) > _LONGEST_HEAD:
            raise ValueError("no end of the headers")
        end = (head + waiting).find(b"\r\n\r\n")
        head += client.recv(len(waiting) if end < 0 else end + 4 - len(head))
    return head


def answer(client: socket.socket, status: str, text: str) -> None:
    body = f"{text}\n".encode(errors="replace")
    head = f"HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    client.sendall(head.encode() + body)
    # Closing with a body unread would reset the connection before the client has seen our answer.
    client.shutdown(socket.SHUT_WR)
    while client.recv(1 << 16):
        pass
