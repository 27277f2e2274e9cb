"""Each answer to each standing of a run: given once, and given again after `kill -9` at a seeded moment."""

import os
import random
import subprocess
import sys
from typing import NamedTuple

import pytest

from harness.changes import REVIEW, branches, feature, inbox, on_revision, ready
from harness.driving import Door
from harness.flows import FAIL, add_tasks, prepare, statuses, think, waiting_at, worktrees

# KILLS=20 tools/test tests-integration/test_answers.py tries more moments.
KILLS = int(os.environ.get("KILLS", "1"))
MORE = "Say more"
SUPPRESSED = {"src/extra.py": "import os  # noqa\n"}
# Counts the moments before a write to the ledger and before a git command, and dies at one of them.
DYING = """
import os, signal, subprocess, sys
from busdev_cli.main import main
from busdev_runner.ledger.ledger import Ledger
from busdev_workflows.changes import store

moments, counter, die_at = [0], sys.argv.pop(1), int(sys.argv.pop(1))

def counting(real):
    def call(*args, **options):
        moments[0] += 1
        with open(counter, "w") as file:
            file.write(str(moments[0]))
        if moments[0] == die_at:
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*args, **options)
    return call

Ledger._write = counting(Ledger._write)
store._writing = counting(store._writing)
subprocess.run = counting(subprocess.run)
subprocess.Popen.__init__ = counting(subprocess.Popen.__init__)
main()
"""
DIE_BEFORE_REMOVING = """
import importlib
reconcile = importlib.import_module("busdev_workflows.changes.reconcile")
reconcile._remove = lambda *args, **options: os.kill(os.getpid(), signal.SIGKILL)
"""


def delivered(repo):
    repo.ok("do", "Add a greeting")
    repo.commit({"since.txt": "since\n"}, "Go on meanwhile")


def at_a_gate(repo):
    add_tasks(repo, "one")
    repo.agents.on("implement", write=feature("greeting"))
    assert repo.run("task", "run", "1", "--worktree").code == 3


def partial(repo):
    repo.agents.on("implement", write=feature("greeting") | SUPPRESSED)
    assert repo.run("do", "Add a greeting").code == 3


def failed_review(repo):
    repo.agents.on("review", say=FAIL)
    assert repo.run("do", "Add a greeting").code == 1


def live(repo):
    door = Door(repo)
    repo.agents.on("implement", write=feature("greeting"), shell=door.shell)
    repo.ok("do", "Add a greeting", "--detach")
    door.wait()


def stopped(repo):
    live(repo)
    repo.ok("stop")


def failed(repo):
    repo.agents.on("implement", write=feature("greeting") | {"tests/more_test.sh": "test -f src/more.txt\n"})
    assert repo.run("do", "Add a greeting").code == 1


def landed(repo):
    repo.ok("do", "Add a greeting", "--accept")
    repo.commit({"since.txt": "since\n"}, "Go on meanwhile")


def has(repo, branch, name):
    return repo.git("ls-tree", "--name-only", branch, f"src/{name}.txt") != ""


def is_on_main(repo):
    assert (has(repo, "main", "greeting"), branches(repo), inbox(repo)) == (True, [], [])
    assert repo.git("log", "--format=%s", "--", "src/greeting.txt").count("\n") == 0


def is_on_its_branch(repo):
    assert (has(repo, "bus-dev/add-a-greeting", "greeting"), has(repo, "main", "greeting")) == (True, False)
    assert (branches(repo), inbox(repo)) == (["bus-dev/add-a-greeting"], [(1, "delivered")])


def is_revised(repo):
    is_on_its_branch(repo)
    assert has(repo, "bus-dev/add-a-greeting", "more")


def waits_again_revised(repo):
    (folder,) = worktrees(repo)
    assert ((repo.at(folder) / "src/more.txt").exists(), inbox(repo)) == (True, [(1, "waiting")])


def is_gone(repo):
    assert (has(repo, "main", "greeting"), branches(repo), inbox(repo)) == (False, [], [])
    patches = [path.read_text() for path in (repo / ".git/bus-dev/runs/1/patches").glob("*.patch")]
    assert any("src/greeting.txt" in patch for patch in patches)


def is_reverted(repo):
    assert (has(repo, "main", "greeting"), branches(repo), inbox(repo)) == (False, [], [])
    assert repo.subjects()[:2] == ['Revert "Add a greeting"', "Go on meanwhile"]


class Cell(NamedTuple):
    standing: object
    answer: list
    outcome: object
    code: int = 0


REASON = ["--reason", "It is fine"]
CELLS = [
    Cell(delivered, ["accept"], is_on_main),
    Cell(at_a_gate, ["accept"], is_on_main),
    Cell(partial, ["accept", *REASON], is_on_its_branch),
    Cell(failed_review, ["accept", *REASON], is_on_its_branch),
    Cell(at_a_gate, ["revise", MORE], waits_again_revised, 3),
    *(Cell(one, ["revise", MORE], is_revised) for one in (delivered, partial, failed_review, live, stopped, failed)),
    *(Cell(one, ["reject"], is_gone) for one in (delivered, at_a_gate, partial, failed_review, live, stopped, failed)),
    Cell(landed, ["reject"], is_reverted),
]
each_cell = pytest.mark.parametrize("cell", CELLS, ids=lambda cell: f"{cell.answer[0]}-{cell.standing.__name__}")


def standing(sandbox, cell, name="app"):
    repo = ready(sandbox.repo(name))
    cell.standing(repo)
    on_revision(repo.agents, MORE, write=feature("more"), shell="rm -f src/extra.py")
    return repo, [cell.answer[0], "1", *cell.answer[1:]]


def answer_dying(repo, words, moment):
    counter = repo.sandbox.root / "moments"
    command = [sys.executable, "-c", DYING, str(counter), str(moment), *words]
    done = subprocess.run(command, cwd=repo.root, env=repo.sandbox.env, capture_output=True, text=True)
    return done, int(counter.read_text())


def test_accept_again_removes_the_branch_that_a_kill_left_after_the_landing(sandbox):
    repo, words = standing(sandbox, CELLS[0])
    script = DYING.replace("main()\n", DIE_BEFORE_REMOVING + "main()\n")
    command = [sys.executable, "-c", script, str(sandbox.root / "moments"), "0", *words]
    subprocess.run(command, cwd=repo.root, env=sandbox.env, capture_output=True)
    assert (has(repo, "main", "greeting"), branches(repo)) == (True, ["bus-dev/add-a-greeting"])

    repo.ok(*words)

    is_on_main(repo)


def times_ended(repo):
    return (repo / ".git/bus-dev/runs/1/events.ndjson").read_text().count('"kind": "run_ended"')


@each_cell
def test_an_answer_does_its_job_and_so_does_the_same_one_after_a_kill(sandbox, cell, request):
    repo, words = standing(sandbox, cell)
    done, moments = answer_dying(repo, words, 0)
    assert done.returncode == cell.code, done.stderr
    cell.outcome(repo)
    ends = times_ended(repo)

    for seed in range(KILLS):
        repo.agents.rules.clear()
        (sandbox.root / "reached").unlink(missing_ok=True)
        repo, words = standing(sandbox, cell, f"killed-{seed}")
        moment = random.Random(f"{request.node.name} {seed}").randint(1, moments)
        answer_dying(repo, words, moment)
        # Once a revision has ended, the same words would ask for another.
        if words[0] != "revise" or times_ended(repo) < ends:
            again = repo.run(*words)
            # If the kill came after the answer had done its job, the second one has nothing to do.
            assert again.code == cell.code or "cannot take" in again.err, f"moment {moment} of {moments}\n{again.err}"
        cell.outcome(repo)
        assert (repo.status(), len(worktrees(repo))) == ([], cell.code == 3)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (failed, ["accept"]),
        (failed, ["accept", *REASON]),
        (failed_review, ["accept"]),
        (stopped, ["accept"]),
        (landed, ["accept"]),
        (landed, ["revise", MORE]),
    ],
)
def test_an_answer_that_does_not_fit_changes_nothing(sandbox, make, words):
    repo = ready(sandbox.repo())
    make(repo)
    before = (inbox(repo), repo.subjects(), len(repo.agents.calls()))
    result = repo.run(words[0], "1", *words[1:])
    assert (result.code, result.err.count("bus-dev:")) == (2, 1)
    assert (inbox(repo), repo.subjects(), len(repo.agents.calls())) == before


def test_a_revision_goes_to_the_same_session_and_the_reviewer_hears_of_it(sandbox, agents):
    repo = ready(sandbox.repo())
    repo.ok("do", "Add a greeting")
    on_revision(agents, MORE, write=feature("more"))
    repo.ok("revise", MORE)
    first, _, second, review = agents.calls()
    assert "--resume" in second.argv and second.cwd == first.cwd and "Add a greeting" not in second.prompt
    assert MORE in review.prompt and "src/greeting.txt" in review.prompt


def test_without_a_reason_a_partial_change_waits_again_and_a_reason_is_recorded(sandbox):
    repo = ready(sandbox.repo())
    partial(repo)
    assert repo.run("accept").code == 3
    repo.ok("accept", *REASON)
    assert "It is fine" in repo.ok("logs", "1").out


def test_a_reason_allows_a_tasks_suppression(sandbox, agents):
    repo = prepare(sandbox.repo())
    add_tasks(repo, "one")
    agents.on("implement", write={"src/one.py": "import os  # noqa\n"})
    assert repo.run("task", "run", "1", "--auto").code == 3
    repo.ok("accept", *REASON)
    assert statuses(repo) == ["done"]


@pytest.mark.parametrize("where", [[], ["--worktree"]])
def test_rejecting_a_landed_task_reopens_it(sandbox, where):
    repo = prepare(sandbox.repo())
    add_tasks(repo, "one")
    repo.ok("task", "run", "1", "--auto", *where)
    repo.ok("reject", "1")
    assert (statuses(repo), (repo / "src/one.py").exists(), repo.status()) == (["wip"], False, [])


def test_a_revert_that_fails_the_checks_does_not_land(sandbox):
    repo = ready(sandbox.repo())
    repo.ok("do", "Add a greeting", "--accept")
    repo.commit({"tests/later_test.sh": "test -f src/greeting.txt\n"})
    assert repo.run("reject", "1").code == 1
    assert (has(repo, "main", "greeting"), branches(repo), worktrees(repo)) == (True, [], [])


def test_a_tasks_branch_is_revised_by_a_further_commit(sandbox, agents):
    repo = prepare(sandbox.repo(), {".bus/dev.yml": "deliver: branch\n"})
    add_tasks(repo, "one")
    repo.ok("task", "run", "1", "--auto", "--worktree")
    on_revision(agents, MORE, write=feature("more"))
    repo.ok("revise", MORE)
    repo.ok("accept")
    assert (statuses(repo), has(repo, "main", "more"), branches(repo)) == (["done"], True, [])


def test_each_gate_of_an_idea_goes_back_to_the_state_that_made_the_thing(sandbox, agents):
    repo = prepare(sandbox.repo())
    think(agents)
    assert repo.run("flow", "run", "idea", "--var=idea=Greet").code == 3
    for gate, maker in {"idea": "discovery", "feature": "criteria", "design": "design", "tasks": "decompose"}.items():
        assert repo.run("revise", f"Rethink the {gate}").code == 3
        call = agents.calls()[-1]
        assert (waiting_at(repo), call.step, f"Rethink the {gate}" in call.prompt) == ([f"approve-{gate}"], maker, True)
        repo.run("accept")
    assert statuses(repo) == ["todo"] * 3


def test_a_branch_can_still_be_accepted_after_a_revision_that_failed(sandbox, agents):
    repo = ready(sandbox.repo())
    repo.ok("do", "Add a greeting")
    on_revision(agents, MORE, write={"tests/more_test.sh": "false\n"})
    assert repo.run("revise", MORE).code == 1
    assert "left out" in repo.ok("accept").err
    is_on_main(repo)
    assert not (repo / "tests/more_test.sh").exists()


def merge_main_into_the_branch(repo):
    repo.git("switch", "-q", "bus-dev/add-a-greeting")
    repo.git("merge", "-q", "--no-edit", "main")
    repo.git("switch", "-q", "main")


@pytest.mark.parametrize("way", ["accept", "merge", "squash"])
def test_a_revert_keeps_what_a_merge_into_the_branch_had_brought(sandbox, way):
    repo = ready(sandbox.repo())
    delivered(repo)
    merge_main_into_the_branch(repo)
    if way == "accept":
        repo.ok("accept")
    else:
        repo.git("merge", "-q", "--squash" if way == "squash" else "--no-ff", "--no-commit", "bus-dev/add-a-greeting")
        repo.git("commit", "-qm", "Take the greeting")
    repo.ok("reject", "1")
    assert (has(repo, "main", "greeting"), (repo / "since.txt").exists()) == (False, True)


def test_a_failed_run_keeps_the_name_of_its_branch(sandbox, agents):
    repo = ready(sandbox.repo())
    failed_review(repo)
    agents.on("review", say=REVIEW)
    assert repo.ok("do", "Add a greeting", "--json").json["branch"] == "bus-dev/add-a-greeting-2"


def test_work_that_could_not_land_at_once_waits_on_its_branch(sandbox):
    repo = ready(sandbox.repo())
    repo.write({"src/greeting.txt": "mine\n"})
    assert repo.run("do", "Add a greeting", "--accept").code == 1
    is_on_its_branch(repo)
    (repo / "src/greeting.txt").unlink()
    repo.ok("accept")
    is_on_main(repo)


def test_a_branch_takes_no_answer_while_another_run_has_work_for_it(sandbox, agents):
    repo = prepare(sandbox.repo(), {".bus/dev.yml": "deliver: branch\n"})
    add_tasks(repo, "one")
    repo.ok("task", "run", "1", "--auto", "--worktree")
    on_revision(agents, MORE, write=feature("more") | SUPPRESSED)
    assert repo.run("revise", MORE).code == 3
    refused = repo.run("reject", "1")
    assert (refused.code, "run 2 has unfinished work" in refused.err) == (2, True)
    repo.ok("reject", "2")
    repo.ok("accept", "1")
    assert (statuses(repo), has(repo, "main", "more")) == (["done"], False)


def test_the_patch_of_rejected_work_is_cut_against_its_own_base(sandbox):
    repo = ready(sandbox.repo())
    repo.ok("do", "Add a greeting")
    repo.git("switch", "-qc", "older", "HEAD~")
    repo.ok("reject")
    (patch,) = (repo / ".git/bus-dev/runs/1/patches").glob("*.patch")
    assert "src/greeting.txt" in patch.read_text() and "app_test.sh" not in patch.read_text()


def test_accept_adds_no_check_to_a_flow_that_runs_none(sandbox, agents):
    flow = "start: note\nstates:\n  note: {agent: '@work', ok: keep}\n  keep: {run: '@snapshot -m Note', ok: done}\n"
    repo = sandbox.repo()
    repo.script("test", "false")
    repo.commit({".bus/dev.yml": "deliver: branch\n", ".bus/dev/flows/note.yml": flow})
    agents.on("*", write={"src/note.txt": "note\n"})
    repo.ok("flow", "run", "note", "--worktree")
    repo.ok("accept")
    assert has(repo, "main", "note")


@pytest.mark.parametrize("committed", [False, True])
def test_a_check_that_came_since_counts_whether_or_not_it_is_committed(sandbox, committed):
    repo = ready(sandbox.repo())
    repo.ok("do", "Add a greeting")
    repo.script("lint", "test ! -e src/greeting.txt")
    if committed:
        repo.commit()
    assert (repo.run("accept").code, has(repo, "main", "greeting")) == (1, False)
