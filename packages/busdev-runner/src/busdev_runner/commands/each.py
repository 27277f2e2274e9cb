"""The same work in many modules: all are checked, then each is run."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import busdev_gitops as gitops
from busdev_runner.errors import Failure
from busdev_runner.host import Host, ignore
from busdev_runner.messages import Failed
from busdev_runner.project.definitions import catalog, variables
from busdev_runner.project.superproject import FIRST, Child
from busdev_runner.result import StepResult
from busdev_runner.text import listed, plural
from busdev_runner.workspace import Workspace
from busdev_tokens import TokenError

if TYPE_CHECKING:
    from busdev_runner.runs.pool import JobResult

InModule = Callable[[Workspace], StepResult]


def check_each(workspace: Workspace, children: Sequence[Child], check: InModule) -> None:
    """Raise unless `check` passes in every module. A fault that many share is reported once."""
    faults: dict[tuple[int, str, str | None], list[str]] = {}
    silent = workspace.with_host(workspace.host.sending_to(ignore))
    for child, open_module in zip(children, _openers(silent, children), strict=True):
        workspace.cancel.check()
        if not (result := silent.result_of(partial(_work_in, open_module, check))).ok:
            faults.setdefault((result.exit_code, result.error, result.hint), []).append(child.name)
    for (_, error, hint), names in faults.items():
        workspace.emit(Failed(error, hint, jobs=(listed(names, 5),)))
    if faults:
        count = sum(map(len, faults.values()))
        message = f"the check failed in {count} of {plural(len(children), 'module')}, so nothing was run"
        raise Failure(message, "fix each in its own folder, or leave it out with --skip", code=next(iter(faults))[0])


def run_each(
    workspace: Workspace,
    children: Sequence[Child],
    work: InModule,
    *,
    tokens: Collection[str],
    workers: int,
    keep_going: bool,
) -> list[JobResult]:
    """`tokens` are those that the work may run. They decide which modules can run side by side."""
    from busdev_runner.runs.pool import Job, run_pool

    def run(number: int, child: Child, host: Host) -> StepResult:
        if workers == 1:
            workspace.note(f"each: {child.name} ({number}/{len(children)})")
        there = workspace.with_host(host)
        return there.result_of(partial(_work_in, partial(there.module_at, child.root), work))

    first = frozenset(child.name for child in children if child.name == FIRST)
    jobs = [
        Job(
            child.name,
            partial(run, number, child),
            after=first - {child.name},
            resources=_written(workspace.module_at(child.root, run_git=False), tokens) if workers > 1 else frozenset(),
        )
        for number, child in enumerate(children, 1)
    ]
    return run_pool(workspace.host, jobs, workers=workers, stops=lambda result: not (keep_going or result.ok))


def _openers(workspace: Workspace, children: Sequence[Child]) -> list[Callable[[], Workspace]]:
    """Git is started for each module only if it may refuse one: that would be half of the check's time."""
    with suppress(gitops.GitError, Failure):
        modules = [workspace.module_at(child.root, run_git=False) for child in children]
        if gitops.surely_accepted([module.repo for module in modules]):
            return [module.required for module in modules]
    return [partial(workspace.module_at, child.root) for child in children]


def _work_in(open_module: Callable[[], Workspace], work: InModule) -> StepResult:
    return work(open_module())


def _written(module: Workspace, words: Collection[str]) -> frozenset[Path]:
    """The working trees that the work writes to: the module's, and with `triage` the docs repository."""
    trees, tokens = {module.repo.root}, catalog(module)
    for word in words:
        try:
            steps = tokens.expand([word]).steps if word.startswith("@") or tokens.defines(word) else ()
        except TokenError:
            continue
        triages = word == "triage" or any(step.name == "triage" for step in steps)
        if triages and (docs := variables(module)["DOCS_REPO_ROOT"]):
            trees.add(Path(docs).resolve())
    return frozenset(trees)
