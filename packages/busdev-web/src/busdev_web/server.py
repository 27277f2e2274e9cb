"""The listening socket, and the thread that answers on it."""

from __future__ import annotations

import secrets
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import uvicorn

from busdev_runner import Cancelled, Failure, Workspace, ignore, message_of
from busdev_web.guard import Guard
from busdev_web.routes import application
from busdev_web.site import Site
from busdev_workflows.changes import refresh

_LOOPBACK = "127.0.0.1"
_WATCH_SECONDS = 30


@contextmanager
def serving(
    workspace: Workspace, program: Sequence[str], port: int = 0, *, browser: Callable[[str], object] | None = None
) -> Iterator[str]:
    """Serve the page while the block lasts, and give its URL. `program` starts bus-dev; port 0 is any free one.

    `browser` is called with an address that works once, since every user of the machine can read a command line.
    """
    quiet = workspace.required().with_host(workspace.host.sending_to(ignore).without_input())
    site = Site(quiet, tuple(program), f"/{secrets.token_urlsafe(24)}/")
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise Failure(f"cannot listen on port {port}: {message_of(error)}", "leave --port out for a free one") from None
    with listener:
        # Otherwise each answer on a kept connection waits for the client's delayed acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        ticket = f"/{secrets.token_urlsafe(24)}/" if browser else None
        config = uvicorn.Config(
            Guard(application(site), port, site.base, ticket),
            loop="asyncio",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=5,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        if browser:
            # A browser that runs in the terminal does not return.
            threading.Thread(target=browser, args=(f"http://{_LOOPBACK}:{port}{ticket}",), daemon=True).start()
        try:
            yield f"http://{_LOOPBACK}:{port}{site.base}"
        finally:
            site.closing.set()
            server.should_exit = True
            thread.join()


def watch(workspace: Workspace) -> None:
    """Wait to be cancelled. What `status` notices each time it runs is too slow for each page, so it is done here."""
    with suppress(Cancelled):
        while True:
            workspace.result_of(lambda: refresh(workspace))
            workspace.host.clock.sleep(_WATCH_SECONDS, workspace.cancel)
