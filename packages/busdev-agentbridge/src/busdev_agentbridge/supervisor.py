"""Run a program so that it can be watched, timed and ended with all that it started."""

from __future__ import annotations

import contextlib
import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import AgentError
from .pipes import Input, Pipes, Sink
from .processes import MARKS, ProcessRef, end_family

_CANCEL_POLL_SECONDS = 0.05
# Output may trail the exit (`exec > >(tee log)`), but a background child may also hold the pipe for ever.
_LINGER_SECONDS = 0.25


@dataclass(frozen=True)
class Exit:
    """How a program ended. `code` is 128+N after signal N."""

    code: int
    timed_out: bool = False
    cancelled: bool = False


def supervise(
    argv: Sequence[str | Path],
    *,
    cwd: str | Path,
    env: Mapping[str, str],
    stdin: bytes | Input | int | None = None,
    stdout: Sink | int,
    stderr: Sink | int,
    timeout: float | None = None,
    cancelled: Callable[[], bool] = lambda: False,
    on_start: Callable[[ProcessRef], object] | None = None,
    end_leftovers: bool = False,
    foreground: bool = False,
) -> Exit:
    """Run `argv` in a session of its own. What it leaves running stays, unless it was cut short or `end_leftovers`.

    In the `foreground` it shares our session instead, so that it can ask for a password, and Ctrl-Z reaches it.
    """
    mark = os.urandom(8).hex()
    marked = {**env, MARKS: f"{env.get(MARKS, '')} {mark}".strip()}
    try:
        child = subprocess.Popen(
            argv,
            cwd=cwd,
            env=marked,
            stdin=subprocess.DEVNULL if stdin is None else _end_of(stdin),
            stdout=_end_of(stdout),
            stderr=_end_of(stderr),
            bufsize=0,
            start_new_session=not foreground,
        )
    except (OSError, ValueError) as error:
        raise _cannot_run(argv[0], Path(cwd), error) from error
    deadline = time.monotonic() + timeout if timeout else float("inf")
    timed_out = was_cancelled = False
    try:
        with contextlib.closing(Pipes(child, _as_input(stdin), stdout, stderr)) as pipes:
            if on_start:
                on_start(ProcessRef.of(child.pid))
            while not pipes.exited:
                was_cancelled = cancelled()
                timed_out = not was_cancelled and time.monotonic() >= deadline
                if was_cancelled or timed_out:
                    break
                pipes.pump(_CANCEL_POLL_SECONDS)
            # In the foreground, Ctrl-C may have ended the program before we saw it.
            if end_leftovers or not pipes.exited or (foreground and cancelled()):
                end_family(child.pid, mark, pipes.pump)
            _drain(pipes)
    except BaseException:
        end_family(child.pid, mark)
        raise
    code = child.wait()
    return Exit(code if code >= 0 else 128 - code, timed_out, was_cancelled)


def _as_input(stdin: bytes | Input | int | None) -> Input:
    if isinstance(stdin, Input):
        return stdin
    whole = Input()
    whole.write(stdin if isinstance(stdin, bytes) else b"")
    whole.close()
    return whole


def _drain(pipes: Pipes) -> None:
    deadline = time.monotonic() + _LINGER_SECONDS
    while pipes.has_output and (left := deadline - time.monotonic()) > 0:
        pipes.pump(left)


def _end_of(stream: object) -> int:
    """A file descriptor is the child's own; anything else goes through a pipe."""
    return stream if isinstance(stream, int) else subprocess.PIPE


def _cannot_run(program: str | Path, cwd: Path, error: OSError | ValueError) -> AgentError:
    cannot = f"cannot run {program}"
    if isinstance(error, ValueError):
        return AgentError(f"{cannot}: {error}", "check its arguments and environment")
    if not isinstance(error, FileNotFoundError):
        return AgentError(f"{cannot}: {str(error.strerror).lower()}")
    if not cwd.is_dir():
        return AgentError(f"{cannot}: the folder {cwd} does not exist")
    if interpreter := _interpreter(cwd / program):
        hint = "install it, or correct the file's first line"
        return AgentError(f"{cannot}: its interpreter {interpreter!r} was not found", hint)
    return AgentError(f"{cannot}: it was not found", "install it, or check PATH")


def _interpreter(script: Path) -> str | None:
    try:
        with script.open("rb") as file:
            line = file.readline(512).decode(errors="replace")
    except OSError:
        return None
    # Split on spaces alone: to the kernel, a carriage return is part of the name.
    return line[2:].strip(" \t\n").partition(" ")[0] if line.startswith("#!") else None
