"""Which hosts and ports a list of rules allows."""

from __future__ import annotations

import re
from typing import NamedTuple

from busdev_sandbox.errors import SandboxError

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_WEB_PORTS = {"http": 80, "https": 443}
_RULE = re.compile(
    r"(?:(?P<scheme>[a-z+]+)://(?:[^/]*@)?)?"
    r"(?P<host>\*|(?:\*\.)?[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:.]+\])\.?(?::(?P<port>[0-9]{1,5}))?(?(scheme)(?:[/?].*)?|/?)"
)


class HostRule(NamedTuple):
    host: str
    # None stands for the two ports of the web; with `*`, for any.
    port: int | None

    @property
    def is_pattern(self) -> bool:
        return self.host.startswith("*")

    def allows(self, host: str, port: int) -> bool:
        ports = (self.port,) if self.port else (port,) if self.host == "*" else _WEB_PORTS.values()
        return port in ports and (host.endswith(self.host[1:]) if self.is_pattern else host == self.host)


def host_rule(text: str) -> HostRule:
    """Read `example.com`, `example.com:8443`, `*.example.com`, `*` or a URL."""
    found = _RULE.fullmatch(text.strip().lower())
    if not found or not 0 < int(found["port"] or 1) < 1 << 16:
        raise SandboxError(f"{text!r} is not a host", "write example.com, example.com:8443 or *.example.com")
    return HostRule(found["host"].strip("[]"), int(found["port"]) if found["port"] else None)


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
