"""Feed a child and read from it at once, in one thread."""

from __future__ import annotations

import os
import selectors
import subprocess
import threading
from collections.abc import Callable

Sink = Callable[[bytes], object]
# At least a pipe's capacity, so that one read empties it.
_CHUNK = 1 << 20


class Input:
    """What is still to be written to a child. Its standard input ends once this is closed and empty."""

    def __init__(self) -> None:
        self.unsent = bytearray()
        self.closed = False

    def write(self, data: bytes) -> None:
        """Queue more, unless this is closed."""
        if not self.closed:
            self.unsent += data

    def close(self) -> None:
        """Say that no more will come."""
        self.closed = True


class Pipes:
    """The streams of a child process. Waiting on them also ends when the child does."""

    def __init__(self, child: subprocess.Popen[bytes], data: Input, stdout: Sink | int, stderr: Sink | int) -> None:
        self.exited = False
        self._child = child
        self._input = data
        self._selector = selectors.PollSelector()
        for stream, sink in ((child.stdout, stdout), (child.stderr, stderr)):
            if stream:
                self._selector.register(stream, selectors.EVENT_READ, sink)
        if child.stdin:
            os.set_blocking(child.stdin.fileno(), False)
        self._exit_signal, write_end = os.pipe()
        self._selector.register(self._exit_signal, selectors.EVENT_READ)
        threading.Thread(target=self._close_on_exit, args=(write_end,), daemon=True).start()

    @property
    def has_output(self) -> bool:
        """Tell whether an output pipe is still open."""
        return any(key.data is not None for key in self._selector.get_map().values())

    def pump(self, wait: float) -> None:
        """Move what can be moved, waiting up to `wait` seconds for something to happen."""
        self._watch_input()
        for key, _ in self._selector.select(wait):
            if key.fd == self._exit_signal:
                self.exited = True
                self._selector.unregister(key.fd)
            elif key.data is None:
                self._send(key.fd)
            elif chunk := os.read(key.fd, _CHUNK):
                key.data(chunk)
            else:
                self._selector.unregister(key.fd)

    def close(self) -> None:
        """Close our ends."""
        self._selector.close()
        os.close(self._exit_signal)
        for stream in (self._child.stdin, self._child.stdout, self._child.stderr):
            if stream:
                stream.close()

    def _watch_input(self) -> None:
        stdin = self._child.stdin
        if stdin is None or stdin.closed:
            return
        watched = stdin in self._selector.get_map()
        if self._input.unsent and not watched:
            self._selector.register(stdin, selectors.EVENT_WRITE)
        elif watched and not self._input.unsent:
            self._selector.unregister(stdin)
        if self._input.closed and not self._input.unsent:
            stdin.close()

    def _send(self, fd: int) -> None:
        unsent = self._input.unsent
        try:
            del unsent[: os.write(fd, unsent[:_CHUNK])]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            unsent.clear()
            self._input.close()

    def _close_on_exit(self, fd: int) -> None:
        self._child.wait()
        os.close(fd)
