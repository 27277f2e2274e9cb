"""The main job, from plan to commit."""

import pytest


@pytest.mark.parametrize("runtime", ["claude", "codex", "gemini", "cursor"])
def test_cycle_ends_in_a_commit(repo, agents, runtime):
    agents.install(runtime)
    agents.on("work", write={"src/greet.py": "print('hi')\n", "PLAN.md": "- [x] Add a greeting\n"})
    agents.on("e2e", write={"tests/e2e.sh": "python3 src/greet.py\n"})

    result = repo.ok("cycle")

    assert agents.steps() == ["spec", "plan", "work", "e2e", "stage", "commit"]
    assert repo.subjects() == ["Add a greeting", "Start the project"]
    assert repo.git("show", "--name-only", "--format=").split() == [
        "AGENTS.md",
        "PLAN.md",
        "src/greet.py",
        "tests/e2e.sh",
    ]
    assert repo.status() == []
    assert f"plan: agent {runtime}, model auto" in result.err
    assert "run 1 done" in result.err
    assert "4 files changed" in result.err
