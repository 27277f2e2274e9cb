"""The operations and pipelines that every repository has."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class BuiltinPipeline:
    """A built-in pipeline, with its steps already expanded and normalized."""

    description: str
    steps: tuple[str, ...]


def _pipeline(description: str, steps: str) -> BuiltinPipeline:
    return BuiltinPipeline(description, tuple(dict.fromkeys(steps.split())))


OPERATIONS: Mapping[str, str] = {
    "plan": "Compare the docs with the code, and list what is left to do in PLAN.md",
    "spec": "Create or refine AGENTS.md, the local specification for agents",
    "work": "Do the open items of PLAN.md, with tests, and check them off",
    "e2e": "Add the end-to-end tests that are missing",
    "triage": "Bring the development-status pages in line with what tests prove",
    "stage": "Ignore or remove stray files, then stage every change",
    "commit": "Commit what is staged, submodules first",
}

_CYCLE = "spec plan work e2e stage commit"
_REFRESH = "spec plan stage commit"

# These hold operations only, so a user's own `cycle` does not change what `iterate` means.
BUILTIN_PIPELINES: Mapping[str, BuiltinPipeline] = {
    "snapshot": _pipeline("Stage and commit what has changed", "stage commit"),
    "refresh": _pipeline("Update the specification and the plan, and commit", _REFRESH),
    "round": _pipeline("Work through the plan, add end-to-end tests, and commit", "work e2e stage commit"),
    "cycle": _pipeline("Go from specification to commit", _CYCLE),
    "iterate": _pipeline("A cycle, then a refresh, with repeated steps merged", f"{_CYCLE} {_REFRESH}"),
}
