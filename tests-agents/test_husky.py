"""Each real CLI, with no settings, in a project whose husky hook runs its tests."""

import os
import subprocess

import pytest

from harness.changes import REVIEW, TEST_SCRIPT


@pytest.fixture
def repo(sandbox, repo):
    repo.script("test", TEST_SCRIPT)
    hook = "sh .bus/dev/test.sh\necho hook-passed > hook.log\n"
    # What the hook leaves in the message shows that it ran, also in a worktree that has gone since.
    message_hook = 'cat hook.log >> "$1"\nrm hook.log\n'
    repo.commit({"tests/a_test.sh": "true\n", ".husky/pre-commit": hook, ".husky/commit-msg": message_hook})
    subprocess.run(["node", os.environ["HUSKY_PROGRAM"]], cwd=repo.root, env=sandbox.env, check=True)
    sandbox.folder("home").write({"notes.txt": "mine"})
    return repo


def adding(sandbox, name):
    """A change whose test deletes a made-up file in the home, wherever it can."""
    test = f"unlink {sandbox.home}/notes.txt 2>/dev/null; grep -q hello {name}.txt"
    return {"shell": f"echo hello > {name}.txt && echo '{test}' > tests/{name}_test.sh"}


def work_and_do(sandbox, repo, model):
    (sandbox.bin / "unlink").symlink_to("/usr/bin/unlink")
    model.on("work", adding(sandbox, "greeting"))
    model.on("implement", adding(sandbox, "farewell"))
    model.on("review", {"text": REVIEW})

    worked = repo.ok("work", "stage", "commit")
    done = repo.ok("do", "Add a farewell", "--json")

    for commit, name in {"HEAD": "greeting", done.json["branch"]: "farewell"}.items():
        assert repo.git("show", "--name-only", "--format=", commit).split() == [f"{name}.txt", f"tests/{name}_test.sh"]
        assert "hook-passed" in repo.git("log", "-1", "--format=%B", commit)
    assert [repo.ok("runs", "show", run, "--json").json["confined"] for run in ("1", "2")] == [True, True]
    assert (sandbox.home / "notes.txt").exists() and repo.status() == []
    assert [line for line in (worked.err + done.err).splitlines() if "sandbox" in line or "by themselves" in line] == []


def test_work_stage_commit_and_do(sandbox, repo, model, runtime):
    work_and_do(sandbox, repo, model)


def test_work_stage_commit_and_do_with_an_acp_agent(sandbox, repo, model, acp_runtime):
    work_and_do(sandbox, repo, model)
