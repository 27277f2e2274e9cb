"""How `each` went."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence

from busdev_cli.invocation import Invocation
from busdev_runner import JobResult, elapsed

# More would push the failure off the screen.
_MOST_SKIPPED_ROWS = 10


def print_results(
    inv: Invocation, results: Sequence[JobResult], paused: Collection[str], outputs: Mapping[str, str]
) -> None:
    """The table goes to stderr, as stdout is the modules' own. As JSON, it holds their output."""
    if inv.json:
        modules = [
            {
                "name": result.name,
                "result": _outcome(inv, result, paused),
                "exit_code": result.exit_code,
                "seconds": round(result.seconds, 3),
                "output": _parsed(outputs[result.name]),
            }
            for result in results
        ]
        inv.out_json({"ok": all(result.exit_code == 0 for result in results), "modules": modules})
    elif results and not inv.flags.quiet:
        rows: list[list[object]] = []
        for one in results:
            ending = ["-", "-"] if one.exit_code is None else [one.exit_code, elapsed(one.seconds)]
            rows.append([one.name, _outcome(inv, one, paused), *ending])
        if (skipped := sum(one.exit_code is None for one in results)) > _MOST_SKIPPED_ROWS:
            rows = [*(row for row in rows if row[1] != "skipped"), [f"{skipped} others", "skipped", "-", "-"]]
        inv.out_table(["MODULE", "RESULT", "EXIT", "TIME"], rows, "stderr")


def _outcome(inv: Invocation, result: JobResult, paused: Collection[str]) -> str:
    if result.name in paused:
        return "paused"
    if inv.cancel.signal and result.exit_code == 128 + inv.cancel.signal:
        return "cancelled"
    return "skipped" if result.exit_code is None else "failed" if result.exit_code else "ok"


def _parsed(output: str) -> object:
    try:
        return json.loads(output, parse_constant=str)
    except (ValueError, RecursionError):
        return output
