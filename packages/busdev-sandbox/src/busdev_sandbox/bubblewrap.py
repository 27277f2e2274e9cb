"""The launcher for Linux."""

from __future__ import annotations

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from busdev_sandbox.errors import SandboxError
from busdev_sandbox.hosts import LOOPBACK
from busdev_sandbox.launcher import INSIDE, Launch, Refusal
from busdev_sandbox.mounts import SYSTEM, mounts
from busdev_sandbox.policy import Layout, Policy
from busdev_sandbox.proxy import Proxy
from busdev_sandbox.symptoms import refused_in

_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--cap-drop", "ALL"),
    *("--die-with-parent", "--new-session", "--as-pid-1"),
)
# If bubblewrap died of a request to stop, all inside would be killed before it could clean up.
_DEAF = ("/bin/sh", "-c", 'trap "" TERM INT HUP; exec "$@"', "sh")
_FIRST_PROCESS = Path(__file__).with_name("first_process.py")
# They name places outside, which are gone, or a way round our proxy.
_DROPPED = ("ALL_PROXY", "all_proxy", "SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "TMP", "TEMP")
# The first process sets them anew. The user's may hold a password, which /proc/1/environ would show.
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
_SET = {"TMPDIR": "/tmp", "NO_PROXY": ",".join(LOOPBACK), "no_proxy": ",".join(LOOPBACK)}
# Ubuntu 24.04 turns this on, and does not install the profile that exempts bubblewrap.
_APPARMOR_RESTRICTION = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_COMMANDS = (
    "sudo apt install apparmor-profiles",
    "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/",
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict",
)


class Bubblewrap:
    def __init__(self, policy: Policy, env: Mapping[str, str]) -> None:
        if not (program := shutil.which("bwrap", path=env.get("PATH", ""))):
            raise SandboxError("bubblewrap is not installed", "install it, as with `apt install bubblewrap`")
        if problem := _probe(program):
            raise SandboxError(f"bubblewrap cannot start here ({problem})", _how_to_allow())
        self._program, self._policy, self._proxy = program, policy, Proxy(policy, env)
        self._last: tuple[Layout, Path] | None = None

    @contextmanager
    def launch(
        self, argv: Sequence[str | Path], *, cwd: str | Path, env: Mapping[str, str], write: Sequence[str | Path] = ()
    ) -> Iterator[Launch]:
        python, cwd = Path(sys.executable).resolve(), Path(cwd).resolve()
        policy = replace(self._policy, write=[*self._policy.write, *write])
        layout = Layout(policy, also_read=[sys.base_prefix, python, _FIRST_PROCESS])
        if layout.access(cwd) == "hide":
            raise SandboxError(f"the sandbox hides {cwd}, where the command is to run", "do not hide that folder")
        self._last = layout, cwd
        # By this name a later process finds the folder of one that was killed.
        prefix = f"bus-dev-{os.getpid()}-sandbox-"
        with tempfile.TemporaryDirectory(prefix=prefix) as name, self._proxy.serving(Path(name)) as door:
            files = [*mounts(layout, policy.stand_ins, Path(name)), "--ro-bind", door, INSIDE / door.name]
            ports = " ".join(map(str, self._proxy.ports))
            first = [python, "-I", "-S", _FIRST_PROCESS, INSIDE / door.name, ports]
            words = [*_DEAF, self._program, *_ISOLATION, *files, "--chdir", cwd, "--", *first, *argv]
            kept = {name: value for name, value in env.items() if name not in (*_DROPPED, *_PROXIES)}
            yield Launch([str(word) for word in words], kept | _SET)

    def refusals(self, output: str = "") -> list[Refusal]:
        hosts = [Refusal("host", host) for host in self._proxy.refused()]
        return [*hosts, *(refused_in(output, *self._last, self._proxy.ports) if self._last else ())]

    def stuck_on(self) -> list[str]:
        return self._proxy.stuck_on()

    def reached(self) -> list[str]:
        return self._proxy.reached()


def _how_to_allow() -> str:
    with suppress(OSError):
        if _APPARMOR_RESTRICTION.read_text().strip() == "1":
            commands = " && ".join(_APPARMOR_COMMANDS)
            return f"give it an AppArmor profile with `{commands}`; a container needs privileges instead"
    return "allow unprivileged user namespaces; a container needs privileges for that"


@functools.cache
def _probe(program: str) -> str | None:
    """Why it cannot make a sandbox."""
    try:
        command = [program, *_ISOLATION, "--ro-bind", "/", "/", *SYSTEM, "/bin/sh", "-c", ":"]
        done = subprocess.run(command, env={}, input="", capture_output=True, errors="replace", timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (" ".join(done.stderr.split()) or f"exit code {done.returncode}") if done.returncode else None
