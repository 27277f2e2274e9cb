"""One agent process: its request and environment, its live output, and its record."""

from __future__ import annotations

import codecs
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import busdev_agentbridge as bridge
import busdev_gitops as gitops
from busdev_runner.events import AgentEnded, AgentSaid, AgentStarted, Diagnostics, Output, ToolUsed
from busdev_runner.marks import marked_as_agent
from busdev_runner.step import StepContext
from busdev_runner.step_settings import StepSettings
from busdev_runner.text import one_line


@dataclass(frozen=True)
class Job:
    prompt: str
    # No tools, and nothing shown: the answer is for bus-dev.
    text_only: bool = False
    may_commit: bool = False
    # Folders outside the module that the agent needs.
    folders: tuple[Path, ...] = ()
    # The prompt is a slash command of Claude's.
    command: bool = False


def attempt(
    step: StepContext, job: Job, executor: bridge.Executor, model: str, settings: StepSettings
) -> bridge.Outcome:
    """Run the agent once, and count what it uses as it streams."""
    run = step.run
    run.emit(AgentStarted(step.name, executor.name, executor.runtime, model))
    request = _request(step, job, executor.runtime, model, settings)
    identity = {"executor": executor.name, "runtime": executor.runtime, "model": model}
    row = run.ledger.insert("attempts", run=run.id, step=step.id, started_at=run.now().timestamp(), **identity)
    step.file("streams", f".{row}.prompt.md").write_bytes(job.prompt.encode(errors="replace"))

    def count(usage: bridge.Usage) -> None:
        used = {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens, "cost_usd": usage.cost_usd}
        run.ledger.update("attempts", row, **used)

    output_format = None if job.text_only else settings.value("output_format")
    with (
        step.file("streams", f".{row}.ndjson").open("wb") as stream,
        step.file("streams", f".{row}.stderr").open("wb") as errors,
    ):
        outcome = bridge.run_agent(
            request,
            env=_environment(step, request, settings),
            on_event=lambda event: (
                count(event) if isinstance(event, bridge.Usage) else _show(step, event, output_format)
            ),
            on_raw=_copier(stream, (lambda text: run.emit(Output(text))) if output_format == "ndjson" else None),
            on_stderr=_copier(errors, lambda text: run.emit(Diagnostics(text))),
            cancelled=run.cancel,
            on_start=step.started,
            now=run.now,
        )
    count(outcome.usage)
    run.emit(AgentEnded(step.name, outcome.cause or "ok"))
    run.ledger.update("attempts", row, cause=outcome.cause, model=outcome.model or model)
    if (
        outcome.cause is None
        and outcome.usage.cost_usd is None
        and run.workspace.settings.budget.usd_per_day is not None
    ):
        run.warn_once(f"{executor.runtime} reports no cost, so it is uncounted in usd_per_day; set tokens_per_day")
    return outcome


def _request(step: StepContext, job: Job, runtime: str, model: str, settings: StepSettings) -> bridge.Request:
    workspace = step.workspace
    repo = workspace.repository
    return bridge.Request(
        runtime=runtime,
        prompt=job.prompt,
        cwd=workspace.root,
        text_only=job.text_only,
        command=job.command,
        model=model,
        effort=settings.value("model_reasoning_effort", model),
        verbosity=settings.value("model_verbosity", model),
        timeout=settings.timeout(),
        writable_dirs=(*(Path(folder.value) for folder in settings.allowed_dirs()), *job.folders),
        git_dirs=tuple(dict.fromkeys((repo.git_dir, repo.common_dir))) if repo and job.may_commit else (),
        network=step.has_network,
        instructions=workspace.agents_path if workspace.agents_path.is_file() else None,
        in_repository=repo is not None,
    )


def _environment(step: StepContext, request: bridge.Request, settings: StepSettings) -> dict[str, str]:
    env = {**step.workspace.env, **{name: setting.value for name, setting in settings.environment().items()}}
    env = gitops.lift_guard(env) if request.network else gitops.guard_remotes(env, step.workspace.repository)
    return marked_as_agent(env, step.name)


def _copier(record: BinaryIO, show: Callable[[str], None] | None) -> Callable[[bytes], None]:
    decode = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode

    def copy(data: bytes) -> None:
        record.write(data)
        record.flush()
        if show:
            show(decode(data))

    return copy


def _show(step: StepContext, event: bridge.Event, output_format: str | None) -> None:
    if isinstance(event, bridge.Notice):
        step.note(one_line(event.text, 400))
    elif output_format != "text":
        return
    elif isinstance(event, bridge.ToolCall):
        step.emit(ToolUsed(event.name, event.summary))
    elif isinstance(event, bridge.Said | bridge.Line):
        step.emit(AgentSaid(event.text.rstrip("\n").encode(errors="replace").decode()))
