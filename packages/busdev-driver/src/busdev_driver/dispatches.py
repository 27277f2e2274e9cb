"""What the driver remembers of the runs that it dispatched: their fate, failure counts, and what they hold back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import busdev_gitops as gitops
from busdev_runner.errors import Failure
from busdev_runner.ledger.ledger import NO_FAULT, Ledger
from busdev_runner.ledger.records import RunRow
from busdev_runner.text import one_line
from busdev_runner.workspace import Workspace
from busdev_workflows.launches import failure_key, stored_launch

FAILURE_LIMIT = 3
_VERSION = 1
Fate = Literal[
    "running",
    "ended",  # The driver's own attempt is over, well or badly.
    "postponed",  # No agent could work, or its commits could not land yet; a later tick goes on with it.
    "dropped",  # It cannot go on, through no fault of its work.
    "theirs",  # Its worktree is left to a person, and never discarded.
    "closed",  # That person finished it, or removed the worktree.
]


@dataclass(frozen=True)
class Dispatch:
    run: int
    root: str
    # The tasks or features that a failure counts against, each with the digest of its file.
    subjects: dict[str, str]
    # In an sdlc project, the slash command for Claude.
    command: str | None = None
    # The process that did the work. If the run names another, a person has continued it.
    worker: int | None = None
    # `drive --until` started it: it is judged by the `base` commit, and goes on after a kill. How often it has.
    night: bool = False
    revivals: int = 0

    @classmethod
    def load(cls, data: dict[str, Any]) -> Dispatch:
        if data["version"] != _VERSION:
            raise Failure("a run was dispatched by a newer bus-dev", "upgrade bus-dev")
        added = data.get("night", False), data.get("revivals", 0)
        return cls(data["run"], data["root"], data["subjects"], data["command"], data["worker"], *added)

    def save(self, ledger: Ledger) -> None:
        data = {
            "version": _VERSION,
            "run": self.run,
            "root": self.root,
            "subjects": self.subjects,
            "command": self.command,
            "worker": self.worker,
            "night": self.night,
            "revivals": self.revivals,
        }
        ledger.remember("dispatch", str(self.run), data)


def dispatches_of(workspace: Workspace, ledger: Ledger) -> list[Dispatch]:
    """Those of a module that are not settled yet."""
    return [one for one in map(Dispatch.load, ledger.facts("dispatch").values()) if one.root == str(workspace.root)]


def has_worked(ledger: Ledger) -> bool:
    """Whether the driver is in use in this repository."""
    return any(ledger.facts(kind) for kind in ("turn", "failures", "dispatch", "needs"))


Fates = list[tuple[Dispatch, Fate]]


@dataclass(frozen=True)
class Memory:
    """`digests` has the tasks and features that are open now."""

    workspace: Workspace
    ledger: Ledger
    digests: Mapping[str, str]

    def fates(self) -> Fates:
        """The dispatches that are not settled yet."""
        return [(one, self._fate(one)) for one in dispatches_of(self.workspace, self.ledger)]

    def earlier_attempts(self, subject: str) -> list[tuple[int, str]]:
        """The runs that have failed at it since its file last changed, each with the reason."""
        last = self.ledger.fact("failures", failure_key(self.workspace, subject)) or {}
        return [(run, why) for run, why in last.get("earlier", ()) if last["digest"] == self.digests.get(subject)]

    def holds(self) -> dict[str, str]:
        """Why the driver must skip a task or a feature, by its id."""
        fates = self.fates()
        ours = {dispatch.run for dispatch, _ in fates}
        holds: dict[str, str] = {}
        for run in self.ledger.runs(status="paused", root=self.workspace.root):
            if run.id not in ours and (launch := stored_launch(self.ledger, run.id)):
                names = [*launch.tasks, *filter(None, map(launch.values.get, ("task", "feature")))]
                holds |= dict.fromkeys(names, f"run {run.id} is paused; `bus-dev flow continue {run.id}` goes on")
        return self.parked(fates) | holds | self.kept(fates)

    def parked(self, fates: Fates) -> dict[str, str]:
        """The holds on what has failed too often."""
        failures, holds = self.ledger.facts("failures"), {}
        for dispatch in (one for one, fate in fates if fate == "ended"):
            failures |= self._blame(dispatch)
        for key, last in failures.items():
            name = key.removeprefix(failure_key(self.workspace, ""))
            if last["count"] >= FAILURE_LIMIT and self.digests.get(name) == last["digest"]:
                why = f"{name} is parked after {FAILURE_LIMIT} failed attempts"
                holds[name] = f"{why}; see {log_path(self.ledger, last['run'])}, then edit its file to try again"
        return holds

    def kept(self, fates: Fates) -> dict[str, str]:
        """The holds on what has a worktree that is left to a person."""
        holds: dict[str, str] = {}
        for dispatch in (one for one, fate in fates if fate == "theirs"):
            why = f"run {dispatch.run} {self._left_to_a_person(dispatch, self.ledger.run(dispatch.run))}"
            holds |= dict.fromkeys(dispatch.subjects, f"{why} remove {self._worktree(dispatch)} to start afresh")
        return holds

    def settle(self, workspace: Workspace) -> None:
        """Count the attempts that are over, and turn what they left into patches. Hold the tick's lock."""
        for dispatch, fate in self.fates():
            if fate not in ("ended", "dropped", "closed"):
                continue
            for key, failure in self._blame(dispatch).items() if fate == "ended" else ():
                self.ledger.remember("failures", key, failure)
            if fate != "closed":
                self._discard(workspace, dispatch)
            if self.ledger.run(dispatch.run).status == "paused":
                self.ledger.update("runs", dispatch.run, status="cancelled")
            if launch := stored_launch(self.ledger, dispatch.run):
                replace(launch, ended=0).save(self.ledger, str(dispatch.run))  # Nothing is left to continue.
            self.ledger.forget("dispatch", str(dispatch.run))
            self.ledger.forget_stop(dispatch.run)

    def _fate(self, dispatch: Dispatch) -> Fate:
        run = self.ledger.run(dispatch.run)
        if run.state == "running":
            return "running"
        if self._left_to_a_person(dispatch, run):
            return "theirs" if run.state != "ok" and self._worktree(dispatch) else "closed"
        unchanged = all(self.digests.get(name) == digest for name, digest in dispatch.subjects.items())
        if run.state in ("killed", "cancelled") and self._is_built(run) and unchanged and self._worktree(dispatch):
            return "postponed"
        if run.state in ("killed", "cancelled") and dispatch.night and dispatch.revivals < FAILURE_LIMIT:
            return "postponed" if unchanged and self._worktree(dispatch) else "dropped"
        if run.state != "killed" and self.ledger.fact("outage", str(run.id)):
            return "postponed" if run.state == "paused" and unchanged and self._worktree(dispatch) else "dropped"
        return "ended" if self.ledger.fact(NO_FAULT, str(run.id)) is None else "dropped"

    def _left_to_a_person(self, dispatch: Dispatch, run: RunRow) -> str | None:
        """Why, if it is, and how they can go on."""
        continued, go_on = dispatch.worker not in (None, run.pid), f"`bus-dev flow continue {run.id}` goes on, or"
        if run.state != "ok" and self.ledger.fact("stopped", str(run.id)) is not None:
            return f"was stopped; {go_on}"
        flows = self._flows(run)
        if run.state == "paused" and (continued or not self.ledger.fact("outage", str(run.id))):
            asked = "".join(f" ({one_line(flow['waiting'][1])})" for flow in flows if flow["waiting"])
            return f"is paused{asked}; {go_on}"
        if run.state == "failed" and self._is_built(run) and self.ledger.fact(NO_FAULT, str(run.id)) is None:
            cause = self.ledger.fact("error", str(run.id)) or "they fail on top of yours"
            return f"could not land its commits ({cause}); {go_on}"
        if not continued:
            return None
        cancelled = any(flow["point"]["state"] == "cancelled" for flow in flows)
        return "was cancelled;" if cancelled else f"was continued by hand, and is unfinished; {go_on}"

    def _flows(self, run: RunRow) -> list[dict[str, Any]]:
        # As they are stored, since the engine is slow to load.
        return list(self.ledger.facts("checkpoint", f"{run.id}/").values())

    def _is_built(self, run: RunRow) -> bool:
        """Whether its work is done and paid for, so that only the landing is left."""
        return bool((launch := stored_launch(self.ledger, run.id)) and launch.verified)

    def _blame(self, dispatch: Dispatch) -> dict[str, dict[str, Any]]:
        """The failure counts after an attempt. One that reports success but advances nothing has failed too."""
        # With no worktree, a failed agent's own edits are there, and must not start the count afresh.
        in_place = dispatch.command and self.ledger.run(dispatch.run).state != "ok"
        counts = {}
        for name, digest in dispatch.subjects.items():
            key, now = failure_key(self.workspace, name), self.digests.get(name)
            last = self.ledger.fact("failures", key) or {}
            if (now == digest or in_place) and last.get("run") != dispatch.run:
                before = last if last.get("digest") == digest else {}
                earlier = [*before.get("earlier", ()), (dispatch.run, why_it_failed(self.ledger, dispatch.run))]
                count = before.get("count", 0) + 1
                counts[key] = {"count": count, "digest": now, "run": dispatch.run, "earlier": earlier}
        return counts

    def _branches(self, dispatch: Dispatch) -> list[str]:
        stem = f"bus-dev/run-{dispatch.run}"
        return self.workspace.repo.branches(stem, f"{stem}-*")

    def _worktree(self, dispatch: Dispatch) -> Path | None:
        found = (gitops.find_worktree(self.workspace.repo, branch) for branch in self._branches(dispatch))
        return next((worktree.root for worktree in found if worktree), None)

    def _discard(self, workspace: Workspace, dispatch: Dispatch) -> None:
        launch = stored_launch(self.ledger, dispatch.run)
        for branch in self._branches(dispatch):
            patch = self.ledger.run_folder(dispatch.run) / "patches" / f"{branch.removeprefix('bus-dev/')}.patch"
            try:
                saved = gitops.discard_worktree(
                    self.workspace.repo, branch, patch, base=launch.base if launch else None
                )
            except gitops.GitError as error:
                workspace.warn(f"{error}; it stays, for you to remove", error.hint)
            else:
                left = f"; what it left is kept as {patch}" * saved
                left += f"; its ignored files are in {files}" if (files := patch.with_suffix(".files")).exists() else ""
                workspace.note(
                    f"the driver removed the worktree of run {dispatch.run}, so it cannot be continued{left}"
                )


def why_it_failed(ledger: Ledger, run: int) -> str:
    """A run's error, or else all that its last failed state had to say."""
    if ledger.run(run).state == "killed":
        return "it was killed"
    failed = [state for state in ledger.states(run) if state.outcome == "failed" and state.detail]
    error: str | None = ledger.fact("error", str(run))
    return error or (f"{failed[-1].name} failed: {str(failed[-1].detail).strip()}" if failed else "it advanced nothing")


def log_path(ledger: Ledger, run: int) -> Path:
    return ledger.run_folder(run) / "drive.log"
