"""`do`, then `accept`, in a project that was never adopted and has uncommitted work in it."""

from harness.changes import REVIEW
from harness.flows import worktrees


def test_a_proven_commit_lands_for_two_agent_calls(project, recipe):
    edited = next(
        name for name in project.git("ls-files").splitlines() if name.lower().startswith(("readme", ".gitignore"))
    )
    project.write({edited: project.read(edited) + "\n# mine\n", "notes.txt": "mine\n"})
    project.git("add", "notes.txt")
    status, mine = project.status(), project.read(edited)
    project.agents.on("implement", write=recipe.good.write, shell=recipe.good.shell)
    project.agents.on("review", say=REVIEW)

    made = project.ok("do", "Add the change", "--json").json
    landed = project.ok("accept", "--json").json

    assert (made["status"], landed["status"], landed["evidence"]) == ("delivered", "landed", "proven")
    assert project.agents.steps() == ["implement", "review"]
    assert {name: project.read(name) for name in recipe.good.write} == recipe.good.write
    assert (project.status(), project.read(edited), worktrees(project)) == (status, mine, [])
