"""`do` in the sandbox, then `accept`, in a project that has no settings and has uncommitted work in it."""

import pytest

from harness.changes import REVIEW
from harness.confining import allow_confining
from harness.flows import worktrees


@pytest.mark.parametrize("kind", ["good", "dependency"])
def test_a_proven_commit_lands_for_two_confined_agent_calls(sandbox, project, recipe, kind):
    allow_confining(sandbox)
    edited = next(
        name for name in project.git("ls-files").splitlines() if name.lower().startswith(("readme", ".gitignore"))
    )
    project.write({edited: project.read(edited) + "\n# mine\n", "notes.txt": "mine\n"})
    project.git("add", "notes.txt")
    status, mine, change = project.status(), project.read(edited), getattr(recipe, kind)
    project.agents.on("implement", write=change.write, shell=change.shell)
    project.agents.on("review", say=REVIEW)

    result = project.ok("do", "Add the change", "--json")
    made, landed = result.json, project.ok("accept", "--json").json

    assert (made["status"], landed["status"], landed["evidence"]) == ("delivered", "landed", "proven"), result.err
    assert project.ok("runs", "show", str(made["run"]), "--json").json["confined"] is True
    assert project.agents.steps() == ["implement", "review"], result.err
    assert "the sandbox did not let" not in result.err
    assert {name: project.read(name) for name in change.write} == change.write
    assert (project.status(), project.read(edited), worktrees(project)) == (status, mine, [])
