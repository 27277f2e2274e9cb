"""What we ship holds together: the bundle, the READMEs' examples and the demo."""

import subprocess
import sys
import tomllib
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


def test_the_bundle_holds_every_member_with_its_type_marker():
    held = settings(ROOT)["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert sorted(ROOT / folder for folder in held) == sorted(
        path.parent for path in ROOT.glob("packages/*/src/*/py.typed")
    )
    assert len(held) == len(PACKAGES)


@pytest.mark.parametrize("page", [*(f"packages/{package.name}/README.md" for package in PACKAGES), "docs/libraries.md"])
def test_a_pages_examples_run(sandbox, page):
    examples = code_blocks(ROOT / page, "python")
    assert any("assert " in example for example in examples)
    for number, example in enumerate(examples):
        python(sandbox, sandbox.folder(f"example-{number}").root, "-c", example)


def test_the_demo_ends_in_a_commit_and_uses_no_agent_that_it_finds(sandbox, agents):
    shown = python(sandbox, sandbox.root, ROOT / "tools/support/demo.py", "--in", "demo")
    assert "scripted stand-in" in shown and "+def farewell(name):" in shown
    project = sandbox.folder("demo/greeter")
    assert (project.subjects(), project.status()) == (["Add a farewell", "Add a greeting"], [])
    assert agents.calls() == []


def test_the_demo_takes_an_idea_to_three_done_tasks(sandbox):
    python(sandbox, sandbox.root, ROOT / "tools/support/demo.py", "--flow", "--in", "demo")
    project = sandbox.folder("demo/greeter")
    assert (statuses(project), worktrees(project), project.status()) == (["done"] * 3, [], [])
