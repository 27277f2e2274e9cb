"""A confined agent's login: the copy of a file that it may renew, and the helpers that print a key."""

from __future__ import annotations

import json
import os
import stat
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import busdev_agentbridge as bridge
from busdev_runner.confinement.home import home_of
from busdev_runner.errors import Outage
from busdev_runner.text import one_line

_LARGEST_LOGIN = 1 << 20
_HELPER_TIMEOUT = 120


class LoginCopy:
    """Keeps a login file and its copy alike. A token that is used twice logs the user out, so either may be newer."""

    def __init__(self, real: Path, copy: Path) -> None:
        self._real = real.resolve()
        self._copy = copy
        self._last_real: bytes | None = None
        self._last_copy: bytes | None = None

    def sync(self) -> None:
        # The next call tries again.
        with suppress(OSError, RecursionError):
            real = _read(self._real)
            if real != self._last_real and _parsed(real) is not None:
                _replace(self._copy, real)
                self._last_real = self._last_copy = real
            elif real == self._last_real and (copy := _read(self._copy)) != self._last_copy:
                if renewed := _renewed(_parsed(real), _parsed(copy)):
                    _replace(self._real, renewed)
                    self._last_real = renewed
                self._last_copy = copy


def _renewed(old: dict[str, Any] | None, new: dict[str, Any] | None) -> bytes | None:
    """The old login with its new values. An agent can neither add another login to the file nor empty it."""
    if old is None or new is None:
        return None
    merged = {key: new.get(key, value) for key, value in old.items()}
    if merged == old or _has_lost_token(old, merged):
        return None
    return json.dumps(merged, indent=2).encode()


def _has_lost_token(old: object, new: object) -> bool:
    """A runtime clears its login when another process has renewed it first."""
    if isinstance(old, dict):
        if not isinstance(new, dict):
            return True
        kept = (key for key, value in old.items() if isinstance(value, dict) or key.lower().endswith(("token", "key")))
        return any(_has_lost_token(old[key], new.get(key)) for key in kept)
    return bool(old) and not new


def _parsed(content: bytes) -> dict[str, Any] | None:
    try:
        found = json.loads(content)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def _read(path: Path) -> bytes:
    """The agent can put a link or a pipe in the copy's place."""
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read(_LARGEST_LOGIN) if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else b""


def _replace(path: Path, content: bytes) -> None:
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


class KeyHelper:
    """Runs the user's commands that print a key. They run outside, where their vault or keyring is."""

    def __init__(self, env: Mapping[str, str], projects: Sequence[Path], cancelled: Callable[[], bool]) -> None:
        self._cancelled = cancelled
        # Nothing may lead such a command to a program that an agent wrote.
        self._env = {}
        for name, value in env.items():
            parts = [part for part in value.split(os.pathsep) if not any(map(Path(part).is_relative_to, projects))]
            if name == "PATH":
                parts = [part for part in parts if Path(part).is_absolute()]
            if parts:
                self._env[name] = os.pathsep.join(parts)

    def writer(self, command: str, file: Path) -> Callable[[], None]:
        """Run the command now. The function that is returned saves its key, and from then on fetches a new one."""
        fetched = [self._key(command)]

        def write() -> None:
            # The key that is there may still be good.
            with suppress(OSError, Outage):
                _replace(file, fetched.pop() if fetched else self._key(command))

        return write

    def _key(self, command: str) -> bytes:
        key = bytearray()
        errors = bytearray()
        ended = bridge.supervise(
            ["/bin/sh", "-c", command],
            cwd=home_of(self._env),
            env=self._env,
            stdout=key.extend,
            stderr=errors.extend,
            timeout=_HELPER_TIMEOUT,
            cancelled=self._cancelled,
        )
        if not ended.cancelled and (ended.code or not key.strip()):
            reason = one_line(errors.decode(errors="replace"), 200) or f"exit code {ended.code}"
            raise Outage(
                f"the agent's key helper gave no key: {reason}", "run the helper yourself, in your home folder"
            )
        return bytes(key)
