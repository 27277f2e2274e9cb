"""What -q lets through."""

from __future__ import annotations

from collections.abc import Callable

from busdev_runner import Tail
from busdev_runner.events import Event, JobEnded, Output, StateEntered, StateLeft


class OnlyErrors:
    """Errors and scripts' error output. What a flow's state prints is held back, and shown if that state fails."""

    def __init__(self, on_event: Callable[[Event], object]) -> None:
        self._on_event = on_event
        self._held: dict[tuple[str, ...], Tail] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, StateEntered) and event.kind == "run":
            self._held[event.jobs] = Tail()
        elif isinstance(event, StateLeft) and (tail := self._held.pop(event.jobs, None)) and event.outcome == "failed":
            self._on_event(Output(tail.text, "stderr", jobs=event.jobs))
        elif isinstance(event, Output) and event.jobs in self._held:
            self._held[event.jobs].add(event.text)
        elif (
            event.level in ("error", "paused")
            or isinstance(event, JobEnded)
            or (isinstance(event, Output) and event.stream == "stderr")
        ):
            self._on_event(event)
