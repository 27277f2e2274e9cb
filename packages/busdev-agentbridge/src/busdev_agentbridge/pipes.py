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


class Pipes:
    """The streams of a child process. Waiting on them also ends when the child does."""

    def __init__(self, child: subprocess.Popen[bytes], data: bytes, stdout: Sink | int, stderr: Sink | int) -> None:
        self.exited = False
        self._child = child
        self._unsent = memoryview(data)
        self._selector = selectors.PollSelector()
        for stream, sink in ((child.stdout, stdout), (child.stderr, stderr)):
            if stream:
                self._selector.register(stream, selectors.EVENT_READ, sink)
        if child.stdin:
            os.set_blocking(child.stdin.fileno(), False)
            self._selector.register(child.stdin, selectors.EVENT_WRITE)
        self._exit_signal, write_end = os.pipe()
        self._selector.register(self._exit_signal, selectors.EVENT_READ)
        threading.Thread(target=self._close_on_exit, args=(write_end,), daemon=True).start()

    @property
    def has_output(self) -> bool:
        """Tell whether an output pipe is still open."""
        return any(key.data is not None for key in self._selector.get_map().values())

    def pump(self, wait: float) -> None:
        """Move what can be moved, waiting up to `wait` seconds for something to happen."""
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

    def _send(self, fd: int) -> None:
        try:
            self._unsent = self._unsent[os.write(fd, self._unsent[:_CHUNK]) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent = memoryview(b"")
        if not self._unsent and self._child.stdin:
            self._selector.unregister(fd)
            self._child.stdin.close()

    def _close_on_exit(self, fd: int) -> None:
        self._child.wait()
        os.close(fd)
