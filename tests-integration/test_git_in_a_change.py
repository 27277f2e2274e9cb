"""A change meets hooks that refuse or fail, Git settings, and an agent that uses Git itself."""

import pytest

from harness.changes import branches, feature, ready
from harness.confining import allow_confining
from harness.flows import add_tasks, prepare, statuses

DO = ("do", "Add a greeting", "--accept")
FLOWS = {
    "do": DO,
    "basic": ("flow", "run", "basic", "--var", "goal=Greet", "--auto"),
    "task": ("task", "run", "1", "--auto"),
}
NEEDS_LICENCE = "test -f src/LICENCE || { echo 'the licence is missing'; exit 1; }"


@pytest.fixture
def repo(sandbox):
    return ready(sandbox.repo())


def project_for(sandbox, flow):
    if flow != "task":
        return ready(sandbox.repo())
    repo = prepare(sandbox.repo())
    add_tasks(repo, "one")
    return repo


def all_branches(repo):
    return repo.git("branch", "--format=%(refname:short)").split()


@pytest.mark.parametrize("flow", FLOWS)
def test_a_hooks_refusal_is_fixed(sandbox, agents, flow):
    repo = project_for(sandbox, flow)
    repo.hook("pre-commit", NEEDS_LICENCE)
    agents.on("fix", write={"src/LICENCE": "MIT\n"})

    repo.ok(*FLOWS[flow])

    [fix] = agents.calls("fix")
    assert "the licence is missing" in fix.prompt
    assert repo.git("show", "HEAD:src/LICENCE").strip() == "MIT"
    assert repo.status() == []
    if flow == "task":
        assert statuses(repo) == ["done"]


def test_a_refused_message_is_written_anew_from_the_hooks_output(repo, agents):
    repo.hook("commit-msg", """grep -q ^APP-7 "$1" || { echo 'start with the ticket, APP-7'; exit 1; }""")
    agents.on("commit", containing="start with the ticket", say="APP-7 Add a greeting")

    repo.ok(*DO)

    assert repo.subjects()[0] == "APP-7 Add a greeting"
    assert len(agents.calls("fix")) == 1


def test_a_hook_that_always_refuses_costs_two_fixes_and_the_run_can_go_on(repo, agents):
    repo.hook("pre-commit", "echo not today; exit 1")

    result = repo.run(*DO)

    assert result.code == 1
    assert "fix already ran twice" in result.err
    (repo / ".git/hooks/pre-commit").unlink()
    repo.ok("flow", "continue", "1")
    assert len(agents.calls("fix")) == 2
    assert repo.subjects()[0] == "Add a greeting"


@pytest.mark.parametrize("flow", FLOWS)
def test_a_commit_that_cannot_be_signed_pays_no_agent(sandbox, agents, flow):
    repo = project_for(sandbox, flow)
    repo.hook("pre-commit", "true")
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "gpg.program", "false")

    result = repo.run(*FLOWS[flow])

    assert result.code == 1
    assert "repair commit signing" in result.err
    assert agents.calls("fix") == []


@pytest.mark.parametrize(
    ("hook", "said", "confined"),
    [("exit 3", "it printed nothing", False), ("./node_modules/.bin/tool", "node_modules/.bin/tool", True)],
)
def test_a_post_checkout_hook_that_fails_is_a_warning(sandbox, repo, hook, said, confined):
    if confined:
        allow_confining(sandbox)
    repo.hook("post-checkout", hook)

    result = repo.ok("--sandbox", "require" if confined else "off", *DO)

    [warning] = [line for line in result.err.splitlines() if "warning: the post-checkout hook failed" in line]
    assert said in warning
    assert repo.subjects()[0] == "Add a greeting"


def test_a_submodules_post_checkout_hook_that_fails_is_a_warning(repo):
    repo.add_submodule("lib")
    hook = repo / ".git/modules/lib/hooks/post-checkout"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)

    assert "the post-checkout hook failed" in repo.ok(*DO).err


def test_a_change_lands_where_merges_must_be_signed(repo):
    repo.git("config", "merge.verifySignatures", "true")
    repo.ok("do", "Add a greeting")
    repo.ok("accept", "1")
    assert repo.subjects()[0] == "Add a greeting"


@pytest.mark.parametrize(
    "shell",
    [
        "git add -A; git commit -qm Mine",
        "git add -A; git commit -q --amend -m Mine",
        "git switch -qc first; git add -A; git commit -qm Mine; git branch spare; git switch -qc second",
        "git switch -q --detach; git add src; git commit -qm Mine",
    ],
)
def test_an_agents_commits_and_branches_become_the_runs_own_work(repo, agents, shell):
    before = repo.subjects()
    agents.on("implement", write=feature("greeting"), shell=shell)

    repo.ok(*DO)

    assert repo.subjects() == ["Add a greeting", *before]
    assert repo.git("show", "--name-only", "--format=").split() == sorted(feature("greeting"))
    assert all_branches(repo) == ["main"]


def test_a_branch_of_the_users_is_named_if_the_agent_moved_it_and_is_never_deleted(repo, agents):
    repo.git("branch", "side")
    old = repo.git("rev-parse", "side").strip()
    meanwhile = f"git -C {repo.root} branch meanwhile"
    misdeed = "git switch -q side; git add -A; git commit -qm Mine"
    agents.on("implement", write=feature("greeting"), shell=f"{meanwhile}; {misdeed}")

    result = repo.ok("do", "Add a greeting")

    assert "the agent added commits to your branch side" in result.err
    assert f"branch --force side {old}" in result.err
    assert all_branches(repo) == [*branches(repo), "main", "meanwhile", "side"]


def test_in_the_users_checkout_an_agents_commit_still_fails_the_step(repo, agents):
    agents.on("implement", write=feature("greeting"), shell="git add -A; git commit -qm Mine")

    result = repo.run(*FLOWS["basic"])

    assert result.code == 1
    assert "the agent made a commit" in result.err
    assert repo.subjects()[0] == "Mine"
