"""What a user had before a step is there afterwards, whatever the agent did and however bus-dev was stopped."""

import json
import os
import re
import resource
import signal
import sqlite3
import subprocess

import psutil
import pytest

from busdev_runner.ledger.ledger import Ledger
from busdev_runner.ledger.pruning import prune
from harness import until
from harness.flows import add_tasks, prepare, teach
from harness.trees import follow_hint, tree

BASIC = ("flow", "run", "basic", "--var", "goal=Greet", "--auto")
WAIT = "touch {0}/ready; for _ in $(seq 1200); do test -e {0}/go && break; sleep 0.05; done"


def stage_then_edit(repo):
    repo.write({"README.md": "staged\n"})
    repo.git("add", "README.md")
    repo.write({"README.md": "edited\n"})


def nested_repository(sandbox):
    nest = sandbox.repo("app/nest", {"n": "first\n", "kept": "as committed\n"})
    nest.commit({"n": "second\n"}, "Second")
    nest.write({"n": "mine\n", "draft": "mine\n"})
    return nest


def litter(repo):
    places = (repo.root.rglob("*"), (repo.sandbox.root / "tmp").iterdir())
    names = [path.name for place in places for path in place]
    return [name for name in names if name.startswith((".bus-dev-", "busdev-journal", "busdev-index", "index.lock"))]


def size(folder):
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file())


def kill_at_filter(repo, pattern, name):
    """Have git signal the process group of bus-dev once, as it comes to write a file that matches."""
    armed = repo.sandbox.root / "armed"
    armed.touch()
    repo.write({".git/info/attributes": f"{pattern} filter=stop\n"})
    repo.git("config", "filter.stop.smudge", f'test "$PWD" = {repo.root} && rm {armed} && kill -{name} 0; cat')


def kill_at_git(repo, words, name):
    """Have bus-dev and its process group signalled once, as it starts the git command that has these words."""
    armed, real = repo.sandbox.root / "armed", repo.sandbox.env["PATH"].rpartition(":")[2]
    armed.touch()
    shim = repo.sandbox.bin / "git"
    stop = f'case "$*" in *"{words}"*) rm {armed} 2>/dev/null && kill -{name} 0;; esac'
    shim.write_text(f'#!/bin/sh\n{stop}\nexec {real}/git "$@"\n')
    shim.chmod(0o755)


def has_ledger_open(process):
    return any(file.path.endswith("ledger.sqlite") for file in psutil.Process(process.pid).open_files())


def stopped(repo, *args):
    """Run bus-dev in a process group of its own, where the test has arranged for a signal."""
    process = repo.spawn(*args, start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    process.communicate()
    assert process.returncode in (-9, 130)


@pytest.mark.parametrize("line", ["git add -A", "git reset", "git reset --hard", "git commit -qam Agent"])
def test_undo_brings_back_a_staged_version(repo, agents, line):
    stage_then_edit(repo)
    agents.on("work", shell=line)
    assert "replaced your staged version of README.md" in repo.ok("work").err
    assert repo.ok("undo").out == "restored README.md\n"
    assert (repo.git("show", ":README.md"), repo.read("README.md")) == ("staged", "edited\n")


def test_undo_leaves_what_was_staged_since(repo, agents):
    stage_then_edit(repo)
    agents.on("work", shell="git reset")
    repo.ok("work")
    repo.git("add", "README.md")
    result = repo.run("undo")
    assert (result.code, repo.git("show", ":README.md")) == (1, "edited")
    follow_hint(repo, result, "bus-dev undo")
    assert repo.git("show", ":README.md") == "staged"


@pytest.mark.parametrize(
    "line", ["git add -A", "git reset", "git reset --hard", "git checkout .", "git restore --source=HEAD README.md"]
)
def test_a_flow_puts_a_staged_version_back(repo, agents, line):
    stage_then_edit(prepare(repo))
    agents.on("implement", shell=f"{line}; echo hi > made")
    repo.ok(*BASIC)
    assert (repo.git("show", ":README.md"), repo.read("README.md")) == ("staged", "edited\n")
    assert repo.git("show", "--format=", "--name-only") == "made"


@pytest.mark.parametrize("command", [("plan",), ("work",), BASIC])
def test_a_nested_repository_that_was_cleaned_away_comes_back(repo, agents, sandbox, command):
    prepare(repo)
    nest = nested_repository(sandbox)
    files = tree(nest)
    for step in ("plan", "work", "implement"):
        agents.on(step, shell="git clean -ffd; echo '- [ ] One' > PLAN.md")
    result = repo.run(*command)
    assert result.code == (command == ("plan",)), result.err
    if command == ("work",):
        repo.ok("undo")
    assert (tree(nest), nest.subjects()) == (files, ["Second", "Start the project"])
    assert nest.status() == [" M n", "?? draft"]


def test_a_flow_puts_back_a_new_file_that_a_checkout_emptied(repo, agents):
    prepare(repo).write({"draft": "mine\n"})
    repo.git("add", "--intent-to-add", "draft")
    agents.on("implement", shell="git checkout .; echo hi > made")
    repo.ok(*BASIC)
    assert (repo.read("draft"), repo.status()) == ("mine\n", [" A draft"])


def test_a_flow_commits_nothing_of_a_nested_repository_that_its_agent_staged(repo, agents, sandbox):
    prepare(repo)
    nest = nested_repository(sandbox)
    agents.on("implement", shell="echo hi > made; git add -A")
    repo.ok(*BASIC)
    assert (repo.git("show", "--format=", "--name-only"), repo.status()) == ("made", ["?? nest/"])
    assert (nest.subjects(), nest.status()) == (["Second", "Start the project"], [" M n", "?? draft"])


@pytest.mark.parametrize("name", ["KILL", "INT"])
@pytest.mark.parametrize("command", ["plan", "undo"])
def test_putting_back_that_is_stopped_is_finished_by_running_it_again(repo, agents, command, name):
    repo.commit({"PLAN.md": "- [ ] One\n"})
    stage_then_edit(repo)
    repo.write({"notes": "mine"})
    before = tree(repo)
    agents.on("*", {"shell": "git reset --hard; git clean -fd; rm src/app.py; echo x > stray"}, {})
    if command == "undo":
        repo.ok("work")
    kill_at_git(repo, "update-index --force-remove", name)
    stopped(repo, command)
    repo.ok(command)
    assert tree(repo) == before
    assert (repo.git("show", ":README.md"), litter(repo)) == ("staged", [])


@pytest.mark.parametrize("name", ["KILL", "INT"])
def test_a_landing_that_is_stopped_is_finished_by_going_on(repo, agents, name):
    add_tasks(prepare(repo), "one")
    teach(agents, "one", write={"README.md": "landed\n", "src/one.py": "pass\n", "src/stop.py": "", "z": "landed\n"})
    repo.write({"notes": "mine"})
    kill_at_filter(repo, "stop.py", name)
    stopped(repo, "task", "run", "1", "--auto", "--worktree")
    assert not (repo / "z").exists()
    repo.ok("flow", "continue")
    assert (repo.read("README.md"), repo.read("z"), repo.status()) == ("landed\n", "landed\n", ["?? notes"])
    assert litter(repo) == []


def test_a_flow_that_was_killed_before_it_began_says_to_start_again(repo):
    ledger = Ledger(repo / ".git/bus-dev")
    ledger.insert("runs", command="task run 0001", status="killed", root=repo.root, tree=repo.root)
    assert "give its command again" in repo.run("flow", "continue", "1").err


def test_edits_come_back_when_the_agent_deletes_the_records(repo, agents):
    agents.on("work", write={"earlier": "x"})
    repo.ok("work")
    repo.write({"README.md": "mine\n", "notes": "mine"})
    agents.on("plan", shell="rm -rf .git/bus-dev notes; echo agent > README.md; echo '- [ ] One' > PLAN.md")
    result = repo.run("plan")
    assert (result.code, repo.read("README.md"), repo.read("notes")) == (1, "mine\n", "mine")
    assert "bus-dev was deleted during a step" in result.err
    assert "were put back: README.md, notes" in result.err
    assert repo.ok("undo", "1").out == "removed earlier\n"


def test_a_killed_run_whose_agent_deleted_the_records_can_be_undone(repo, agents, sandbox):
    repo.write({"notes": "mine"})
    agents.on("work", shell=f"rm -rf .git/bus-dev notes; {WAIT.format(sandbox.root)}")
    process = repo.spawn("work")
    until((sandbox.root / "ready").exists)
    process.kill()
    process.wait()
    follow_hint(repo, repo.run("undo"), "bus-dev undo")
    assert (repo.read("notes"), list((sandbox.root / "tmp").iterdir())) == ("mine", [])


def test_a_person_who_deletes_the_records_starts_afresh(repo, agents):
    repo.write({"notes": b"mine" * 100_000})
    repo.ok("work")
    subprocess.run(["rm", "-r", repo / ".git/bus-dev", repo / "notes"], check=True)
    assert "run 1 " in repo.ok("work").err
    assert size(repo / ".git/busdev-store") < 100_000


@pytest.mark.parametrize(
    ("line", "words", "back"),
    [("git branch -D side", "the branch side was deleted", "git branch"), ("git stash drop", "dropped", "git stash")],
)
def test_a_lost_branch_or_stash_is_reported_with_the_way_back(repo, agents, line, words, back):
    repo.git("switch", "-qc", "side")
    repo.commit({"side": "x"})
    repo.git("switch", "-q", "main")
    repo.write({"README.md": "stashed\n"})
    repo.git("stash")
    refs = repo.git("for-each-ref")
    agents.on("work", shell=f"{line}; git reflog expire --expire=now HEAD; git gc -q --prune=now")
    result = repo.ok("work")
    assert words in result.err
    follow_hint(repo, result, back)
    assert (repo.git("for-each-ref"), repo.git("show", "side:side")) == (refs, "x")
    assert repo.git("show", "stash:README.md") == "stashed"


def test_private_files_and_line_ends_come_back_as_they_were(repo, agents):
    repo.commit({"keys/id": "private", "lf.txt": "one\n", ".gitattributes": "*.txt text eol=crlf\n"})
    (repo / "keys/id").chmod(0o600)
    (repo / "keys").chmod(0o700)
    agents.on("work", shell=r"rm -r keys; printf 'one\r\n' > lf.txt; git add lf.txt")
    repo.ok("work")
    repo.ok("undo")
    assert [(repo / name).stat().st_mode & 0o777 for name in ("keys", "keys/id")] == [0o700, 0o600]
    assert repo.read("lf.txt") == "one\n"


def test_plan_puts_a_sparse_and_split_index_back(repo, agents):
    repo.git("config", "core.splitIndex", "true")
    repo.commit({"other/c": "c\n", "src/gone": "x\n", "PLAN.md": "- [ ] One\n"})
    repo.git("sparse-checkout", "set", "--cone", "--sparse-index", "src")
    agents.on("plan", shell="echo agent > src/app.py; rm src/gone; echo new > src/new; git add -A")
    assert repo.run("plan").code == 1
    assert (repo.status(), repo.git("write-tree")) == ([], repo.git("rev-parse", "HEAD^{tree}"))


def test_runs_over_unchanged_files_add_almost_nothing_and_stay_undoable(repo, agents):
    repo.write({f"data/{number}": os.urandom(20_000) for number in range(100)})
    agents.on("work", *({"write": {f"made{number}": "x"}} for number in range(7)))
    repo.ok("work")
    first = size(repo / ".git")
    for _ in range(6):
        repo.ok("work")
    assert size(repo / ".git") - first < 300_000
    prune(Ledger(repo / ".git/bus-dev"), limit=1_000_000)
    assert repo.ok("undo", "1").out == "removed made0\n"


def test_pruning_frees_the_contents_that_only_old_runs_need(repo, agents):
    repo.write({"old": os.urandom(2_000_000), "notes": "mine"})
    agents.on("work", {"shell": "rm old"}, *[{}] * 4, {"shell": "rm notes"})
    for _ in range(6):
        repo.ok("work")
    prune(Ledger(repo / ".git/bus-dev"), limit=1_000_000)
    assert size(repo / ".git/busdev-store") < 500_000
    assert "pruned" in repo.run("undo", "1").err
    assert repo.ok("undo", "6").out == "restored notes\n"


def test_of_two_runs_of_a_task_that_start_at_once_one_is_refused(repo, agents, sandbox):
    add_tasks(prepare(repo), "one")
    teach(agents, "one", write={"src/one.py": "pass\n"}, shell=WAIT.format(sandbox.root))
    # Both are held at their first write to the ledger, when each has already looked for another run.
    repo.ok("test")
    ledger = sqlite3.connect(repo / ".git/bus-dev/ledger.sqlite")
    ledger.execute("BEGIN IMMEDIATE")
    runs = [repo.spawn("task", "run", "1", "--auto", "--worktree") for _ in range(2)]
    until(lambda: all(map(has_ledger_open, runs)))
    ledger.close()
    (refused,) = until(lambda: [run for run in runs if run.poll() is not None])
    (sandbox.root / "go").touch()
    assert re.search("task 0001 is (being run already|part of run)", refused.communicate()[1])
    assert (sorted(run.wait() for run in runs), len(agents.calls("implement"))) == ([0, 1], 1)


@pytest.mark.parametrize("inner_first", [True, False])
def test_a_superproject_and_its_submodule_take_turns(repo, agents, sandbox, inner_first):
    library = repo.add_submodule("lib")
    wait = WAIT.format(sandbox.root)
    agents.on("work", shell=f"{wait if inner_first else ':'}; echo done > made")
    agents.on("plan", shell=":" if inner_first else wait, write={"PLAN.md": "- [ ] One\n"})
    starts = [lambda: library.spawn("work"), lambda: repo.spawn("plan")][:: 1 if inner_first else -1]
    first = starts[0]()
    until((sandbox.root / "ready").exists)
    second = starts[1]()
    assert "waiting for the lock" in second.stderr.readline()
    (sandbox.root / "go").touch()
    assert (first.wait(), second.wait(), library.read("made")) == (0, 0, "done\n")


def test_very_deep_folders_are_set_aside(repo, agents):
    deep = "d/" * 1100
    agents.on("plan", shell=f"mkdir -p {deep}; echo x > {deep}file", write={"PLAN.md": "- [ ] One\n"})
    try:
        assert "set aside" in repo.ok("plan").err
        assert not (repo / "d").exists()
    finally:
        subprocess.run(["rm", "-rf", repo / "d"], check=True)


@pytest.mark.parametrize("command", ["plan", "work", "e2e", "loop work"])
def test_a_pipe_in_place_of_the_plan_is_named(repo, command):
    os.mkfifo(repo / "PLAN.md")
    process = repo.spawn(*command.split())
    assert "PLAN.md is a named pipe" in "".join(process.communicate(timeout=60))


@pytest.mark.parametrize("key", ["tasks_dir", "notify", "checks", "allow_secrets"])
def test_a_nul_in_a_setting_is_named(repo, key):
    value = '"a\\0b"' if key in ("tasks_dir", "notify") else '["a\\0b"]'
    repo.write({".bus/dev.yml": f"{key}: {value}\n"})
    result = repo.run("work")
    assert (result.code, f"{key} must be written with no NUL" in result.err) == (2, True)


@pytest.mark.parametrize("count", [1e30, 10**30, 2**62])
def test_an_absurd_token_count_is_unknown(repo, agents, count):
    usage = {"input_tokens": count, "output_tokens": count}
    agents.on("work", stdout=json.dumps({"type": "result", "subtype": "success", "result": "", "usage": usage}) + "\n")
    assert "tokens unknown" in repo.ok("work").err


@pytest.mark.parametrize("command", ["work", "runs", "undo", "doctor"])
def test_a_damaged_ledger_is_named(repo, command):
    repo.ok("work")
    (repo / ".git/bus-dev/ledger.sqlite").write_bytes(b"junk" * 2000)
    result = repo.run(command)
    assert (result.code, "it is damaged" in result.out + result.err) == (1, True)


def test_doctor_sees_a_locked_ledger(repo):
    repo.ok("work")
    other = sqlite3.connect(repo / ".git/bus-dev/ledger.sqlite")
    other.execute("BEGIN EXCLUSIVE")
    result = repo.run("doctor")
    other.close()
    assert (result.code, "another program has it open" in result.out) == (1, True)


def test_no_agent_starts_when_there_is_no_room_for_the_snapshot(repo, agents):
    repo.write({"notes": os.urandom(400_000)})
    process = repo.spawn("work", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)))
    said = process.communicate()[1]
    assert (process.returncode, agents.calls(), litter(repo)) == (1, [], [])
    assert "cannot take a snapshot" in said
    assert "free space" in said


def test_the_deletion_of_the_copies_is_named(repo, agents):
    agents.on("work", shell="rm -rf .git/busdev-store")
    result = repo.run("work")
    assert (result.code, "busdev-store was deleted" in result.err) == (1, True)
