"""What a gate asks about, for a person to read before they answer."""

from __future__ import annotations

import json
from contextlib import suppress
from textwrap import indent
from typing import cast

import busdev_flow as engine
import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_runner import Workspace, read_text
from busdev_runner.project import outside_verdict
from busdev_runner.tasks import open_store
from busdev_workflows.flows.flow_run import FlowRun
from busdev_workflows.flows.progress import Progress

_DIFF_BYTES = 20_000


def work_under_review(flow: FlowRun) -> str:
    """What its maker saved or, if that changed files, the diff."""
    workspace, point = flow.run.workspace, flow.progress.point
    saves = point.flow.states[str(engine.maker_of(point))].save
    if not saves:
        exclude = [*outside_verdict(workspace), *(f":(literal){path}" for path in flow.progress.claim.foreign)]
        return gitops.describe_since(workspace.repo, workspace.repo.head(), _DIFF_BYTES, exclude, workspace.scope)
    return documents_under_review(workspace, flow.progress, flow.values())


def documents_under_review(workspace: Workspace, progress: Progress, values: dict[str, str]) -> str:
    """All that the gate's maker saved in files, less what the question says itself."""
    point = progress.point
    if (maker := engine.maker_of(point)) is None:
        return ""
    question = engine.fill(point.flow.states[point.state].ask or "", values)
    texts = (_saved(workspace, save, values).strip() for save in point.flow.states[maker].save)
    return "\n\n".join(text for text in texts if text not in question)


def _saved(workspace: Workspace, save: engine.Save, values: dict[str, str]) -> str:
    if save.section and save.of:
        store = open_store(workspace)
        kind, _, reference = engine.fill(save.of, values).partition(" ")
        document = store.read(store.project().find(cast("tasks.Kind", kind), reference))
        return f"## {save.section}\n\n{document.section(save.section).strip()}"
    text = (save.file and read_text(workspace.root / engine.fill(save.file, values))) or ""
    with suppress(ValueError, KeyError, TypeError):
        return "\n\n".join(map(_task_in_words, json.loads(text))) or text
    return text


def _task_in_words(task: dict[str, object]) -> str:
    """An item of a batch, with every field that it has."""
    lines = [f"## {task['name']}"]
    for field, value in task.items():
        if field == "name" or not value:
            continue
        label = field.replace("_", " ").capitalize()
        text = "\n".join(f"- {item}" for item in value) if isinstance(value, list) else str(value).strip()
        is_block = isinstance(value, list) or "\n" in text
        lines.append(f"{label}:\n{indent(text, '  ')}" if is_block else f"{label}: {text}")
    return "\n".join(lines)
