"""The prompt of an agent state. It holds all that an agent needs who starts fresh."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

import busdev_flow as engine
import busdev_gitops as gitops
import busdev_prompts as prompts
import busdev_tasks as tasks
from busdev_runner import StepContext, UsageError, Workspace, did_you_mean, frozen, read_text
from busdev_runner.agents import builtin_prompt
from busdev_runner.evidence import weigh_change, weigh_task
from busdev_runner.project import catalog, outside_verdict, script_actions, variables
from busdev_runner.tasks import open_store
from busdev_workflows.flows.states.run_facts import known_failures, run_facts
from busdev_workflows.tasks.issue_text import as_request

# The kind of fact that holds what a run is told of the attempts that failed before it.
BRIEFING = "briefing"
_STEP_PROMPTS = ("plan", "spec", "work", "e2e")
_SETUP = (
    "Makefile *.mk pyproject.toml setup.py setup.cfg tox.ini noxfile.py pytest.ini conftest.py mypy.ini *ruff.toml "
    "package.json tsconfig*.json *.config.* .eslintrc* biome.json Cargo.toml build.rs go.mod .golangci.* pom.xml "
    "*.gradle* CMakeLists.txt .pre-commit-config.yaml .gitignore .gitattributes .gitlab-ci.yml .github/workflows/*"
)


def is_builtin(workspace: Workspace, name: str) -> bool:
    """A prompt action wins over a built-in prompt of its name, unless that is written `@name`."""
    return name.startswith("@") or not (workspace.root / ".bus" / "dev" / f"{name}.txt").exists()


def check_prompt(workspace: Workspace, name: str, variables: Collection[str]) -> None:
    """Raise unless `name` is a prompt that these variables can fill."""
    known = [*prompts.FLOW_PROMPTS, *_STEP_PROMPTS]
    if not is_builtin(workspace, name):
        _action(workspace, name, dict.fromkeys([*variables, *_MATERIAL], ""))
    elif name.removeprefix("@") not in known:
        hint = did_you_mean(name, known, f"write it as .bus/dev/{name}.txt")
        raise UsageError(f'"{name}" is neither a built-in prompt nor a prompt action', hint)


def prompt_for(step: StepContext, name: str, values: Mapping[str, str], handoff: str, *, is_checked: bool) -> str:
    material = _Material(step, values, handoff)
    if not step.builtin:
        return _action(step.workspace, name, values, material)
    if step.name in _STEP_PROMPTS:
        return builtin_prompt(
            step,
            step.name,
            PLAN=read_text(step.workspace.plan_path),
            AGENTS_EXISTS="yes" * step.workspace.agents_path.exists(),
        )
    facts = run_facts(step, values, is_checked=is_checked)
    with gitops.cached_listings(step.workspace.repo):
        return prompts.flow_prompt(step.name, variables(step.workspace) | facts, material.get)


def schema_for(step: StepContext, state: engine.State) -> dict[str, Any] | None:
    """The JSON Schema of the state's answer, if that has to be JSON."""
    if not (fields := [save.field for save in state.save if save.field]):
        return None
    own = prompts.answer_schema(step.name, _Material(step, {}, "").get) if step.builtin else None
    if own and own["properties"].keys() >= set(fields):
        return own
    return {"type": "object", "properties": {name: {} for name in fields}}


def _action(workspace: Workspace, name: str, values: Mapping[str, str], material: _Material | None = None) -> str:
    tokens = catalog(workspace)
    template = tokens.read_prompt(tokens.expand([name]).steps[0])
    wanted = prompts.placeholders(template) & _MATERIAL.keys() - values.keys()
    extra = {key: material.get(key) for key in wanted} if material else {}
    return prompts.render(template, {**values, **extra}, source=f".bus/dev/{name}.txt")


@dataclass(frozen=True)
class _Material:
    """Found from the flow's variables `task`, `feature`, `tasks`, `goal` and `idea`, and only if a prompt asks."""

    step: StepContext
    values: Mapping[str, str]
    said: str

    def get(self, key: str) -> str:
        return _MATERIAL[key](self)

    @property
    def store(self) -> tasks.Store:
        return open_store(self.step.workspace)

    def text_of(self, kind: tasks.Kind, reference: str | None) -> str:
        return self.store.read(self.store.project().find(kind, reference)).text if reference else ""

    def feature_id(self) -> str | None:
        project, task = self.store.project(), self.values.get("task")
        named = self.values.get("feature") or (project.find("task", task).parent if task else "")
        return named if named and project.matches("feature", named) else None

    def handoff(self) -> str:
        project, feature = self.store.project(), self.feature_id()
        siblings = project.tasks_of(project.find("feature", feature)) if feature else []
        lines = [f"Task {task.id} is {task.status}: {task.name}" for task in siblings[-20:]]
        # A built-in prompt has a place of its own for them.
        if not self.step.builtin and (failing := known_failures(self.step, self.values.get("start"))):
            lines += ["\nThese failed before your work. Leave them, unless the work is about them:", failing]
        if self.step.name == "implement" and (earlier := self.step.run.ledger.fact(BRIEFING, str(self.step.run.id))):
            lines.append(f"\n{earlier}")
        if self.said:
            lines.append(f"\n{self.values.get('said_by', 'The last agent reported')}:\n{self.said}")
        return "\n".join(lines).strip()

    def _since(self) -> tuple[gitops.Repository, str | None, list[str]]:
        workspace, task = self.step.workspace, self.values.get("task")
        fields = self.store.read(self.store.project().find("task", task)).fields if task else {}
        base = workspace.repo.commit_id(str(fields.get("base_commit") or self.values.get("start") or "HEAD"))
        # A reviewer would take the user's own files for strays, and one may be a secret.
        run = self.step.run
        foreign = [f":(literal){path}" for path in claim.foreign] if (claim := run.claim) else []
        return workspace.repo, base or workspace.repo.head(), [*outside_verdict(workspace), *foreign]

    def change(self) -> str:
        repo, base, exclude = self._since()
        return gitops.describe_since(repo, base, 60_000, exclude, self.step.workspace.scope)

    def setup_changes(self) -> str:
        workspace = self.step.workspace
        repo, base, exclude = self._since()
        now = gitops.CommitFiles(repo, frozen(repo), workspace.scope)
        changed = now.differences(gitops.CommitFiles(repo, base, workspace.scope)) if base else sorted(now)
        setup = gitops.matching(map(workspace.in_repo, changed), [f":(glob)**/{name}" for name in _SETUP.split()])
        return "\n".join(sorted(set(setup).difference(gitops.matching(setup, exclude))))

    def evidence(self) -> str:
        workspace, task = self.step.workspace, self.values.get("task")
        if task:
            return weigh_task(self.store, workspace, self.store.read(self.store.project().find("task", task))).report()
        start = self.values.get("start") or workspace.repo.head() or ""
        return weigh_change(workspace, start, tags=self.values.get("tags", "").replace(",", " ").split()).report()

    def scripts(self) -> str:
        return "\n".join(f"{name}: {file}" for name, file in script_actions(self.step.workspace).items())

    def finished(self) -> str:
        found = [self.store.project().find("task", task) for task in self.values.get("tasks", "").split()]
        return "\n".join(f"{task.id} {task.name} ({task.path})" for task in found)


_MATERIAL: dict[str, Callable[[_Material], str]] = {
    "GOAL": lambda m: as_request(m.values.get("goal") or m.values.get("idea", "")),
    "KIND": lambda m: m.values.get("kind", "review"),
    "TASK": lambda m: m.text_of("task", m.values.get("task")),
    "FEATURE": lambda m: m.text_of("feature", m.feature_id()),
    "HANDOFF": _Material.handoff,
    "CHANGE": _Material.change,
    "SETUP_CHANGES": _Material.setup_changes,
    "EVIDENCE": _Material.evidence,
    "SCRIPTS": _Material.scripts,
    "FINISHED": _Material.finished,
    "SCHEMA": lambda _: json.dumps(tasks.batch_schema()),
    "TODAY": lambda m: m.step.now().date().isoformat(),
}
