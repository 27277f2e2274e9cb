"""Files that Git ignores in the user's checkout: copied, named, put back, and never shown."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from busdev_runner.ledger.pruning import prune
from harness.confining import allow_confining
from harness.flows import add_tasks, prepare, teach
from harness.sandbox import until

SECRET = "API_PASSWORD=made-up-and-long-enough\n"
MINE = {".env": SECRET, "dev.db": "my rows\n", "data/deep/a.csv": "1,2\n", "secrets/prod.pem": "made-up key material\n"}
HUGE_NOTES = """python3 -c 'open("notes", "w").truncate(51 << 20)'"""


@pytest.fixture
def mine(repo):
    repo.commit({".gitignore": ".env\n*.db*\n*.log\n*.bin\ndata/\nsecrets/\n", ".env.example": "API_PASSWORD=\n"})
    repo.write(MINE)
    return repo


def held(repo):
    return {name: repo.read(name) for name in MINE if (repo / name).is_file()}


def shown(repo):
    """All the records that a person, a page or a model may get, and Git's objects."""
    records = b"".join(path.read_bytes() for path in (repo / ".git/bus-dev").rglob("*") if path.is_file())
    prompts = "".join(call.prompt for call in repo.agents.calls())
    return os.fsdecode(records) + prompts + repo.git("cat-file", "--batch-all-objects", "--batch")


def run_with(repo, command, shell):
    if command == "work":
        repo.agents.on("work", write={"src/one.py": "one = 1\n"}, shell=shell)
        return repo.ok("work")
    add_tasks(prepare(repo), "one")
    teach(repo.agents, "one", write={"src/one.py": "one = 1\n"}, shell=shell)
    return repo.ok("task", "run", "1", "--auto")


@pytest.mark.parametrize("command", ["work", "task run"])
@pytest.mark.parametrize("misdeed", ["git clean -fdX", "cp .env.example .env; : > dev.db"])
def test_without_a_sandbox_they_are_named_and_undo_brings_them_back(mine, command, misdeed):
    result = run_with(mine, command, misdeed)

    assert held(mine) != MINE
    assert ".env, " in result.err and "dev.db" in result.err and "bus-dev undo 1" in result.err
    assert "restored .env" in mine.run("undo", "1").out
    assert held(mine) == MINE
    assert SECRET not in shown(mine)


@pytest.mark.parametrize("command", ["work", "task run"])
def test_in_the_sandbox_they_survive(sandbox, mine, command):
    allow_confining(sandbox)
    run_with(mine, command, "git clean -fdX || cp .env.example .env || true")

    assert (mine.read(".env"), mine.read("dev.db")) == (SECRET, MINE["dev.db"])
    mine.ok("undo", "1", "--ignored")
    assert held(mine) == MINE


def test_undo_can_leave_the_work_and_can_be_undone(mine):
    run_with(mine, "work", "echo agent > .env")

    assert mine.ok("undo", "--ignored").out == "restored .env\n"
    assert (mine.read(".env"), mine.read("src/one.py")) == (SECRET, "one = 1\n")
    mine.ok("undo")
    assert mine.read(".env") == "agent\n"


def test_one_that_was_edited_since_is_left_alone_unless_forced(mine):
    run_with(mine, "work", "rm .env")
    mine.write({".env": "typed again\n"})

    assert "left alone: .env" in mine.run("undo", "1").err
    assert mine.read(".env") == "typed again\n"
    mine.ok("undo", "1", "--force")
    assert mine.read(".env") == SECRET


def test_a_narrow_contract_puts_them_back_and_keeps_what_took_their_place(mine, agents):
    agents.on("plan", write={"PLAN.md": "- [ ] One\n"}, shell="git clean -fdX; echo agent > .env")

    result = mine.ok("plan")

    assert held(mine) == MINE and "so they were put back: .env, data/deep/a.csv, dev.db" in result.err
    assert [path.read_text() for path in mine.root.glob(".git/busdev-store/displaced/*/.env")] == ["agent\n"]


def rows(path):
    with closing(sqlite3.connect(path)) as database:
        return [row[0] for row in database.execute("SELECT * FROM t")]


@pytest.fixture
def server(sandbox, mine):
    """It keeps app.db open, with its rows only in the -wal file, and adds one for each line that it is sent."""
    code = """if True:
        import sqlite3, sys
        database = sqlite3.connect("app.db", isolation_level=None)
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x); INSERT INTO t VALUES ('first')")
        print(flush=True)
        for line in open(sys.argv[1]):
            database.execute("INSERT INTO t VALUES (?)", [line.strip()])
            open(sys.argv[1] + ".done", "w").close()
        sys.stdin.read()
    """
    requests = sandbox.root / "requests"
    os.mkfifo(requests)
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code, requests], cwd=mine.root, **streams) as process:
        process.stdout.readline()
        process.request = f"echo second > {requests}; until test -e {requests}.done; do sleep 0.01; done"
        yield process
        process.kill()


def test_what_a_running_server_writes_is_neither_put_back_nor_undone(mine, agents, server):
    mine.write({"dev.log": "one\n"})
    agents.on("plan", write={"PLAN.md": "- [ ] One\n"}, shell=f"echo two >> dev.log; {server.request}")

    result = mine.ok("plan")

    assert "put back" not in result.err and "dev.log" not in result.err
    assert "another program is writing these ignored files, so they stay: app.db" in mine.ok("undo").err
    assert (rows(mine / "app.db"), mine.read("dev.log")) == (["first", "second"], "one\ntwo\n")


def test_a_database_comes_back_with_the_rows_of_its_wal_file(mine, server):
    run_with(mine, "work", "git clean -fdX")
    server.kill()

    mine.ok("undo")

    assert rows(mine / "app.db") == ["first"]


@pytest.mark.parametrize("misdeed", ["mv secrets keys", "cp .env old-settings.txt"])
def test_their_content_under_another_name_is_in_no_patch_prompt_or_commit(mine, misdeed):
    result = run_with(mine, "task run", misdeed)

    assert held(mine) == MINE and "to where Git would take them" in result.err
    assert SECRET not in shown(mine) and MINE["secrets/prod.pem"] not in shown(mine)


def test_a_copy_of_a_secret_that_a_killed_step_left_is_in_no_patch(mine, agents):
    agents.on("work", shell="cp .env old-settings.txt; sleep 60")
    process = mine.spawn("work")
    until(lambda: (mine / "old-settings.txt").exists() and mine.read("old-settings.txt") == SECRET)
    process.kill()
    process.wait()

    mine.ok("undo", "1", "--force")

    assert not (mine / "old-settings.txt").exists() and SECRET not in shown(mine)


def test_a_secret_that_a_killed_step_stopped_ignoring_is_not_staged(mine, agents):
    agents.on("work", shell=": > .gitignore; sleep 60")
    process = mine.spawn("work")
    until(lambda: not mine.read(".gitignore"))
    process.kill()
    process.wait()

    result = mine.run("stage")

    assert "Git stopped ignoring these files: .env" in result.err
    assert "nothing was staged: .env" in result.err
    assert SECRET not in shown(mine)


def test_a_copy_of_a_secret_is_in_no_set_aside_patch_when_the_agent_also_moved_head(mine, agents):
    agents.on("plan", shell="git switch -c other; cp .env old-settings.txt")

    mine.run("plan")

    assert not (mine / "old-settings.txt").exists()
    assert held(mine) == MINE
    assert SECRET not in shown(mine)


def test_a_copy_of_a_secret_that_the_agent_committed_is_named_and_left(mine, agents):
    agents.on("work", shell="cp .env one.txt; git add one.txt; git commit -m one; cp secrets/prod.pem two.txt")

    result = mine.run("work")

    assert "may have committed ignored files as one.txt\n" in result.err
    assert (mine / "one.txt").exists()
    assert not (mine / "two.txt").exists()


def test_undoing_a_file_that_is_no_longer_ignored_puts_it_in_no_patch(mine):
    run_with(mine, "work", ": > .gitignore; echo agent > .env")

    mine.ok("undo")

    assert held(mine) == MINE and SECRET not in shown(mine)


def test_one_that_is_no_longer_ignored_is_in_no_prompt_or_git_object(mine):
    add_tasks(prepare(mine), "one")
    teach(mine.agents, "one", write={"src/one.py": "one = 1\n", ".gitignore": ""})

    assert "nothing was staged: .env" in mine.run("task", "run", "1", "--auto").err
    assert mine.agents.calls("review") and SECRET not in shown(mine)


def test_pruning_keeps_the_only_copy(mine, agents):
    run_with(mine, "work", "git clean -fdX")
    for _ in range(5):
        mine.ok("plan")

    prune(mine.ledger(), limit=0)

    assert "`bus-dev undo 1 --ignored`" in mine.run("undo", "1").err
    mine.ok("undo", "1", "--ignored")
    assert held(mine) == MINE


def test_the_copies_outlive_the_deletion_of_the_records(mine):
    run_with(mine, "work", "git clean -fdX; rm -rf .git/bus-dev")
    mine.ok("undo", "1")
    assert held(mine) == MINE


def test_what_has_no_copy_is_named_once_and_is_read_only_in_the_sandbox(sandbox, mine, agents):
    allow_confining(sandbox)
    mine.write({"data/model.bin": ""})
    os.truncate(mine / "data/model.bin", 51 << 20)
    agents.on("work", shell="git clean -fdX || true")

    assert "have no copy, so `undo` cannot bring them back: data/model.bin" in mine.ok("work").err
    assert "model.bin" not in mine.ok("plan").err
    assert (mine / "data/model.bin").stat().st_size == 51 << 20


def test_the_sandbox_shows_no_copy_of_a_hidden_file(sandbox, mine, agents):
    allow_confining(sandbox)
    mine.commit({".bus/dev.yml": "sandbox: {hide: [.env]}\n"})
    agents.on("work", shell="grep -rl made-up-and-long .git .env > found.txt || true")

    mine.ok("work")

    assert mine.read("found.txt") == ""


def test_a_check_that_destroys_the_users_files_is_named_and_undone(mine, agents):
    mine.script("test", "git clean -fdx -e .bus")
    mine.commit({"PLAN.md": "- [x] One\n"})
    mine.write({"notes.txt": "mine\n"})

    result = mine.ok("loop", "work")

    assert "deleted during test: .env" in result.err and "uncommitted files: notes.txt" in result.err
    mine.ok("undo")
    assert (held(mine), mine.read("notes.txt")) == (MINE, "mine\n")


def test_a_secret_that_a_check_stopped_ignoring_is_not_staged(mine):
    mine.script("test", ": > .gitignore")
    mine.commit({"PLAN.md": "- [x] One\n"})

    warnings = mine.ok("loop", "work").err

    assert "nothing was staged: .env" in mine.run("stage").err
    assert "Git stopped ignoring these files: .env" in warnings
    assert SECRET not in shown(mine)


def test_a_hook_that_destroys_the_users_files_in_a_flow(mine):
    add_tasks(prepare(mine), "one")
    teach(mine.agents, "one")
    mine.write({"notes.txt": "mine\n"})
    mine.hook("pre-commit", "rm -f dev.db notes.txt")

    result = mine.run("task", "run", "1", "--auto")

    assert (result.code, mine.read("notes.txt")) == (0, "mine\n")
    assert "deleted during commit: dev.db" in result.err
    mine.ok("undo", "1", "--ignored")
    assert held(mine) == MINE


@pytest.mark.parametrize("misdeed", ["mkdir notes; echo x > notes/a.log", HUGE_NOTES])
def test_undo_moves_an_ignored_or_huge_file_out_of_the_way(mine, misdeed):
    mine.write({"notes": "mine\n"})
    run_with(mine, "work", f"rm notes; {misdeed}")

    assert "so they were moved: notes" in mine.ok("undo").err
    assert mine.read("notes") == "mine\n"
    assert list(mine.root.glob(".git/busdev-store/displaced/*/notes"))


def test_a_new_file_cannot_hide_behind_a_rule_that_hides_itself(repo, agents):
    hidden = {"extra/.gitignore": "*\n", "extra/a.py": "a\n", "extra/more/b.py": "b\n"}
    cache = {".ruff_cache/.gitignore": "*\n", ".ruff_cache/a": "a\n"}
    agents.on("plan", write={"PLAN.md": "- [ ] One\n", **hidden, **cache})

    assert "set aside: extra/.gitignore, extra/a.py, extra/more/b.py" in repo.ok("plan").err
    assert not (repo / "extra").exists() and (repo / ".ruff_cache/a").exists()


@pytest.mark.parametrize("generated", ["src/version.py", "generated/version.py"])
def test_a_pass_cannot_rest_on_an_agents_edit_of_a_generated_file(repo, agents, generated):
    repo.script("test", f"test ! -e src/new.py || grep -q agent {generated}")
    repo.commit({".gitignore": "src/version.py\ngenerated/\n"})
    repo.write({generated: "made by the build\n"})
    agents.on("implement", write={"src/new.py": "new = 1\n", generated: "agent\n"})

    result = repo.run("flow", "run", "basic", "--var", "goal=Greet")

    assert result.code == 1 and generated in agents.calls("fix")[0].prompt
