"""What is true of this run of a flow, as the values by which the built-in prompts choose what to say."""

from __future__ import annotations

from collections.abc import Mapping

import busdev_flow as engine
from busdev_runner import StepContext
from busdev_runner.agents import project_facts, surroundings
from busdev_runner.checks import FAILING_AT, check_names
from busdev_runner.tasks import open_store


def run_facts(step: StepContext, values: Mapping[str, str], *, is_checked: bool) -> dict[str, str]:
    workspace, task = step.workspace, values.get("task")
    store = open_store(workspace)
    fields = store.read(store.project().find("task", task)).fields if task else {}
    head = workspace.repo.head()
    start = workspace.repo.commit_id(str(fields.get("base_commit") or values.get("start") or "HEAD")) or head
    of_task = fields.get("tags_at_start")
    given = of_task if isinstance(of_task, list) else values.get("tags", "").replace(",", " ").split()
    tags = {str(tag).casefold() for tag in given}
    # A repair's tags may only stand for the evidence that its change had before.
    is_repair = bool(values.get("unrepaired"))
    return {
        **surroundings(step),
        **project_facts(workspace),
        "START": (start or "")[:12],
        # What was committed since a task began may be other people's work.
        "HAS_COMMITS": "yes" * (start != head and not task),
        "KNOWN_FAILURES": known_failures(step, start),
        "CHECKED": ", ".join(check_names(workspace)) if is_checked else "",
        "IS_REPAIR": "yes" * is_repair,
        "NEEDS_NO_PROOF": "yes" * bool(tags & {"refactor", "tests"}),
        "TAG_REFACTOR": "yes" * ("refactor" in tags and not is_repair),
        "TAG_TESTS": "yes" * ("tests" in tags and not is_repair),
    }


def known_failures(step: StepContext, start: str | None) -> str:
    """What failed before this run's work, which began at `start`."""
    run = step.run
    found = (run.ledger.fact(FAILING_AT, f"{run.id}/{commit}") for commit in (start, step.workspace.repo.head()))
    return str(next(filter(None, found), ""))


def has_passed_checks(point: engine.Checkpoint) -> bool:
    """Whether the checks have passed since an agent last built. A user's own flow may review without them."""
    for name, outcome in reversed(point.history):
        state = point.flow.states[name]
        if outcome == "skipped":
            continue
        if (state.run or "").removeprefix("@").partition(" ")[0] == "check":
            return outcome == "ok"
        if state.agent and state.may_change != ():
            return False
    return False
