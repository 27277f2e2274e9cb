"""The seam between whoever starts a process and whatever confines it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

# A folder that exists only inside. A variable would not do: some programs drop those that they do not know.
INSIDE = Path("/run/busdev-sandbox")
# In the value of a variable, the first process replaces this with the port of the proxy on 127.0.0.1.
PROXY_PORT = "@BUSDEV_PROXY_PORT@"


class Launch(NamedTuple):
    """What to start in place of the command."""

    argv: list[str]
    env: Mapping[str, str]


class Refusal(NamedTuple):
    """Something that the process was denied: `host:port`, a port of this machine, or a path."""

    kind: Literal["host", "port", "read", "write"]
    target: str


class Launcher(Protocol):
    """Starts nothing itself, so the caller keeps its own pipes, timeouts and signals."""

    def launch(
        self, argv: Sequence[str | Path], *, cwd: str | Path, env: Mapping[str, str], write: Sequence[str | Path] = ()
    ) -> AbstractContextManager[Launch]:
        """Start the command and wait for it inside this block, in one thread. `write` adds to the policy's."""

    def refusals(self, output: str = "") -> list[Refusal]:
        """The hosts that were refused, and the paths and ports that error messages in `output` point to."""

    def stuck_on(self) -> list[str]:
        """The refused hosts that the process keeps trying, while it has no connection open."""

    def reached(self) -> list[str]:
        """Each `host:port` that the process was let through to. A forwarded port's host is `localhost`."""


class Unconfined:
    """The launcher that changes nothing."""

    def launch(
        self, argv: Sequence[str | Path], *, cwd: str | Path, env: Mapping[str, str], write: Sequence[str | Path] = ()
    ) -> AbstractContextManager[Launch]:
        return nullcontext(Launch([str(word) for word in argv], env))

    def refusals(self, output: str = "") -> list[Refusal]:
        return []

    def stuck_on(self) -> list[str]:
        return []

    def reached(self) -> list[str]:
        return []


def is_inside() -> bool:
    """Tell whether this very process is confined."""
    return INSIDE.is_dir()
