"""Copies of ignored files, and the order in which copies, journals and the user's files reach the disk."""

import io
import os
import stat
from pathlib import Path

import pytest

from busdev_gitops import GitError, SharedStore, apply_commits, finish_interrupted, restore, take_snapshot
from busdev_gitops.disk.flushing import MOST_SINGLE_FLUSHES
from busdev_gitops.snapshots import backups
from busdev_gitops.snapshots.backups import listing, making, putting_back


@pytest.fixture
def snapshot(project, tmp_path):
    return lambda: take_snapshot(project.repo, tmp_path / "run", shared=SharedStore(tmp_path / "store"))


@pytest.fixture
def back_up(snapshot):
    return lambda: backups.back_up(snapshot())


def ignore(project, files):
    """Write files, and make Git ignore the top-level entry of each."""
    project.write({".git/info/exclude": "".join(f"/{name.partition('/')[0]}\n" for name in files), **files})


def changes(backup):
    return [change[:3] for change in backup.changes(backups.back_up_again(backup))]


@pytest.mark.parametrize(
    ("path", "beside", "copied"),
    [
        ("data/deep/a.csv", None, True),
        ("build/notes.txt", None, True),
        ("dist/report.pdf", "Makefile", True),
        ("target/list.txt", "package.json", True),
        ("dist/app.js", "package.json", False),
        ("dist/.env", "package.json", True),
        ("target/debug/app.d", "Cargo.toml", False),
        ("obj/app.json", "app.csproj", False),
        ("node_modules/a/.env", None, False),
        ("tools/lib/a.py", "tools/pyvenv.cfg", False),
        ("data/__pycache__/a.pyc", None, False),
        ("main.o", None, False),
    ],
)
def test_what_a_tool_makes_again_is_not_copied(project, back_up, path, beside, copied):
    ignore(project, {path: "content"})
    project.write({beside: ""} if beside else {})
    assert back_up().has_copy(path) == copied


def test_files_links_submodules_and_repositories_come_back(project, library, new_project, back_up):
    ignore(project, {"private/keys/a": "a", "vendored/x": "x", "link": ""})
    (project.root / "link").unlink()
    (project.root / "link").symlink_to("../elsewhere/.env")
    (project.root / "private").chmod(0o700)
    (project.root / "private/keys/a").chmod(0o400)
    inner = new_project("app/vendored", files={"x": "x"})
    library.commit({".gitignore": ".env\n"})
    library.write({".env": "inner"})
    before, backup = project.tree(), back_up()

    project.git("clean", "-ffdX")
    library.git("clean", "-fdX")
    gone = [path for path, _, _ in changes(backup)]

    assert gone == ["lib/.env", "link", "private/keys/a", "vendored/.git", "vendored/x"]
    assert backups.put_back(backup, gone).failed == []
    assert (project.tree(), inner.git("log", "--format=%s")) == (before, "Start")
    modes = [stat.S_IMODE((project.root / name).stat().st_mode) for name in ("private", "private/keys/a")]
    assert modes == [0o700, 0o400]


def test_the_copies_are_private(project, back_up, tmp_path):
    project.write({".env": "KEY=1"})
    back_up()
    (copy,) = (path for path in (tmp_path / "store/objects").iterdir() if path.read_bytes() == b"KEY=1")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (copy, copy.parent)] == [0o600, 0o700]


def test_only_a_changed_file_is_read_again(project, back_up, monkeypatch):
    ignore(project, {"data/same": "1", "data/other": "1"})
    while back_up().taken <= (project.root / "data/other").stat().st_ctime_ns:
        pass
    project.write({"data/other": "2"})
    opened, real = [], io.FileIO
    monkeypatch.setattr(io, "FileIO", lambda path: opened.append(str(path)) or real(path))

    back_up()

    assert [path.rpartition("/")[2] for path in opened if "/data/" in path] == ["other"]


def test_a_crowded_folder_leaves_room_for_the_rest(project, back_up, monkeypatch):
    monkeypatch.setattr(listing, "MOST_ENTRIES", 20)
    flat = {f"a/{number}.jpg": "" for number in range(30)}
    deep = {f"b/{folder}/{number}.jpg": "" for folder in range(5) for number in range(5)}
    ignore(project, {**flat, **deep, "a/labels.db": "", "z/deep/notes": ""})

    backup = back_up()

    assert backup.has_copy("z/deep/notes") and backup.has_copy("a/labels.db") and len(backup.files) <= 20
    assert all(backup.has_copy(path) or path.startswith(backup.uncopied) for path in (*flat, *deep))
    assert "a/" in backup.uncopied


def test_the_small_and_precious_come_first(project, back_up, monkeypatch):
    monkeypatch.setattr(making, "LARGEST_TOTAL", 100)
    ignore(project, {"a.csv": "x" * 45, "b.csv": "x" * 10, "c.log": "x" * 30, "z.db": "x" * 40, "z.pem": "x" * 45})

    backup = back_up()
    project.write({"a.csv": "lost"})

    assert [path for path in sorted(backup.files) if backup.has_copy(path)] == ["b.csv", "z.db", "z.pem"]
    assert (backup.uncopied, changes(backup)) == (("a.csv",), [("a.csv", "changed", False)])


def test_a_file_that_is_new_at_each_step_cannot_fill_the_disk(project, back_up, monkeypatch):
    monkeypatch.setattr(making, "LARGEST_GROWTH", 250)
    monkeypatch.setattr(making, "_LEAST_ROOM", 10)
    copied = []
    for step in range(4):
        ignore(project, {"dev.db": str(step) * 100, ".env": str(step)})
        backup = back_up()
        copied.append((backup.has_copy("dev.db"), backup.has_copy(".env")))
    assert copied == [(True, True), (True, True), (False, True), (False, True)]


def test_a_database_never_comes_back_beside_a_sidecar_of_another_time(project, back_up):
    ignore(project, {"data/a.db": "rows"})
    backup = back_up()
    project.write({"data/a.db-wal": "later rows", "data/a.db-shm": "index"})
    assert changes(backup) == [("data/a.db", "changed", True)]

    result = backups.put_back(backup, ["data/a.db"], overwrite=["data/a.db"])

    assert [path.name for path in (project.root / "data").iterdir()] == ["a.db"]
    assert (result.folder / "data/a.db-wal").read_text() == "later rows"


def test_nothing_is_written_through_a_link(project, back_up, tmp_path):
    ignore(project, {"data/a": "mine"})
    backup = back_up()
    (project.root / "data").rename(tmp_path / "outside")
    (tmp_path / "outside/a").write_text("outside")
    (project.root / "data").symlink_to(tmp_path / "outside")

    assert changes(backup) == [("data/a", "deleted", True)]
    assert backups.put_back(backup, ["data/a"]).displaced == ["data"]
    assert (project.read("data/a"), (tmp_path / "outside/a").read_text()) == ("mine", "outside")


def test_putting_back_is_finished_after_a_kill(project, back_up, monkeypatch):
    ignore(project, {"a": "mine", "b": "mine"})
    backup = back_up()
    project.write({"a": "agent", "b": "agent"})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(putting_back, "write_entry", interrupt)
        backups.put_back(backup, ["a", "b"])
    project.write({"b": "typed since"})

    assert finish_interrupted(project.repo)
    assert (project.read("a"), project.read("b")) == ("mine", "typed since")


def interrupt(*_):
    raise KeyboardInterrupt


def test_a_backup_of_a_later_release_is_refused(project, back_up, tmp_path):
    project.write({".env": "KEY=1"})
    back_up().save(file := tmp_path / "saved.json")
    assert backups.load_backup(project.repo, file).read(".env") == b"KEY=1"
    file.write_text(file.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(GitError, match="later release"):
        backups.load_backup(project.repo, file)


@pytest.fixture
def flushes(project, monkeypatch):
    """For each flush: what was flushed, and what the user's files held at that moment."""
    seen, opened, real_open = [], {}, os.open

    def noting_open(path, *args, **options):
        descriptor = real_open(path, *args, **options)
        opened[descriptor] = Path(os.fsdecode(path))
        return descriptor

    def note(path):
        content = path.read_bytes() if path.is_file() else None
        seen.append((path, content, project.tree()))

    monkeypatch.setattr(os, "open", noting_open)
    monkeypatch.setattr(os, "fsync", lambda descriptor: note(opened[descriptor]))
    monkeypatch.setattr(os, "sync", lambda: note(Path("/")))
    return seen


def flushed_while(flushes, name, content):
    return {path: data for path, data, tree in flushes if tree[name][0] == content}


def has_journal(project, flushed):
    """Whether a whole journal was flushed, and then its folder."""
    order = list(flushed)
    journals = [path for path in order if path.name.startswith("busdev-journal-") and flushed[path].endswith(b"}")]
    return bool(journals) and project.repo.git_dir in order[order.index(journals[0]) :]


@pytest.mark.parametrize("name", ["a.txt", ".env"])
def test_the_copy_and_the_journal_are_on_the_disk_before_a_file_is_replaced(project, snapshot, flushes, name):
    project.write({name: "mine"})
    before = snapshot()
    backup = backups.back_up(before)
    project.write({name: "agent"})

    if name == ".env":
        backups.put_back(backup, [name], overwrite=[name])
    else:
        restore(before, [name])

    (copy,) = (path for path, data, _ in flushes if data == b"mine" and path.parent.name == "objects")
    flushed = [path for path, _, _ in flushes]
    journal = next(place for place, path in enumerate(flushed) if path.name.startswith("busdev-journal-"))
    assert copy.parent in flushed[flushed.index(copy) : journal]
    assert has_journal(project, flushed_while(flushes, name, b"agent"))
    assert (project.root / name, b"mine") in [(path, data) for path, data, _ in flushes[journal:]]


def branch_with(project, files):
    project.git("switch", "-qc", "work")
    project.write(files).git("add", "-f", "--", *files)
    project.git("commit", "-qm", "Work")
    project.git("switch", "-q", "-")


def test_the_journal_is_on_the_disk_before_a_landing_changes_a_file(project, flushes):
    branch_with(project, {"a.txt": "new"})
    apply_commits(project.repo, "work")
    assert project.read("a.txt") == "new"
    assert has_journal(project, flushed_while(flushes, "a.txt", b"a\n"))


def test_many_new_files_take_one_flush(project, snapshot, flushes):
    project.write({f"many/{number}": str(number) for number in range(MOST_SINGLE_FLUSHES + 1)})
    snapshot()
    assert [path for path, _, _ in flushes] == [Path("/")]


@pytest.mark.parametrize(("mine", "landing"), [("x", "x"), ("x", "x/inner"), ("x/inner", "x"), ("x/inner", "x/inner")])
def test_a_landing_overwrites_no_ignored_file(project, mine, landing):
    branch_with(project, {landing: "new", "a.txt": "new"})
    ignore(project, {mine: "mine"})
    before = project.tree()
    with pytest.raises(GitError):
        apply_commits(project.repo, "work")
    assert project.tree() == before
