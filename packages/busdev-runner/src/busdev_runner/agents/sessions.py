"""Agents' sessions: kept in the ledger, so that later work can go on in them with only what is new."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import busdev_agentbridge as bridge
import busdev_prompts as prompts
from busdev_runner.step import StepContext

_FACT = "agent session"
_VERSION = 1


@dataclass(frozen=True)
class Conversation:
    """How a job relates to earlier ones. Wherever its session cannot go on, a fresh agent gets the whole prompt."""

    # The session is kept under this name.
    key: str
    # The prompt for a session that has done its last job. With None, such a session is not used.
    follow_up: str | None = None
    # Whether a session that was cut off in this same step goes on.
    resumes: bool = True
    # Kept only if the budget stops it, until it has been used or HEAD has moved.
    temporary: bool = False
    # What an earlier agent changed in this step.
    half_done: Sequence[str] = ()


@dataclass(frozen=True)
class _Session:
    id: str
    # The executor, its runtime and the folder. A session goes on only where all are the same.
    place: tuple[str, ...]
    step: str
    # The run and the attempt of its last job, and what it had used before that.
    run: int
    attempt: int
    earlier: bridge.Usage
    cut_off: bool = True
    head: str | None = None


@dataclass(frozen=True)
class Turn:
    """The prompt of one attempt, and the session that it goes to, if any."""

    prompt: str
    session: str | None
    counted: bridge.Usage


class Sessions:
    """Follows one job's session through its attempts."""

    def __init__(self, step: StepContext, conversation: Conversation | None) -> None:
        self._step, self._conversation = step, conversation
        self._follow_up = conversation.follow_up if conversation else None
        self._last = _decode(step.run.ledger.fact(_FACT, conversation.key)) if conversation else None
        if conversation and (last := self._last):
            resumed = conversation.resumes and last.cut_off and last.step == step.name
            resumed &= not conversation.temporary or last.head == step.workspace.repo.head()
            if not resumed and conversation.follow_up is None:
                self.forget()

    def turn_for(self, executor: bridge.Executor) -> Turn | None:
        """What to say to the session, if this executor can go on in it."""
        last, step = self._last, self._step
        if last is None or last.place != self._place(executor):
            return None
        prompt = self._follow_up or ""
        if last.cut_off and last.step == step.name:
            # It may have more to hear, such as a revision that came while it was stopped.
            prompt = prompts.continued_prompt(step.name, "interrupted", prompt.partition("\n")[2])
        rows = [row for row in step.run.ledger.attempts(last.run) if row.id == last.attempt]
        counted = sum((bridge.Usage(row.input_tokens, row.output_tokens, row.cost_usd) for row in rows), last.earlier)
        return Turn(prompt, last.id, counted)

    def working(self, session: str, executor: bridge.Executor, attempt: int, turn: Turn) -> None:
        """Note that the model has answered, so the session holds the prompt. From here on a kill leaves it cut off."""
        step = self._step
        self._last = _Session(session, self._place(executor), step.name, step.run.id, attempt, turn.counted)
        self._follow_up = None
        if self._conversation and not self._conversation.temporary:
            self._store()

    def ended(self, outcome: bridge.Outcome) -> None:
        temporary = self._conversation is None or self._conversation.temporary
        # An agent that went wrong in its session would go on as it left off.
        if outcome.cause in ("lost", "context") or (outcome.cause == "other" and not outcome.crashed):
            self.forget()
        elif temporary and outcome.cause != "budget":
            self._unstore()
        elif temporary and self._conversation and self._last:
            self._last = replace(self._last, head=self._step.workspace.repo.head())
            self._store()
        elif self._last and outcome.cause is None:
            self._last = replace(self._last, cut_off=False)
            self._store()

    def forget(self) -> None:
        self._last = None
        self._unstore()

    def _place(self, executor: bridge.Executor) -> tuple[str, ...]:
        return executor.name, executor.runtime, str(self._step.workspace.root)

    def _store(self) -> None:
        if self._conversation and self._last:
            self._step.run.ledger.remember(_FACT, self._conversation.key, _encode(self._last))

    def _unstore(self) -> None:
        ledger = self._step.run.ledger
        if self._conversation and ledger.fact(_FACT, self._conversation.key):
            ledger.forget(_FACT, self._conversation.key)


def _encode(session: _Session) -> dict[str, object]:
    earlier = session.earlier
    return {
        "version": _VERSION,
        "id": session.id,
        "place": session.place,
        "step": session.step,
        "run": session.run,
        "attempt": session.attempt,
        "earlier": [earlier.input_tokens, earlier.output_tokens, earlier.cost_usd],
        "cut_off": session.cut_off,
        "head": session.head,
    }


def _decode(data: dict[str, Any] | None) -> _Session | None:
    """One in a newer format is as good as lost."""
    if data is None or data["version"] != _VERSION:
        return None
    place, earlier = tuple(data["place"]), bridge.Usage(*data["earlier"])
    return _Session(
        data["id"], place, data["step"], data["run"], data["attempt"], earlier, data["cut_off"], data["head"]
    )
