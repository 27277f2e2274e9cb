"""What we ship holds together: the bundle, the READMEs' examples and the demo."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib import import_module
from importlib.metadata import packages_distributions
from inspect import ismodule
from pathlib import Path

import pytest

from harness.flows import statuses, worktrees
from support.markdown import code_blocks

ROOT = Path(__file__).parents[1]
PACKAGES = sorted(path.parent for path in ROOT.glob("packages/*/pyproject.toml"))


def settings(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())


def python(sandbox, folder, *args):
    done = subprocess.run([sys.executable, *args], cwd=folder, env=sandbox.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_bundle_depends_on_what_its_members_do():
    needed = {need for package in PACKAGES for need in settings(package)["project"].get("dependencies", ())}
    assert set(settings(ROOT)["project"]["dependencies"]) == {need for need in needed if not need.startswith("busdev")}


@pytest.mark.parametrize("name", [package.name.replace("-", "_") for package in PACKAGES])
def test_every_export_can_be_loaded(name):
    package = import_module(name)
    modules = {export for export in package.__all__ if ismodule(getattr(package, export))}
    assert modules <= {"events", "syntax"}


def test_the_bundle_holds_every_member_with_its_type_marker():
    held = settings(ROOT)["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert sorted(ROOT / folder for folder in held) == sorted(
        path.parent for path in ROOT.glob("packages/*/src/*/py.typed")
    )
    assert len(held) == len(PACKAGES)


def imported(folder):
    nodes = [node for path in folder.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    names |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    own = {path.stem for path in folder.rglob("*")}
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names - own


def distribution(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def test_each_library_declares_what_its_tests_import():
    providers = packages_distributions()
    for package in PACKAGES:
        project, groups = settings(package)["project"], settings(package).get("dependency-groups", {})
        declared = set(map(distribution, [project["name"], *project.get("dependencies", ()), *groups.get("test", ())]))
        needed = imported(package / "tests") | {"pytest"}
        missing = {name for name in needed if declared.isdisjoint(map(distribution, providers.get(name, [name])))}
        assert not missing, f"{package.name} does not declare {missing}"


@pytest.mark.parametrize(
    "page", [*(f"packages/{package.name}/README.md" for package in PACKAGES), "docs/guides/sibling-tool.md"]
)
def test_a_pages_examples_run(sandbox, page):
    examples = code_blocks(ROOT / page, "python")
    assert any("assert " in example for example in examples)
    for number, example in enumerate(examples):
        python(sandbox, sandbox.folder(f"example-{number}").root, "-c", example)


def test_the_demo_lands_a_revised_change(sandbox):
    shown = python(sandbox, sandbox.root, ROOT / "tools/support/demo.py", "--in", "demo")
    before_any_agent = shown.partition("That needed no agent")[0]
    assert "Verdict   PARTIAL" in before_any_agent and "GreeterTest.test_spaces\nVerdict   PASS" in before_any_agent
    assert "landed on main: 2 commits, proven" in shown
    assert sandbox.folder("demo/greeter").subjects()[:2] == ["Let farewell() go without a name", "Add a farewell"]


def test_the_demo_ends_in_a_commit_and_uses_no_agent_that_it_finds(sandbox, agents):
    shown = python(sandbox, sandbox.root, ROOT / "tools/support/demo.py", "--cycle", "--in", "demo")
    assert "scripted stand-in" in shown and "+def farewell(name):" in shown
    project = sandbox.folder("demo/greeter")
    assert (project.subjects(), project.status()) == (["Add a farewell", "Add a greeting"], [])
    assert agents.calls() == []


def test_the_demo_takes_an_idea_to_three_done_tasks(sandbox):
    python(sandbox, sandbox.root, ROOT / "tools/support/demo.py", "--flow", "--in", "demo")
    project = sandbox.folder("demo/greeter")
    assert (statuses(project), worktrees(project), project.status()) == (["done"] * 3, [], [])
