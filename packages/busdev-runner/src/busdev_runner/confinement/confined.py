"""One process in the sandbox: its launcher, and what is said and done when it has ended."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from busdev_runner.confinement.policies import Purpose, policy_for
from busdev_runner.confinement.rules import is_rule
from busdev_runner.confinement.variables import script_filter
from busdev_runner.errors import Cause
from busdev_runner.settings.project import FILE
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace
from busdev_sandbox import PROXY_PORT, Launch, confined
from busdev_toolchains import toolchains


class Confined:
    def __init__(self, workspace: Workspace, env: Mapping[str, str], purpose: Purpose) -> None:
        self._policy, self._tree, self._caches, self._filters = policy_for(workspace, env, purpose)
        self.launcher = confined(self._policy, env)
        self._workspace, self._purpose = workspace, purpose
        # What `report_refusals` has found.
        self.causes: list[Cause] = []
        self.secrets = script_filter(workspace, purpose.name, confined=True, installs=purpose.installs)

    @contextmanager
    def launch(self, argv: Sequence[str | Path], env: Mapping[str, str], *scratch: Path) -> Iterator[Launch]:
        # An agent's variables were filtered before its runtime added its own.
        if not self._purpose.is_agent:
            env = self.secrets.apply(env)
        if not (self._purpose.installs or self._purpose.online):
            # `uv run` rebuilds the project in a new checkout, and would ask the index even for what is in its cache.
            # npm would ask its registry for a new version of itself, and that refusal would look like the check's.
            env = {"UV_OFFLINE": "1", "npm_config_update_notifier": "false", **env}
        if self._purpose.installs and not self._purpose.is_agent:
            # Without this, Corepack's download of a package manager ignores the proxy.
            env = {"NODE_USE_ENV_PROXY": "1", **env}
        env = {**self._caches.variables, **env}
        for toolchain in toolchains().values():
            env |= toolchain.sandbox_variables(env, PROXY_PORT, self._purpose.online)
        with ExitStack() as stack:
            # It runs the filters outside, so it comes last, when any script of theirs has been put back.
            stack.callback(self._filters.catch_up)
            stack.enter_context(self._caches.in_use())
            if self._tree.rule_copies:
                stack.enter_context(self._tree.rule_copies.in_use())
            for watch in self._tree.watches.values():
                stack.enter_context(watch.watching(confined=True))
            # These end first, as the watches run git.
            stack.enter_context(self._setting_aside())
            stack.enter_context(self._filters.in_use())
            yield stack.enter_context(self.launcher.launch(argv, cwd=self._workspace.root, env=env, write=scratch))

    @contextmanager
    def _setting_aside(self) -> Iterator[None]:
        no_links = [path for path in self._purpose.read if not path.is_symlink()]
        tricks = self._tree.git_tricks()
        try:
            yield
        finally:
            # Before any git command of ours could obey them, or the next sandbox show a link's target.
            made = [*filter(os.path.lexists, self._tree.absent), *filter(os.path.islink, no_links)]
            made += sorted(self._tree.git_tricks() - tricks)
            for path in dict.fromkeys([*made, *self._new_settings()]):
                # Claude's own sandbox leaves an empty file where it forbids one.
                if not path.is_symlink() and path.is_file() and not path.stat().st_size:
                    path.unlink()
                    continue
                # Records are found by the start of their names.
                stem = f"_{path.name}" if path.name.startswith("busdev") else path.name
                aside = path.rename(path.with_name(f"{stem}.refused-{os.urandom(4).hex()}"))
                text = f"{self._purpose.label} created {path}, which would lead to other settings"
                self._workspace.warn(text, f"it was renamed to {aside.name}")

    def _new_settings(self) -> list[Path]:
        """The files that the process has created, and that would give the next one a wider sandbox."""
        return []

    def report_refusals(self, output: str, *, harmless: Collection[str] = ()) -> str:
        """Name what was refused, and the setting that allows it. Gives the same as text, for whoever has to fix it."""
        name = self._purpose.label
        refusals = self.launcher.refusals(output)
        hosts = "list it under `sandbox.extra_hosts`"
        kinds = {
            "host": ("reach", hosts if self._purpose.installs else f"add {self._purpose.name} to `allow_network`"),
            "port": ("reach this machine's port", "list it under `sandbox.ports`"),
            "read": ("see", "list it under `sandbox.read`"),
            "write": ("change", "list it under `sandbox.write`"),
        }
        said = ""
        # No hint may advise opening these.
        ours = [one.target for one in refusals if one.kind in ("read", "write") and self._is_ours(Path(one.target))]
        harmless = [*harmless, *ours]
        writes = [one.target for one in refusals if one.kind == "write" and one.target not in ours]
        if rules := [one.target for one in refusals if one.kind == "write" and is_rule(Path(one.target))]:
            self._workspace.warn_once(f"{name} tried to change {self._listed(rules)}, which only you may change")
        # No setting of the sandbox helps with these: the comparison afterwards would put them back.
        if closed := [path for path in writes if any(map(Path(path).is_relative_to, self._tree.closed))]:
            text = f"{name} tried to change {self._listed(closed)}, which its contract does not allow"
            self._workspace.warn_once(text)
            harmless = [*harmless, *closed]
        for kind, (verb, remedy) in kinds.items():
            if targets := [one.target for one in refusals if one.kind == kind and one.target not in harmless]:
                text = f"the sandbox did not let {name} {verb} {self._listed(targets)}"
                hint = f"to allow that, {remedy} in {FILE}"
                self._workspace.warn_once(text, hint)
                self.causes.append(Cause(text, hint))
                said += f"\n({text}; {hint})\n"
        return said

    def _is_ours(self, path: Path) -> bool:
        """Whether it is one of bus-dev's rules, sessions, locks or records."""
        repo = self._workspace.repository
        top = repo.root if repo else self._workspace.root
        if path.is_relative_to(top) and not path.is_relative_to(top / ".git"):
            return ".bus" in path.relative_to(top).parts or path.name.startswith(".bus-dev.lock")
        return bool(repo and str(path).startswith((f"{repo.common_dir}/bus-dev", f"{repo.common_dir}/busdev")))

    def _listed(self, targets: Collection[str]) -> str:
        """Paths in the module are given from its folder, as the settings take them."""
        return listed([target.removeprefix(f"{self._workspace.root}/") for target in targets])
