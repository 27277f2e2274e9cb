"""Puts a state's answer where its `save` says."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import busdev_flow as engine
import busdev_tasks as tasks
from busdev_prompts import close_fence, commit_message_fault, parse_commit_answer, unfence
from busdev_runner import Failure, read_text, write_atomic
from busdev_runner.tasks import open_store
from busdev_workflows.flows.flow_run import FlowRun


class InvalidAnswer(Failure):
    """The answer does not have what the state saves."""


def save_answer(flow: FlowRun, answer: str) -> engine.Result:
    """An answer whose JSON has `"result": "fail"` is saved too, and then fails its state."""
    saves, definition = flow.state.save, flow.progress.point.flow
    fields = object_in(answer) if any(save.field for save in saves) else {}
    if "result" in fields:
        fields["result"] = str(fields["result"]).lower()
        if fields["result"] not in ("pass", "fail"):
            raise InvalidAnswer('"result" must be "pass" or "fail"')
    if str(flow.state.agent).removeprefix("@") == "review" and isinstance(fields.get("message"), str):
        fields["message"] = _commit_message(flow, fields["message"], needed=fields.get("result") != "fail")
    parts = []
    for save in saves:
        value = fields.get(save.field) if save.field else unfence(answer)
        if value in ([], "") and save.field == "findings" and fields.get("result") == "pass" and not save.var:
            value = "No findings."
        if text := _text(value, save):
            if save.var and not definition.allows(save.var, text):
                raise InvalidAnswer(f'"{save.field or save.var}" must be {" or ".join(definition.allowed(save.var))}')
            parts.append((save, text))
        elif save.var is None or definition.vars.get(save.var) is None:
            raise InvalidAnswer(f'the answer has no "{save.field}"' if save.field else "the answer is empty")
    saved = {save.var: text for save, text in parts if save.var}
    for save, text in parts:
        _store(flow, save, text, {**flow.values(), **saved})
    if fields.get("result") == "fail":
        return engine.Result("fail", _text(fields.get("findings"), engine.Save(var="findings")) or answer, saved)
    return engine.Result("ok", saved=saved)


def _commit_message(flow: FlowRun, given: str, *, needed: bool) -> str:
    """A poor one is asked for once more. After that the flow does without, since the review itself is good."""
    message = parse_commit_answer(given).message
    if (fault := commit_message_fault(message)) and given.strip() and needed and not flow.progress.invalid:
        raise InvalidAnswer(f'in "message", {fault}')
    return "" if fault else message


def object_in(answer: str) -> dict[str, Any]:
    """The JSON object in an answer, whatever talk is round it."""
    starts = [place for place, char in enumerate(answer) if char == "{"]
    for start in [place for place in starts if place == 0 or answer[place - 1] == "\n"][:20] or starts[:1]:
        with suppress(ValueError, RecursionError):
            return cast("dict[str, Any]", json.JSONDecoder(strict=False).raw_decode(answer, start)[0])
    raise InvalidAnswer("the answer is not a valid JSON object")


def _text(value: object, save: engine.Save) -> str:
    if isinstance(value, list) and not save.file and all(isinstance(item, str) for item in value):
        return "\n".join(item if item.startswith("- ") else f"- {item}" for item in value)
    return "" if value is None else engine.as_text(value).strip()


def _store(flow: FlowRun, save: engine.Save, text: str, values: dict[str, str]) -> None:
    if save.file:
        path = _place(flow, engine.fill(save.file, values))
        before = (read_text(path, "utf-8") or "").rstrip() if save.append else ""
        # A state that is run again after a kill must not append twice.
        if not before.endswith(text):
            write_atomic(path, f"{before}\n\n{text}\n".lstrip("\n"))
        workspace = flow.run.workspace
        if flow.call.flags.worktree and workspace.root in path.parents and workspace.repo.ignores(path):
            flow.run.warn(f"Git ignores {save.file}, so it will go with the worktree", "leave --worktree out")
    elif save.section and save.of:
        kind, _, reference = engine.fill(save.of, values).partition(" ")
        store = open_store(flow.run.workspace)
        for warning in tasks.write_section(store, cast("tasks.Kind", kind), reference, save.section, close_fence(text)):
            flow.run.warn(warning)


def _place(flow: FlowRun, name: str) -> Path:
    root = flow.run.workspace.root
    path = (root / name).resolve()
    ours = path.is_relative_to(root / ".bus" / "dev") or path == root / ".bus" / "dev.yml"
    inside = root in path.parents and ".git" not in path.relative_to(root).parts and not ours
    if not inside and flow.folder.resolve() not in path.parents:
        hint = "name a file of the module outside .git and .bus/dev, or one in {{FLOW_DIR}}"
        raise Failure(f"a flow may not save to {path}", hint)
    return path
