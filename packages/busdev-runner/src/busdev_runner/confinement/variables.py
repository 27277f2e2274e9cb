"""Which variables are withheld from a process that may run an agent's code. It does not need a sandbox."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path

import busdev_gitops as gitops
from busdev_runner.confinement.secret_shapes import URL_LOGIN, holds_secret, looks_secret
from busdev_runner.errors import Cause
from busdev_runner.project.step_settings import PASSED_VARIABLES, StepSettings
from busdev_runner.settings.project import FILE
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace

# Through these a process can use the user's keys without seeing them. In the sandbox they lead nowhere.
_KEY_AGENTS = (
    "DBUS_SESSION_BUS_ADDRESS",
    "GIT_ASKPASS",
    "GNOME_KEYRING_CONTROL",
    "GPG_AGENT_INFO",
    "SSH_ASKPASS",
    "SSH_AUTH_SOCK",
    "SUDO_ASKPASS",
    "VSCODE_GIT_IPC_HANDLE",
)
_PROXY = re.compile(r"(npm_config_|yarn_|pip_|cargo_)?((https?|all|ftp)_)?proxy", re.IGNORECASE)
_GIT_ENTRY = re.compile(r"GIT_CONFIG_(KEY|VALUE)_\d+")


class SecretFilter:
    """For one process. `names` are the variables that it may have, whatever they hold."""

    def __init__(
        self, workspace: Workspace, *, confined: bool, installs: bool = False, names: Iterable[str] = ()
    ) -> None:
        self._workspace = workspace
        self._confined = confined
        self._installs = installs
        self._names = list(names)
        self.withheld: list[str] = []

    def apply(self, env: Mapping[str, str]) -> dict[str, str]:
        """`env` without the secrets."""
        chosen = StepSettings(self._workspace, None, builtin=False).passed_variables()
        passed = [*self._names, *chosen, *self._workspace.settings.sandbox.env]
        kept = dict(env)
        if chosen:
            # A bus-dev inside the sandbox cannot read the preferences.
            kept[PASSED_VARIABLES] = " ".join(chosen)
        secrets = [name for name, value in env.items() if self._is_secret(name, value) and not _matches(name, passed)]
        replacements = self._for_package_managers(env, secrets) if secrets else {}
        for name in secrets:
            del kept[name]
        kept |= replacements
        self.withheld = sorted(name for name in secrets if kept.get(name) != env[name] and not _PROXY.fullmatch(name))
        if entries := [name for name in secrets if _GIT_ENTRY.fullmatch(name)]:
            # Git refuses to run if the numbers have a gap.
            numbers = {int(name.rpartition("_")[2]) for name in entries}
            harmless = [entry for number, entry in enumerate(gitops.config_entries(env)) if number not in numbers]
            return gitops.with_entries(kept, harmless)
        return kept

    def _is_secret(self, name: str, value: str) -> bool:
        if _GIT_ENTRY.fullmatch(name):
            return holds_secret(value)
        if name in _KEY_AGENTS:
            return not self._confined
        # The sandbox's own proxy, which stays outside, logs in to the user's.
        if _PROXY.fullmatch(name) and not self._confined:
            return False
        return looks_secret(name, value)

    def _for_package_managers(self, env: Mapping[str, str], secrets: Sequence[str]) -> dict[str, str]:
        """The registries' logins for a process that installs; otherwise just enough for the tools to start."""
        from busdev_runner.confinement import registry_logins

        logins = registry_logins.variables(self._workspace, env)
        values = {}
        for name in secrets:
            is_address = registry_logins.is_address(name)
            if self._installs and (is_address or name in logins.trusted or registry_logins.is_login(name)):
                values[name] = env[name]
            elif is_address and not holds_secret(address := URL_LOGIN.sub("", env[name])):
                # With another index than its lock file's, uv would want to resolve again.
                values[name] = address
            elif name in logins.named:
                # Yarn runs no script if its settings name a variable that is not set.
                values[name] = ""
        return values

    def advice(self, name: str) -> tuple[str, str]:
        """What was withheld from the process called `name`, and the hint that goes with it."""
        text = f"{name} ran without these variables, which look like secrets: {listed(self.withheld, 30)}"
        return text, f"if it needs one, run `bus-dev set sandbox-env NAME...`, or list it under `sandbox.env` in {FILE}"

    def report_failure(self, name: str, output: str) -> None:
        """Once an agent has worked, its change is the likelier cause, unless the output names such a variable."""
        run = self._workspace.outer
        if not self.withheld:
            return
        if run is None or any(variable in output for variable in self.withheld) or not run.ledger.attempts(run.id):
            self._workspace.warn_once(*self.advice(name))


def script_filter(workspace: Workspace, name: str, *, confined: bool, installs: bool = False) -> SecretFilter:
    """For a check, a set-up, a hook or a flow's script. What `set env-for` gives it is passed."""
    own = StepSettings(workspace, name, builtin=False).environment()
    return SecretFilter(workspace, confined=confined, installs=installs, names=own)


class Unsandboxed:
    """Takes the place of `Confined` where `auto` finds no sandbox, or where bus-dev is inside one already."""

    def __init__(self, secrets: SecretFilter) -> None:
        self.secrets = secrets
        self.causes: list[Cause] = []

    @contextmanager
    def launch(
        self, argv: Sequence[str | Path], env: Mapping[str, str], *scratch: Path
    ) -> Iterator[tuple[list[str], Mapping[str, str]]]:
        yield [str(word) for word in argv], self.secrets.apply(env)

    def report_refusals(self, output: str) -> str:
        return ""


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name.upper(), pattern.upper()) for pattern in patterns)
