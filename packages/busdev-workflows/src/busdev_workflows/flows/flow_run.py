"""One flow of a run, while it runs."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path

import busdev_flow as engine
from busdev_runner import Run, Workspace, one_line
from busdev_runner.ledger import Ledger, StateEnd
from busdev_runner.project import in_verdict, variables
from busdev_workflows.flow_call import FlowCall, Reply
from busdev_workflows.flows.progress import Progress
from busdev_workflows.flows.session_notes import write_notes


@dataclass(frozen=True)
class FlowRun:
    run: Run
    call: FlowCall
    progress: Progress

    @property
    def label(self) -> str:
        return self.progress.point.state

    @property
    def state(self) -> engine.State:
        return self.progress.point.flow.states[self.label]

    @property
    def folder(self) -> Path:
        return _folder_of(self.run.ledger, self.run.id, self.progress)

    @property
    def title(self) -> str:
        values = self.progress.point.vars
        return f"{self.progress.name} {one_line(values.get('task') or values.get('feature') or '', 40)}".rstrip()

    @property
    def reply(self) -> Reply | None:
        """What `flow continue` brought for the present state."""
        reply, progress = self.call.reply, self.progress
        return reply if reply and (reply.key, reply.after) == (progress.key, len(progress.point.history)) else None

    def values(self) -> dict[str, str]:
        return values_of(self.run.workspace, self.run.ledger, self.run.id, self.progress)

    def look(self, *, ours: bool) -> set[str]:
        """Credit what has changed to the flow or to the user. What a user changes in mid-task may be a part of it."""
        claim = self.progress.claim
        changed = claim.observe(self.run.workspace.uncommitted(), ours=ours)
        if self.run.task and not ours:
            claim.unsure |= in_verdict(self.run.workspace, changed)
        return changed

    def log(self, text: str, *, shown: bool = False) -> None:
        """Keep something in the record. Unless it is `shown`, it is a detail."""
        (self.run.note if shown else self.run.debug)(f"{self.title}: {text}")
        self.progress.notes.append(one_line(text, 400))

    def save(self, ending: StateEnd | None = None) -> None:
        try:
            write_notes(self.run, self.progress)  # First, since the checkpoint holds the copy's name.
        finally:
            self.progress.save(self.run.ledger, ending)


def values_of(workspace: Workspace, ledger: Ledger, run: int, progress: Progress) -> dict[str, str]:
    """What a flow's placeholders stand for."""
    own = {"RUN": str(run), "FLOW_DIR": str(_folder_of(ledger, run, progress))}
    return {**variables(workspace), **own, **progress.point.vars}


def _folder_of(ledger: Ledger, run: int, progress: Progress) -> Path:
    return ledger.run_folder(run) / "flows" / hashlib.sha256(progress.key.encode()).hexdigest()[:12]
