"""The states of a change: made by `do` or delivered as a branch, and answered wholly, half or not at all.

In each, run 1 began the change. Unless a docstring says otherwise, it adds src/greeting.txt with its test.
"""

from harness import until
from harness.changes import feature, on_revision, ready
from harness.driving import add_active_feature, night, plan_milestone
from harness.flows import FAIL, add_tasks, prepare
from pinning.killing import HeldAgent, git_is_given, has_journal, kill_at_git
from pinning.states import SETTINGS, ends_with, state_in

REQUEST = "Add a greeting"
MORE = "Say more"
REASON = "It is fine"
BRANCH = "bus-dev/add-a-greeting"
PUBLISH = '#!/bin/sh\necho "$BUS_DEV_BRANCH $BUS_DEV_BASE $BUS_DEV_TITLE" >> "$HOME/published"\n'
STATES = {}

change = state_in(STATES, lambda repo: ready(repo, {".bus/dev.yml": SETTINGS, ".gitignore": ".env\n"}))
task_change = state_in(STATES, lambda repo: prepare(repo, {".bus/dev.yml": "base: main\ndeliver: branch\n"}))


def _go_on_meanwhile(repo):
    repo.commit({"since.txt": "since\n"}, "Go on meanwhile")


@change
def delivered(repo):
    """The base has moved since."""
    repo.write({".env": "KEY=1\n"})
    repo.ok("do", REQUEST)
    _go_on_meanwhile(repo)


@change
def detached(repo):
    """Its worker has delivered it, and the base has not moved."""
    repo.ok("do", REQUEST, "--detach")
    until(lambda: repo.ok("runs", "--json").json[0]["status"] == "ok", "the worker to end")
    until(lambda: '"run_ended"' in repo.ok("logs", "1", "--json").out, "the last event")


@change
def published(repo):
    repo.commit({".bus/dev.yml": SETTINGS + "publish: open-pr\n", ".bus/dev/open-pr.sh": PUBLISH})
    repo.ok("do", REQUEST)


@change
def revised(repo):
    """A second commit adds src/more.txt."""
    delivered(repo)
    on_revision(repo.agents, MORE, write=feature("more"))
    repo.ok("revise", MORE)


@change
def revision_failed(repo):
    delivered(repo)
    on_revision(repo.agents, MORE, write={"tests/more_test.sh": "test -f src/more.txt\n"})
    ends_with(1, repo, "revise", MORE)


@change
def landed(repo):
    """`accept` put copies of its two commits on a base that had moved."""
    revised(repo)
    repo.ok("accept")


@change
def landed_at_once(repo):
    repo.ok("do", REQUEST, "--accept")
    _go_on_meanwhile(repo)


@change
def squashed_by_hand(repo):
    """No bus-dev has looked since."""
    delivered(repo)
    repo.git("merge", "-q", "--squash", BRANCH)
    repo.git("commit", "-qm", "Take the greeting")


@change
def rejected(repo):
    delivered(repo)
    repo.ok("reject")


@change
def reverted(repo):
    landed_at_once(repo)
    repo.ok("reject", "1")


@change
def stopped(repo):
    agent = HeldAgent(repo)
    repo.agents.on("implement", write=feature("greeting"), shell=agent.shell)
    repo.ok("do", REQUEST, "--detach")
    agent.wait()
    repo.ok("stop")


@change
def do_killed(repo):
    agent = HeldAgent(repo)
    repo.agents.on("implement", write=feature("greeting"), shell=agent.shell)
    agent.kill_with(repo.spawn("do", REQUEST).pid)


@change
def out_of_quota(repo):
    """The reviewer met the limit."""
    repo.agents.on("review", replay="429-quota")
    ends_with(1, repo, "do", REQUEST)


@change
def over_budget(repo):
    """The run's limit stopped it before the review."""
    repo.commit({".bus/dev.yml": "budget: {tokens_per_run: 100}\n"})
    ends_with(1, repo, "do", REQUEST)


@change
def adopted(repo):
    """The project had no check, so the branch also has the script that `adopt` wrote."""
    repo.git("rm", "-rq", ".bus")
    repo.commit({"Makefile": "test:\n\tsh tests/app_test.sh\n"})
    repo.ok("do", REQUEST)


@change
def checks_failed(repo):
    """A test asks for src/more.txt, which no agent wrote."""
    repo.agents.on("implement", write=feature("greeting") | {"tests/more_test.sh": "test -f src/more.txt\n"})
    ends_with(1, repo, "do", REQUEST)


@change
def review_failed(repo):
    repo.agents.on("review", say=FAIL)
    ends_with(1, repo, "do", REQUEST)


@change
def partial(repo):
    repo.agents.on("implement", write=feature("greeting") | {"src/extra.py": "import os  # noqa\n"})
    ends_with(3, repo, "do", REQUEST)


@change
def partial_allowed(repo):
    """Delivered, with a person's reason on record."""
    partial(repo)
    repo.ok("accept", "--reason", REASON)


@change
def accept_killed_moving(repo):
    """The checks have passed, the journal is written, and the base is about to move."""
    delivered(repo)
    kill_at_git(repo, has_journal("checkout"), "accept")


@change
def accept_killed_moved(repo):
    """The base has the work, and the ledger does not know."""
    delivered(repo)
    kill_at_git(repo, "test -f src/greeting.txt", "accept")


@change
def accept_killed_tidying(repo):
    """It has landed, and its branch is still there."""
    delivered(repo)
    kill_at_git(repo, git_is_given("branch --delete"), "accept")


@change
def revise_killed(repo):
    """The agent has written src/more.txt."""
    delivered(repo)
    agent = HeldAgent(repo)
    on_revision(repo.agents, MORE, write=feature("more"), shell=agent.shell)
    agent.kill_with(repo.spawn("revise", MORE).pid)


@change
def reject_killed(repo):
    """The patch is saved, and the branch is still there."""
    delivered(repo)
    kill_at_git(repo, git_is_given("branch --delete"), "reject")


@change
def revert_killed(repo):
    """The revert is committed in a worktree, and the base is about to move."""
    landed_at_once(repo)
    kill_at_git(repo, has_journal("checkout"), "reject", "1")


@task_change
def task_branch(repo):
    """The task "Build one" is done on a branch."""
    add_tasks(repo, "one")
    repo.ok("task", "run", "1", "--auto", "--worktree")


@task_change
def task_branch_revised(repo):
    """Run 2 went on with the branch of run 1, and added src/more.txt."""
    task_branch(repo)
    on_revision(repo.agents, MORE, write=feature("more"))
    repo.ok("revise", MORE)


@task_change
def batch_delivered(repo):
    """The tasks "Build one" and "Build two" ran side by side, and are on their feature's branch."""
    add_active_feature(repo, "Base", "one", "two")
    repo.ok("task", "run", "--feature", "F1", "--auto", "--worktree", "-j", "2")


@task_change
def feature_branch(repo):
    """The feature's branch has the first of its two tasks."""
    add_active_feature(repo, "Base", "one", ("two", "one"))
    repo.ok("task", "run", "1", "--auto", "--worktree")


@task_change
def night_delivered(repo):
    """The driver left a branch for each of the features Left and Right. The feature Last waits for Left."""
    plan_milestone(repo)
    night(repo)
