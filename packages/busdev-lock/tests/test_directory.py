import errno
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from filelock import FileLock, Timeout

from busdev_lock import LockCancelled, LockError, directory_lock, try_lock

HOLD = """
import sys
from pathlib import Path
from busdev_lock import directory_lock
with directory_lock(Path(sys.argv[1]), twin_dir=Path(sys.argv[2]), tokens=sys.argv[3:], holder="child") as held:
    print(held.token, flush=True)
    sys.stdin.read()
"""


class Place:
    def __init__(self, tmp_path):
        self.directory, self.twin = tmp_path / "work", tmp_path / "git"
        self.directory.mkdir()

    def lock(self, *tokens, holder="test", **options):
        return directory_lock(self.directory, twin_dir=self.twin, tokens=tokens, holder=holder, **options)

    def waits_for(self, *tokens):
        """Whom a caller with these tokens would wait for, or None if it gets in."""
        told = []
        try:
            with self.lock(*tokens, on_wait=told.append, cancelled=lambda: bool(told)):
                return None
        except LockCancelled:
            return told[0]

    @contextmanager
    def process(self, *tokens):
        command = [sys.executable, "-c", HOLD, self.directory, self.twin, *tokens]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
            yield child, child.stdout.readline().strip()

    def clean(self):
        for path in self.directory.iterdir():
            path.unlink()


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path)


def forbid_writes(monkeypatch, folder):
    """Permissions do not bind root, so this stands in for a read-only mount."""
    real = os.open

    def guarded(path, flags, *rest):
        if Path(path).parent == folder and flags & os.O_RDWR:
            raise OSError(errno.EROFS, "Read-only file system", str(path))
        return real(path, flags, *rest)

    monkeypatch.setattr(os, "open", guarded)


def test_a_waiter_is_told_once_who_holds_the_lock(place):
    told, polls = [], iter([False] * 4 + [True])
    with (
        place.lock(holder="bus-dev work (pid 7)"),
        pytest.raises(LockCancelled),
        place.lock(on_wait=told.append, cancelled=lambda: next(polls)),
    ):
        pass
    assert told == ["bus-dev work (pid 7)"]


def test_a_waiter_goes_on_when_the_holder_ends(place):
    with place.process() as (child, _), place.lock(on_wait=lambda _: child.stdin.close()) as held:
        assert child.stdin.closed
        assert not held.joined


def test_an_error_in_the_block_frees_the_lock_and_is_not_rewritten(place):
    with pytest.raises(FileNotFoundError), place.lock():
        raise FileNotFoundError
    assert place.waits_for() is None


def test_a_killed_holder_frees_the_lock_and_its_token_is_worthless(place):
    with place.process() as (child, token):
        assert place.waits_for() == "child"
        child.kill()
    with place.lock(token) as held:
        assert not held.joined
        assert place.waits_for(token) == "test"


@pytest.mark.parametrize("with_twin", [True, False])
@pytest.mark.parametrize("joining", [True, False])
def test_threads_take_turns(place, with_twin, joining):
    place.twin = place.twin if with_twin else None
    inside, seen, start = [], [], threading.Barrier(8)

    def visit(tokens):
        start.wait()
        for _ in range(5):
            with place.lock(*tokens) as held:
                inside.append(1)
                os.sched_yield()
                seen.append((len(inside), held.joined))
                inside.pop()

    with ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        tokens = [stack.enter_context(place.lock()).token] if joining else []
        list(pool.map(visit, [tokens] * 8))
    assert seen == [(1, joining)] * 40


def test_children_join_to_any_depth_and_only_the_top_one_may_be_joined(place):
    tokens = []
    with ExitStack() as stack:
        for depth in range(12):
            held = stack.enter_context(place.lock(*tokens, holder=f"depth {depth}"))
            assert held.joined == bool(depth)
            assert place.waits_for(*tokens) == f"depth {depth}"
            tokens.append(held.token)
    assert place.waits_for() is None


def test_a_joiner_that_outlives_the_holder_still_keeps_others_out(place):
    with ExitStack() as later:
        with place.lock() as held:
            _, token = later.enter_context(place.process(held.token))
        assert place.waits_for() == "child"
        assert place.waits_for(held.token, token) is None


def test_cleaning_the_directory_lets_nobody_in_and_children_still_join(place):
    with place.lock(holder="first") as held:
        place.clean()
        assert place.waits_for() == "first"
        with place.lock(held.token, holder="second"):
            place.clean()
            assert place.waits_for(held.token) == "second"


def test_a_read_only_twin_can_be_joined_after_a_clean(place, monkeypatch):
    with place.lock(holder="first") as held:
        place.clean()
        forbid_writes(monkeypatch, place.twin)
        assert place.waits_for() == "first"
        with place.lock(held.token, holder="sandboxed") as joined:
            assert joined.joined
            assert place.waits_for(held.token) == "sandboxed"


def test_a_first_holder_needs_no_writable_twin(place, monkeypatch):
    forbid_writes(monkeypatch, place.twin)
    with place.lock(holder="sandboxed"):
        monkeypatch.undo()
        assert place.waits_for() == "sandboxed"


def test_another_tool_that_locks_the_plain_file_is_respected(place):
    with FileLock(place.directory / ".bus-dev.lock"):
        assert place.waits_for() == "another process"
    with place.lock(), pytest.raises(Timeout):
        FileLock(place.directory / ".bus-dev.lock").acquire(blocking=False)


def test_only_an_empty_lock_file_is_left_and_none_outside_a_repository(place):
    with place.lock() as held, place.lock(held.token):
        assert all(path.name.startswith(".bus-dev.lock") for path in place.directory.iterdir())
    assert [(path.name, path.read_text()) for path in place.directory.iterdir()] == [(".bus-dev.lock", "")]
    place.twin = None
    with place.lock() as held, place.lock(held.token):
        pass
    assert list(place.directory.iterdir()) == []


def test_a_child_does_not_keep_its_killed_parents_lock(place):
    spawn = "import os; os.spawnlp(os.P_NOWAIT, 'cat', 'cat'); os.kill(os.getpid(), 9)"
    command = [sys.executable, "-c", HOLD.replace("sys.stdin.read()", spawn), place.directory, place.twin]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.wait()
        parent.stdout.readline()
        parent.stdin.write(b"alive\n")
        parent.stdin.flush()
        assert parent.stdout.readline() == b"alive\n"
        assert place.waits_for() is None


@pytest.mark.parametrize("name", [".bus-dev.lock", ".bus-dev.lock.0"])
def test_a_symlink_is_refused_and_its_target_is_untouched(place, tmp_path, name):
    (tmp_path / "precious").write_text("keep")
    (place.directory / name).symlink_to(tmp_path / "precious")
    with pytest.raises(LockError, match="cannot acquire the working-directory lock") as error, place.lock():
        pass
    assert name in str(error.value)
    assert (tmp_path / "precious").read_text() == "keep"


def test_an_unwritable_directory_is_a_failure_with_a_hint(place, monkeypatch):
    forbid_writes(monkeypatch, place.directory)
    with pytest.raises(LockError, match="Read-only") as error, place.lock():
        pass
    assert not error.value.usage
    assert "writable" in error.value.hint


def test_try_lock_says_whether_something_live_holds_the_path(tmp_path):
    path = tmp_path / "runs" / "7"
    with try_lock(path) as first:
        for _ in range(2):
            with try_lock(path) as second:
                assert (first, second) == (True, False)
    with try_lock(path) as third:
        assert third
    assert not path.exists()
