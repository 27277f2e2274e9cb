"""Which files other programs are writing, as a development server writes its database."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path


def files_in_use(root: Path) -> set[str]:
    """The files below `root`, from there, that any other process of the user's has open and may write."""
    import psutil

    found: set[str] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.pid != os.getpid():
                found.update(file.path for file in process.open_files() if getattr(file, "mode", "") != "r")
    return {path.removeprefix(f"{root}/") for path in found if path.startswith(f"{root}/")}
