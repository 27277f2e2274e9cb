"""Run an agent once."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from .errors import AgentError
from .events import Event, Notice, Usage
from .failures import diagnose, last_words, stated_reset
from .needs import Checkout, Needs
from .processes import ProcessRef
from .registry import loadable_runtimes, runtime_named
from .request import Outcome, Request
from .selection import require_runtime
from .session import Runtime, Session
from .stream import StreamReader
from .supervisor import Exit, supervise

FINAL_GRACE_SECONDS = 5.0
_POLL_SECONDS = 0.2
_STDERR_TAIL_BYTES = 16 << 10
TEXT_ONLY_INSTRUCTION_BYTES = 16_000
# Cursor is reported to print this, do nothing, and exit 0.
_REFUSAL = re.compile("workspace trust required", re.IGNORECASE)
# Bad arguments, and a program that a script could not start: another try would end the same.
_NO_CRASH = (2, 126, 127)

# Takes a command, its environment and a folder that it must be able to write. Yields the two to use instead.
Launch = Callable[
    [Sequence[str | Path], Mapping[str, str], Path],
    AbstractContextManager[tuple[Sequence[str | Path], Mapping[str, str]]],
]


def needs_of(runtime: str, env: Mapping[str, str], checkout: Checkout | None = None) -> Needs:
    """Say what a runtime needs in a sandbox."""
    return runtime_named(runtime).needs_for(checkout, env)


def run_agent(
    request: Request,
    *,
    env: Mapping[str, str],
    now: Callable[[], datetime],
    on_event: Callable[[Event], object] = lambda _: None,
    on_raw: Callable[[bytes], object] = lambda _: None,
    on_stderr: Callable[[bytes], object] = lambda _: None,
    cancelled: Callable[[], bool] = lambda: False,
    on_start: Callable[[ProcessRef], object] | None = None,
    on_session: Callable[[str], object] = lambda _: None,
    over_budget: Callable[[], bool] = lambda: False,
    launch: Launch | None = None,
) -> Outcome:
    """Run a request to its end. Failing is an outcome; only an agent that cannot be started raises."""
    import tempfile

    runtime = runtime_named(request.runtime)
    program = request.program or [require_runtime(request.runtime, env)]
    if request.session and not re.fullmatch(r"\w[^\s*/]*", request.session):
        return Outcome("lost", f"{request.session!r} is not the id of a session")
    # An agent that finds these takes itself for part of the session that called us.
    outer_marks = {mark for each in loadable_runtimes().values() for mark in each.shell_marks}
    stderr = bytearray()

    def read_stdout(chunk: bytes) -> None:
        on_raw(chunk)
        reader.feed(chunk)

    def read_stderr(chunk: bytes) -> None:
        on_stderr(chunk)
        stderr.extend(chunk)
        del stderr[:-_STDERR_TAIL_BYTES]

    with tempfile.TemporaryDirectory(prefix=f"bus-dev-{os.getpid()}-agent-") as scratch:
        session = runtime.open(_with_instructions(request, runtime, env), env, Path(scratch))
        reader = StreamReader(session, on_event, on_session)
        watchdog = _Watchdog(session, reader, over_budget)
        command = session.start()
        if command.prompt is not None:
            session.input.write(command.prompt.encode(errors="replace"))
            session.input.close()
        for notice in command.notices:
            on_event(Notice(notice))
        argv = [*program, *command.args]
        own = {**{name: value for name, value in env.items() if name not in outer_marks}, **command.env}
        with launch(argv, own, Path(scratch)) if launch else nullcontext((argv, own)) as (words, variables):
            ended = supervise(
                words,
                cwd=request.cwd,
                env=variables,
                stdin=session.input,
                stdout=read_stdout,
                stderr=read_stderr,
                timeout=request.timeout,
                cancelled=lambda: cancelled() or watchdog.should_end(),
                on_start=on_start,
                end_leftovers=True,
            )
        reader.close()
    outcome = Outcome(
        answer=session.answer,
        usage=reader.usage,
        denied=tuple(session.denied),
        model=session.model,
        session=None if request.text_only else session.id,
        refused=tuple(session.refused),
    )
    if ended.cancelled and cancelled():
        return replace(outcome, cause="cancelled", detail="interrupted")
    if session.over_budget:
        return replace(outcome, cause="budget", detail=_spent(reader.usage))
    if ended.timed_out and watchdog.finished_at is None:
        outcome = replace(outcome, timed_out=True)
        # A runtime that spent its last moments retrying its service was not slow at the work.
        if diagnose(session.error, session.status)[0] != "other":
            return _failed(outcome, session, ended, "timed out while retrying", runtime, now())
        return replace(outcome, cause="timeout", detail=f"the limit is {request.timeout:g}s")
    # Past this point, a process that we ended, or whose input we closed, had already said how the run went.
    code_counts = not (ended.cancelled or ended.timed_out or (command.prompt is None and session.finished))
    if session.failed or (ended.code and code_counts):
        outcome = _failed(outcome, session, ended, last_words(bytes(stderr)), runtime, now())
        if outcome.cause != "other":
            return outcome
        if request.session and not reader.answered:
            return replace(outcome, cause="lost", session=None)
        return replace(outcome, crashed=not session.finished and ended.code not in _NO_CRASH)
    if not session.finished and (refusal := _REFUSAL.search(session.answer + stderr.decode(errors="replace"))):
        return replace(outcome, cause="other", detail=refusal[0])
    return outcome


class _Watchdog:
    """Ends an agent that has reached its cap, or that lingers after its final event."""

    def __init__(self, session: Session, reader: StreamReader, over_budget: Callable[[], bool]) -> None:
        # When the final event was first seen. Output that our own signals provoke comes too late to set it.
        self.finished_at: float | None = None
        self._session, self._reader, self._over_budget = session, reader, over_budget
        self._polled_at = time.monotonic()

    def should_end(self) -> bool:
        session, now = self._session, time.monotonic()
        if now - self._polled_at > _POLL_SECONDS:
            self._polled_at = now
            self._reader.poll()
        self.finished_at = (self.finished_at or now) if session.finished else None
        if self.finished_at is not None:
            return now - self.finished_at > FINAL_GRACE_SECONDS
        usage, request = self._reader.usage, session.request
        caps = ((usage.cost_usd, request.max_usd), (usage.tokens, request.max_tokens))
        session.over_budget |= self._over_budget() or any(
            used and cap is not None and used >= cap for used, cap in caps
        )
        return session.over_budget


def _spent(usage: Usage) -> str:
    cost = "" if usage.cost_usd is None else f"${usage.cost_usd:.4f} and "
    return f"stopped after {cost}{usage.tokens:,} tokens"


def _failed(outcome: Outcome, seen: Session, ended: Exit, stderr: str, runtime: Runtime, now: datetime) -> Outcome:
    error = seen.error or stderr or f"exit code {ended.code}"
    cause, detail = diagnose(error, seen.status or runtime.exit_statuses.get(ended.code))
    resets_at = (seen.resets_at or stated_reset(error, now)) if cause == "quota" else None
    return replace(outcome, cause=cause, detail=detail, resets_at=resets_at)


def _with_instructions(request: Request, runtime: Runtime, env: Mapping[str, str]) -> Request:
    path = Path(request.instructions) if request.instructions else None
    # A session that goes on has had them.
    if path is None or request.session or not path.is_file() or runtime.loads(path, request, env):
        return request
    try:
        instructions = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise AgentError(f"{path} is not UTF-8 text", "save it as UTF-8", usage=True) from error
    except OSError as error:
        raise AgentError(f"cannot read {path}: {str(error.strerror).lower()}") from error
    if request.text_only and len(instructions.encode()) > TEXT_ONLY_INSTRUCTION_BYTES:
        instructions = instructions.encode()[:TEXT_ONLY_INSTRUCTION_BYTES].decode(errors="ignore") + "\n[cut here]"
    block = f"This project's standing instructions, from {path.name}:\n<instructions>\n{instructions}\n</instructions>"
    # A slash command has to come first.
    parts = (request.prompt, block) if request.command else (block, request.prompt)
    return replace(request, prompt="\n\n".join(parts))
