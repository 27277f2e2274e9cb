"""A flow's scripts in the sandbox, and what a run's `confined` says."""

import pytest

from harness.changes import ready
from harness.confining import allow_confining, fetch, web_server
from harness.flows import add_tasks, define, prepare, statuses

SAVE = "bus-dev task update 1 wip; git commit -qam 'Begin the task'"


@pytest.fixture(autouse=True)
def confining(sandbox):
    allow_confining(sandbox)
    del sandbox.env["ALL_PROXY"]


def is_confined(repo, run=1):
    return repo.ok("runs", "show", str(run), "--json").json["confined"]


@pytest.mark.parametrize("line", ["build", "--color never build", "retry -f build build", "-C . build"])
def test_a_flows_script_is_confined_however_its_line_names_it(sandbox, repo, line):
    notes = sandbox.home / "notes.txt"
    notes.write_text("mine")
    repo.script("build", f"rm -f {notes}; touch built")
    define(repo, "mine", f"a: {{run: {line}, ok: done}}")
    repo.ok("flow", "run", "mine")
    assert (notes.exists(), (repo / "built").exists(), is_confined(repo)) == (True, True, True)


def test_a_script_that_a_person_types_is_not_confined_and_the_run_says_so(sandbox, repo):
    repo.script("build", f"touch {sandbox.home}/built")
    repo.ok("build", "work")
    assert (sandbox.home / "built").exists() and is_confined(repo) is False


def test_the_calling_agents_turn_is_not_confined(repo):
    repo.script("build", "true")
    define(repo, "mine", "a: {run: build, ok: b}", "b: {agent: '@implement', ok: done}")
    assert repo.run("--agent", "inline", "flow", "run", "mine", env={"CLAUDECODE": "1"}).code == 3
    assert is_confined(repo) is False


def test_one_unconfined_revision_counts_for_good(repo, agents):
    ready(repo).ok("do", "Greet")
    assert is_confined(repo) is True
    for mode in ("off", "auto"):
        agents.on("implement", write={f"{mode}.txt": ""})
        repo.ok("--sandbox", mode, "revise", f"Add {mode}.txt")
        assert is_confined(repo) is False


def test_a_flows_script_is_offline_until_allow_network_names_it(repo):
    with web_server() as server:
        # No setting opens a server on loopback, so the variable stands for being online.
        repo.script("deploy", f'[ -z "$UV_OFFLINE" ] || {fetch(server)}')
        define(repo, "mine", "a: {run: deploy, ok: done}")
        refused = repo.run("flow", "run", "mine")
        assert (refused.code, server.seen) == (1, []) and "add deploy to `allow_network`" in refused.err
    repo.commit({".bus/dev.yml": "allow_network: [deploy]\n"})
    repo.ok("flow", "run", "mine")


@pytest.mark.parametrize("flags", [[], ["--worktree"]])
def test_a_flows_script_can_commit_and_update_a_task_but_not_change_the_rules(repo, flags):
    add_tasks(prepare(repo), "one")
    closed = "! (echo >> .bus/dev/save.sh) && ! mv .bus moved && ! git config core.pager evil"
    repo.script("save", f'set -e; grep -q broke "$BUS_DEV_FAILURE_LOG"; {closed} || exit 1\n' + SAVE)
    repo.script("break", "echo broke; exit 1")
    define(repo, "mine", "a: {run: break, ok: done, fail: b}", "b: {run: save, ok: done}")
    repo.ok("flow", "run", "mine", *flags)
    assert (repo.subjects()[0], statuses(repo), repo.status()) == ("Begin the task", ["wip"], [])


def test_the_code_that_another_script_runs_cannot_move_a_branch(repo):
    repo.script("build", "sh build.sh")
    repo.write({"build.sh": "git branch planted\n"})
    define(repo, "mine", "a: {run: build, ok: done}")
    assert repo.run("flow", "run", "mine").code == 1 and repo.git("branch", "--list", "planted") == ""


def test_a_flows_script_that_starts_an_agent_is_told_what_works(sandbox, repo):
    sandbox.folder("home").write({".claude/login": "made up"})
    claude = sandbox.bin / "claude"
    first, rest = claude.read_text().split("\n", 1)
    claude.write_text(f"{first}\ntest -e ~/.claude/login || exit 1\n{rest}")
    repo.script("nested", "bus-dev work")
    define(repo, "mine", "a: {run: nested, ok: done}")
    result = repo.run("flow", "run", "mine")
    assert result.code == 1 and "a state of their own" in result.err and "`--sandbox off`" in result.err
    repo.ok("--sandbox", "off", "flow", "run", "mine")
    assert repo.agents.steps() == ["work"]


def test_the_script_for_issues_is_the_users_own_even_from_a_worktree(sandbox, repo):
    prepare(repo).script("issue", "echo committed")
    define(repo, "mine", "a: {run: task create --issue 1, ok: b}", "b: {run: '@snapshot -m File', ok: done}")
    repo.script("issue", f"pwd > {sandbox.home}/where; echo Mine")
    repo.ok("flow", "run", "mine", "--worktree")
    assert (sandbox.home / "where").read_text() == f"{repo.root}\n"
    assert [task["name"] for task in repo.ok("task", "list", "--json").json] == ["Mine"]
