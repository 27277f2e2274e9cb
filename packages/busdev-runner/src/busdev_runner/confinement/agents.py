"""An agent in the sandbox."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import busdev_agentbridge as bridge
from busdev_gitops import Contract
from busdev_runner.confinement import home
from busdev_runner.confinement.confined import Confined
from busdev_runner.confinement.logins import KeyHelper
from busdev_runner.confinement.policies import Purpose
from busdev_runner.confinement.private_folders import PrivateFolders
from busdev_runner.confinement.runtime_needs import refuse_obstacles, runtime_needs, users_checkout
from busdev_runner.errors import Outage
from busdev_runner.settings.project import FILE
from busdev_runner.step import StepContext
from busdev_runner.text import listed
from busdev_sandbox import Launch, SandboxError, host_rule

# How much of the end of each record is searched for error messages.
_SEARCHED_BYTES = 1 << 20


class ConfinedAgent(Confined):
    def __init__(
        self, step: StepContext, request: bridge.Request, env: Mapping[str, str], contracts: Mapping[Path, Contract]
    ) -> None:
        workspace = step.workspace
        root = workspace.root
        needs = runtime_needs(workspace, request.runtime, env)
        refuse_obstacles(request.runtime, needs)
        for folder in needs.state:
            with suppress(OSError):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        given = [Path(folder) for folder in request.writable_dirs if folder not in contracts]
        opened = [home.expanded(name, root, env) for name in workspace.settings.sandbox.write]
        shown = [home.expanded(name, root, env) for name in workspace.settings.sandbox.read]
        tree = workspace.repository.root if workspace.repository else root
        self._folders = PrivateFolders(workspace, request.runtime, needs, [tree, *given, *opened])
        self._helper = KeyHelper(env, [tree, users_checkout(workspace).root], step.run.cancel)
        purpose = Purpose(
            step.name,
            step.has_network,
            contracts.get(root, Contract()),
            is_agent=True,
            installs=True,
            elsewhere={folder: contract for folder, contract in contracts.items() if folder != root},
            write=[*needs.state, *given],
            read=needs.settings,
            hosts=list(filter(_is_host, needs.hosts)),
            ecosystems=needs.ecosystems,
            stand_ins={path: content for path, content in needs.stand_ins.items() if path not in (*shown, *opened)},
            replaced=self._folders.replaced,
        )
        # Our proxy forwards to the one in the runtime's settings.
        super().__init__(workspace, {**env, **needs.proxy}, purpose)
        self.variables = needs.variables
        self.moved = self._folders.sessions
        self._step = step
        self._side_hosts = list(filter(_is_host, needs.side_hosts))
        self._answered = self._gave_up = False
        self._last_notice = ""
        self._missing = [path for path in needs.settings if not os.path.lexists(path)]
        self._hosts = set(needs.hosts)
        self._needs_now = partial(runtime_needs, workspace, request.runtime, env)
        if needs.unshown and (hidden := self._policy.hidden(needs.unshown)):
            text = f"the rules for {request.runtime} name {listed(list(map(str, hidden)))}, which the sandbox hides"
            workspace.warn_once(text, f"to allow that, list it under `sandbox.read` in {FILE}")

    @contextmanager
    def launch(self, argv: Sequence[str | Path], env: Mapping[str, str], *scratch: Path) -> Iterator[Launch]:
        with self._folders.filled(self._helper), super().launch(argv, env, *scratch) as launch:
            yield launch

    def _new_settings(self) -> list[Path]:
        # A runtime may write its own settings on first use, so being new is not enough.
        created = [path for path in self._missing if path.is_file()]
        return created if created and not self._hosts.issuperset(self._needs_now().hosts) else []

    def notice(self, event: bridge.Event) -> None:
        self._answered |= isinstance(event, bridge.Said | bridge.ToolCall)
        if isinstance(event, bridge.Notice):
            self._last_notice = event.text

    def is_cut_off(self) -> bool:
        """Whether it is retrying a refused host before its model has answered, as it would for minutes."""
        if not self._answered and not all(map(self._is_side_request, self.launcher.stuck_on())):
            self._gave_up |= self._lacks_its_model(self._last_notice)
        return self._gave_up

    def _lacks_its_model(self, error: str) -> bool:
        """An agent that has reached a host of its model may be backing off, or have a login that has expired."""
        reached = any(_allows(self._purpose.hosts, host) for host in self.launcher.reached())
        return not reached or bridge.is_unreachable(error)

    def finish(self, outcome: bridge.Outcome, stream: Path, stderr: Path) -> None:
        """Say what was refused. Raises if that kept the agent from its model."""
        hosts = [one.target for one in self.launcher.refusals()]
        refused = [host for host in hosts if not self._is_side_request(host)]
        never_began = outcome.cause not in (None, "cancelled") and not self._answered and not outcome.usage.tokens
        may_be_cut_off = never_began and outcome.cause in ("other", "network", "login", "timeout")
        if refused and (self._gave_up or (may_be_cut_off and self._lacks_its_model(outcome.detail))):
            message = f"{self._step.name}: the agent got no answer, and the sandbox refused {listed(refused)}"
            raise Outage(message, f"if its model is there, list that under `sandbox.extra_hosts` in {FILE}")
        said, errors = map(_end_of, (stream, stderr))
        # The model's own commands may have wanted such a host too.
        harmless = [host for host in hosts if host not in refused and host.rpartition(":")[0] not in said]
        self.report_refusals(f"{said}\n{errors}", harmless=harmless)

    def _is_side_request(self, address: str) -> bool:
        return _allows(self._side_hosts, address)


def _allows(hosts: Sequence[str], address: str) -> bool:
    host, _, port = address.rpartition(":")
    names = ("localhost", "127.0.0.1", "::1") if host == "localhost" else (host.strip("[]"),)
    return any(host_rule(each).allows(name, int(port)) for each in hosts for name in names)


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
