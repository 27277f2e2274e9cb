"""What a run holds while it lasts, and its row and events in the ledger."""

from __future__ import annotations

import os
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from busdev_gitops import Repository
from busdev_runner.errors import exit_code
from busdev_runner.events import Event, RunEnded
from busdev_runner.host import Host
from busdev_runner.ledger import event_log
from busdev_runner.ledger.ledger import CONFINED, Ledger
from busdev_runner.ledger.pruning import prune, size_of
from busdev_runner.ledger.summary import summary
from busdev_runner.marks import lock_tokens
from busdev_runner.result import StepResult
from busdev_runner.runs.family_lock import family_lock
from busdev_runner.runs.locking import locked
from busdev_runner.runs.recovery import recover
from busdev_sandbox import is_inside

# The jobs of one run are threads.
_NOTING_LAUNCH = threading.Lock()


class Held(NamedTuple):
    # What is started with this environment joins the lock.
    env: Mapping[str, str]
    joined: bool
    where: Repository | Path
    scratch: Path


@contextmanager
def holding(host: Host, env: Mapping[str, str], where: Repository | Path, title: str, *, lock: bool) -> Iterator[Held]:
    with ExitStack() as stack:
        # What a run starts is part of that run, wherever it works.
        if lock and isinstance(where, Repository) and not lock_tokens(env):
            stack.enter_context(family_lock(host, where))
        env, joined = stack.enter_context(locked(host, env, where, title)) if lock else (env, False)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=f"bus-dev-{os.getpid()}-"))) / "reference"
        scratch.mkdir()
        yield Held(env, joined, where, scratch)


@dataclass(frozen=True)
class Record:
    ledger: Ledger
    id: int
    # False for a record that goes when the run ends.
    lasting: bool
    caller: Host

    @classmethod
    def begin(cls, held: Held, host: Host, root: Path, module: str, title: str, resume: int | None) -> Record:
        repo = held.where if isinstance(held.where, Repository) else None
        # In a sandbox the record is read-only; the run that started us records the step.
        nested = held.joined or is_inside()
        lasting = repo is not None and (not nested or _is_writable(Ledger.of(repo).folder))
        ledger = Ledger.of(repo) if repo and lasting else Ledger(held.scratch.parent / "record")
        if repo and not nested:
            recover(host, held.env, ledger, repo.root)
        place = {"module": module, "root": root, "tree": repo.root if repo else root}
        return cls(ledger, begin_run(ledger, host.clock.now(), title, place, resume), lasting, host)

    @property
    def host(self) -> Host:
        """The caller's host, with each event stored on its way there."""
        path = self.ledger.run_folder(self.id) / event_log.FILE

        def store(event: Event) -> None:
            # On a full disk the caller must still hear why the run ends.
            with suppress(OSError):
                event_log.append_event(path, event, self.caller.clock.now().timestamp())
            self.caller.on_event(event)

        return replace(self.caller, on_event=store, on_launch=self._note_launch)

    def _note_launch(self, confined: bool) -> None:
        """One unconfined process decides for good, also for the runs of which this one is a part."""
        with _NOTING_LAUNCH:
            earlier = self.ledger.fact(CONFINED, str(self.id))
            if earlier is None or (earlier and not confined):
                self.ledger.remember(CONFINED, str(self.id), confined)
        self.caller.on_launch(confined)

    @contextmanager
    def kept(self) -> Iterator[list[StepResult]]:
        """Ends the record, with the status of the last result that is put in the list, or of an error."""
        results = [StepResult()]
        try:
            yield results
        except BaseException as error:
            results.append(StepResult("failed", code=exit_code(error) or 1))
            raise
        finally:
            self._end(results[-1])

    def _end(self, result: StepResult) -> None:
        ledger, signal = self.ledger, self.caller.cancel.signal
        # After an outage a flow can go on as it can after a pause. A step that stands alone has failed.
        waits = result.status == "paused" or (result.status == "outage" and ledger.change_state(self.id) == "stopped")
        status = "cancelled" if signal else "paused" if waits else "ok" if result.ok else "failed"
        code = 128 + signal if signal and not result.ok else result.exit_code
        size, now = size_of(ledger, self.id), self.caller.clock.now().timestamp()
        ledger.update("runs", self.id, status=status, exit_code=code, ended_at=now, bytes=size)
        if size:
            prune(ledger)
        for row in ledger.runs(id=self.id):  # None, if an agent deleted the record.
            self.host.on_event(RunEnded(row.id, row.status, summary(ledger, row, numbered=self.lasting)))


def _is_writable(folder: Path) -> bool:
    return os.access(folder if folder.exists() else folder.parent, os.W_OK)


def begin_run(ledger: Ledger, now: datetime, title: str, place: Mapping[str, object], resume: int | None) -> int:
    """Record a run, or that `resume` goes on, as this process's. `place` has its module, root and tree."""
    from busdev_agentbridge import ProcessRef

    me = ProcessRef.of(os.getpid())
    running = {"status": "running", "pid": me.pid, "pid_started": me.started, "ended_at": None, "exit_code": None}
    if resume is not None:
        ledger.update("runs", resume, **running)
        return resume
    return ledger.insert("runs", command=title, started_at=now.timestamp(), **place, **running)
