"""What a step is given: its run, and the machinery that puts an agent to work under a contract."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import busdev_gitops as gitops
import busdev_prompts as prompts
from busdev_cli.errors import Failure, exit_code
from busdev_cli.files import read_text, write_atomic
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services import definitions
from busdev_cli.services.agent import AgentFailed, run_agent
from busdev_cli.services.attempt import Job
from busdev_cli.services.claims import keep_users_files
from busdev_cli.services.contracts import Contract, rule_globs
from busdev_cli.services.enforcement import Violation, enforce, enforce_controls
from busdev_cli.services.uncovered import note_uncovered
from busdev_cli.services.watch import Watch
from busdev_cli.state.run import RunningStep
from busdev_cli.text import listed


@dataclass(frozen=True)
class Setback:
    """A failure that the next steps are told of."""

    step: str
    code: int
    output: str

    def report(self) -> str:
        return prompts.quoted(f"`{self.step}` failed with exit code {self.code}. The end of its output", self.output)


@dataclass(frozen=True)
class StepContext:
    record: RunningStep
    setback: Setback | None = None
    # Closed when the step ends, so what it does after its agent is recorded too.
    stack: ExitStack = field(default_factory=ExitStack)
    watches: list[Watch] = field(default_factory=list)

    @property
    def inv(self) -> Invocation:
        return self.record.run.inv

    @property
    def module(self) -> Module:
        return self.record.run.module

    @property
    def name(self) -> str:
        return self.record.name

    def variables(self) -> dict[str, str]:
        return definitions.variables(self.inv, self.module)

    def prompt(self, name: str, *, reference: bool = True, **material: str | None) -> str:
        """A built-in prompt. With `reference`, a BusDK module's agent gets local copies of its documents."""
        given = {key: text for key, text in material.items() if text}
        pages = self._reference() if reference else None
        return prompts.builtin_prompt(name, self.variables(), reference=pages, material=given)

    def plan_text(self) -> str | None:
        return read_text(self.module.plan_path)

    def ask(self, prompt: str) -> str:
        """The answer of an agent that has no tools."""
        return run_agent(self.record, Job(prompt, text_only=True)).answer

    def watch(self, repo: gitops.Repository, scope: str = "") -> Watch:
        """Record what this step changes in a working tree."""
        for watch in self.watches:
            if watch.repo.root == repo.root:
                return watch
        return self.adopt(Watch.begin(self.record, repo, scope, also=rule_globs(scope)))

    def adopt(self, watch: Watch) -> Watch:
        self.watches.append(watch)
        self.stack.callback(watch.close)
        return watch

    def changes(self) -> list[gitops.Change]:
        """What the step has changed so far."""
        return [change for watch in self.watches for change in watch.look()[1].files]

    def run_agent(self, prompt: str, contract: Contract, elsewhere: Mapping[Path, Contract] | None = None) -> str:
        """Let an agent work, hold it to the contracts of the module and of other working trees, and give its answer."""
        run, module = self.record.run, self.module
        held = [(self.watch(module.repo, module.scope), contract)] if module.repository else []
        for folder, other in (elsewhere or {}).items():
            if repo := gitops.discover(folder, self.inv.env):
                scope = "" if folder == repo.root else folder.relative_to(repo.root).as_posix()
                held.append((self.watch(repo, scope), other))
        copies = run.shared.reference and any(path for _, path in run.shared.reference.pages)
        folders = (*(elsewhere or ()), *([run.scratch] if copies else ()))
        if self.record.builtin:
            allowed = self.record.settings().allowed_dirs()
            prompt += prompts.granted(self.record.has_network, [folder.value for folder in allowed])
        if self.setback:
            prompt = f"{prompt.rstrip()}\n\n{self.setback.report()}"
        plan = read_text(module.plan_path, "utf-8") if contract.keeps_checked_items else None

        def changed() -> list[str]:
            self.touched()
            return [change.path for change in self.changes()]

        try:
            job = Job(prompt, may_commit=contract.commits == "allow", folders=folders)
            outcome = run_agent(self.record, job, changed)
        except BaseException:
            try:
                self.hold_to(held, plan)
            except Exception as lesser:
                if exit_code(lesser) is None:
                    raise
                self.inv.error(lesser)
            raise
        worked = self.hold_to(held, plan)
        if outcome.denied and not worked and module.repository:
            message = f"{self.name}: the agent was denied {listed(outcome.denied)}, and changed nothing"
            raise AgentFailed(message, "check the runtime's own permission settings", "denied")
        self.require(contract)
        return outcome.answer

    def hold_to(self, held: list[tuple[Watch, Contract]], plan: str | None, policy: str | None = None) -> bool:
        """Enforce the contracts, and put back the checked items of `plan`. Tells whether the agent changed anything."""
        self.touched()
        found = [enforce_controls(self.record, watch, policy) for watch, _ in held]
        worked = any(difference.files or difference.moves for _, difference in (watch.look() for watch, _ in held))
        found += [enforce(self.record, watch, contract, policy) for watch, contract in held]
        for watch, _ in held:
            keep_users_files(self.record.run, watch, put_back=policy != "fail")
            note_uncovered(self.record, watch)
        if plan:
            found.append(self._keep_checked_items(plan))
        violations = [violation for violation in found if violation]
        for lesser in violations[1:]:
            self.inv.error(lesser)
        if violations:
            raise violations[0]
        return worked

    def require(self, contract: Contract) -> None:
        if absent := [name for name in contract.must_exist if not (self.module.root / name).is_file()]:
            raise Failure(f"{self.name}: the agent did not write {listed(absent)}", self.record.run.output_hint)

    def write(self, path: Path, text: str) -> None:
        """Change a file after the agent, so that `undo` covers it."""
        write_atomic(path, text)
        self.touched()

    def touched(self) -> None:
        for watch in self.watches:
            watch.touched()

    def _keep_checked_items(self, before: str) -> Violation | None:
        from busdev_tasks import restore_checked

        try:
            text, items = restore_checked(before, read_text(self.module.plan_path, "utf-8") or "")
        except (Failure, OSError) as error:
            why = error.strerror if isinstance(error, OSError) else error
            return Violation(f"{self.name} left a PLAN.md that cannot be read: {why}", "`bus-dev undo` takes it back")
        if items:
            self.write(self.module.plan_path, text)
            self.inv.warn(f"{self.name} dropped checked items from PLAN.md, so they were put back: {listed(items, 5)}")
        return None

    def _reference(self) -> prompts.Reference | None:
        run = self.record.run
        if run.shared.reference is None and prompts.uses_reference(
            self.module.name, definitions.docs_base_url(self.inv)
        ):
            run.shared.reference = prompts.fetch_reference(self.variables(), run.scratch, env=self.inv.env)
            for warning in run.shared.reference.warnings:
                self.inv.warn(warning)
        return run.shared.reference
