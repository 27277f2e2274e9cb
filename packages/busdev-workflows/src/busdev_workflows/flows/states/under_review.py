"""What a gate asks about, for a person to read before they answer."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import cast

import busdev_flow as engine
import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner import read_text
from busdev_runner.project import outside_verdict
from busdev_runner.tasks import open_store
from busdev_workflows.flows.flow_run import FlowRun

_DIFF_BYTES = 20_000


def work_under_review(flow: FlowRun) -> str:
    """What its maker saved or, if that changed files, the diff."""
    workspace, point = flow.run.workspace, flow.progress.point
    saves = point.flow.states[str(engine.maker_of(point))].save
    if not saves:
        exclude = [*outside_verdict(workspace), *(f":(literal){path}" for path in flow.progress.claim.foreign)]
        return gitops.describe_since(workspace.repo, workspace.repo.head(), _DIFF_BYTES, exclude, workspace.scope)
    question = engine.fill(flow.state.ask or "", flow.values())
    return "\n\n".join(text for save in saves if (text := _saved(flow, save).strip()) and text not in question)


def _saved(flow: FlowRun, save: engine.Save) -> str:
    values = flow.values()
    if save.section and save.of:
        store = open_store(flow.run.workspace)
        kind, _, reference = engine.fill(save.of, values).partition(" ")
        document = store.read(store.project().find(cast("tasks.Kind", kind), reference))
        return f"## {save.section}\n\n{document.section(save.section).strip()}"
    text = (save.file and read_text(flow.run.workspace.root / engine.fill(save.file, values))) or ""
    with suppress(ValueError, KeyError, TypeError):  # A batch of tasks is shown by their names.
        return "\n".join(f"- {item['name']}" for item in json.loads(text))
    return text
