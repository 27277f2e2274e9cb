import json
import os
import random
import shutil
import time

import pytest

from busdev_gitops import (
    Change,
    Difference,
    GitError,
    HeadMove,
    SharedStore,
    compare,
    load_snapshot,
    make_patch,
    restore,
    restore_index,
    take_snapshot,
)

NOTHING = Difference((), (), (), (), ())
ODD_NAMES = ["with space.txt", "é ü.txt", "new\nline", "-rf", "*", ":(top)x", 'q"\\', "tab\there"]


class Step:
    """A saved snapshot from before an agent's edits, and what they changed."""

    def __init__(self, project, scope="", shared=None):
        self.project, self.scope, self.repo = project, scope, project.repo
        self.store = self.repo.common_dir / "store"
        take_snapshot(self.repo, self.store, scope, shared=shared).save("before")
        self.before = load_snapshot(self.repo, self.store, "before")
        self.tree, self.shared = project.tree(), shared

    def finish(self):
        self.after = take_snapshot(self.repo, self.store, self.scope, since=self.before, shared=self.shared)
        self.difference = compare(self.before, self.after)
        self.paths = [change.path for change in self.difference.files]
        return {change.path: change.kind for change in self.difference.files}

    def round_trip(self, apply=True):
        """Restoring gives the old tree, and the patch then gives the new one."""
        self.finish()
        edited, patch = self.project.tree(), make_patch(self.before, self.after, self.paths)
        assert restore(self.before, self.paths) == []
        assert self.project.tree() == self.tree
        if patch and apply:
            self.project.git("apply", stdin=patch)
            assert self.project.tree() == edited


def test_each_kind_of_change_is_named_with_whose_work_it_held(project):
    project.write({"a.txt": "mine\n", "notes": "mine\n"})
    step = Step(project)
    project.write({"a.txt": "agent\n", "new": ""})
    (project.root / "notes").unlink()
    (project.root / "src/b.txt").chmod(0o755)
    step.round_trip()
    assert step.difference.files == (
        Change("a.txt", "changed", tracked=True, uncommitted=True),
        Change("new", "added", tracked=False, uncommitted=False),
        Change("notes", "deleted", tracked=False, uncommitted=True),
        Change("src/b.txt", "changed", tracked=True, uncommitted=False),
    )
    assert [step.before.read(name) for name in ("a.txt", "src/b.txt", "new")] == [b"mine\n", b"b\n", None]


def test_a_snapshot_leaves_nothing_in_the_repository(project):
    project.write({"a.txt": "mine\n", "notes": "mine\n"})

    def state():
        return project.git("count-objects"), project.git("for-each-ref"), (project.root / ".git/index").read_bytes()

    before = state()
    step = Step(project)
    project.write({"notes": "agent\n"})
    step.round_trip()
    assert state() == before


def test_staging_and_committing_change_no_file(project):
    old = project.write({"a.txt": "mine\n", "notes": "mine\n"}).repo.head()
    step = Step(project)
    new = project.commit({})
    step.finish()
    moves = (HeadMove("", "committed", old, new, "main"),)
    assert step.difference == Difference((), ("a.txt", "notes"), moves, (), ())


@pytest.mark.parametrize(
    ("command", "kind"),
    [("commit --amend -m Other", "rewritten"), ("switch -c other", "switched"), ("switch --detach", "switched")],
)
def test_a_moved_head_is_classified(project, command, kind):
    step = Step(project)
    project.git(*command.split())
    step.finish()
    assert [(move.kind, move.old_branch) for move in step.difference.moves] == [(kind, "main")]


def test_odd_names_are_restored_and_patched(project):
    project.commit(dict.fromkeys(ODD_NAMES, "old\n"))
    step = Step(project)
    project.write(dict.fromkeys(ODD_NAMES, "new\n") | {f"d/{name}": b"\0\xff" for name in ODD_NAMES})
    project.git("add", "-A")
    step.round_trip()
    assert len(step.paths) == 2 * len(ODD_NAMES)
    restore_index(step.before, step.difference.staged)
    assert project.git("diff", "--cached") == ""


def test_a_rule_taken_out_of_gitignore_shows_no_new_file(project):
    project.write({".env": "SECRET", "build/out": "SECRET"})
    step = Step(project)
    project.write({".gitignore": ""}).git("add", "-A")
    assert step.finish() == {".gitignore": "changed"}
    assert b"SECRET" not in make_patch(step.before, step.after, [".gitignore", ".env", "build/out"])
    assert not any(b"SECRET" in path.read_bytes() for path in (step.store / "objects").iterdir())
    assert restore(step.before, [".env"]) == [".env"]
    assert project.read(".env") == "SECRET"


def test_a_file_that_a_new_rule_hides_is_still_watched(project):
    project.write({"notes/kept": "mine", "notes/edited": "mine", "notes/gone": "mine"})
    step = Step(project)
    project.write({".gitignore": "notes/\na.txt\n", "notes/edited": "agent"}).git("rm", "--cached", "a.txt")
    (project.root / "notes/gone").unlink()
    assert step.finish() == {".gitignore": "changed", "notes/edited": "changed", "notes/gone": "deleted"}
    step.round_trip()


def test_an_ignored_file_that_vanished_is_reported(project):
    project.write({".env": "x", "build/out": "x"})
    step = Step(project)
    (project.root / ".env").unlink()
    assert step.finish() == {}
    assert step.difference.vanished_ignored == (".env",)


def test_staged_content_survives_a_commit_and_gc(project):
    project.write({"a.txt": "staged\n", "new": "staged too\n"}).git("add", "-A")
    project.write({"a.txt": "unstaged\n", "later": "x"}).git("add", "--intent-to-add", "later")
    status = project.git("status", "--porcelain")
    step = Step(project)
    project.commit({"a.txt": "agent\n", "new": "agent\n"})
    project.git("gc", "-q", "--prune=now")
    step.round_trip(apply=False)
    project.git("reset", "--soft", "HEAD~")
    restore_index(step.before, step.difference.staged)
    assert project.git("status", "--porcelain") == status
    assert project.git("show", ":a.txt") == "staged"


@pytest.mark.parametrize(
    ("settings", "attributes", "content"),
    [
        ({"core.autocrlf": "true"}, "", "one\r\ntwo\r\n"),
        ({"core.autocrlf": "true"}, "", "one\ntwo\n"),
        ({"core.autocrlf": "input"}, "", "one\r\ntwo\n"),
        ({}, "* text=auto", "one\r\ntwo\n"),
        ({"filter.f.clean": "sed /output/d"}, "*.dat filter=f", "code\noutput\n"),
        ({"filter.f.clean": "tr a-z A-Z"}, "*.dat filter=f", "same size\n"),
        ({"filter.lfs.clean": "sed s/^/@/", "filter.lfs.smudge": "sed s/^@//"}, "*.dat filter=lfs", "large\n"),
    ],
)
@pytest.mark.parametrize("scope", ["", "src"])
def test_a_committed_file_comes_back_byte_for_byte_despite_conversion(project, settings, attributes, content, scope):
    for key, value in settings.items():
        project.git("config", key, value)
    project.commit({".gitattributes": attributes, "src/x.dat": content, "src/same.dat": content})
    step = Step(project, scope)
    assert step.finish() == {}
    project.write({"src/x.dat": "agent\n"})
    step.round_trip(apply=False)
    assert step.paths == ["src/x.dat"]
    project.git("apply", stdin=make_patch(step.before, step.after, step.paths))
    assert project.read("src/x.dat").strip().lower() == "agent"


@pytest.mark.parametrize(
    "rules", ["core.autocrlf", ".gitattributes", ".git/info/attributes", "../home/.config/git/attributes"]
)
def test_a_conversion_that_was_off_for_the_last_snapshot_is_noticed(project, rules):
    project.git("config", "core.autocrlf", "true")
    os.utime(project.write({"a.txt": "one\r\n"}).root / "a.txt", (0, 1))
    project.commit({})
    project.git("config", "core.autocrlf", "false")
    shared = SharedStore(project.root / ".git/shared")
    Step(project, shared=shared)
    if rules == "core.autocrlf":
        project.git("config", rules, "true")
    else:
        project.write({rules: "* text=auto\n"})
    step = Step(project, shared=shared)
    project.write({"a.txt": "agent\n"})
    step.round_trip(apply=False)
    assert project.read("a.txt") == "one\r\n"


@pytest.mark.parametrize("setting", [("core.trustctime", "false"), ("core.checkStat", "minimal")])
def test_an_edit_that_keeps_size_and_time_is_seen_whatever_git_is_told(project, setting):
    project.git("config", *setting)
    file = project.root / "a.txt"
    os.utime(file, (0, 1))
    project.commit({})
    step, second = Step(project), int(file.stat().st_ctime)
    while int(file.stat().st_ctime) == second:  # Most builds of git compare whole seconds.
        time.sleep(0.05)
        project.write({"a.txt": "A\n"})
        os.utime(file, (0, 1))
    assert step.finish() == {"a.txt": "changed"}


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_a_file_that_git_was_told_not_to_watch_is_watched(project, flag):
    project.git("update-index", flag, "a.txt")
    flags = project.write({"a.txt": "local\n"}).git("ls-files", "-v")
    step = Step(project)
    project.write({"a.txt": "agent\n"}).git("update-index", f"--no{flag[1:]}", "a.txt")
    step.round_trip()
    assert step.difference.files == (Change("a.txt", "changed", tracked=True, uncommitted=True),)
    restore_index(step.before, step.difference.staged)
    assert project.git("ls-files", "-v") == flags


def test_files_outside_a_sparse_checkout_are_not_deleted_ones(project):
    project.git("sparse-checkout", "set", "--sparse-index", "other")
    step = Step(project)
    assert step.finish() == {}
    project.write({"src/b.txt": "agent\n"})
    assert step.finish() == {"src/b.txt": "added"}
    step.round_trip(apply=False)


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_unborn_and_sha256_repositories_work(new_project, object_format):
    project = new_project("fresh", f"--object-format={object_format}").write({"a": "mine", "b": b"\0"})
    step = Step(project)
    project.commit({"b": b"\0\1"})
    step.round_trip()
    assert (step.paths, step.difference.moves[0].kind) == (["b"], "committed")
    step = Step(project.write({"a": "other"}))
    project.git("commit", "-qam", "Next")
    assert compare(step.before, take_snapshot(project.repo, step.store)).files == ()


def test_work_in_a_submodule_is_seen_and_restored(project, library):
    library.write({"lib.txt": "mine\n"})
    step = Step(project)
    library.commit({"lib.txt": "agent\n", "new": b"\0"})
    step.round_trip()
    assert step.paths == ["lib/lib.txt", "lib/new"]
    assert [(move.repository, move.kind) for move in step.difference.moves] == [("lib", "committed")]
    restore_index(step.before, step.difference.staged)
    assert library.git("show", ":lib.txt") == "lib"


def test_a_deleted_submodule_comes_back(project, library):
    step = Step(project)
    shutil.rmtree(library.root)
    step.round_trip(apply=False)
    assert project.git("status", "--porcelain") == ""


def test_files_in_a_nested_repository_with_no_commits_are_watched(project, new_project):
    inner = new_project("app/inner").write({"draft": "mine"})
    step = Step(project)
    assert step.finish() == {}
    inner.write({"draft": "agent"})
    step.round_trip()
    assert step.paths == ["inner/draft"]


def test_a_worktree_inside_the_checkout_is_not_watched(project):
    project.git("worktree", "add", "inside")
    step = Step(project)
    project.at("inside").commit({"a.txt": "elsewhere"})
    step.finish()
    assert step.difference == NOTHING


def test_a_scope_confines_the_snapshot(project):
    step = Step(project, "src")
    project.write({"a.txt": "other", "src2/x": "other", "src/new": "x"})
    assert step.finish() == {"src/new": "added"}
    assert restore(step.before, ["src/new", "src2/x"]) == ["src2/x"]


def test_restoring_never_writes_through_a_symlink(project, tmp_path):
    outside = project.at(tmp_path / "outside").write({"b.txt": "outside", "c": "outside"})
    step = Step(project)
    shutil.rmtree(project.root / "src")
    (project.root / "src").symlink_to(outside.root)
    assert step.finish() == {"src": "added", "src/b.txt": "deleted"}
    assert restore(step.before, ["src/b.txt", "src/c", "../outside/c"]) == ["../outside/c", "src/b.txt"]
    step.round_trip()
    assert (outside.read("b.txt"), outside.read("c")) == ("outside", "outside")


def test_a_folder_with_other_files_does_not_give_way(project):
    step = Step(project)
    (project.root / "a.txt").unlink()
    project.write({"a.txt/.env": "ignored"})
    assert restore(step.before, list(step.finish())) == ["a.txt"]
    assert project.read("a.txt/.env") == "ignored"


def test_private_permissions_are_kept(project):
    project.write({"key": "mine"})
    for name in ("key", "a.txt"):
        (project.root / name).chmod(0o600)
    step = Step(project)
    (project.root / "key").unlink()
    project.write({"a.txt": "agent"})
    step.round_trip(apply=False)
    assert [(project.root / name).stat().st_mode & 0o777 for name in ("key", "a.txt")] == [0o600, 0o600]


def test_a_huge_file_is_fingerprinted_and_said_not_to_be_restored(project):
    project.write({"huge": ""})
    os.truncate(project.root / "huge", 50 * 1024 * 1024 + 1)
    os.mkfifo(project.root / "pipe")
    step = Step(project)
    os.utime(project.root / "huge")
    assert step.finish() == {}
    project.write({"huge": "agent"})
    assert step.finish() == {"huge": "changed"}
    assert make_patch(step.before, step.after, ["huge"]) == b""
    assert restore(step.before, ["huge"]) == ["huge"]
    assert project.read("huge") == "agent"


def test_snapshots_of_different_stores_compare(project, tmp_path):
    step = Step(project.write({"a.txt": "mine", "notes": "mine"}))
    now = take_snapshot(project.write({"notes": "later"}).repo, tmp_path / "other", since=step.before)
    shutil.rmtree(step.store)
    assert [change.path for change in compare(step.before, now).files] == ["notes"]
    assert now.read("a.txt") == b"mine"


@pytest.mark.parametrize(("text", "cause"), [("{", "damaged"), (json.dumps({"version": 3}), "later release")])
def test_a_snapshot_that_cannot_be_read_is_a_clear_error(project, text, cause):
    step = Step(project)
    (step.store / "before.json").write_text(text)
    with pytest.raises(GitError, match=cause):
        load_snapshot(project.repo, step.store, "before")


def scramble(project, chance):
    for _ in range(8):
        path = project.root.joinpath(*chance.choices(["p", "q r", "é"], k=chance.randint(1, 3)))
        for place in (*reversed(path.parents), path):
            if place.is_relative_to(project.root) and (place.is_symlink() or place.is_file()):
                place.unlink()
        shutil.rmtree(path, ignore_errors=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        action = chance.choice(["text", "binary", "link", "delete"])
        if action == "link":
            path.symlink_to(chance.choice(["../home", "../a.txt", "nowhere"]))
        elif action != "delete":
            path.write_bytes(chance.randbytes(9) if action == "binary" else chance.choice([b"", b"x\r\n", b"y\nz"]))
            path.chmod(chance.choice([0o644, 0o755]))
        if chance.random() < 0.2:
            project.git("add", "-A")


@pytest.mark.parametrize("seed", range(25))
def test_random_edits_are_undone_and_redone(project, seed):
    chance = random.Random(seed)
    scramble(project, chance)
    project.commit({})
    scramble(project, chance)
    index = project.git("ls-files", "--stage")
    step = Step(project)
    scramble(project, chance)
    step.round_trip()
    restore_index(step.before, step.difference.staged)
    assert project.git("ls-files", "--stage") == index
