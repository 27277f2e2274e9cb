"""A restore or a landing that is killed at any point is finished by the next process."""

import itertools
import os
import signal
import sys

import pytest

from busdev_gitops import GitError, compare, finish_interrupted, restore, take_snapshot

# Every call by which this process changes a file or starts git.
EVENTS = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.link", "os.chmod", "subprocess.Popen"}


def killed_at(moment, work):
    """Do `work` in a process that is killed just before its nth event; tell whether it got that far."""
    if not (pid := os.fork()):
        count = itertools.count()
        sys.addaudithook(lambda event, _: event in EVENTS and next(count) == moment and os.kill(os.getpid(), 9))
        try:
            work()
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(pid, 0)[1])


def litter(project):
    names = (path.name for path in project.root.rglob("*") if "store" not in path.parts[len(project.root.parts) :])
    return [name for name in names if name.startswith((".bus-dev-", "busdev-")) or name.endswith(".lock")]


def harm(project):
    project.git("reset", "-q", "--hard")
    project.git("clean", "-qffd")
    project.write({"notes/in": "agent", "new": "agent"})


def restorer(project, before):
    found = compare(before, take_snapshot(project.repo, project.root / ".git/store", since=before))
    return lambda: restore(before, [change.path for change in found.files], staged=found.staged)


def test_a_restore_that_is_killed_anywhere_is_finished(project, new_project):
    nest = new_project("app/nest", "--template=", files={"n": "n\n"})
    project.write({"a.txt": "staged\n"}).git("add", "a.txt")
    project.write({"a.txt": "edited\n", "notes": "mine"})
    before, tree = take_snapshot(project.repo, project.root / ".git/store"), project.tree()
    before.save("before")
    finished = 0
    for moment in itertools.count():
        harm(project)
        harmed = project.tree()
        if not killed_at(moment, restorer(project, before)):
            break
        if not finish_interrupted(project.repo):
            assert project.tree() == harmed
            continue
        finished += 1
        assert (project.tree(), project.git("show", ":a.txt"), litter(project)) == (tree, "staged", []), moment
        assert nest.git("log", "--format=%s") == "Start"
    assert finished > 30


def test_what_was_edited_after_the_kill_stays(project):
    project.write({"one": "mine", "two": "mine"})
    before = take_snapshot(project.repo, project.root / ".git/store")
    before.save("before")
    for moment in itertools.count():
        project.write({"one": "agent", "two": "agent"})
        assert killed_at(moment, restorer(project, before))
        if litter(project):
            break
    project.write({"one": "later"})
    assert finish_interrupted(project.repo)
    assert (project.read("one"), project.read("two")) == ("later", "mine")


def test_a_lock_of_gits_is_never_taken_for_ours(project):
    before = take_snapshot(project.repo, project.root / ".git/store")
    project.write({"a.txt": "agent"}).git("add", "a.txt")
    project.write({".git/index.lock": ""})
    with pytest.raises(GitError, match="index is locked"):
        restore(before, ["a.txt"], staged=["a.txt"])
    assert (finish_interrupted(project.repo), litter(project), project.read("a.txt")) == ([], ["index.lock"], "a\n")


@pytest.fixture
def landing(project, tmp_path):
    """A branch to land. While the file `armed` names a signal, git sends it as it comes to write m.stop."""
    project.git("switch", "-qc", "side")
    (project.root / "src/b.txt").unlink()
    (project.root / "src").rmdir()
    project.commit({"a.txt": "landed\n", "b/new": "landed\n", "m.stop": "landed\n", "src": "a file\n", "z": "landed\n"})
    tree = project.write({"notes": "mine"}).tree()
    project.git("switch", "-q", "main")
    project.write({".git/info/attributes": "*.stop filter=stop\n"})
    armed = tmp_path / "armed"
    project.git("config", "filter.stop.smudge", f"test -e {armed} && s=$(cat {armed}) && rm {armed} && kill -$s 0; cat")
    return armed, tree


def land_in_a_group(project):
    if not (pid := os.fork()):
        os.setpgid(0, 0)
        signal.signal(signal.SIGINT, lambda *_: None)
        try:
            project.land("side")
        finally:
            os._exit(0)
    os.waitpid(pid, 0)


@pytest.mark.parametrize("name", ["KILL", "INT"])
def test_a_landing_that_is_stopped_among_its_files_can_be_run_again(project, landing, name):
    armed, tree = landing
    armed.write_text(name)
    land_in_a_group(project)
    assert project.git("log", "--format=%s") == "Start"
    assert (project.read("a.txt"), bool(litter(project))) == (("landed\n", True) if name == "KILL" else ("a\n", False))
    if name == "KILL":
        project.write({"z": "lan"})
    project.land("side")
    assert (project.tree(), project.git("status", "--porcelain")) == (tree, "?? notes")
    assert set(litter(project)) <= {"busdev-store"}
    # It may have been the user who cut it short.
    kept = [path.read_text() for path in project.root.glob(".git/busdev-store/displaced/*/z")]
    assert kept == (["lan"] if name == "KILL" else [])


@pytest.mark.parametrize("state", ["prepared", "committed"])
def test_a_landing_that_is_killed_as_the_branch_moves_can_be_run_again(project, landing, state):
    hook = project.hook("reference-transaction", f'test "$1" = {state} && grep -q refs/heads/main && kill -KILL 0; :')
    land_in_a_group(project)
    hook.unlink()
    assert litter(project)
    project.land("side")
    assert (project.tree(), project.git("status", "--porcelain"), litter(project)) == (landing[1], "?? notes", [])


def test_a_file_edited_after_a_killed_landing_is_in_the_way(project, landing):
    landing[0].write_text("KILL")
    land_in_a_group(project)
    project.write({"a.txt": "landed\nand mine\n"})
    with pytest.raises(GitError, match=r"in the way: a\.txt$"):
        project.land("side")
    assert (project.read("a.txt"), project.read("src/b.txt")) == ("landed\nand mine\n", "b\n")
    assert project.git("status", "--porcelain") == " M a.txt\n?? notes"


def test_a_refused_landing_does_not_take_the_users_shorter_file_for_a_half_written_one(project, landing):
    project.git("update-index", "--assume-unchanged", "a.txt")
    project.write({"a.txt": ""})
    with pytest.raises(GitError, match=r"a\.txt"):
        project.land("side")
    assert project.read("a.txt") == ""
