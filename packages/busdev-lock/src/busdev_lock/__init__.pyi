from .claims import lock_file as lock_file, try_lock as try_lock, waiting_lock as waiting_lock
from .directory import Held as Held, directory_lock as directory_lock
from .errors import LockCancelled as LockCancelled, LockError as LockError
from .flight import (
    Flight as Flight,
    read_flight as read_flight,
    remove_flight as remove_flight,
    replace_flight as replace_flight,
    take_flight as take_flight,
)
