"""What `doctor` says of the checks that a `do` would run here."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from busdev_runner import Workspace, listed
from busdev_runner.checks import how_to_add, plan_checks

# The status, the subject, the detail and the remedy.
_Line = tuple[Literal["ok", "absent", "warning"], str, str, str | None]


def check_findings(workspace: Workspace) -> Iterator[_Line]:
    plan = plan_checks(workspace)
    tests = [check for check in plan.checks if check.is_test]
    if plan.checks:
        first = plan.checks[0]
        how = f" (guessed for {first.folder or 'this project'})" if first.is_guessed else ""
        yield "ok", "checks", f"`do` runs {listed(check.name for check in plan.checks)}{how}", None
    if plan.packages:
        yield "ok", "checks", f"a change is also tested in each package that it touches: {listed(plan.packages)}", None
    if not tests and not plan.packages:
        yield "warning", "checks", "no test was found, so nothing can prove a change", how_to_add(workspace)
    for check in tests:
        if check.has_report:
            yield "ok", "report", f"{check.name} names the result of each test", None
        else:
            detail = f"{check.name} calls no runner that is known to report each test, so it may be judged as a whole"
            yield "absent", "report", detail, how_to_add(workspace, check.name)
