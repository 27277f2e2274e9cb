"""What can be said of one case, and the toolchains that say it."""

import shlex
from typing import Any

from ..registry import toolchains
from .model import Case


def reporters() -> list[Any]:
    """The `reports` module of each toolchain that has one."""
    found = (getattr(toolchain, "reports", None) for toolchain in toolchains().values())
    return [each for each in found if each is not None]


def reporter_of(case: Case) -> Any:
    return next((each for each in reporters() if case.runner in each.RUNNERS), None)


def command_for(case: Case) -> str:
    """A shell line that runs this one test, from the check's folder. Empty if its runner is not known."""
    reporter = reporter_of(case)
    line = str(reporter.command_for(case.as_reported())) if reporter else ""
    return f"cd {shlex.quote(f'./{case.package}')} && {line}" if line and case.package else line


def lacks_a_name(case: Case) -> bool:
    """Whether the case did not load, or failed only because something that it uses does not exist yet."""
    if case.outcome != "failed":
        return case.outcome == "unloaded"
    own = reporter_of(case)
    return any(each.lacks_a_name(case.message) for each in ([own] if own else reporters()))
