"""What a run's tests last said, for a person to read. It is a small file, since the run's events can be huge."""

from __future__ import annotations

import json
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Literal

from busdev_runner.files import write_atomic

# "failing" has each failed check's report by its command. The others have a failure's message by the test's id.
Kind = Literal["failing", "known", "proving"]
_VERSION = 1
_MOST = 50


def keep_output(run_folder: Path, kind: Kind, output: Mapping[str, str]) -> None:
    path = run_folder / f"{kind}-tests.json"
    if output:
        write_atomic(path, json.dumps({"version": _VERSION, "output": dict(islice(output.items(), _MOST))}))
    else:
        path.unlink(missing_ok=True)


def kept_output(run_folder: Path, kind: Kind) -> dict[str, str]:
    try:
        stored = json.loads((run_folder / f"{kind}-tests.json").read_bytes())
    except FileNotFoundError:
        return {}
    return dict(stored["output"]) if stored["version"] == _VERSION else {}
