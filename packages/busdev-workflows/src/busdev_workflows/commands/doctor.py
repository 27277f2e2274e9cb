"""Looks for whatever would stop a run, and goes on past each fault. It starts no agent session."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import busdev_agentbridge as bridge
from busdev_gitops import Repository
from busdev_prompts import FLOW_PROMPTS, render
from busdev_runner import Cancelled, Workspace, did_you_mean, exit_code, one_line, plural
from busdev_runner.agents import missing, named_executor, select
from busdev_runner.confinement import confines, refuse_obstacles, runtime_needs, sandbox_mode, sandbox_problem
from busdev_runner.ledger import Ledger
from busdev_runner.project import NAMES, StepSettings, catalog, variables
from busdev_runner.settings import (
    FILE,
    NAMESPACE,
    PIPELINE,
    SELECTORS,
    Settings,
    below,
    checked,
    form_of,
    preferences_path,
    read_preferences,
)
from busdev_tokens import Catalog, Step as Token
from busdev_workflows.commands.doctor_checks import check_findings
from busdev_workflows.commands.doctor_verdict import verdict
from busdev_workflows.flows.library import flow_files, flow_problems

_OLDEST_GIT = (2, 34)


class Finding(NamedTuple):
    status: Literal["ok", "absent", "warning", "failed"]
    subject: str
    detail: str
    remedy: str | None = None


class _Exam:
    def __init__(self) -> None:
        self.findings: list[Finding] = []

    def attempt(self, subject: str, check: Callable[[], object]) -> bool:
        """Tell whether `check` passes. Its error is a finding, unless an earlier check met the same one."""
        try:
            check()
        except Exception as error:
            if isinstance(error, Cancelled) or exit_code(error) is None:
                raise
            if all(finding.detail != str(error) for finding in self.findings):
                self.findings.append(Finding("failed", subject, str(error), getattr(error, "hint", None)))
            return False
        return True

    def add(self, subject: str, findings: Iterator[Finding]) -> bool:
        return self.attempt(subject, lambda: self.findings.extend(findings))


def examine(workspace: Workspace) -> list[Finding]:
    """`workspace` may have been found without git, which is the first thing that can fail."""
    exam = _Exam()
    if not exam.add("git", _git(workspace)):
        workspace = replace(workspace, repository=None, is_module=False)
    exam.add("runtimes", _runtimes(workspace))
    # With unreadable preferences, the rest is examined as if there were none.
    if not exam.add("preferences", _preferences(workspace, exam)):
        workspace = workspace.with_env(BUS_PREFERENCES_PATH="/dev/null")
    settings = StepSettings(workspace, None, builtin=False)
    for name in NAMES:
        exam.attempt("settings", partial(settings.get, name))
    if not exam.attempt(FILE, lambda: workspace.settings):
        workspace = workspace.with_settings(Settings())
    elif workspace.is_module:
        exam.add(FILE, _project(workspace, exam))
    exam.add("agent", _agent(workspace, settings, exam))
    if workspace.is_module:
        exam.attempt("records", Ledger.of(workspace.repo).examine)
    exam.add("sandbox", _sandbox(workspace))
    if workspace.is_module:
        exam.add("checks", (Finding(*line) for line in check_findings(workspace)))
    exam.add("definitions", _definitions(workspace, exam))
    if workspace.is_module and (workspace.root / ".bus" / "dev" / "flows").is_dir():
        exam.add("flows", _flows(workspace))
    return [*exam.findings, Finding(*verdict((finding.status, finding.subject) for finding in exam.findings))]


def _git(workspace: Workspace) -> Iterator[Finding]:
    version = (
        Repository(workspace.cwd, workspace.cwd, workspace.cwd, workspace.env, "off").line("--version")
        or "git of an unknown version"
    )
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        yield Finding("failed", "git", f"{version} is too old", "install Git 2.34 or later")
    else:
        yield Finding("ok", "git", version)
    workspace = workspace.module_at(workspace.cwd, named=False)
    if not workspace.is_module:
        yield Finding(
            "warning", "module", f"{workspace.cwd} is not in a Git repository", "run `git init`, or use -C DIR"
        )
        return
    yield Finding("ok", "module", f"{workspace.name} at {workspace.root}")
    if not workspace.repo.has_identity():
        remedy = "run `git config --global user.name NAME` and `git config --global user.email ADDRESS`"
        yield Finding("warning", "git", "git does not know who you are, so `commit` will fail", remedy)
    if workspace.repo.head() is None:
        yield Finding("warning", "module", "it has no commit for a change to start from", "make a first commit")


def _runtimes(workspace: Workspace) -> Iterator[Finding]:
    def look(name: str) -> Finding:
        try:
            path, tried = bridge.find_runtime(name, workspace.env), bridge.tried_version(name)
        except bridge.AgentError as error:
            return Finding("warning", name, str(error), error.hint)
        if path is None:
            return Finding("absent", name, f"not on PATH; see {bridge.install_page(name)}")
        if not (version := bridge.runtime_version(name, workspace.env)):
            return Finding("warning", name, f"{path} does not give its version", f"see what `{path} --version` says")
        if tried and _numbers(version) < _numbers(tried):
            detail = f"{version} at {path} is older than {tried}, which bus-dev was tried with"
            return Finding("warning", name, detail, f"upgrade it: see {bridge.install_page(name)}")
        return Finding("ok", name, f"{version} at {path}")

    # A variant has its runtime's program, and `acp` has none.
    with ThreadPoolExecutor() as pool:
        yield from pool.map(look, (name for name in bridge.runtime_names() if ":" not in name and name != "acp"))


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def _preferences(workspace: Workspace, exam: _Exam) -> Iterator[Finding]:
    ours = below(read_preferences(workspace.env), NAMESPACE)
    yield Finding("ok", "preferences", f"{plural(len(ours), 'key')} in {preferences_path(workspace.env) or 'no file'}")
    for name, value in ours.items():
        key = NAMESPACE + name
        if form := form_of(key):
            if value not in (None, ""):
                exam.attempt("preferences", partial(checked, form, value, key))
        elif not key.startswith(PIPELINE):
            yield Finding("warning", "preferences", f"{key} is not a setting", f"`bus-dev unset {key}` removes it")


def _project(workspace: Workspace, exam: _Exam) -> Iterator[Finding]:
    tokens, project = catalog(workspace), workspace.settings
    scripts = {"checks": project.checks or (), "notify": [project.notify], "worktree.setup": [project.worktree.setup]}
    scripts["publish"] = [project.publish]
    scripts["executors"] = [executor.script for executor in project.executors]
    for key, names in scripts.items():
        for name in filter(None, names):
            exam.attempt(f"{FILE}: {key}", partial(tokens.script, name))
    for name in sorted(missing(workspace, project.executors)):
        remedy = f"install or enable its runtime, or take it out of {FILE}"
        yield Finding("warning", f"{FILE}: executors", f"{name} is not installed, or is disabled", remedy)
    types = {entry.name.removeprefix("@"): entry.type for entry in tokens.entries().entries}
    steps = [*(name for name in types if types[name] != "pipeline"), *FLOW_PROMPTS, "sdlc"]
    for name in (name for name in project.allow_network if name.removeprefix("@") not in steps):
        detail = f"{name} is {'a pipeline' if name in types else 'not defined'}, and only steps can be allowed"
        yield Finding("warning", f"{FILE}: allow_network", detail, did_you_mean(name, steps, "name a step"))


def _agent(workspace: Workspace, settings: StepSettings, exam: _Exam) -> Iterator[Finding]:
    for choice in settings.every_agent():
        # Our own keys were examined with the preferences.
        if choice.value not in SELECTORS and not choice.source.startswith(NAMESPACE):
            exam.attempt("agent", partial(named_executor, workspace.settings, choice))
    executor, selection = select(workspace, settings)
    yield from (Finding("warning", "agent", warning, "enable it, or choose another") for warning in selection.warnings)
    yield Finding("ok", "agent", f"{executor.name} ({selection.source})")
    needs = runtime_needs(workspace, executor.runtime, workspace.env)
    for login in needs.found_logins:
        yield Finding("warning" if login.remedy else "ok", "login", one_line(login.kind, 300), login.remedy)
    if not needs.found_logins:
        yield Finding("absent", "login", f"the {executor.runtime} runtime does not say how it is logged in")
    if confines(workspace):
        exam.attempt("agent", partial(refuse_obstacles, executor.runtime, needs))


def _sandbox(workspace: Workspace) -> Iterator[Finding]:
    source, mode = sandbox_mode(workspace)
    if mode == "off":
        yield Finding("absent", "sandbox", f"it is off ({source})", "`--sandbox auto` turns it on for one command")
    elif (problem := sandbox_problem(workspace)) is None:
        yield Finding("ok", "sandbox", f"agents and checks are confined ({mode}, {source})")
    elif mode == "require":
        yield Finding("failed", "sandbox", f"{source} requires it, but {problem}", problem.hint)
    else:
        yield Finding("warning", "sandbox", f"agents cannot be confined: {problem}", problem.hint)


def _definitions(workspace: Workspace, exam: _Exam) -> Iterator[Finding]:
    tokens = catalog(workspace)
    listing = tokens.entries()
    # Outside a repository a preference pipeline may well name actions that only repositories have.
    yield from (
        Finding("failed" if workspace.is_module else "warning", "definitions", str(w), w.hint) for w in listing.warnings
    )
    yield from (Finding("warning", "definitions", str(note), note.hint) for note in listing.notes)
    usable = 0
    for entry in listing.entries:
        if workspace.is_module and entry.type == "action prompt":
            usable += exam.attempt("definitions", partial(_render, workspace, tokens, entry.name, entry.source))
        else:
            usable += entry.source != "builtin"
    yield Finding("ok", "definitions", f"{usable} of your own can run")


def _render(workspace: Workspace, tokens: Catalog, name: str, source: str) -> None:
    render(tokens.read_prompt(Token(name, "prompt")), variables(workspace), source=source)


def _flows(workspace: Workspace) -> Iterator[Finding]:
    for name, result in flow_problems(workspace, flow_files(workspace)).items():
        if not result.ok:
            yield Finding("failed", "flows", result.error, f"`bus-dev flow validate {name}` says more")
