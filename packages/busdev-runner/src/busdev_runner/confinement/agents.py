"""An agent in the sandbox."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

import busdev_agentbridge as bridge
from busdev_gitops import Contract
from busdev_runner.confinement.confined import Confined
from busdev_runner.confinement.policies import Purpose
from busdev_runner.errors import Outage
from busdev_runner.settings.project import FILE
from busdev_runner.step import StepContext
from busdev_runner.text import listed
from busdev_sandbox import SandboxError, host_rule

# How much of the end of each record is searched for error messages.
_SEARCHED_BYTES = 1 << 20


class ConfinedAgent(Confined):
    def __init__(
        self, step: StepContext, request: bridge.Request, env: Mapping[str, str], contracts: Mapping[Path, Contract]
    ) -> None:
        root, needs = step.workspace.root, bridge.needs_of(request.runtime, env)
        for folder in needs.state:
            with suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        purpose = Purpose(
            step.name,
            step.has_network,
            contracts.get(root, Contract()),
            is_agent=True,
            installs=True,
            elsewhere={folder: contract for folder, contract in contracts.items() if folder != root},
            write=[*needs.state, *(Path(folder) for folder in request.writable_dirs if folder not in contracts)],
            read=needs.settings,
            hosts=list(filter(_is_host, needs.hosts)),
            ecosystems=needs.ecosystems,
        )
        super().__init__(step.workspace, env, purpose)
        self._step, self._side_hosts = step, [host_rule(host) for host in needs.side_hosts]
        self._answered = self._gave_up = False
        self._missing = [path for path in needs.settings if not os.path.lexists(path)]
        self._hosts, self._needs_now = set(needs.hosts), partial(bridge.needs_of, request.runtime, env)

    def _new_settings(self) -> list[Path]:
        # A runtime may write its own settings on first use, so being new is not enough.
        created = [path for path in self._missing if path.is_file()]
        return created if created and not self._hosts.issuperset(self._needs_now().hosts) else []

    def notice(self, event: bridge.Event) -> None:
        self._answered |= isinstance(event, bridge.Said | bridge.ToolCall)

    def is_cut_off(self) -> bool:
        """Whether it is retrying a refused host before its model has answered, as it would for minutes."""
        self._gave_up |= not self._answered and not all(map(self._is_side_request, self.launcher.stuck_on()))
        return self._gave_up

    def finish(self, outcome: bridge.Outcome, stream: Path, stderr: Path) -> None:
        """Say what was refused. Raises if that kept the agent from its model."""
        hosts = [one.target for one in self.launcher.refusals()]
        refused = [host for host in hosts if not self._is_side_request(host)]
        never_began = outcome.cause not in (None, "cancelled") and not self._answered and not outcome.usage.tokens
        if refused and (self._gave_up or (never_began and outcome.cause in ("other", "network", "login", "timeout"))):
            message = f"{self._step.name}: the agent got no answer, and the sandbox refused {listed(refused)}"
            raise Outage(message, f"if its model is there, list that under `sandbox.hosts` in {FILE}")
        said, errors = map(_end_of, (stream, stderr))
        # The model's own commands may have wanted such a host too.
        harmless = [host for host in hosts if host not in refused and host.rpartition(":")[0] not in said]
        self.report_refusals(f"{said}\n{errors}", harmless=harmless)

    def _is_side_request(self, address: str) -> bool:
        host, _, port = address.rpartition(":")
        return any(rule.allows(host, int(port)) for rule in self._side_hosts)


def _is_host(text: str) -> bool:
    try:
        return bool(host_rule(text))
    except SandboxError:
        return False  # The runtime itself says what is wrong with its setting.


def _end_of(record: Path) -> str:
    with suppress(FileNotFoundError), record.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _SEARCHED_BYTES))
        return file.read().decode(errors="replace")
    return ""
