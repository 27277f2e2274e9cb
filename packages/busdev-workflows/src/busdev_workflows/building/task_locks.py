"""One run at a time for each task. Runs in worktrees hold no directory lock that would see to that."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

from busdev_lock import lock_file
from busdev_runner import Failure, Run
from busdev_workflows.changes.model import Request


@contextmanager
def holding_tasks(run: Run, request: Request) -> Iterator[None]:
    """Refuse if another live run has one of the request's tasks. The system lets go for a run that is killed."""
    folder = run.ledger.store.folder / "tasks"
    with ExitStack() as stack:
        for task in filter(None, request.tasks or [request.values.get("task", "")]):
            folder.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context((folder / quote(run.workspace.in_repo(task), safe="")[:200]).open("a+"))
            if not lock_file(file, wait=False):
                file.seek(0)
                if (holder := file.read()) != str(run.id):
                    message = f"task {task} is being run already" + (f", by run {holder}" if holder else "")
                    raise Failure(message, "wait for that run to end; `bus-dev runs` shows it")
            else:
                file.truncate(0)
                file.write(str(run.id))
                file.flush()
        yield
