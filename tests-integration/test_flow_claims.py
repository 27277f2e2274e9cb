"""Whose the uncommitted files are, and which of them a flow commits."""

import os
import pty

import pytest

from harness.flows import add_tasks, define, prepare, statuses, teach
from harness.sandbox import until


@pytest.fixture
def repo(sandbox):
    repo = prepare(sandbox.repo())
    add_tasks(repo, "one")
    return repo


def test_the_users_uncommitted_files_are_neither_committed_nor_deleted(repo, agents):
    repo.write({"notes.txt": "mine\n", "README.md": "# Mine\n", "staged.txt": "mine too\n"})
    repo.git("add", "staged.txt")
    teach(agents, "one", write={"src/one.py": "", "junk.tmp": ""}, shell="rm notes.txt; git checkout -q README.md")
    agents.on("stage", shell="rm junk.tmp")

    result = repo.ok("task", "run", "1", "--auto")

    assert "uncommitted changes: README.md, notes.txt, staged.txt" in result.err
    assert sorted(repo.status()) == [" M README.md", "?? notes.txt", "A  staged.txt"]
    assert (repo.read("notes.txt"), repo.read("README.md")) == ("mine\n", "# Mine\n")
    assert repo.git("show", "--name-only", "--format=").split() == ["docs/tasks/0001_build-one.md", "src/one.py"]


def test_the_flows_stage_may_delete_only_what_the_flow_created(repo, agents):
    repo.write({"notes.txt": "mine\n"})
    teach(agents, "one", write={"src/one.py": "", "junk.tmp": ""})
    agents.on("stage", shell="rm notes.txt")
    assert repo.run("task", "run", "1", "--auto").code == 1
    assert repo.read("notes.txt") == "mine\n"


@pytest.mark.parametrize(
    ("answer", "code", "status"), [("yes", 0, "done"), ("no", 1, "testing"), ("cancel", 1, "testing")]
)
def test_a_file_that_holds_the_users_edits_too_pauses_the_commit(repo, agents, answer, code, status):
    repo.write({"README.md": "# Mine\n"})
    teach(agents, "one", write={"src/one.py": ""}, shell="echo more >> README.md")

    paused = repo.run("task", "run", "1", "--auto", "--approve-taste")

    assert (paused.code, repo.subjects()[0], statuses(repo)) == (3, "Add tasks", ["testing"])
    assert "README.md. Commit both?" in paused.err
    assert repo.run("flow", "continue", "--answer", answer).code == code
    assert statuses(repo) == [status]
    assert (repo.subjects()[0] == "Build one") == (answer == "yes")


@pytest.mark.parametrize(("answer", "left"), [("yes", []), ("no", ["?? notes.txt"])])
def test_what_the_user_writes_in_mid_task_is_committed_only_if_they_say_so(repo, answer, left):
    assert repo.run("task", "run", "1").code == 3
    repo.write({"notes.txt": "mine\n"})
    assert "notes.txt. Commit them too?" in repo.run("flow", "continue", "--answer", "yes").err
    result = repo.ok("flow", "continue", "--answer", answer)
    assert (statuses(repo), repo.status()) == (["done"], left)
    assert ("the verdict was reached with your changes to notes.txt" in result.err) == bool(left)


def test_a_task_that_is_filed_during_a_pause_is_not_asked_about(repo):
    repo.run("task", "run", "1")
    repo.ok("task", "create", "Later")
    repo.ok("flow", "continue", "--answer", "yes")
    assert repo.status() == ["?? docs/tasks/0002_later.md"]


@pytest.mark.parametrize("written", [{"src/other.py": ""}, {}])
def test_a_file_that_mends_a_failure_is_not_left_out_unasked(repo, agents, written):
    teach(agents, "one", write=written)
    assert repo.run("task", "run", "1", "--auto").code == 1
    repo.write({"src/one.py": "pass\n"})

    assert (repo.run("flow", "continue", "1").code, statuses(repo)) == (3, ["testing"])

    repo.ok("flow", "continue", "--answer", "yes")
    assert (statuses(repo), repo.status()) == (["done"], [])


def test_the_work_so_far_on_a_begun_task_is_not_left_out_unasked(repo, agents):
    repo.ok("task", "update", "1", "wip")
    repo.commit()
    repo.write({"src/one.py": "pass\n"})
    teach(agents, "one", say="Nothing to add.")
    assert "src/one.py. Commit them too?" in repo.run("task", "run", "1", "--auto").err
    assert statuses(repo) == ["testing"]


def test_a_yes_covers_only_the_files_that_were_named_and_they_are_verified_as_they_are(repo, agents):
    repo.write({"README.md": "# Mine\n"})
    teach(agents, "one", write={"src/one.py": ""}, shell="echo more >> README.md")
    repo.run("task", "run", "1", "--auto")
    repo.write({"src/one.py": "# mine\n"})

    again = repo.run("flow", "continue", "--answer", "yes")

    assert again.code == 3
    assert "README.md, src/one.py. Commit both?" in again.err
    assert "test one: passed" in repo.ok("flow", "continue", "--answer", "yes").err
    assert repo.subjects()[:2] == ["Build one", "Add tasks"]


@pytest.mark.parametrize("folder", ["", "lib/"])
def test_a_file_that_an_agent_makes_git_see_is_not_shown_or_committed(repo, agents, folder):
    place = repo.add_submodule("lib") if folder else repo
    place.commit({".gitignore": ".env\nkeys/\n"})
    if folder:
        repo.commit()
    place.write({".env": "a secret\n", "keys/a": "a secret\n"})
    teach(agents, "one", write={"src/one.py": "", f"{folder}.gitignore": ""})

    repo.run("task", "run", "1", "--auto")

    assert {"?? .env", "?? keys/a"} <= set(place.status())
    assert agents.calls("review")
    assert not any("a secret" in call.prompt for call in agents.calls())


def test_nor_is_one_that_a_script_makes_git_see(repo):
    repo.commit({".gitignore": ".env\n"})
    repo.write({".env": "a secret\n"})
    repo.script("generate", "echo build > .gitignore")
    define(repo, "x", "a: {run: generate, ok: b}", 'b: {run: "@commit -m Made", ok: done}')
    result = repo.run("flow", "run", "x")
    assert (result.code, "nothing was staged: .env" in result.err) == (1, True)
    assert repo.status() == [" M .gitignore", "?? .env"]

    repo.write({".git/info/exclude": repo.read(".git/info/exclude") + ".env\n"})
    repo.ok("flow", "continue", "1")
    assert (repo.subjects()[0], repo.git("show", "--format=", "--name-only")) == ("Made", ".gitignore")


def test_what_the_user_writes_at_an_inner_flows_question_is_not_committed_by_the_outer(repo):
    repo.script("make", "echo made > made.txt")
    define(repo, "inner", "a: {run: make, ok: b}", "b: {gate: taste, ok: done}")
    define(repo, "outer", 'a: {run: "@flow run inner", ok: b}', 'b: {run: "@commit -m Made", ok: done}')
    ours, theirs = pty.openpty()
    process = repo.spawn("flow", "run", "outer", stdin=theirs, stderr=theirs)
    until(lambda: "Go past b?" in repo.ok("flow", "status").out)
    repo.write({"notes.txt": "mine\n"})
    os.write(ours, b"y\n")
    assert process.wait() == 0
    os.close(ours)
    os.close(theirs)
    assert (repo.subjects()[0], repo.status()) == ("Made", ["?? notes.txt"])


def test_an_inner_flows_inline_work_is_committed_by_the_outer(repo):
    define(repo, "inner", "a: {agent: fix, ok: done}")
    define(repo, "outer", 'a: {run: "@flow run inner", ok: b}', 'b: {run: "@commit -m Made", ok: done}')
    repo.run("flow", "run", "outer", env={"CLAUDECODE": "1"})
    repo.write({"made.txt": ""})
    repo.ok("flow", "continue", env={"CLAUDECODE": "1"})
    assert (repo.subjects()[0], repo.status()) == ("Made", [])


@pytest.mark.parametrize("flags", [(), ("--worktree",), ("--worktree", "-j", "2")])
def test_a_plain_folder_module_commits_nothing_outside_itself(sandbox, flags):
    top = sandbox.repo("top", {"part/README.md": "# Part\n", "other.txt": ""})
    part = prepare(top.at("part"))
    sandbox.env["BUS_DEV_MODULE_ROOT"] = str(part.root)
    add_tasks(part, "one", "two")
    top.write({"other.txt": "mine\n"})
    top.git("add", "other.txt")

    part.ok("task", "run", "--ready", "--auto", *flags)

    assert (statuses(part), top.status()) == (["done", "done"], ["M  other.txt"])
    assert (top / "part/src/two.py").exists()


def test_a_hook_that_commits_the_users_files_fails_the_flow(repo):
    repo.write({"notes.txt": "mine\n"})
    repo.hook("pre-commit", "git add -A")
    result = repo.run("task", "run", "1", "--auto")
    assert (result.code, "a hook added your uncommitted files to the commit: notes.txt" in result.err) == (1, True)


def test_an_inline_agent_that_discards_the_users_work_is_reported(repo):
    inline = {"CLAUDECODE": "1"}
    repo.write({"notes.txt": "mine\n"})
    repo.run("task", "run", "1", "--auto", env=inline)
    repo.write({"src/one.py": ""})
    (repo / "notes.txt").unlink()
    assert "discarded your uncommitted work in notes.txt" in repo.run("flow", "continue", env=inline).err


@pytest.mark.parametrize(("mine", "agents_file"), [("notes/in", "notes"), ("notes", "notes/in")])
def test_the_users_work_comes_back_where_an_agent_swapped_a_file_and_a_folder(repo, agents, mine, agents_file):
    define(repo, "x", "a: {agent: fix, ok: done}")
    repo.write({mine: "mine\n"})
    agents.on("fix", shell=f"rm -r notes; mkdir -p $(dirname {agents_file}); echo theirs > {agents_file}")

    result = repo.ok("flow", "run", "x")

    assert (repo / mine).read_text() == "mine\n"
    assert f"work in {mine}; so it was put back" in result.err
    (patch,) = (repo / ".git/bus-dev").rglob("patches/*.patch")
    assert "+theirs" in patch.read_text()
    assert str(patch) in result.err


def test_a_swap_of_a_folder_is_taken_back_whole(repo, agents):
    define(repo, "x", "a: {agent: fix, ok: done}")
    repo.commit({"d/a": "a\n", "d/b": "b\n"})
    repo.write({"d/a": "mine\n"})
    agents.on("fix", shell="rm -r d; echo theirs > d")

    repo.ok("flow", "run", "x")

    assert (repo.status(), (repo / "d/a").read_text()) == ([" M d/a"], "mine\n")


def test_an_ignored_file_in_the_way_of_the_users_work_is_moved(repo, agents):
    define(repo, "x", "a: {agent: fix, ok: done}")
    repo.commit({".gitignore": "*.pyc\n"})
    repo.write({"notes": "mine\n"})
    agents.on("fix", shell="rm notes; mkdir notes; echo x > notes/a.pyc")

    assert "so they were moved: notes" in repo.ok("flow", "run", "x").err

    assert list(repo.root.glob(".git/busdev-store/displaced/*/notes/a.pyc"))
    assert (repo / "notes").read_text() == "mine\n"
