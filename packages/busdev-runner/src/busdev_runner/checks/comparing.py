"""Tells the failures that a change has caused from those that were there before it. It runs nothing."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace

from busdev_runner.checks.result import CheckResult
from busdev_runner.text import TAIL_LIMIT, plural

# Line numbers, counts, times, addresses and temporary folders differ from run to run.
_VARYING = re.compile(r"(?:/private)?/(?:tmp|var/folders|var/tmp|dev/shm)/\S+|0x[0-9a-f]+|\d+(?:\.\d+)?(?:\s*m?s\b)?")
# "2 errors" becomes "1 error" when one is put right.
_PLURAL = re.compile(r"(\b0 (?:[a-z]+ )??[a-z]+?)s\b")


def against(result: CheckResult, start: CheckResult) -> CheckResult:
    """`result` with its known failures marked, and with no `problem` if nothing else is wrong.

    A crash, a timeout and a report that is missing or flawed are never excused by the tests that failed before.
    """
    code = result.exit_code
    if code is None or start.exit_code is None:
        return result
    failed_before = start.failing
    marked = replace(result, known=tuple(test for test in result.failing if test in failed_before))
    # Whatever the exit code, which a pipe to `tee` loses.
    if marked.regressions:
        return replace(marked, exit_code=code or 1, problem=f"{plural(len(marked.regressions), 'test')} failed")
    if code == 0 or start.exit_code == 0:
        return result
    result = marked
    # Another exit code tells of another failure. Mocha's is the number of tests that failed.
    if result.is_explained and code in (start.exit_code, len(result.failing)):
        return replace(result, problem=None)
    is_flawed = result.tests is not None and bool(result.tests.flaw)
    is_reported = is_flawed or start.is_explained or result.is_explained
    if is_reported or code >= 126 or result.whole_output is None or start.whole_output is None:
        return replace(result, problem=f"exit {code}, which no test explains" if result.tests else f"exit {code}")
    if lines := new_lines(start.whole_output, result.whole_output):
        output = "\n".join(["It failed before the change too. These lines are new:", *lines])
        return replace(result, problem=f"exit {code}", output=output[:TAIL_LIMIT])
    return replace(result, problem=None, known=(*result.known, result.command))


def new_lines(before: str, after: str) -> list[str]:
    """A second line of a kind that was there once is new too."""
    left = Counter(map(_shape, before.splitlines()))
    lines = []
    for line in after.splitlines():
        shape = _shape(line)
        left[shape] -= 1
        if left[shape] < 0 and any(map(str.isalpha, shape)):
            lines.append(line)
    return lines


def _shape(line: str) -> str:
    return _PLURAL.sub(r"\1", " ".join(_VARYING.sub("0", line).split()))
