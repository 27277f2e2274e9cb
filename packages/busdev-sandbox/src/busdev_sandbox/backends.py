"""Choosing what confines a process on this system."""

from __future__ import annotations

import sys
from collections.abc import Mapping

from busdev_sandbox.errors import SandboxError
from busdev_sandbox.launcher import Launcher
from busdev_sandbox.policy import Policy


def confined(policy: Policy, env: Mapping[str, str]) -> Launcher:
    """A launcher that holds processes to `policy`. `env` has the PATH to search, and the user's own proxy."""
    if not sys.platform.startswith("linux"):
        system = "macOS" if sys.platform.startswith("darwin") else sys.platform
        raise SandboxError(f"there is no sandbox for {system} yet", "use a Linux container or virtual machine")
    from busdev_sandbox.bubblewrap import Bubblewrap

    return Bubblewrap(policy, env)


def unavailable(env: Mapping[str, str]) -> SandboxError | None:
    """Why no process can be confined here; None if one can."""
    try:
        confined(Policy(), env)
    except SandboxError as error:
        return error
    return None
