"""The lock that waits, and locks on files that are open already."""

import pytest

from busdev_lock import LockCancelled, lock_file, try_lock, waiting_lock


def test_a_waiter_gets_the_lock_when_its_holder_lets_go(tmp_path):
    path = tmp_path / "queue" / "lock"
    holder = waiting_lock(path)
    holder.__enter__()
    asked = []

    def let_go():
        asked.append(True)
        holder.__exit__(None, None, None)
        return False

    with waiting_lock(path, cancelled=let_go), try_lock(path) as got:
        assert (asked, got) == ([True], False)
    assert not path.exists()


def test_waiting_can_be_cancelled_and_the_holder_keeps_the_lock(tmp_path):
    path = tmp_path / "lock"
    with waiting_lock(path, keep=True):
        with pytest.raises(LockCancelled), waiting_lock(path, cancelled=lambda: True):
            pytest.fail("the lock was taken twice")
        with try_lock(path) as got:
            assert not got
    assert path.exists()


def test_shared_locks_keep_out_only_an_exclusive_one(tmp_path):
    path = tmp_path / "lock"
    with path.open("a") as third:
        with path.open("a") as first, path.open("a") as second:
            assert lock_file(first, shared=True)
            assert lock_file(second, shared=True, wait=False)
            assert not lock_file(third, wait=False)
        assert lock_file(third, wait=False)
