"""A run in progress, and a step of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.settings.project import Project
from busdev_cli.settings.step import StepSettings
from busdev_cli.state.ledger import Ledger

if TYPE_CHECKING:
    from busdev_agentbridge import ProcessRef
    from busdev_prompts import Reference


@dataclass
class Shared:
    """What the steps of one run learn for each other."""

    reference: Reference | None = None
    exhausted: set[str] = field(default_factory=set)
    said: set[str] = field(default_factory=set)
    # For a run that ends without an error but not with 0.
    exit_code: int = 0
    paused: bool = False


@dataclass(frozen=True)
class Run:
    # Its environment holds the token with which children join the lock.
    inv: Invocation
    module: Module
    project: Project
    ledger: Ledger
    id: int
    # Removed when the run ends. It is outside the git directory, which agents may not be able to read.
    scratch: Path
    shared: Shared = field(default_factory=Shared)

    @property
    def folder(self) -> Path:
        return self.ledger.run_folder(self.id)

    @property
    def output_hint(self) -> str:
        """Where to read what an agent wrote."""
        if self.module.repository is None:
            return "the steps after `init` are not recorded; -v shows the agent's error output"
        return f"`bus-dev runs show {self.id}` names the agent's full output"

    def warn_once(self, text: str, hint: str | None = None) -> None:
        if text not in self.shared.said:
            self.shared.said.add(text)
            self.inv.warn(text, hint)


@dataclass(frozen=True)
class RunningStep:
    run: Run
    id: int
    name: str
    builtin: bool

    def settings(self) -> StepSettings:
        return StepSettings(self.run.inv, self.run.module, self.name, builtin=self.builtin)

    @property
    def has_network(self) -> bool:
        """Whether `allow_network` names it."""
        allowed = self.run.project.allow_network
        return self.name in allowed or (self.builtin and f"@{self.name}" in allowed)

    def file(self, folder: str, suffix: str) -> Path:
        """A place for one of the step's records."""
        (self.run.folder / folder).mkdir(parents=True, exist_ok=True)
        return self.run.folder / folder / f"{self.id}-{self.name.replace('/', '-')}{suffix}"

    def started(self, process: ProcessRef) -> None:
        """Note the step's process, so that the next run can end it if we are killed."""
        self.run.ledger.update("steps", self.id, pid=process.pid, pid_started=process.started)
