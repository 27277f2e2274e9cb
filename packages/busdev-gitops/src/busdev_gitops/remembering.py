"""Asking Git about a working tree once, for as long as a block lasts. Each thread has its own answers."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

_T = TypeVar("_T")


class Memory(threading.local):
    """Answers by the root of their working tree."""

    def __init__(self) -> None:
        self._answers: dict[Path, dict[Hashable, Any]] = {}

    @contextmanager
    def of(self, root: Path) -> Iterator[None]:
        """Keep the answers about this tree until the outermost such block ends."""
        is_outermost = root not in self._answers
        self._answers.setdefault(root, {})
        try:
            yield
        finally:
            if is_outermost:
                self._answers.pop(root, None)

    @contextmanager
    def suspended(self, root: Path) -> Iterator[None]:
        """Drop the answers about this tree, and keep none until the block ends."""
        was_keeping = self._answers.pop(root, None) is not None
        try:
            yield
        finally:
            if was_keeping:
                self._answers[root] = {}

    def forget(self, root: Path) -> None:
        """Drop the answers about this tree, and about those that it is a submodule of."""
        for kept, answers in self._answers.items():
            if root.is_relative_to(kept):
                answers.clear()

    def recall(self, root: Path, question: Hashable, ask: Callable[[], _T]) -> _T:
        """Return the earlier answer to `question`, if one is kept. The caller must not change it."""
        answers = self._answers.get(root, {})
        if question not in answers:
            answers[question] = ask()
        return cast("_T", answers[question])


# For a tree that the caller only reads. Git commands that write there drop its answers.
AT_REST = Memory()
# For the user's checkout while a run copies ignored files from it, so that each of its checkouts gets the same ones.
COPIED_FROM = Memory()
