"""Run an agent once."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from .errors import AgentError
from .events import Event, Notice
from .failures import diagnose, last_words, stated_reset
from .processes import ProcessRef
from .request import Outcome, Request
from .runtimes import BY_NAME, Runtime, runtime_named
from .selection import require_runtime
from .stream import StreamReader
from .supervisor import Exit, supervise
from .transcript import Transcript

FINAL_GRACE_SECONDS = 5.0
_STDERR_TAIL_BYTES = 16 << 10
TEXT_ONLY_INSTRUCTION_BYTES = 16_000
# Cursor is reported to print this, do nothing, and exit 0.
_REFUSAL = re.compile("workspace trust required", re.IGNORECASE)
# An agent that finds these takes itself for part of the session that called us.
_OUTER_MARKS = frozenset(mark for runtime in BY_NAME.values() for mark in runtime.shell_marks)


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
) -> Outcome:
    """Run a request to its end. Failing is an outcome; only an agent that cannot be started raises."""
    import tempfile

    runtime, program = runtime_named(request.runtime), require_runtime(request.runtime, env)
    reader, stderr = StreamReader(runtime, on_event), bytearray()
    # When the final event was first seen. Output that our own signals provoke comes too late to set it.
    finished_at: float | None = None

    def read_stdout(chunk: bytes) -> None:
        on_raw(chunk)
        reader.feed(chunk)

    def read_stderr(chunk: bytes) -> None:
        on_stderr(chunk)
        stderr.extend(chunk)
        del stderr[:-_STDERR_TAIL_BYTES]

    def should_end() -> bool:
        nonlocal finished_at
        finished_at = (finished_at or time.monotonic()) if reader.transcript.finished else None
        return cancelled() or (finished_at is not None and time.monotonic() - finished_at > FINAL_GRACE_SECONDS)

    with tempfile.TemporaryDirectory(prefix="agent-") as scratch:
        command = runtime.command(_with_instructions(request, runtime, env), env, Path(scratch))
        for notice in command.notices:
            on_event(Notice(notice))
        ended = supervise(
            [program, *command.args],
            cwd=request.cwd,
            env={**{name: value for name, value in env.items() if name not in _OUTER_MARKS}, **command.env},
            stdin=command.prompt.encode(errors="replace"),
            stdout=read_stdout,
            stderr=read_stderr,
            timeout=request.timeout,
            cancelled=should_end,
            on_start=on_start,
            end_leftovers=True,
        )
    reader.close()
    seen = reader.transcript
    outcome = Outcome(answer=seen.answer, usage=seen.usage, denied=tuple(seen.denied), model=seen.model)
    if ended.cancelled and cancelled():
        return replace(outcome, cause="cancelled", detail="interrupted")
    if ended.timed_out and finished_at is None:
        # A runtime that spent its last moments retrying its service was not slow at the work.
        if diagnose(seen.error, seen.status)[0] != "other":
            return _failed(outcome, seen, ended, "timed out while retrying", runtime, now())
        return replace(outcome, cause="timeout", detail=f"the limit is {request.timeout:g}s")
    # Past this point, a process that we ended had already said how the run went.
    if seen.failed or (ended.code and not (ended.cancelled or ended.timed_out)):
        return _failed(outcome, seen, ended, last_words(bytes(stderr)), runtime, now())
    if not seen.finished and (refusal := _REFUSAL.search(seen.answer + stderr.decode(errors="replace"))):
        return replace(outcome, cause="other", detail=refusal[0])
    return outcome


def _failed(outcome: Outcome, seen: Transcript, ended: Exit, stderr: str, runtime: Runtime, now: datetime) -> Outcome:
    error = seen.error or stderr or f"exit code {ended.code}"
    cause, detail = diagnose(error, seen.status or runtime.exit_statuses.get(ended.code))
    resets_at = (seen.resets_at or stated_reset(error, now)) if cause == "quota" else None
    return replace(outcome, cause=cause, detail=detail, resets_at=resets_at)


def _with_instructions(request: Request, runtime: Runtime, env: Mapping[str, str]) -> Request:
    path = Path(request.instructions) if request.instructions else None
    if path is None or not path.is_file() or runtime.loads(path, request, env):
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
