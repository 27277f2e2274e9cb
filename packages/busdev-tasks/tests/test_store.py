import errno
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from busdev_tasks import TaskError, create_batch, create_task, relink, write_section

PATH = "docs/tasks/0001_one.md"
KILLED_BATCH = """
import json, os, signal, sys, types
from datetime import datetime
from pathlib import Path
from busdev_tasks import Actor, Store, create_batch

replace, left = Path.replace, int(sys.argv[2])
def dying(*args):
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(*args)
Path.replace = dying
repository = types.SimpleNamespace(names_elsewhere=lambda folder: [])
store = Store(Path(sys.argv[1]), repository, Actor("user"), datetime.now)
create_batch(store, json.dumps([{"name": name} for name in "abc"]))
"""


def names(store):
    return [task.name for task in store.project().entries("task")]


def test_the_cache_sees_an_edit_that_keeps_size_and_time(store):
    create_task(store, "one")
    path = store.root / PATH
    assert names(store) == ["one"]
    before = path.stat()

    path.write_text(path.read_text().replace("one", "two"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert names(store) == ["two"]
    path.unlink()
    assert names(store) == []


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data.replace(b"one", b"two"), lambda _: b"\xff"]
)
def test_a_damaged_cache_is_made_again(store, damage):
    create_task(store, "one")
    names(store)
    cache = store.root / ".bus/.tasks/task.cache"
    cache.write_bytes(damage(cache.read_bytes()))

    assert names(store) == ["one"]


def test_listing_needs_no_cache_and_passes_over_other_files(store, put):
    put(".bus/.tasks", "a file where the folder would be")
    for name in ("10000_c.md", "2-b.MD", "0001.md", "README.md", "2026-01-02-notes.md", "0003_x.md.orig"):
        put(f"docs/tasks/{name}", f"---\nname: {name}\n---\n")

    assert names(store) == ["0001.md", "2-b.MD", "10000_c.md"]


def test_the_journal_explains_only_an_unbroken_chain(store):
    create_task(store, "one")
    path = store.root / PATH
    first = path.read_bytes()
    write_section(store, "task", "1", "Plan", "a")
    write_section(store, "task", "1", "Plan", "b")
    last = path.read_bytes()
    path.write_bytes(last + b"By hand.\n")
    write_section(store, "task", "1", "Plan", "c")

    assert store.explains(PATH, None, last)
    assert store.explains(PATH, first, last)
    assert not store.explains(PATH, last, first)
    assert not store.explains(PATH, first, path.read_bytes())
    assert not store.explains("docs/tasks/0002_copy.md", None, first)


def test_threads_get_ids_of_their_own(store):
    with ThreadPoolExecutor(20) as pool:
        ids = list(pool.map(lambda number: create_task(store, f"Task {number}"), range(20)))

    assert len(set(ids)) == len(names(store)) == 20


@pytest.mark.parametrize(("renames", "expected"), [(0, []), (1, ["a", "b", "c"]), (2, ["a", "b", "c"])])
def test_a_batch_killed_in_mid_write_is_whole_or_absent(store, renames, expected):
    done = subprocess.run([sys.executable, "-c", KILLED_BATCH, str(store.root), str(renames)], check=False)

    assert done.returncode == -signal.SIGKILL
    assert names(store) == expected
    assert create_batch(store, json.dumps([{"name": name} for name in "abc"])) == ["0001", "0002", "0003"]
    assert len(list((store.root / "docs/tasks").iterdir())) == 3


@pytest.mark.parametrize("pending", ["{torn", '{"version": 1, "folder": 0, "files": {"mine.md": false}}'])
def test_private_files_that_came_with_a_clone_harm_nothing(store, put, pending):
    mine = put("mine.md", "Mine.")
    put(PATH, "---\nname: one\n---\n")
    put(".bus/.tasks/pending.json", pending)
    (store.root / ".bus/.tasks/task.cache").symlink_to(mine)

    assert names(store) == ["one"]
    assert mine.read_text() == "Mine."


def test_a_full_disk_loses_nothing(store, monkeypatch):
    create_task(store, "one")
    before = (store.root / PATH).read_bytes()

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(TaskError, match="No space left"):
        write_section(store, "task", "1", "Plan", "a")

    assert (store.root / PATH).read_bytes() == before
    assert not list(store.root.rglob("*.staged"))


def test_a_write_keeps_a_symlink_and_the_mode(store, put):
    real = put("elsewhere.md", "---\nname: one\n---\n")
    real.chmod(0o640)
    (store.root / "docs/tasks").mkdir(parents=True)
    (store.root / PATH).symlink_to(real)

    write_section(store, "task", "1", "Plan", "Steps.")

    assert ("Steps." in real.read_text(), real.stat().st_mode & 0o777) == (True, 0o640)


def test_a_features_table_keeps_the_rows_of_tasks_whose_files_are_elsewhere(store, add_feature, add_task):
    feature, other = add_feature("Greetings"), add_feature("Farewells")
    for name in ("Archived", "Moved", "Here"):
        add_task(name, feature_id=feature)
    write_section(store, "feature", feature, "Goal", "First.")
    (store.root / "docs/tasks/0001_archived.md").unlink()
    relink(store, "task", "0002", parent=other)
    write_section(store, "feature", feature, "Goal", "Second.")
    table = store.read(store.project().find("feature", feature)).section("Tasks")
    assert table.splitlines()[3:-1] == ["| 0001 | Archived | todo |", "| 0003 | Here | todo |"]


def test_another_tools_files_are_counted_while_there_are_none_of_ours(store, put):
    for name in ("task-1 - One.md", "README.md", ".gitkeep"):
        put(f"docs/tasks/{name}", "")
    assert store.project().skipped("task") == ["docs/tasks/task-1 - One.md"]
    create_task(store, "one")
    assert store.project().skipped("task") == []
