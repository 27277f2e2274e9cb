"""Work that runs beside a run's own, only to have its results cached by the time that they are needed."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from busdev_runner.clock import Cancellation
from busdev_runner.errors import exit_code
from busdev_runner.messages import Event
from busdev_runner.workspace import Workspace

_POLL_SECONDS = 0.05


def may_overlap(workspace: Workspace) -> bool:
    """Two suites that share a port, a database or a folder could fail each other. The sandbox gives each its own."""
    from busdev_runner.confinement.mode import confines

    settings = workspace.settings
    shares = settings.sandbox.ports or settings.sandbox.write or settings.allow_network
    return not (shares or workspace.host.is_parallel) and confines(workspace)


@contextmanager
def in_background(workspace: Workspace, name: str, work: Callable[[Workspace], object]) -> Iterator[Callable[[], None]]:
    """Gives a function that waits for the work. What is left of that at the end of the block is stopped."""
    cancel = Cancellation()
    warnings: list[Event] = []
    bugs: list[Exception] = []

    def keep_warning(event: Event) -> None:
        if event.level == "warning":
            warnings.append(event)

    def run() -> None:
        host = replace(workspace.host.sending_to(keep_warning).without_input(), cancel=cancel)
        try:
            work(workspace.with_host(host))
        except Exception as error:
            # Whoever needs the result does the work again, and meets the same error where it can be reported.
            if exit_code(error) is None:
                bugs.append(error)

    def wait() -> None:
        with workspace.phase(name):
            while thread.is_alive():
                workspace.cancel.check()
                thread.join(_POLL_SECONDS)
        while warnings:
            workspace.emit(warnings.pop(0))
        if bugs:
            raise bugs.pop()

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield wait
    finally:
        cancel.request()
        thread.join()
