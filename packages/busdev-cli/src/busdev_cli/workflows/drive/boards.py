"""The two kinds of project that the driver advances: one with our task files, and one that sdlc manages."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import busdev_gitops as gitops
import busdev_tasks as tasks
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.services.checks import NO_CHECKS, check_names, run_check
from busdev_cli.services.tasks import open_store
from busdev_cli.settings.project import Project
from busdev_cli.settings.step import StepSettings
from busdev_cli.streams import Tail


@dataclass(frozen=True)
class Work:
    """What a decision comes to: a flow with its variables, a task, or a slash command."""

    title: str
    # What a failure counts against.
    subjects: tuple[str, ...]
    flow: str = ""
    values: tuple[tuple[str, str], ...] = ()
    command: str | None = None

    @property
    def needs_agent(self) -> bool:
        return self.flow != "move"


class Site(Protocol):
    lock_path: Path
    # The only runtime that can do its work, if it must be one.
    runtime: str | None

    def digests(self) -> dict[str, str]: ...
    def board(self, holds: dict[str, str]) -> tasks.Board: ...
    def failed_checks(self) -> list[str]: ...
    def work(self, decision: tasks.Decision, board: tasks.Board) -> Work: ...


def site_of(inv: Invocation, module: Module, project: Project) -> Site:
    return Sdlc(inv, module) if (module.root / ".sdlc" / "features").is_dir() else Own(inv, module, project)


def directive_work(project: tasks.Project, feature: tasks.Entry) -> Work | None:
    """The work of a feature's directive, if it has one."""
    step = tasks.next_step(project, feature)
    title = f"{feature.id}: {step.directive}"
    if step.action == "task":
        return Work(title, (step.target,), "task")
    if step.action == "review":
        return Work(title, (feature.id,), "assess", (("feature", feature.id), ("kind", step.target)))
    return move_work(title, [feature.id], step.target) if step.action else None


def move_work(title: str, features: list[str], status: str) -> Work:
    return Work(title, tuple(features), "move", (("features", ",".join(features)), ("status", status)))


class Own:
    runtime: str | None = None

    def __init__(self, inv: Invocation, module: Module, settings: Project) -> None:
        self._inv, self._module, self._settings = inv, module, settings
        self._store = open_store(inv, module, settings)
        self._project = self._store.project()
        self.lock_path = module.root / ".bus" / ".dev-driver.lock"

    def digests(self) -> dict[str, str]:
        entries = (*self._project.entries("task"), *self._project.entries("feature"))
        return {entry.id: entry.digest for entry in entries if entry.is_open}

    def board(self, holds: dict[str, str]) -> tasks.Board:
        module, project = self._module, self._project
        dirty = {path.removeprefix(f"{module.scope}/") for path in gitops.status(module.repo, module.scope).dirty}
        # A person's flow holds a task or a feature by whatever name they typed.
        kinds: tuple[tasks.Kind, ...] = ("task", "feature")
        by_id = {file.id: why for name, why in holds.items() for kind in kinds for file in project.matches(kind, name)}
        return tasks.read_board(project, holds=by_id, uncommitted=dirty)

    def failed_checks(self) -> list[str]:
        if not (names := check_names(self._module, self._settings)):
            self._inv.warn(*NO_CHECKS)
        results = {name: run_check(self._inv, self._module, name) for name in names}
        for result in (result for result in results.values() if result.problem):
            self._inv.note(f"a check failed:\n{result.report()}")
        return [name for name, result in results.items() if result.problem]

    def work(self, decision: tasks.Decision, board: tasks.Board) -> Work:
        if decision.card:
            work = directive_work(self._project, self._project.find("feature", decision.card.id))
            assert work is not None
            return work
        return move_work(f"start a wave of {decision.milestone}", list(board.waves[str(decision.milestone)]), "active")


class Sdlc:
    runtime: str | None = "claude"

    def __init__(self, inv: Invocation, module: Module) -> None:
        self._inv, self._module = inv, module
        self.lock_path = module.root / ".sdlc" / ".dev-driver.lock"

    def digests(self) -> dict[str, str]:
        """By `features/SLUG` or `milestones/SLUG`."""
        top = self._module.root / ".sdlc"
        found = (*top.glob("features/*/manifest.yaml"), *top.glob("milestones/*/manifest.yaml"))
        return {
            path.parent.relative_to(top).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in found
        }

    def board(self, holds: dict[str, str]) -> tasks.Board:
        board = tasks.read_sdlc_board(self._module.root)
        cards = [replace(card, skipped=card.skipped or holds.get(f"features/{card.slug}")) for card in board.cards]
        parked = {slug: why for slug in board.waves if (why := holds.get(f"milestones/{slug}"))}
        cards += [tasks.Card(slug, slug, "ready", skipped=why) for slug, why in parked.items()]
        return tasks.Board(cards, {slug: ids for slug, ids in board.waves.items() if slug not in parked})

    def failed_checks(self) -> list[str]:
        if not (checks := tasks.read_sdlc_checks(self._module.root)):
            self._inv.warn("no checks are set up", "list them in .sdlc/tools/quality-check/config.yaml")
        return [name for name, line in checks if not self._passes(name, line)]

    def _passes(self, name: str, line: str) -> bool:
        from busdev_agentbridge import supervise

        inv, output = self._inv, Tail()

        def keep(data: bytes) -> None:
            output.add(data.decode(errors="replace"))

        timeout = StepSettings(inv, self._module, None, builtin=False).timeout()
        result = supervise(
            ["/bin/sh", "-c", line],
            cwd=self._module.root,
            env=inv.env,
            stdout=keep,
            stderr=keep,
            timeout=timeout,
            cancelled=inv.cancel,
            end_leftovers=True,
        )
        inv.cancel.check()
        if result.code or result.timed_out:
            problem = "timed out" if result.timed_out else f"exit {result.code}"
            inv.note(f"the check {name} failed ({problem}):\n{output.text.rstrip()}")
        return not (result.code or result.timed_out)

    def work(self, decision: tasks.Decision, board: tasks.Board) -> Work:
        if card := decision.card:
            return Work(str(card.directive), (f"features/{card.slug}",), command=card.directive)
        command = f"/sdlc-run-wave {decision.milestone}"
        return Work(command, (f"milestones/{decision.milestone}",), command=command)
