"""One agent process: its request and environment, its live output, and its record."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import busdev_agentbridge as bridge
import busdev_gitops as gitops
import busdev_prompts as prompts
from busdev_runner.agents.budget import Allowance
from busdev_runner.agents.sessions import Conversation, Sessions, Turn
from busdev_runner.agents.shares import Share
from busdev_runner.agents.uncounted import require_counted, warn_if_uncounted
from busdev_runner.confinement.mode import decide_confinement, sandbox_wanted
from busdev_runner.confinement.runtime_needs import runtime_needs
from busdev_runner.confinement.variables import SecretFilter
from busdev_runner.events import AgentEnded, AgentSaid, AgentStarted, Diagnostics, Output, ToolUsed
from busdev_runner.marks import marked_as_agent
from busdev_runner.project.definitions import catalog
from busdev_runner.project.step_settings import StepSettings
from busdev_runner.scripts import script_environment
from busdev_runner.step import StepContext
from busdev_runner.text import one_line

if TYPE_CHECKING:
    from busdev_runner.confinement.agents import ConfinedAgent


@dataclass(frozen=True)
class Job:
    prompt: str
    # No tools, and nothing shown: the answer is for bus-dev.
    text_only: bool = False
    may_commit: bool = False
    # Folders outside the module that the agent needs.
    folders: tuple[Path, ...] = ()
    # Files for the agent to read. Each turn names them, since a session's earlier copies are gone.
    attached: tuple[Path, ...] = ()
    # The prompt is a slash command of Claude's.
    command: bool = False
    conversation: Conversation | None = None
    # The JSON Schema of the answer.
    schema: dict[str, Any] | None = None
    may_edit: Callable[[Path], bool] | None = None
    # By working tree, for the sandbox.
    contracts: Mapping[Path, gitops.Contract] = field(default_factory=dict)


@dataclass
class Attempts:
    """What the attempts at one job share."""

    step: StepContext
    job: Job
    settings: StepSettings
    sessions: Sessions
    allowance: Allowance
    made: int = 0
    used: bridge.Usage = field(default_factory=bridge.Usage)
    # What the last attempt's variables went through; None if the sandbox's mode is off.
    secrets: SecretFilter | None = None

    def run(self, executor: bridge.Executor, model: str, turn: Turn) -> bridge.Outcome:
        """Run the agent once, as soon as it has a share of the budget."""
        step = self.step
        run = step.run
        require_counted(step.workspace, run.ledger, executor)
        if self.job.attached:
            turn = replace(turn, prompt=f"{turn.prompt.rstrip()}\n\n{prompts.attached(self.job.attached)}")
        share = Share(self.allowance, self.used, has_session=not self.job.text_only)
        with share.held():
            request, env, sandbox = self._launch_of(executor, model, turn, share)
            self.made += 1
            run.emit(AgentStarted(step.name, executor.name, executor.runtime, model))
            identity = {"executor": executor.name, "runtime": executor.runtime, "model": model}
            row = run.ledger.insert("attempts", run=run.id, step=step.id, started_at=run.now().timestamp(), **identity)
            step.file("streams", f".{row}.prompt.md").write_bytes(turn.prompt.encode(errors="replace"))
            with self._watching(request, sandbox, executor, row, turn, share) as run_agent:
                outcome = run_agent(request, env=env, launch=sandbox.launch if sandbox else None)
            run.emit(AgentEnded(step.name, outcome.cause or "ok"))
            run.ledger.update(
                "attempts", row, cause=outcome.cause, model=outcome.model or model, **_columns(outcome.usage)
            )
            self.sessions.ended(outcome)
            if sandbox:
                sandbox.finish(outcome, *(step.file("streams", f".{row}.{kind}") for kind in ("ndjson", "stderr")))
            # That a model has no price shows only once it has worked.
            if outcome.cause is None and outcome.usage.cost_usd is None:
                warn_if_uncounted(step.workspace, run.ledger, executor)
        self.used += outcome.usage
        return outcome

    def _launch_of(
        self, executor: bridge.Executor, model: str, turn: Turn, share: Share
    ) -> tuple[bridge.Request, Mapping[str, str], ConfinedAgent | None]:
        """The request, its environment and its sandbox."""
        step = self.step
        # Any other agent is watched, and its share grows while it works.
        stops_itself = not executor.prices and bridge.reports_cost(executor.runtime) == "at the end"
        request = replace(
            _request(step, self.job, executor, model, self.settings),
            prompt=turn.prompt,
            command=self.job.command and not turn.session,
            session=turn.session,
            counted=turn.counted,
            max_usd=share.amounts.get("usd") if stops_itself else None,
        )
        env = _environment(step, request, executor, self.settings)
        sandbox = self._sandbox(request, env)
        request = replace(request, confined=sandbox is not None)
        if sandbox_wanted(step.workspace):
            self.secrets = self._secret_filter(request, env, executor)
            env = self.secrets.apply(env)
        if sandbox:
            env = {**env, **sandbox.variables}
            request = replace(request, moved=sandbox.moved)
        return request, env, sandbox

    def _secret_filter(
        self, request: bridge.Request, env: Mapping[str, str], executor: bridge.Executor
    ) -> SecretFilter:
        """An agent keeps its runtime's login, and what `set env-for` gives its step or the script that starts it."""
        workspace = self.step.workspace
        names = [*runtime_needs(workspace, request.runtime, env).login, *self.settings.environment()]
        if executor.script:
            names += StepSettings(workspace, executor.script, builtin=False).environment()
        return SecretFilter(workspace, confined=request.confined, installs=True, names=names)

    def _sandbox(self, request: bridge.Request, env: Mapping[str, str]) -> ConfinedAgent | None:
        step, job = self.step, self.job
        if not decide_confinement(step.workspace):
            return None
        from busdev_runner.confinement.agents import ConfinedAgent

        free = gitops.Contract(may_change=gitops.ALL_BUT_OUR_RULES, may_stage=True, commits="allow")
        return ConfinedAgent(
            step, request, env, job.contracts or ({step.workspace.root: free} if job.may_commit else {})
        )

    @contextmanager
    def _watching(
        self,
        request: bridge.Request,
        sandbox: ConfinedAgent | None,
        executor: bridge.Executor,
        row: int,
        turn: Turn,
        share: Share,
    ) -> Iterator[Callable[..., bridge.Outcome]]:
        """A `run_agent` that shows the agent's output, and records its usage and its session as they come."""
        step, run = self.step, self.step.run
        output_format = None if request.text_only else self.settings.value("output_format")
        unsaved: list[str] = []
        overdrawn = False

        def on_event(event: bridge.Event) -> None:
            nonlocal overdrawn
            if sandbox:
                sandbox.notice(event)
            if unsaved and isinstance(event, bridge.Said | bridge.ToolCall):
                self.sessions.working(unsaved.pop(), executor, row, turn)
            if isinstance(event, bridge.Usage):
                run.ledger.update("attempts", row, **_columns(event))
                overdrawn = self.allowance.is_overdrawn() or not share.use(event)
            else:
                _show(step, event, output_format)

        with (
            step.file("streams", f".{row}.ndjson").open("wb") as stream,
            step.file("streams", f".{row}.stderr").open("wb") as errors,
        ):
            yield partial(
                bridge.run_agent,
                on_event=on_event,
                on_raw=_copier(stream, (lambda text: run.emit(Output(text))) if output_format == "ndjson" else None),
                on_stderr=_copier(errors, lambda text: run.emit(Diagnostics(text))),
                cancelled=lambda: run.cancel() or bool(sandbox and sandbox.is_cut_off()),
                on_start=step.started,
                on_session=unsaved.append,
                over_budget=lambda: overdrawn,
                now=run.now,
            )


def _columns(usage: bridge.Usage) -> dict[str, float | None]:
    return {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens, "cost_usd": usage.cost_usd}


def _request(
    step: StepContext, job: Job, executor: bridge.Executor, model: str, settings: StepSettings
) -> bridge.Request:
    workspace = step.workspace
    repo = workspace.repository
    return bridge.Request(
        runtime=executor.runtime,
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
        program=_script_command(step, executor.script) if executor.script else (),
        schema=job.schema,
        may_edit=job.may_edit,
        prices=executor.prices,
    )


def _script_command(step: StepContext, name: str) -> list[str | Path]:
    tokens = catalog(step.workspace)
    return [*tokens.script_command(tokens.script(name))]


def _environment(
    step: StepContext, request: bridge.Request, executor: bridge.Executor, settings: StepSettings
) -> dict[str, str]:
    base = script_environment(step.workspace, executor.script) if executor.script else step.workspace.env
    env = {**base, **{name: setting.value for name, setting in settings.environment().items()}}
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
