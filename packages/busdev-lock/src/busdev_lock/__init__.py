"""Locks that the kernel frees when their process dies, and a flight lock that outlives its process."""

from busdev_lock.claims import lock_file, try_lock, waiting_lock
from busdev_lock.directory import Held, directory_lock
from busdev_lock.errors import LockCancelled, LockError
from busdev_lock.flight import Flight, read_flight, remove_flight, replace_flight, take_flight

__all__ = [
    "Flight",
    "Held",
    "LockCancelled",
    "LockError",
    "directory_lock",
    "lock_file",
    "read_flight",
    "remove_flight",
    "replace_flight",
    "take_flight",
    "try_lock",
    "waiting_lock",
]
