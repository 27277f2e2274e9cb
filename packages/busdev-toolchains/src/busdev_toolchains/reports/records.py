"""What our helpers inside a runner write: a file for each run, with a JSON object on each line.

The first line names the runner, the last has its exit code, and each line between is a case.
"""

import json
from pathlib import Path
from typing import get_args

from .files import BadReport, read_text
from .model import Case, Outcome, Report


def read_records(path: Path) -> Report:
    cases = []
    runner = "a test runner"
    ending = None
    try:
        for line in filter(None, read_text(path).split("\n")):
            record = json.loads(line)
            if "runner" in record:
                runner = str(record["runner"])
            elif "status" in record:
                ending = record
            else:
                cases.append(_case(record, runner))
        if ending is None:
            return Report(tuple(cases), f"{runner} did not finish")
        return finished(runner, cases, int(ending["status"]), str(ending.get("flaw", "")))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return Report(tuple(cases), f"the report of {runner} is cut off or malformed")


def finished(runner: str, cases: list[Case], status: int, flaw: str = "") -> Report:
    """The report of a run that ended with this exit code."""
    if status and not flaw and not any(case.outcome in ("failed", "unloaded") for case in cases):
        flaw = f"{runner} ended with exit code {status}, though no test failed"
    return Report(tuple(cases), flaw)


def _case(record: dict[str, object], runner: str) -> Case:
    outcome: Outcome
    for outcome in get_args(Outcome):
        if outcome == record["outcome"]:
            message = str(record.get("message", ""))
            return Case(str(record["id"]), str(record["file"]), outcome, message, runner, bool(record.get("inline")))
    raise BadReport(f"the report of {runner} is malformed")
