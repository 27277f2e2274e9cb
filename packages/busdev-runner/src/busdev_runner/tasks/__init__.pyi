from .store import (
    open_store as open_store,
    store_to_read as store_to_read,
    task_proofs as task_proofs,
    verify_task as verify_task,
    warn_of_unreadable as warn_of_unreadable,
)
