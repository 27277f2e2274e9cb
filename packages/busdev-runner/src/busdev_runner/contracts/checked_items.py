"""The rule that checked items stay in PLAN.md."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import busdev_gitops as gitops
from busdev_gitops import Remark, Rule
from busdev_runner.errors import Failure
from busdev_runner.files import read_text, write_atomic
from busdev_runner.text import listed


@dataclass(frozen=True)
class CheckedItems(Rule):
    """It reads the file itself, since Git may ignore it and there may be no repository yet."""

    path: Path | None = None
    before: str | None = None

    def begin(self, folder: Path) -> Rule:
        return CheckedItems(folder / "PLAN.md", read_text(folder / "PLAN.md", "utf-8"))

    def finish(self, difference: gitops.Difference | None) -> Iterator[Remark]:
        if not (self.path and self.before):
            return
        from busdev_tasks import restore_checked

        try:
            if (after := read_text(self.path, "utf-8") or "") == self.before:
                return
            text, items = restore_checked(self.before, after)
        except (Failure, OSError) as error:
            why = error.strerror if isinstance(error, OSError) else error
            yield Remark(f"left a PLAN.md that cannot be read: {why}", "`bus-dev undo` takes it back", fatal=True)
            return
        if items:
            write_atomic(self.path, text)
            yield Remark(f"dropped checked items from PLAN.md, so they were put back: {listed(items, 5)}")
