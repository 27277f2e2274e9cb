"""Runs a script action. Scripts are the user's own: no contract, no remote guard. The run records each launch."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import busdev_agentbridge as bridge
import busdev_gitops as gitops
from busdev_runner.confinement.mode import decide_confinement, record_unconfined, sandbox_wanted
from busdev_runner.confinement.variables import Unsandboxed, script_filter
from busdev_runner.events import Output
from busdev_runner.host import Host, ignore
from busdev_runner.project.definitions import catalog, variables
from busdev_runner.project.installing import is_prepared
from busdev_runner.project.step_settings import StepSettings
from busdev_runner.settings.sparse import require_on_disk
from busdev_runner.workspace import MODULE_ROOT, Workspace

if TYPE_CHECKING:
    from busdev_runner.confinement.confined import Confined
    from busdev_toolchains.reports import Collection


def run_script(
    workspace: Workspace,
    name: str,
    args: Sequence[str] = (),
    *,
    timeout: float | None = None,
    end_leftovers: bool = False,
    on_start: Callable[[bridge.ProcessRef], None] | None = None,
    defined_in: Workspace | None = None,
    sandbox: Confined | Unsandboxed | None = None,
    reports: Collection | None = None,
) -> bridge.Exit:
    """Run the script in the module's folder, on the host's streams. It may be `defined_in` another checkout."""
    module = defined_in or workspace
    require_on_disk(module.repository, module.root, name)
    tokens = catalog(module)
    host = workspace.host
    words = [*tokens.script_command(tokens.script(name)), *args]
    given = script_environment(workspace, name)
    scratch = []
    if reports:
        from busdev_toolchains.reports import prepare

        given |= prepare(reports._replace(env=given))
        scratch.append(reports.folder)
    if sandbox is None:
        record_unconfined(workspace)
    launch = sandbox.launch(words, given, *scratch) if sandbox else nullcontext((words, given))
    with gitops.uncached(), launch as (argv, env):
        result = bridge.supervise(
            argv,
            cwd=workspace.root,
            env=env,
            stdin=host.stdin,
            stdout=_as_events(host, "stdout") if host.stdout is None else host.stdout,
            stderr=_as_events(host, "stderr") if host.stderr is None else host.stderr,
            timeout=timeout,
            end_leftovers=end_leftovers,
            foreground=workspace.host.interactive and not sandbox,
            cancelled=workspace.cancel,
            on_start=on_start,
        )
    workspace.cancel.check()
    return result


def sandbox_for(
    workspace: Workspace, name: str, *, installs: bool = False, commits: bool = False
) -> Confined | Unsandboxed | None:
    """The sandbox for a script that may run what agents wrote; None if the mode is off.

    One that `commits` may also write the index, the refs and the journal of the task files.
    """
    if not decide_confinement(workspace):
        if not sandbox_wanted(workspace):
            return None
        return Unsandboxed(script_filter(workspace, name, confined=False, installs=installs))
    from busdev_gitops import ALL_BUT_OUR_RULES, Contract
    from busdev_runner.confinement.confined import Confined
    from busdev_runner.confinement.policies import Purpose

    online = name in workspace.settings.allow_network
    contract = Contract(may_change=ALL_BUT_OUR_RULES)
    write = []
    if commits:
        contract = Contract(may_change=ALL_BUT_OUR_RULES, may_stage=True, commits="allow")
        write.append(workspace.root / ".bus" / ".tasks")
        write[0].mkdir(exist_ok=True)
    purpose = Purpose(name, online, contract, installs=installs, write=write)
    return Confined(workspace, script_environment(workspace, name), purpose)


def in_users_checkout(workspace: Workspace) -> Workspace:
    """Where `publish`, `issue`, `feedback` and `notify` run. They need logins and the network, so get no sandbox.

    So that they run no agent's code, the script and its folder are never those of a checkout that bus-dev made.
    For that reason they do not count in a run's `confined`.
    """
    host = replace(workspace.host, on_launch=ignore)
    if workspace.origin:
        return workspace.origin.with_host(host)
    if is_prepared(workspace):
        source = gitops.prepared_from(workspace.repo)
        return replace(workspace, env=source.env, host=host).module_at(source.root / workspace.scope)
    return workspace.with_host(host)


def script_environment(workspace: Workspace, name: str) -> dict[str, str]:
    """All the variables that the script action `name` gets."""
    own = {key: setting.value for key, setting in StepSettings(workspace, name, builtin=False).environment().items()}
    return {
        **workspace.env,
        **own,
        **variables(workspace),
        "PWD": str(workspace.root),
        MODULE_ROOT: str(workspace.root),
    }


def _as_events(host: Host, stream: Literal["stdout", "stderr"]) -> Callable[[bytes], None]:
    decode = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode

    def send(data: bytes) -> None:
        host.on_event(Output(decode(data), stream))

    return send
