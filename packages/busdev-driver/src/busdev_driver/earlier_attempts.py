"""What a later attempt at a task learns from those that failed: why, what they changed, and to use a higher tier."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msgspec.structs import replace

import busdev_agentbridge as bridge
from busdev_runner import Workspace
from busdev_runner.agents import missing
from busdev_runner.ledger import Ledger
from busdev_runner.tasks import open_store
from busdev_workflows.changes import Request

_PATCH_LIMIT = 12_000
_BUILDING = ("implement", "fix")


def briefing(workspace: Workspace, ledger: Ledger, earlier: Sequence[tuple[int, str]]) -> str:
    """For each (run, reason). The patch is quoted, since a confined agent cannot read the git directory."""
    parts = ["Earlier attempts at this task failed, and their changes were taken back. Do not repeat their mistakes."]
    for number, (run, reason) in enumerate(earlier, 1):
        parts.append(f"Attempt {number} failed because {reason}")
        for path in sorted(ledger.run_folder(run).glob("patches/*.patch")):
            if code := _without_task_files(workspace, path.read_text(errors="replace")):
                rest = f"\n[cut short; all of it is in {path}]" * (len(code) > _PATCH_LIMIT)
                parts.append(f"Its patch:\n{code[:_PATCH_LIMIT].rstrip()}{rest}")
    return "\n\n".join(parts)


def _without_task_files(workspace: Workspace, patch: str) -> str:
    folders = tuple(f"a/{workspace.in_repo(folder)}/" for folder in open_store(workspace).folders.values())
    files = re.split(r"(?m)^(?=diff --git )", patch)
    return "".join(file for file in files if not file.removeprefix("diff --git ").lstrip('"').startswith(folders))


def on_a_higher_tier(workspace: Workspace, ledger: Ledger, request: Request, last_run: int) -> Request:
    """The request, built by the lowest executor above the one that last tried, or else by that one if it was above."""
    executors = workspace.settings.executors
    steps = {step.id for step in ledger.steps(last_run) if step.name in _BUILDING}
    tried = {attempt.executor for attempt in ledger.attempts(last_run) if attempt.step in steps}
    ranks = [bridge.TIERS.index(one.tier) for one in executors if one.name in tried]
    if workspace.options.agent or not ranks:
        return request
    unavailable = {*missing(workspace, executors), *ledger.cooldowns(workspace.now())}
    for tier in reversed(bridge.TIERS[max(ranks) : max(ranks) + 2]):
        if chosen := bridge.lowest_executor(executors, tier, unavailable):
            return replace(request, values={**request.values, **{f"{name}Agent": chosen.name for name in _BUILDING}})
    return request
