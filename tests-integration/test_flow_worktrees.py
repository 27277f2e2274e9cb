"""Batches of tasks, and their worktrees."""

import shlex

import pytest

from harness.flows import add_tasks, prepare, statuses, teach, worktrees

RUN = ("task", "run", "--ready", "--auto", "--worktree")


@pytest.fixture
def repo(sandbox):
    return prepare(sandbox.repo())


def test_a_batch_runs_in_dependency_order_and_leaves_the_users_files_alone(repo, agents):
    add_tasks(repo, ("late", "early"), "early")
    repo.write({"notes.txt": "mine\n"})

    result = repo.ok("task", "run", "1", "2", "--auto", "--worktree")

    assert "without your changes to notes.txt" in result.err
    assert repo.subjects()[:3] == ["Build late", "Build early", "Add tasks"]
    assert agents.calls("implement")[0].cwd == str(repo.root.with_name("app.bus-dev-run-1"))
    assert (worktrees(repo), repo.status()) == ([], ["?? notes.txt"])


@pytest.mark.parametrize(("flags", "third"), [((), False), (("--keep-going",), True)])
def test_a_failed_batch_keeps_its_worktree_and_commits_and_can_go_on(repo, agents, flags, third):
    add_tasks(repo, "one", "two", "three")
    teach(agents, "two", exit=1)

    result = repo.run(*RUN, *flags)

    assert result.code == 1
    assert repo.subjects()[0] == "Add tasks"
    kept = repo.at(worktrees(repo)[0])
    assert ("Build one" in kept.subjects(), "Build three" in kept.subjects()) == (True, third)
    for way in ("bus-dev flow continue 1", "git merge bus-dev/run-1", "git worktree remove"):
        assert way in result.err

    teach(agents, "two")
    repo.ok("flow", "continue", "1")
    assert (statuses(repo), worktrees(repo)) == (["done"] * 3, [])


def test_work_lands_on_a_base_that_has_moved(repo, agents):
    add_tasks(repo, "one")
    move = f"git -C {shlex.quote(str(repo.root))} commit -q --allow-empty -m Meanwhile"
    teach(agents, "one", write={"src/one.py": ""}, shell=move)

    repo.ok(*RUN)

    assert (repo.subjects()[:2], worktrees(repo)) == (["Build one", "Meanwhile"], [])


def discard(repo, result):
    """Follow the last hint on how to discard a worktree."""
    for command in result.err.rpartition("discard: ")[2].splitlines()[0].split(" && "):
        repo.git(*shlex.split(command)[1:])


def test_a_run_whose_worktree_was_discarded_does_not_go_on_without_its_work(repo):
    add_tasks(repo, "one")
    discard(repo, repo.run("task", "run", "1", "--worktree"))
    result = repo.run("flow", "continue", "--answer", "yes")
    assert (result.code, worktrees(repo), repo.ok("flow", "status", "--json").json) == (1, [], [])
    assert "is gone" in result.err


def test_what_a_failed_task_left_does_not_fail_the_next(repo, agents):
    add_tasks(repo, "one", "two")
    teach(agents, "one", write={"BROKEN": ""})
    assert repo.run(*RUN, "--keep-going").code == 1
    assert statuses(repo.at(worktrees(repo)[0])) == ["todo", "done"]


def test_a_task_that_failed_its_check_on_the_batch_lands_only_as_done(repo, agents):
    repo.script("lint", f"test -e {repo.root.parent}/mended || ! {{ test -e src/one.py && test -e src/two.py; }}")
    add_tasks(repo, "one", "two")
    for name, other in (("one", "two"), ("two", "one")):
        teach(agents, name, write={f"src/{name}.py": ""}, shell=together(repo, name, other))
    assert repo.run(*RUN, "-j", "2").code == 1
    (repo.root.parent / "mended").touch()
    repo.ok("flow", "continue", "1")
    assert statuses(repo) == ["done", "done"]


def test_cancel_ends_every_task_of_a_batch(repo):
    add_tasks(repo, "one", "two")
    repo.run("task", "run", "--ready", "--worktree", "-j", "2")
    result = repo.run("flow", "continue", "--answer", "cancel")
    assert (result.code, repo.ok("flow", "status", "--json").json, len(worktrees(repo))) == (1, [], 3)
    assert (result.err.count("discard:"), result.err.count("resume:")) == (3, 0)


def test_commits_do_not_land_under_an_agent_that_is_working_inline(repo):
    add_tasks(repo, "one", "two")
    repo.run("task", "run", "1", "--auto", env={"CLAUDECODE": "1"})
    assert "while an agent works on run 1" in repo.run("task", "run", "2", "--auto", "--worktree").err

    repo.ok("flow", "continue", "1")
    repo.ok("flow", "continue", "2")
    assert (statuses(repo), worktrees(repo)) == (["done"] * 2, [])


def together(repo, name, other):
    """Makes the agents of two tasks wait for each other."""
    folder = shlex.quote(str(repo.root.parent))
    return f"touch {folder}/{name}; until test -e {folder}/{other}; do sleep 0.05; done"


def test_a_conflict_that_the_agent_leaves_keeps_that_tasks_worktree(repo, agents):
    add_tasks(repo, "one", "two")
    for name, other in (("one", "two"), ("two", "one")):
        teach(agents, name, write={f"src/{name}.py": "", "README.md": name}, shell=together(repo, name, other))

    result = repo.run(*RUN, "-j", "2")

    assert result.code == 1
    assert "README.md" in result.err
    batch, loser = sorted(worktrees(repo))
    assert sorted(repo.at(folder).subjects()[0] for folder in (batch, loser)) == ["Build one", "Build two"]
    assert repo.subjects()[0] == "Add tasks"

    branch = repo.at(loser).git("branch", "--show-current")
    repo.git("worktree", "remove", "--force", loser)
    repo.git("branch", "-D", branch)
    repo.ok("flow", "continue", "1")
    assert (statuses(repo), worktrees(repo), len(agents.calls("implement"))) == (["done"] * 2, [], 3)


def test_tasks_that_pass_alone_but_not_together_do_not_land(repo, agents):
    repo.script("lint", "! { test -e src/one.py && test -e src/two.py; }")
    add_tasks(repo, "one", "two")
    for name, other in (("one", "two"), ("two", "one")):
        teach(agents, name, write={f"src/{name}.py": ""}, shell=together(repo, name, other))

    assert repo.run(*RUN, "-j", "2").code == 1

    assert statuses(repo) == ["todo", "todo"]
    assert sorted(statuses(repo.at(worktrees(repo)[0]))) == ["done", "todo"]


def test_parallel_tasks_pause_and_are_answered_one_by_one(repo):
    add_tasks(repo, "one", "two")
    assert repo.run("task", "run", "--ready", "--worktree", "-j", "2").code == 3
    assert repo.run("flow", "continue", "--answer", "yes").code == 3
    repo.ok("flow", "continue", "--answer", "yes")
    assert (statuses(repo), worktrees(repo)) == (["done", "done"], [])


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_commits_in_a_submodule_outlive_the_worktree(repo, agents, jobs):
    library = repo.add_submodule("lib")
    add_tasks(repo, "one", "two")
    teach(agents, "one", write={"src/one.py": "", "lib/new.py": "pass\n"})

    repo.ok(*RUN, "-j", jobs)

    assert (library.subjects()[0], library.read("new.py")) == ("Build one", "pass\n")
    assert (worktrees(repo), repo.status()) == ([], [])


def test_a_worktree_gets_its_copies_and_set_up_and_a_virtual_environment_of_its_own(repo, agents):
    repo.script("bootstrap", "cp .env built")
    settings = "worktree: {copy: [.env, .venv], setup: bootstrap}\n"
    repo.write({".bus/dev.yml": settings, ".gitignore": ".env\n.venv\nbuilt\n"})
    add_tasks(repo, "one")
    repo.write({".env": "KEY=1\n", ".venv/pyvenv.cfg": "", ".venv/bin/python": ""})
    teach(agents, "one", shell="cp built src/one.py")
    env = {"VIRTUAL_ENV": str(repo / ".venv"), "PATH": f"{repo / '.venv/bin'}:{repo.sandbox.env['PATH']}"}

    repo.ok(*RUN, env=env)

    assert repo.read("src/one.py") == "KEY=1\n"
    seen = agents.calls("implement")[0].env
    assert seen["VIRTUAL_ENV"] == f"{agents.calls('implement')[0].cwd}/.venv"
    assert str(repo / ".venv") not in seen["PATH"]


def test_a_check_that_is_not_committed_runs_in_the_worktree(repo):
    add_tasks(repo, "one")
    repo.script("lint", "test ! -e src/one.py")
    result = repo.run(*RUN)
    assert result.code == 1
    assert "checks failed: lint" in result.err and "without your changes" not in result.err


def test_a_task_that_is_not_committed_is_refused(repo):
    add_tasks(repo, "one")
    repo.ok("task", "update", "1", "wip")
    assert "is not committed" in repo.run(*RUN).err
    assert worktrees(repo) == []


@pytest.mark.parametrize("then", ["continue", "discard"])
def test_a_submodules_commits_survive_a_merge_by_hand(repo, agents, then):
    library = repo.add_submodule("lib")
    add_tasks(repo, "one")
    meanwhile = f"cd {shlex.quote(str(repo.root))} && touch BROKEN && git add BROKEN && git commit -q -m Meanwhile"
    teach(agents, "one", write={"src/one.py": "", "lib/new.py": "pass\n"}, shell=meanwhile)
    assert repo.run(*RUN).code == 1

    repo.git("merge", "-q", "bus-dev/run-1")
    if then == "continue":
        repo.run("flow", "continue", "1")
    else:
        repo.git("worktree", "remove", "--force", worktrees(repo)[0])
    library.git("gc", "-q", "--prune=now")

    repo.git("submodule", "update", "--no-fetch")
    assert library.read("new.py") == "pass\n"


def test_a_flow_that_is_not_committed_runs_in_a_worktree(repo):
    repo.write({".bus/dev/flows/mine.yml": "start: a\nstates: {a: {run: '@check', ok: done}}"})
    assert "check test: passed" in repo.ok("flow", "run", "mine", "--worktree").err
    assert (worktrees(repo), repo.status()) == ([], ["?? .bus/dev/flows/mine.yml"])


def test_an_answer_that_would_go_with_the_worktree_is_warned_of(repo):
    flow = "start: a\nstates: {a: {run: list, save: {file: out.txt}, ok: done}}"
    repo.commit({".bus/dev/flows/mine.yml": flow, ".gitignore": "out.txt\n"})
    assert "Git ignores out.txt" in repo.ok("flow", "run", "mine", "--worktree").err


def test_an_agent_cannot_delete_branches_past_their_gate(repo):
    repo.git("branch", "bus-dev/run-99")
    assert repo.run("lifecycle", "branches", "--delete=bus-dev/run-99", env={"BUS_DEV_STEP": "work"}).code == 1
    assert "bus-dev/run-99" in repo.git("branch")
