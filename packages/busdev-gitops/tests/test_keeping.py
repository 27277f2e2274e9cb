"""What a snapshot keeps beside the bytes of files, and how little room it takes."""

import io
import json
import os
import shutil
import subprocess
import time

import pytest

from busdev_gitops import (
    Change,
    SharedStore,
    add_worktree,
    compare,
    load_snapshot,
    recover_commits,
    remove_worktree,
    restore,
    take_snapshot,
    uncommitted,
)

PRUNE = "git reflog expire --expire=now --all; git gc -q --prune=now"


def sh(project, line):
    subprocess.run(["sh", "-ec", line], cwd=project.root, env=project.env, check=True, capture_output=True)


def shared_store(project):
    return SharedStore(project.root / ".git/shared")


def saved(project, run="run"):
    store = project.root / ".git/runs" / run
    take_snapshot(project.repo, store, shared=shared_store(project)).save("before")
    return load_snapshot(project.repo, store, "before")


def difference(project, before):
    now = take_snapshot(project.repo, project.root / ".git/runs/now", since=before, shared=shared_store(project))
    return compare(before, now)


def put_back(project, line):
    """Let `line` do its harm, take all of it back, and give the difference that it made."""
    before, tree = saved(project), project.tree()
    sh(project, line)
    found = difference(project, before)
    assert restore(before, [change.path for change in found.files], staged=found.staged) == []
    assert project.tree() == tree
    return found


def mode(project, name):
    return (project.root / name).stat().st_mode & 0o7777


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def nest(project, new_project):
    inner = new_project("app/nest", files={"n": "first\n", "kept": "as committed\n"})
    inner.git("gc", "-q")
    inner.commit({"n": "second\n"}, "Second")
    inner.write({"n": "staged\n"}).git("add", "n")
    return inner.write({"n": "edited\n", "draft": "mine\n"})


@pytest.mark.parametrize("line", ["git add -A", "git reset -q", "git reset -q --hard", f"git reset -q --hard; {PRUNE}"])
def test_a_version_that_only_the_index_held_is_named_and_comes_back(project, line):
    project.write({"a.txt": "staged\n", "src/b.txt": "staged as it is\n"}).git("add", "-A")
    project.write({"a.txt": "edited\n"})
    assert put_back(project, line).lost_staged == ("a.txt",)
    assert project.git("show", ":a.txt") == "staged"


@pytest.mark.parametrize("line", ["git clean -ffd", "rm -rf nest/.git", "rm -rf nest; echo x > nest"])
def test_a_nested_repository_comes_back_with_its_history(project, nest, line):
    state = [nest.git(*command.split()) for command in ("log --all", "status --porcelain", "show :n")]
    assert Change("nest/.git", "deleted", tracked=False, uncommitted=True) in put_back(project, line).files
    assert [nest.git(*command.split()) for command in ("log --all", "status --porcelain", "show :n")] == state
    nest.git("fsck", "--full")


def test_a_nested_repository_that_a_new_rule_hides_is_still_watched(project, nest):
    found = put_back(project, "echo nest >> .gitignore; echo agent > nest/kept")
    assert [change.path for change in found.files] == [".gitignore", "nest/kept"]


def test_staging_a_nested_repository_does_not_make_its_work_ours(project, nest):
    project.git("add", "-A")
    assert uncommitted(project.repo) == {}


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("line", ["rm -rf keys", "chmod 644 keys/id; chmod 755 keys"])
def test_permissions_of_files_and_folders_come_back(project, committed, line):
    project.write({"keys/id": "private", "keys/shared": "public"})
    for name, permissions in (("keys/id", 0o600), ("keys/shared", 0o644), ("keys", 0o700)):
        (project.root / name).chmod(permissions)
    if committed:
        project.commit({})
    put_back(project, line)
    assert [mode(project, name) for name in ("keys/id", "keys/shared", "keys")] == [0o600, 0o644, 0o700]


@pytest.mark.parametrize("pause", [0, 1.1])
def test_permissions_that_the_user_changed_since_the_last_snapshot_come_back(project, pause):
    (project.write({"keys/id": "private"}).root / "keys/id").chmod(0o600)
    project.commit({})
    time.sleep(pause)  # Only after a second does git notice every chmod, so that it is asked.
    saved(project, "earlier")
    sh(project, "chmod 640 src/b.txt; chmod 750 src")
    put_back(project, "rm -rf keys src")
    assert [mode(project, name) for name in ("keys/id", "src/b.txt", "src")] == [0o600, 0o640, 0o750]


@pytest.mark.parametrize(
    "line",
    [
        r"printf 'a\r\n' > a.txt; git add a.txt",
        "rm a.txt; git checkout a.txt",
        "rm a.txt; git checkout a.txt; git update-index --cacheinfo 100644,$(git rev-parse :a.txt),a.txt",
    ],
)
def test_line_ends_that_git_calls_unchanged_come_back(project, line):
    project.commit({".gitattributes": "*.txt text eol=crlf\n"})
    assert [change.path for change in put_back(project, line).files] == ["a.txt"]
    assert project.read("a.txt") == "a\n"


@pytest.mark.parametrize("split_first", [False, True])
def test_a_sparse_and_split_index_is_put_back_readable(project, split_first):
    project.git("config", "core.splitIndex", str(split_first))
    project.commit({"other/c": "c\n", "src/gone": "x\n"})
    project.git("config", "core.splitIndex", "true")
    project.git("sparse-checkout", "set", "--cone", "--sparse-index", "src")
    put_back(project, "echo agent > src/b.txt; rm src/gone; echo new > src/new; git add -A")
    assert project.git("status", "--porcelain") == ""
    assert project.git("write-tree") == project.git("rev-parse", "HEAD^{tree}")
    project.write({"src/b.txt": "mine\n"}).git("commit", "-qam", "Next")
    assert project.git("show", "--format=", "--name-only") == "src/b.txt"


@pytest.mark.parametrize("pruned", [False, True])
@pytest.mark.parametrize(
    ("line", "description"),
    [
        ("git branch -D side", "the branch side was deleted"),
        ("git branch -f side main", "the branch side was moved"),
        ("git tag -d v1", "the tag v1 was deleted"),
        ("git stash drop", 'the stash "On main: mine" was dropped'),
        ("git reflog expire --expire=now refs/stash", 'the stash "On main: mine" was dropped'),
    ],
)
def test_a_lost_ref_comes_with_a_command_that_brings_it_back(project, line, description, pruned):
    sh(project, "git switch -c side; echo side > a.txt; git commit -am Side; git switch main; git tag -am One v1")
    project.write({"a.txt": "stashed\n"}).git("stash", "-m", "mine")
    refs, before = project.git("for-each-ref"), saved(project)
    sh(project, f"{line}; git gc -q --prune=now" if pruned else line)
    if pruned and "stash" not in line:
        sh(project, "git reflog expire --expire=now HEAD; git gc -q --prune=now")
    (lost,) = difference(project, before).lost_refs
    assert lost.description == description
    recover_commits(before)
    sh(project, lost.command)
    assert (project.git("for-each-ref"), project.git("stash", "list")) == (refs, "stash@{0}: On main: mine")
    project.git("fsck", "--full")


def test_a_branch_that_only_gained_commits_is_not_lost(project):
    project.git("branch", "side")
    before = saved(project)
    sh(project, "git commit --allow-empty -m More; git branch -f side; git branch new")
    assert difference(project, before).lost_refs == ()


@pytest.mark.parametrize("folder", [".", "nest"])
def test_committed_files_outlive_the_pruning_of_their_commit(project, nest, folder):
    project.write({"a.txt": "second\n"}).git("commit", "-qam", "Second")
    before, head = saved(project), project.at(folder).git("rev-parse", "HEAD")
    sh(project.at(folder), f"git reset --hard HEAD~; rm -f .git/ORIG_HEAD; {PRUNE}")
    assert project.at(folder).run("cat-file", "-e", head).returncode
    recover_commits(before)
    assert project.at(folder).git("show", f"{head}:{'n' if folder == 'nest' else 'a.txt'}") == "second"


def test_folders_can_be_deeper_than_python_can_recurse(project):
    deep = "d/" * 1100
    sh(project, f"mkdir -p {deep}; echo mine > {deep}file")
    try:
        before = saved(project)
        sh(project, "rm -rf d")
        assert restore(before, [change.path for change in difference(project, before).files]) == []
        assert project.read(f"{deep}file") == "mine\n"
    finally:
        sh(project, "rm -rf d")


def test_a_worktree_with_very_deep_folders_is_removed(project):
    worktree = add_worktree(project.repo, "side")
    try:
        sh(project.at(worktree.root), f"mkdir -p build/{'d/' * 1100}")
        remove_worktree(project.repo, "side")
        assert not worktree.root.exists()
    finally:
        subprocess.run(["rm", "-rf", worktree.root], check=True)


def test_unchanged_files_add_almost_nothing_and_are_not_read_again(project, monkeypatch):
    project.write({f"data/{number}": os.urandom(500) for number in range(3000)})
    saved(project, "0")
    saved(project, "1")
    first = size(project.root / ".git")
    project.write({"data/7": "changed"})
    monkeypatch.setattr("io.FileIO", lambda path, real=io.FileIO: read.append(path) or real(path))
    read = []
    assert saved(project, "2").read("data/7") == b"changed"
    assert size(project.root / ".git") - first < first / 10
    assert [path for path in read if "/data/" in str(path)] == [f"{project.root}/data/7"]


def test_a_sweep_drops_only_what_no_saved_snapshot_needs(project, nest):
    shared, runs = shared_store(project), project.root / ".git/runs"
    project.write({"old": b"o" * 100_000, "both": b"b" * 200_000})
    saved(project, "1")
    (project.root / "old").unlink()
    project.write({"a.txt": "staged\n"}).git("add", "a.txt")
    project.write({"a.txt": "edited\n"})
    kept, tree = saved(project, "2"), project.tree()
    assert shared.growth() > 300_000
    assert [weight // 100_000 for weight in shared.weigh([runs / "2", runs / "1"])] == [2, 1]
    full = size(shared.folder)
    with shared.in_use():
        shared.sweep([runs / "2"])
    assert size(shared.folder) == full
    shared.sweep([runs / "2"])
    assert (size(shared.folder) < full - 100_000, shared.growth()) == (True, 0)
    sh(project, f"git reset --hard; git clean -ffd; {PRUNE}")
    found = difference(project, kept)
    assert restore(kept, [change.path for change in found.files], staged=found.staged) == []
    assert (project.tree(), project.git("show", ":a.txt"), nest.git("show", ":n")) == (tree, "staged", "staged")


@pytest.mark.parametrize("how", ["swept", "deleted"])
def test_contents_that_are_gone_are_copied_again(project, how):
    project.write({"notes": "mine"})
    saved(project, "1")
    earlier = saved(project, "2")
    if how == "swept":
        shared_store(project).sweep([])
    else:
        shutil.rmtree(shared_store(project).folder)
        take_snapshot(project.repo, project.root / ".git/runs/3", since=earlier, shared=shared_store(project)).save("x")
    assert saved(project, "4").read("notes") == b"mine"


def test_a_snapshot_of_the_first_format_is_restored(project):
    store = project.root / ".git/old"
    blob = project.git("hash-object", "--stdin", stdin=b"mine")
    project.write({f".git/old/objects/{blob}": "mine"})
    project.write({".git/old/objects/listing": project.run("ls-files", "--stage", "-v", "-z").stdout})
    layer = {"git_dir": ".git", "head": project.repo.head(), "branch": "main", "index": "listing", "controls": {}}
    layer |= {"files": {"notes": ["100644", blob, 0o600, "4:1:1:1"]}, "uncommitted": ["notes"]}
    layer |= {"ignored": [], "globs": [], "intended": [], "smudged": []}
    (store / "before.json").write_text(json.dumps({"version": 1, "scope": "", "taken": 1, "layers": {"": layer}}))
    before = load_snapshot(project.repo, store, "before")
    project.write({"a.txt": "agent"})
    assert [change.path for change in difference(project, before).files] == ["a.txt", "notes"]
    assert restore(before, ["a.txt", "notes"]) == []
    assert (project.read("a.txt"), project.read("notes"), mode(project, "notes")) == ("a\n", "mine", 0o600)
