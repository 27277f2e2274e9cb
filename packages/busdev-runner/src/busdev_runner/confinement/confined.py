"""One process in the sandbox: its launcher, and what is said and done when it has ended."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from busdev_runner.confinement.policies import Purpose, policy_for
from busdev_runner.settings.project import FILE
from busdev_runner.text import listed
from busdev_runner.workspace import Workspace
from busdev_sandbox import Launch, confined


class Confined:
    def __init__(self, workspace: Workspace, env: Mapping[str, str], purpose: Purpose) -> None:
        policy, self._tree = policy_for(workspace, env, purpose)
        self.launcher = confined(policy, env)
        self._workspace, self._purpose = workspace, purpose

    @contextmanager
    def launch(self, argv: Sequence[str | Path], env: Mapping[str, str], *scratch: Path) -> Iterator[Launch]:
        no_links = [path for path in self._purpose.read if not path.is_symlink()]
        if not (self._purpose.installs or self._purpose.online):
            # `uv run` rebuilds the project in a new checkout, and would ask the index even for what is in its cache.
            env = {"UV_OFFLINE": "1", **env}
        try:
            with self.launcher.launch(argv, cwd=self._workspace.root, env=env, write=scratch) as launch:
                yield launch
        finally:
            # Before any git command of ours could obey the first kind, or the next sandbox show the second's target.
            for path in (*filter(os.path.lexists, self._tree.absent), *filter(os.path.islink, no_links)):
                aside = path.rename(path.with_name(f"{path.name}.refused-{os.urandom(4).hex()}"))
                text = f"{self._purpose.name} created {path}, which would lead to other settings"
                self._workspace.warn(text, f"it was renamed to {aside.name}")

    def report_refusals(self, output: str, *, harmless: Collection[str] = ()) -> str:
        """Name what was refused, and the setting that allows it. Gives the same as text, for whoever has to fix it."""
        name, refusals = self._purpose.name, self.launcher.refusals(output)
        hosts = "sandbox.hosts" if self._purpose.installs else None
        kinds = {
            "host": ("reach", f"list it under `{hosts}`" if hosts else f"add {name} to `allow_network`"),
            "port": ("reach this machine's port", "list it under `sandbox.ports`"),
            "read": ("see", "list it under `sandbox.read`"),
            "write": ("change", "list it under `sandbox.write`"),
        }
        said = ""
        for kind, (verb, remedy) in kinds.items():
            if targets := [one.target for one in refusals if one.kind == kind and one.target not in harmless]:
                text, hint = (
                    f"the sandbox did not let {name} {verb} {listed(targets)}",
                    f"to allow that, {remedy} in {FILE}",
                )
                self._workspace.warn_once(text, hint)
                said += f"\n({text}; {hint})\n"
        return said
