"""`Workspace` and `Run`. They share a file because each gives the other."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import busdev_gitops as gitops
from busdev_runner.errors import UsageError
from busdev_runner.host import Decide, Host, OnEvent, Reporter
from busdev_runner.registry import load_step, step_names
from busdev_runner.result import StepResult

if TYPE_CHECKING:
    from busdev_prompts import Reference
    from busdev_runner.ledger.ledger import Ledger
    from busdev_runner.runs.claim import Claim
    from busdev_runner.settings.project import Settings

# Set for scripts and agents, so that a bus-dev that they start acts on the same module.
MODULE_ROOT = "BUS_DEV_MODULE_ROOT"


class Options(NamedTuple):
    """Choices for one command, which win over every setting."""

    agent: str | None = None
    model: str | None = None
    timeout: str | None = None
    # When every executor's quota is spent, sleep until the first reset.
    wait: bool = False
    # The message of the commit step.
    message: str | None = None
    # "auto", "require" or "off". It does not lower a project's `require`.
    sandbox: str | None = None


@dataclass(frozen=True, eq=False)
class Workspace(Reporter):
    """A module (a repository, or a folder of one that has its own `.bus/dev`), its settings and the environment."""

    root: Path
    name: str
    # None outside a repository, and for the steps that follow `init`, which run no git.
    repository: gitops.Repository | None
    env: Mapping[str, str] = field(repr=False)
    # The folder that it was opened from, where relative paths start.
    cwd: Path
    host: Host = field(default_factory=Host, repr=False)
    options: Options = field(default_factory=Options)
    # False outside a repository, where only the built-ins and the preferences apply.
    is_module: bool = True
    # The run whose flow started this work, which then becomes a part of that run.
    outer: Run | None = field(default=None, repr=False)
    # In a checkout that bus-dev made, the same module in the user's.
    origin: Workspace | None = field(default=None, repr=False)
    # The script actions that bus-dev has guessed for a project with no checks, by name. Its checkouts are lent them.
    guessed: Mapping[str, str] = field(default_factory=dict, repr=False)
    # The project names no checks, so a change also gets those of each package that it touches.
    checks_packages: bool = False
    # Holds the settings once they are read. Copies of a workspace share it.
    _loaded: list[Settings] = field(default_factory=list, repr=False)

    def __post_init__(self) -> None:
        # Here, so that no copy of a workspace runs its hooks under the options or the record of another.
        if self.repository:
            repository = replace(self.repository, hooks=_HookRunner(self), worktree_dir=self._worktree_dir)
            object.__setattr__(self, "repository", repository)

    def _worktree_dir(self) -> str | None:
        return self.settings.worktree.dir

    @classmethod
    def open(
        cls, path: str | Path, *, env: Mapping[str, str], host: Host | None = None, options: Options | None = None
    ) -> Workspace:
        """The module around `path`. Raises outside a Git repository."""
        return cls.find(path, env=env, host=host, options=options).required()

    @classmethod
    def find(
        cls,
        path: str | Path,
        *,
        env: Mapping[str, str],
        host: Host | None = None,
        options: Options | None = None,
        run_git: bool = True,
    ) -> Workspace:
        """As `open`, but outside a repository it gives a workspace that is no module."""
        # Under a Git hook, GIT_DIR would aim every child at the hook's repository.
        folder, env = Path(path).resolve(), gitops.clean_environment(env)
        if not folder.is_dir():
            raise UsageError(f"{path} is not a folder", "check the path")
        repo = (gitops.discover if run_git else gitops.locate)(folder, env, "off")
        root, name = _module_around(folder, repo, env) if repo else (folder, folder.name)
        return cls(root, name, repo, env, folder, host or Host(), options or Options(), is_module=repo is not None)

    def required(self) -> Workspace:
        if not self.is_module:
            raise _outside(self.cwd)
        return self

    @property
    def repo(self) -> gitops.Repository:
        if self.repository is None:
            raise _outside(self.root)
        return self.repository

    @property
    def settings(self) -> Settings:
        """`.bus/dev.yml`, read when it is first needed."""
        if not self._loaded:
            from busdev_runner.settings.project import Settings, read_settings

            self._loaded.append(read_settings(self.root, self.repository) if self.is_module else Settings())
        return self._loaded[0]

    @property
    def claim(self) -> Claim | None:
        """Whose the uncommitted files are, while a flow works here."""
        return self.outer.claim if self.outer and self.outer.workspace.root == self.root else None

    @property
    def scope(self) -> str:
        """The module's folder within its repository; empty if it is the whole of it."""
        return "" if self.root == self.repo.root else self.root.relative_to(self.repo.root).as_posix()

    @property
    def plan_path(self) -> Path:
        return self.root / "PLAN.md"

    @property
    def agents_path(self) -> Path:
        return self.root / "AGENTS.md"

    def from_repo(self, path: str) -> str:
        """A path from the repository's root, as one from the module's folder."""
        return path.removeprefix(f"{self.scope}/")

    def in_repo(self, path: str) -> str:
        """A path from the module's folder, as one from the repository's root."""
        return f"{self.scope}/{path}".lstrip("/")

    def uncommitted(self) -> dict[str, str]:
        """Every uncommitted path, from the repository's root, with a digest of what is there."""
        return gitops.uncommitted(self.repo, self.scope)

    def with_env(self, **values: str) -> Workspace:
        return replace(self, env={**self.env, **values})

    def with_host(self, host: Host) -> Workspace:
        return replace(self, host=host)

    def with_options(self, **values: Any) -> Workspace:
        return replace(self, options=self.options._replace(**values))

    def with_settings(self, settings: Settings | None) -> Workspace:
        """With None, they are read afresh."""
        return replace(self, _loaded=[settings] if settings else [])

    def with_checks(self, names: tuple[str, ...]) -> Workspace:
        return self.with_settings(replace(self.settings, checks=names))

    def module_at(self, folder: Path, *, named: bool = True, run_git: bool = True) -> Workspace:
        """The workspace of another folder, with the same host and options. A `named` folder is a module itself."""
        env = {**self.env, MODULE_ROOT: str(folder)} if named else self.env
        found = Workspace.find(folder, env=env, host=self.host, options=self.options, run_git=run_git)
        if self.is_module and found.root == self.root:
            return replace(found, outer=self.outer, origin=self.origin, _loaded=self._loaded)
        return replace(found, outer=self.outer)

    @contextmanager
    def run(
        self,
        title: str,
        *,
        on_event: OnEvent | None = None,
        decide: Decide | None = None,
        resume: int | None = None,
        lock: bool = True,
        read_settings: bool = True,
    ) -> Iterator[Run]:
        """Hold the module's lock, and record what happens inside as one run, or as more of the run `resume`.

        A run that works in worktrees needs no `lock` here. One that starts no agent need not `read_settings`.
        """
        from busdev_runner.marks import SANDBOX
        from busdev_runner.runs.recording import Record, holding

        host = self.host.sending_to(on_event) if on_event else self.host
        host = replace(host, decide=decide or host.decide)
        with holding(host, self.env, self.repository or self.root, title, lock=lock) as held:
            env = {**held.env, MODULE_ROOT: str(self.root)}
            if self.options.sandbox:
                env[SANDBOX] = self.options.sandbox
            # A git hook may call bus-dev, which then needs the token to join our lock.
            inside = replace(self, host=host, env=env, repository=self.repository and replace(self.repository, env=env))
            if self.outer and self.outer.workspace.root == self.root:
                yield replace(self.outer, workspace=inside)
                return
            # Read under the lock, as the run that we waited for may have put back an edit; and before any agent.
            inside = inside.with_settings(None)
            inside = inside.with_settings(inside.settings) if read_settings else inside
            record = Record.begin(held, host, self.root, self.name, title, resume)
            with record.kept() as results:
                yield Run(inside.with_host(record.host), record.ledger, record.id, held.scratch, results=results)


@dataclass(frozen=True, eq=False)
class Run(Reporter):
    """A run in progress. Its copies, which differ in where they work, share the record and what it has learnt."""

    # Its environment holds the token with which children join the lock, and its host records each event.
    workspace: Workspace
    ledger: Ledger
    id: int
    # Removed when the run ends. It is outside the git directory, which agents may not be able to read.
    scratch: Path
    # While a flow works: whose the uncommitted files are, and the task that it is for.
    claim: Claim | None = None
    task: str | None = None
    # The last of these gives the run its status, unless it ends with an error.
    results: list[StepResult] = field(default_factory=list)
    # The executors whose quota this run has met, the warnings given, and the documents fetched.
    exhausted: set[str] = field(default_factory=set)
    warned: set[str] = field(default_factory=set)
    references: list[Reference] = field(default_factory=list)
    # Once the run's own limit has stopped it: the spend from which that limit was counted.
    budget_stops: list[tuple[float, float, float]] = field(default_factory=list)
    # What runs beside the first agent. A flow calls each, once, before anything but an agent runs.
    waits: list[Callable[[], None]] = field(default_factory=list)

    @property
    def host(self) -> Host:
        return self.workspace.host

    @property
    def folder(self) -> Path:
        return self.ledger.run_folder(self.id)

    @property
    def output_hint(self) -> str:
        """Where to read what an agent wrote."""
        if self.workspace.repository is None:
            return "the steps after `init` are not recorded; -v shows the agent's error output"
        return f"`bus-dev runs show {self.id}` names the agent's full output"

    def agent(self, prompt: str, contract: gitops.Contract) -> StepResult:
        """Let an agent work on `prompt`, and hold it to `contract`."""
        return self.step("agent", prompt=prompt, contract=contract)

    def step(self, name: str, /, **arguments: object) -> StepResult:
        """Carry out a registered step. A failure is a result, not an exception."""
        if (step := load_step(name)) is None:
            raise UsageError(f'there is no step "{name}"', f"the steps are {', '.join(step_names())}")
        result: StepResult = step.result_in(self, name, **arguments)
        self.results.append(result)
        return result

    def at(self, workspace: Workspace) -> Run:
        return replace(self, workspace=workspace)

    def in_flow(self, claim: Claim | None, task: str | None) -> Run:
        """The run as a flow's states see it: whatever is started from its workspace becomes a part of it."""
        inner = replace(self, claim=claim, task=task)
        return inner.at(replace(self.workspace, outer=inner))

    def warn_once(self, text: str, hint: str | None = None) -> None:
        if text not in self.warned:
            self.warned.add(text)
            self.warn(text, hint)


class _HookRunner:
    """Starts the hooks that a workspace's git commands fire."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def stub_folder(self) -> Path | None:
        from busdev_sandbox import is_inside

        # Inside the sandbox they are confined already.
        return None if is_inside() else self._workspace.repo.common_dir / "bus-dev" / "hook-stubs"

    def launch(self, hook: gitops.Hook) -> AbstractContextManager[gitops.HookLaunch]:
        # Loaded by name, as a step is: the module builds on this one.
        module = import_module("busdev_runner.confinement.hooks")
        launch: AbstractContextManager[gitops.HookLaunch] = module.launch_hook(self._workspace, hook)
        return launch


def _module_around(folder: Path, repo: gitops.Repository, env: Mapping[str, str]) -> tuple[Path, str]:
    depth = len(folder.parts) - len(repo.root.parts) if folder != repo.root and folder.is_relative_to(repo.root) else 0
    for place in islice(chain([folder], folder.parents), depth):
        if str(place) == env.get(MODULE_ROOT) or (place / ".bus" / "dev").is_dir():
            return place, place.name
    return repo.root, repo.main_root.name


def _outside(folder: Path) -> UsageError:
    return UsageError(f"{folder} is not in a Git repository", "run `git init` there, or name a repository with -C DIR")
