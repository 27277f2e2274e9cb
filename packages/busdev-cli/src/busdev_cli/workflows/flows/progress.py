"""One flow of a run: its checkpoint and what else a resume needs, stored in the ledger."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field
from datetime import UTC
from pathlib import Path
from typing import Any

import busdev_flow as engine
from busdev_cli.claim import Claim
from busdev_cli.errors import Failure
from busdev_cli.files import write_atomic
from busdev_cli.services.definitions import variables
from busdev_cli.services.lifecycle import in_verdict
from busdev_cli.state.ledger import Ledger
from busdev_cli.state.run import Run
from busdev_cli.text import one_line
from busdev_cli.within import Reply, Within

_VERSION = 1
SESSIONS = ".bus/memory/sessions"


@dataclass
class Progress:
    key: str
    name: str
    point: engine.Checkpoint
    started_on: str
    claim: Claim = field(default_factory=Claim)
    # Under this key, what it leaves uncommitted is kept for the next run of the same flow.
    heir: str = ""
    # Where in the history each state was last entered. Going back to a failed one then finds its inner flows.
    entered: dict[str, int] = field(default_factory=dict)
    # The present state has begun. Found set, it means that the process was killed.
    active: bool = False
    # The ledger's change for the present state's agent, while its contract is unchecked.
    change: int | None = None
    # What changed after a kill, which that contract passes over.
    late: list[str] = field(default_factory=list)
    # Whether an earlier agent changed files in this visit of the state, and how many answers were invalid.
    worked: bool = False
    invalid: int = 0
    # What it is paused for: "gate" or "inline", and the question or the reason.
    waiting: tuple[str, str] | None = None
    # The end of the last agent's report.
    said: str = ""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, data: dict[str, Any]) -> Progress:
        if data.pop("version") != _VERSION:
            raise Failure("the checkpoint was written by a newer bus-dev", "upgrade bus-dev")
        sets = {name: set(value) for name, value in data["claim"].items() if isinstance(value, list)}
        data["claim"] = Claim(**data["claim"] | sets)
        data["point"] = engine.Checkpoint.model_validate(data["point"])
        data["waiting"] = data["waiting"] and tuple(data["waiting"])
        return cls(**data)

    def dump(self) -> dict[str, Any]:
        claim = {name: sorted(value) if isinstance(value, set) else value for name, value in asdict(self.claim).items()}
        return {**vars(self), "version": _VERSION, "point": self.point.dump(), "claim": claim}


def stored_flows(ledger: Ledger, run: int) -> list[Progress]:
    """The flows of a run, outer ones first."""
    return [Progress.load(data) for _, data in sorted(ledger.facts("checkpoint", f"{run}/").items())]


@dataclass(frozen=True)
class FlowRun:
    """A flow as it runs. The invocation of `run` is for what its states start."""

    run: Run
    within: Within
    progress: Progress

    @property
    def label(self) -> str:
        return self.progress.point.state

    @property
    def state(self) -> engine.State:
        return self.progress.point.flow.states[self.label]

    @property
    def folder(self) -> Path:
        return self.run.folder / "flows" / hashlib.sha256(self.progress.key.encode()).hexdigest()[:12]

    @property
    def title(self) -> str:
        subject = self._subject()
        return f"{self.progress.name} {subject}" if subject else self.progress.name

    @property
    def reply(self) -> Reply | None:
        """What `flow continue` brought for the present state."""
        reply, progress = self.within.session.reply, self.progress
        return reply if reply and (reply.key, reply.after) == (progress.key, len(progress.point.history)) else None

    def values(self) -> dict[str, str]:
        own = {"RUN": str(self.run.id), "FLOW_DIR": str(self.folder)}
        return {**variables(self.run.inv, self.run.module), **own, **self.progress.point.vars}

    def look(self, *, ours: bool) -> set[str]:
        """Credit what has changed to the flow or to the user. What a user changes in mid-task may be a part of it."""
        claim = self.progress.claim
        changed = claim.observe(self.run.module.uncommitted(), ours=ours)
        if self.within.task and not ours:
            claim.unsure |= in_verdict(self.run.inv, self.run.module, changed)
        return changed

    def log(self, text: str) -> None:
        """Say something, and keep it in the record."""
        self.run.inv.note(f"{self.title}: {text}")
        self.progress.notes.append(one_line(text, 400))

    def save(self) -> None:
        self.run.ledger.remember("checkpoint", self.progress.key, self.progress.dump())
        self._mirror()

    def _mirror(self) -> None:
        """Write the checkpoint where people and agents can read it. The ledger stays the authority."""
        progress, point = self.progress, self.progress.point
        gates = [f"{name}-{outcome}" for name, outcome in point.history if point.flow.states[name].gate]
        subject = "".join(filter(str.isalnum, self._subject()))[:40]
        own_file = subject and progress.name in ("task", "planning", "idea")
        session = (
            f"{progress.started_on}-{subject}" if own_file else f"{progress.started_on}-{progress.name}-{self.run.id}"
        )
        fields = {
            "session_id": session,
            "workflow": progress.name,
            "run_id": str(self.run.id),
            "task_wbs": point.vars.get("task", ""),
            "feature_id": point.vars.get("feature", ""),
            "phase": point.state,
            "last_gate": gates[-1] if gates else "",
            "timestamp": f"{self.run.inv.clock.now().astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "next_action": "none" if point.ended else f"bus-dev flow continue {self.run.id}",
        }
        lines = [
            "---",
            *(f"{key}: {json.dumps(value)}" for key, value in fields.items()),
            "---",
            "",
            "## Session Notes",
        ]
        folder = self.within.session.origin / SESSIONS
        if not (folder / ".gitignore").exists():
            write_atomic(folder / ".gitignore", "*\n")
        write_atomic(folder / f"{session}.md", "\n".join([*lines, "", *(f"- {note}" for note in progress.notes), ""]))

    def _subject(self) -> str:
        values = self.progress.point.vars
        return one_line(values.get("task") or values.get("feature") or "", 40)
