"""The entry points: the process, its signals and its exit code."""

from __future__ import annotations

import gc
import io
import os
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NoReturn, TextIO

from busdev_cli.argv import parse
from busdev_cli.dispatch import execute, is_command, run_in_flow
from busdev_cli.flags import Flags
from busdev_cli.invocation import Invocation
from busdev_cli.terminal import Terminal
from busdev_runner import Cancellation, Clock, CommandLine, Failed, Line, UsageError

_CLOSED_PIPE = 141


def run(
    args: Sequence[str],
    workdir: str | os.PathLike[str],
    stdout: TextIO,
    stderr: TextIO,
    *,
    env: Mapping[str, str],
    stdin: TextIO | None = None,
    clock: Clock | None = None,
) -> int:
    """Run one bus-dev command line and give its exit code."""
    cancel = Cancellation()
    streams = (stdin or io.StringIO(), stdout, stderr)
    try:
        with (
            _signals_to(cancel),
            _reading(args, Path(workdir).resolve(), dict(env), streams, clock or Clock(), cancel) as read,
        ):
            code = execute(*read).exit_code if read else 2
    except BrokenPipeError:
        code = _CLOSED_PIPE
    except OSError:
        if not cancel():  # After a hang-up there is no terminal to report to.
            raise
        code = 1
    return code if cancel.signal is None else 128 + cancel.signal


@contextmanager
def _reading(
    args: Sequence[str],
    cwd: Path,
    env: dict[str, str],
    streams: tuple[TextIO, TextIO, TextIO],
    clock: Clock,
    cancel: Cancellation,
) -> Iterator[tuple[Line, Invocation] | None]:
    """The command line and where it runs; None, once it is reported, for one that cannot be read."""
    try:
        flags, line = parse(args, Flags())
    except UsageError as error:
        Terminal(streams, env, Flags(), cancel).host(clock).on_event(Failed(str(error), error.hint))
        yield None
        return
    terminals = frozenset(
        name for name, stream in zip(("stdout", "stderr"), streams[1:], strict=True) if stream.isatty()
    )
    with closing(Terminal(streams, env, flags, cancel)) as terminal:
        host = replace(terminal.host(clock), command_line=CommandLine(run_in_flow, is_command))
        yield line, Invocation(cwd, env, host, flags, execute, terminals)


@contextmanager
def _signals_to(cancel: Cancellation) -> Iterator[None]:
    import threading

    ours = threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if ours and hasattr(signal, name)]
    # A signal that `nohup` or a shell told us to ignore stays ignored.
    heard = [number for number in numbers if signal.getsignal(number) is not signal.SIG_IGN]
    before = {number: signal.signal(number, lambda received, _: cancel.request(received)) for number in heard}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def main() -> NoReturn:
    """The `bus-dev` program."""
    # Most of what a command allocates is the modules that it loads, where a search for cycles finds nothing.
    gc.set_threshold(100_000)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # Closed by the caller, as with `>&-`.
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A script's bytes and odd file names pass through as they are.
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        workdir = Path.cwd()
    except FileNotFoundError:
        sys.stderr.write("bus-dev: error: the working directory no longer exists\nhint: change to one that does\n")
        sys.exit(1)
    code = run(sys.argv[1:], workdir, sys.stdout, sys.stderr, env=os.environ, stdin=sys.stdin)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Python would complain at exit of what it cannot write.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # Or Python would search it all once more as it exits.
    sys.exit(code)
