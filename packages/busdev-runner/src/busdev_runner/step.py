"""`Step`, and the context that a step runs in."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

import busdev_gitops as gitops
from busdev_gitops import Contract as Contract
from busdev_runner.errors import Paused
from busdev_runner.events import StepEnded, StepStarted
from busdev_runner.files import write_atomic
from busdev_runner.host import Host, Reporter
from busdev_runner.project.step_settings import StepSettings
from busdev_runner.registry import load_step
from busdev_runner.result import StepResult
from busdev_runner.workspace import Run, Workspace
from busdev_tokens import Step as Token

if TYPE_CHECKING:
    from busdev_agentbridge import ProcessRef
    from busdev_runner.runs.watch import Watch


@dataclass(frozen=True)
class StepContext(Reporter):
    """One step of a run, while it is carried out."""

    run: Run
    # Its row in the ledger.
    id: int
    name: str
    builtin: bool = True
    # An earlier failure that its agent or script is told of.
    failure: StepResult | None = None
    # Closed when the step ends, so what it does after its agent is recorded too.
    stack: ExitStack = field(default_factory=ExitStack)
    watches: list[Watch] = field(default_factory=list)

    @property
    def workspace(self) -> Workspace:
        return self.run.workspace

    @property
    def host(self) -> Host:
        return self.run.host

    @property
    def has_network(self) -> bool:
        """Whether `allow_network` names it."""
        allowed = self.workspace.settings.allow_network
        return self.name in allowed or (self.builtin and f"@{self.name}" in allowed)

    def at(self, workspace: Workspace) -> StepContext:
        return replace(self, run=self.run.at(workspace))

    def settings(self) -> StepSettings:
        return StepSettings(self.workspace, self.name, builtin=self.builtin)

    def file(self, folder: str, suffix: str) -> Path:
        """A place for one of the step's records."""
        (self.run.folder / folder).mkdir(parents=True, exist_ok=True)
        return self.run.folder / folder / f"{self.id}-{self.name.replace('/', '-')}{suffix}"

    def started(self, process: ProcessRef) -> None:
        """Note the step's process, so that the next run can end it if we are killed."""
        self.run.ledger.update("steps", self.id, pid=process.pid, pid_started=process.started)

    def watch(self, repo: gitops.Repository, scope: str = "") -> Watch:
        """Record what this step changes in a working tree."""
        from busdev_runner.runs.watch import Watch

        for watch in self.watches:
            if watch.repo.root == repo.root:
                return watch
        rules = gitops.rule_globs(scope)
        return self.adopt(Watch.begin(self.run.ledger, self.run.id, self.id, repo, scope, also=rules))

    def adopt(self, watch: Watch) -> Watch:
        self.watches.append(watch)
        self.stack.callback(self._close, watch)
        self._pass_on(watch)
        return watch

    def _close(self, watch: Watch) -> None:
        from busdev_runner.ignored.messages import about_changes

        watch.close()
        watch.remarks += about_changes(self.name, self.run.id, watch.ignored_changes)
        if watch.installs:
            watch.remarks += watch.installs.remarks(self.name)
        self._pass_on(watch)

    def _pass_on(self, watch: Watch) -> None:
        for remark in watch.remarks:
            self.run.warn_once(remark.text, remark.hint)
        watch.remarks.clear()

    def changes(self) -> list[gitops.Change]:
        """What the step has changed so far."""
        return [change for watch in self.watches for change in watch.look()[1].files]

    def write(self, path: Path, text: str) -> None:
        """Change a file after the agent, so that `undo` covers it."""
        write_atomic(path, text)
        self.touched()

    def touched(self) -> None:
        for watch in self.watches:
            watch.touched()


@contextmanager
def open_step(run: Run, name: str, *, builtin: bool = True, failure: StepResult | None = None) -> Iterator[StepContext]:
    """Record what happens inside as one step."""
    run.cancel.check()
    row = run.ledger.insert("steps", run=run.id, name=name, started_at=run.now().timestamp(), task=run.task)
    step = StepContext(run, row, name, builtin, failure)
    outcome, detail = "ok", None
    try:
        run.emit(StepStarted(name))
        with step.stack:
            yield step
    except BaseException as error:
        outcome, detail = (
            "cancelled" if run.cancel() else "paused" if isinstance(error, Paused) else "failed",
            str(error),
        )
        raise
    finally:
        run.ledger.update("steps", row, outcome=outcome, detail=detail, ended_at=run.now().timestamp())
        run.emit(StepEnded(name, outcome))


def _always_valid(_workspace: Workspace, _name: str) -> None:
    pass


def _no_contract(_workspace: Workspace) -> Contract | None:
    return None


@dataclass(frozen=True)
class Step:
    """A kind of step, as the registry holds it."""

    # It takes a `StepContext` and the step's own arguments. Giving None is ok, and so is raising a `Failure`.
    run: Callable[..., StepResult | None]
    # The contract that its agent works under, if it is known beforehand.
    contract: Callable[[Workspace], Contract | None] = _no_contract
    # Raises for what can be known to be wrong before the run starts. It is given the name that the step runs under.
    validate: Callable[[Workspace, str], None] = _always_valid
    # A command has a flow's `run:` line for its arguments. Its `run` takes a `Workspace`, and it records its own steps.
    is_command: bool = False

    @classmethod
    def command(cls, run: Callable[..., StepResult | None]) -> Step:
        return cls(run, is_command=True)

    def result_in(self, run: Run, name: str, /, **arguments: object) -> StepResult:
        """Carry it out under that name, and give what came of it with what it changed and cost."""
        from busdev_runner.ledger.records import Spend

        step, result = None, None
        try:
            if self.is_command:
                return self.run(replace(run.workspace, outer=run), **arguments) or StepResult()
            self.validate(run.workspace, name)
            with open_step(run, name) as step:
                result = self.run(step, **arguments)
        except Exception as error:
            result = run.report_error(error)
        result = replace(result or StepResult(), step=name)
        if step is None:
            return result
        return replace(
            result,
            changed=tuple(path for one in run.ledger.changes(run.id) if one.step == step.id for path in one.paths),
            put_back=tuple(sorted(path for watch in step.watches for path in watch.put_back)),
            cost_usd=Spend.of(one for one in run.ledger.attempts(run.id) if one.step == step.id).usd,
        )


def find_step(name: str) -> Step | None:
    return cast("Step | None", load_step(name))


def step_for(token: Token) -> Step:
    """The step that carries out a token."""
    return cast("Step", load_step({"prompt": "action", "script": "script"}.get(token.kind, token.name)))
