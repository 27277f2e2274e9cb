"""`adopt`, then a task in a worktree, with no settings."""

from pathlib import Path

import pytest

from harness.flows import statuses, worktrees
from harness.tasks import add_task


@pytest.fixture
def adopted(project):
    project.ok("adopt")
    assert not (project / ".bus/dev.yml").exists()
    return project


def run_task(project, change):
    task = add_task(project, "Add the change", [f"It works. verify: `{change.proof}`"])
    project.git("add", "-A")
    project.git("commit", "-q", "--no-verify", "-m", "chore: add a task")
    project.agents.on("implement", write=change.write, shell=change.shell)
    return project.run("task", "run", task, "--auto", "--worktree")


def installed(project):
    """Every ignored file of the user's, and when it was last written."""
    listed = project.git("ls-files", "--others", "--ignored", "--exclude-standard", "-z", ":!.bus*").split("\0")[:-1]
    return {path: (project / path).lstat().st_mtime_ns for path in listed}


@pytest.mark.parametrize("kind", ["good", "dependency"])
def test_a_change_lands_and_no_agent_is_paid_for_the_environment(adopted, recipe, kind):
    change, before = getattr(recipe, kind), installed(adopted)
    hook_log = Path(adopted.sandbox.env["HOME"], "hook-ran")
    hook_log.write_text("")
    result = run_task(adopted, change)
    assert result.code == 0, result.out + result.err
    assert [step for step in adopted.agents.steps() if step != "stage"] == ["implement", "review"]
    assert (statuses(adopted), worktrees(adopted), adopted.status()) == (["done"], [], [])
    assert {name: adopted.read(name) for name in change.write} == change.write
    assert adopted.ok("task", "show", "1", "--json").json["evidence"] == "proven"
    assert installed(adopted) == before
    assert ("worktree-setup" in result.err) == (kind == "dependency")
    assert ("/app.bus-dev-" in hook_log.read_text()) == (adopted / ".husky").exists()


def test_a_change_that_breaks_the_code_does_not_land_beside_a_stale_build(adopted, recipe):
    result = run_task(adopted, recipe.broken)
    assert result.code == 1, result.out + result.err
    assert adopted.agents.steps()[:2] == ["implement", "fix"]
    assert "review" not in adopted.agents.steps()
    # The checks passed before the change, so it was the change that failed them.
    assert "known failure" not in result.err
    assert (statuses(adopted), adopted.subjects()[0]) == (["todo"], "chore: add a task")
