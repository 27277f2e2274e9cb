"""What the driver remembers of the runs that it dispatched: their fate, failure counts, and what they hold back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Literal

import busdev_gitops as gitops
from busdev_cli.invocation import Invocation
from busdev_cli.module import Module
from busdev_cli.state.ledger import Ledger

FAILURE_LIMIT = 3
# "postponed": no agent could work, and a later tick goes on with it. "kept": its commits could not reach the branch.
Fate = Literal["running", "done", "failed", "paused", "postponed", "kept", "dropped"]


@dataclass(frozen=True)
class Dispatch:
    run: int
    root: str
    # The tasks or features that a failure counts against, each with the digest of its file.
    subjects: dict[str, str]
    # In an sdlc project, the slash command for Claude.
    command: str | None = None
    version: int = 1

    def save(self, ledger: Ledger) -> None:
        ledger.remember("dispatch", str(self.run), asdict(self))


@dataclass(frozen=True)
class Memory:
    """`digests` has the tasks and features that are open now."""

    module: Module
    ledger: Ledger
    digests: Mapping[str, str]

    def fates(self) -> list[tuple[Dispatch, Fate]]:
        """The dispatches that are not settled yet."""
        found = (Dispatch(**data) for data in self.ledger.facts("dispatch").values())
        return [(one, self._fate(one)) for one in found if one.root == str(self.module.root)]

    def holds(self) -> dict[str, str]:
        """Why the driver must pass over a task or a feature, by its id."""
        fates, counts = self.fates(), self._failures()
        for dispatch in (one for one, fate in fates if fate == "failed"):
            counts |= {name: counts.get(name, 0) + 1 for name in self._unchanged(dispatch)}
        parked = (name for name, count in counts.items() if count >= FAILURE_LIMIT)
        holds = {name: f"{name} is parked after {FAILURE_LIMIT} failed attempts; edit it or run it" for name in parked}
        ours = {dispatch.run: fate for dispatch, fate in fates}
        for run in self.ledger.runs(status="paused", root=self.module.root):
            if ours.get(run.id, "paused") == "paused" and (launch := self.ledger.fact("launch", str(run.id))):
                names = [*launch["tasks"], *filter(None, map(launch["values"].get, ("task", "feature")))]
                holds |= dict.fromkeys(names, f"run {run.id} is paused; `bus-dev flow continue {run.id}` goes on")
        for dispatch in (one for one, fate in fates if fate == "kept"):
            reason = (
                f"run {dispatch.run} could not land its commits; `bus-dev flow continue {dispatch.run}` tries again"
            )
            holds |= dict.fromkeys(dispatch.subjects, reason)
        return holds

    def settle(self, inv: Invocation) -> None:
        """Count the attempts that have ended, and turn what a failed one left into a patch."""
        for dispatch, fate in self.fates():
            if fate not in ("done", "failed", "dropped"):
                continue
            self._discard(inv, dispatch)
            counts = self._failures()
            for name in self._unchanged(dispatch) if fate == "failed" else ():
                count = {"count": counts.get(name, 0) + 1, "digest": dispatch.subjects[name]}
                self.ledger.remember("failures", failure_key(self.module, name), count)
            for name in dispatch.subjects if fate == "done" else ():
                self.ledger.forget("failures", failure_key(self.module, name))
            for kind in ("launch", "outage") if fate != "done" else ():
                self.ledger.forget(kind, str(dispatch.run))
            if self.ledger.run(dispatch.run).status == "paused":
                self.ledger.update("runs", dispatch.run, status="cancelled")
            self.ledger.forget("dispatch", str(dispatch.run))

    def _unchanged(self, dispatch: Dispatch) -> list[str]:
        return [name for name, digest in dispatch.subjects.items() if self.digests.get(name) == digest]

    def _failures(self) -> dict[str, int]:
        """Failures in a row, for the files that have not changed since."""
        prefix = failure_key(self.module, "")
        stored = {key.removeprefix(prefix): value for key, value in self.ledger.facts("failures", prefix).items()}
        return {name: value["count"] for name, value in stored.items() if self.digests.get(name) == value["digest"]}

    def _fate(self, dispatch: Dispatch) -> Fate:
        state = self.ledger.run(dispatch.run).state
        if state in ("running", "ok"):
            return "running" if state == "running" else "done"
        if state != "killed" and self.ledger.fact("outage", str(dispatch.run)):
            resumable = state == "paused" and len(self._unchanged(dispatch)) == len(dispatch.subjects)
            return "postponed" if resumable else "dropped"
        if state == "paused":
            return "paused"
        flows = self.ledger.facts("checkpoint", f"{dispatch.run}/").values()
        if state == "failed" and flows and all(flow["point"]["state"] == "done" for flow in flows):
            return (
                "kept"
                if any(gitops.find_worktree(self.module.repo, b) for b in self._branches(dispatch))
                else "dropped"
            )
        return "failed"

    def _branches(self, dispatch: Dispatch) -> list[str]:
        stem = f"refs/heads/bus-dev/run-{dispatch.run}"
        return self.module.repo.git("for-each-ref", "--format=%(refname:strip=2)", stem, f"{stem}-*").decode().split()

    def _discard(self, inv: Invocation, dispatch: Dispatch) -> None:
        for branch in self._branches(dispatch):
            patch = self.ledger.run_folder(dispatch.run) / "patches" / f"{branch.removeprefix('bus-dev/')}.patch"
            if gitops.discard_worktree(self.module.repo, branch, patch):
                inv.note(f"what run {dispatch.run} left is kept as {patch}")


def failure_key(module: Module, subject: str) -> str:
    return f"{module.scope}:{subject}"
