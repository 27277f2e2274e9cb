"""One git command's hooks: git is pointed at stubs, and each stub asks here what to run."""

from __future__ import annotations

import hashlib
import os
import select
import shlex
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from busdev_gitops.cache import uncached
from busdev_gitops.hooks import stub
from busdev_gitops.hooks.runner import Hook, HookRunner
from busdev_gitops.hooks.sources import HookSources

# With its links resolved, so that Python reads no settings of a virtual environment.
STUB = (os.path.realpath(sys.executable), "-I", "-S", os.path.realpath(stub.__file__))
_TICK_SECONDS = 0.05
_SETTINGS = "GIT_CONFIG_PARAMETERS"


class Relay:
    """Start git with `options`, `variables` and `descriptor`, and then call `serve`."""

    def __init__(
        self, runner: HookRunner, home: Path, sources: HookSources, root: Path, env: Mapping[str, str]
    ) -> None:
        self._runner = runner
        self._sources = sources
        self._root = root
        self._env = env
        self.options = ["-c", f"core.hooksPath={_stubs(home, sorted(sources.files))}"]
        for key in sources.commands:
            self.options += ["-c", f"{key}={shlex.join([*STUB, key])}"]
        self._door, self._far_end = socket.socketpair()
        self.descriptor = self._far_end.fileno()
        self.variables = {stub.DOOR: str(self.descriptor)}

    def close(self) -> None:
        self._door.close()
        self._far_end.close()

    def serve(self, git: subprocess.Popen[bytes], tick: Callable[[], object]) -> None:
        """Answer the stubs until git has ended, and call `tick` now and then."""
        self._far_end.close()
        while _wait_for(self._door, git, tick):
            _, descriptors, _, _ = socket.recv_fds(self._door, 1, 1)
            if not descriptors:
                return
            with socket.socket(fileno=descriptors[0]) as line, suppress(ConnectionError):
                if request := stub.receive(line):
                    self._answer(line, request, git, tick)

    def _answer(
        self, line: socket.socket, request: dict[str, Any], git: subprocess.Popen[bytes], tick: Callable[[], object]
    ) -> None:
        hook = self._hook(request)
        # Git hands our settings on to the commands that it runs in submodules, but these hooks are not theirs.
        if self._root in hook.cwd.parents:
            stub.send(line, {"argv": []})
            return
        with uncached(), self._runner.launch(hook) as launch:
            ways = {"watched": launch.on_end is not None, "terminal": launch.lend_terminal}
            stub.send(line, {"argv": list(launch.argv), "env": dict(launch.env), **ways})
            if launch.on_end is None:
                return
            if not _wait_for(line, git, tick):
                line.shutdown(socket.SHUT_WR)
            ended = stub.receive(line)
        if ended:
            launch.on_end(ended["code"], ended["output"])
            stub.send(line, {})

    def _hook(self, request: dict[str, Any]) -> Hook:
        # The hook's own git commands must find the real hooks.
        env = {name: value for name, value in request["env"].items() if name != _SETTINGS}
        if _SETTINGS in self._env:
            env[_SETTINGS] = self._env[_SETTINGS]
        name = request["name"]
        file = self._sources.files.get(name)
        # Through a shell, as git too runs a file that has no `#!` line.
        command = f"exec {shlex.quote(str(file))}" if file else self._sources.commands[name]
        argv = ["/bin/sh", "-c", f'{command} "$@"', name, *request["args"]]
        inside = [*STUB, "--inside", request["cwd"], *argv]
        return Hook(name, argv, file, Path(request["cwd"]), env, inside, [Path(STUB[-1])])


def _wait_for(connection: socket.socket, git: subprocess.Popen[bytes], tick: Callable[[], object]) -> bool:
    """Tell whether there is something to read before git has ended."""
    watcher = select.poll()
    watcher.register(connection, select.POLLIN)
    while not watcher.poll(_TICK_SECONDS * 1000):
        if git.poll() is not None:
            return False
        tick()
    return True


def _stubs(home: Path, names: list[str]) -> Path:
    """A folder with a stub for just these hooks. It stays, since git can outlive us, and skips a hook that is gone."""
    script = os.fsencode(f'#!/bin/sh\nexec {shlex.join(STUB)} "${{0##*/}}" "$@"\n')
    folder = home / hashlib.sha256(script + " ".join(names).encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    for path in (folder / name for name in names):
        if not (os.access(path, os.X_OK) and path.read_bytes() == script):
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
                draft.write(script)
            Path(draft.name).chmod(0o755)
            Path(draft.name).replace(path)
    return folder
