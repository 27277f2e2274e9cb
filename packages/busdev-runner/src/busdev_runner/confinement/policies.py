"""The policy for one agent, check or set-up."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import busdev_gitops as gitops
from busdev_gitops import Contract
from busdev_runner.confinement import home, registries
from busdev_runner.confinement.caches.private import PrivateCaches
from busdev_runner.confinement.filters import FilterState
from busdev_runner.confinement.ignored_files import stores_around, without_copy
from busdev_runner.confinement.rules import RuleCopies, is_rule
from busdev_runner.confinement.tree import Tree, git_settings, neighbours
from busdev_runner.workspace import Workspace
from busdev_sandbox import Policy
from busdev_toolchains import manager_stand_ins


@dataclass(frozen=True)
class Purpose:
    """What a process is started for."""

    # The name that `allow_network` knows it by, and whether it is listed there.
    name: str
    online: bool
    contract: Contract
    is_agent: bool = False
    installs: bool = False
    # Other working trees, and the contract for each.
    elsewhere: Mapping[Path, Contract] = field(default_factory=dict)
    write: Sequence[Path] = ()
    read: Sequence[Path] = ()
    hosts: Sequence[str] = ()
    # Besides the project's own.
    ecosystems: Sequence[str] = ()
    # As in a policy.
    stand_ins: Mapping[Path, bytes] = field(default_factory=dict)
    replaced: Mapping[Path, Path] = field(default_factory=dict)
    # For a Git hook: what to call it, and the index in a temporary folder that a flow commits from.
    hook: str | None = None
    private_index: Path | None = None
    # Whether the ignored files in the user's checkout are read-only.
    keeps_ignored: bool = False

    @property
    def label(self) -> str:
        return self.hook or self.name


def policy_for(
    workspace: Workspace, env: Mapping[str, str], purpose: Purpose
) -> tuple[Policy, Tree, PrivateCaches, FilterState]:
    settings, repo = workspace.settings.sandbox, workspace.repository
    manifests = gitops.find_manifests(repo) if repo else {}
    ecosystems = [*(name for name, paths in manifests.items() if paths), *purpose.ecosystems]
    # An agent can have edited the settings files in its own tree, so only another checkout's are believed.
    source = gitops.prepared_from(repo) if repo else None
    trusted = [source.root, source.root / workspace.scope] if source and source != repo else []
    above = (source.root if source else workspace.root).parents
    configured, local = registries.configured(ecosystems, env, [*trusted, *above])

    tree = Tree()
    # In a checkout of ours the ignored files are copies; and a check has to be able to write what it wrote last time.
    keep_all_ignored = (purpose.is_agent or purpose.keeps_ignored) and not trusted
    tree.add(workspace, purpose.contract, keep_all_ignored=keep_all_ignored, copied=purpose.is_agent)
    tree.read += without_copy(workspace)
    if not purpose.is_agent:
        tree.close_rules(workspace)
    if repo:
        tree.read += git_settings(repo)
    if purpose.hook:
        tree.fit_to_hook(workspace, purpose.private_index)
    elif tree.rule_folders and not purpose.contract.may_stage:
        # A script that may stage could commit its changes to the copies.
        tree.rule_copies = RuleCopies(workspace, purpose.label, tree.rule_folders)
    tree.watch_autorun(workspace, purpose.label, purpose.contract, is_agent=purpose.is_agent)
    for folder, contract in purpose.elsewhere.items():
        other = workspace.module_at(folder)
        tree.add(other, contract, keep_all_ignored=True, copied=True)
        tree.read += without_copy(other)
        tree.watch_autorun(other, purpose.label, contract, is_agent=True)
    writable = Writable([*tree.write, *purpose.write])

    # What is on PATH may be the project's own, as its virtual environment is.
    tools = [*home.toolchains(env, workspace.root, writable.holds), *local, *(at / ".bus/dev" for at in trusted)]
    tools += neighbours(source.root, manifests) if source else ()
    shown, opened, hidden = (
        [home.expanded(name, workspace.root, env) for name in names]
        for names in (settings.read, settings.write, settings.hide)
    )
    opened = [path for path in opened if not (is_rule(path) and writable.holds(path))]
    # The user's checkout has the originals of a worktree's files.
    hidden += [home.expanded(name, at, env) for at in trusted[1:] for name in settings.hide]
    hidden += stores_around(repo) if repo else ()
    # Our own rules for what is in such a folder would be longer, and so decide.
    inner = [path for path in hidden if path.parent.is_relative_to(tree.write[0])]
    for path in opened:
        if not (os.path.lexists(path) or writable.holds(path)):
            text = f"`sandbox.write` names {path}, which does not exist, so nothing can be saved there"
            workspace.warn_once(text, "create it first")
    # Naming a git directory opens all that is in it.
    git_dirs = [path for path in opened if ".git" in path.parts]

    def has_own_rule(path: Path) -> bool:
        return path in tree.write or path.parent in tree.git_dirs or any(map(path.is_relative_to, (*opened, *hidden)))

    filters = FilterState(workspace, has_own_rule, stages=purpose.contract.may_stage)
    tools += [path for program in filters.programs for path in home.needed_by(program, writable.holds)]
    kept = [path for path in tree.read if not writable.leads_out(path)]
    read = [path for path in tools if not writable.holds(path)]
    read += [path for path in kept if not any(map(path.is_relative_to, (*git_dirs, *inner)))]
    write = [path for path in writable.paths if not (writable.leads_out(path) or any(map(path.is_relative_to, inner)))]

    def public() -> list[str]:
        # An agent can have edited the tools in its own tree.
        folders = [folder for folder in os.get_exec_path(env) if not writable.holds(workspace.root / folder)]
        return registries.public_registries(ecosystems, {**env, "PATH": os.pathsep.join(folders)})

    installs_from = () if not purpose.installs else configured if settings.hosts is None else settings.hosts
    extra_hosts = settings.extra_hosts if purpose.installs else ()
    stand_ins = registries.without_other_logins(env, configured if purpose.installs else [])
    for path, content in manager_stand_ins(env, workspace.root).items():
        if not (writable.holds(path) or any(map(path.is_relative_to, (*shown, *opened, *hidden)))):
            stand_ins[path] = content
    stand_ins = {path: content for path, content in stand_ins.items() if path not in (*shown, *opened)}
    private = home.private(env)
    # Like /tmp, it holds other programs' files, and the copies of other agents' logins.
    if (temporary := Path(env.get("TMPDIR") or "/tmp")).is_absolute() and not writable.holds(temporary):
        private.append(temporary)
    copies = tree.rule_copies.replaced if tree.rule_copies else {}
    copies = {path: copy for path, copy in copies.items() if not any(map(path.is_relative_to, hidden))}
    policy = Policy(
        write=[*write, *opened],
        read=[*read, *registries.settings_files(env), *purpose.read, *shown],
        hide=[*(path for path in private if path not in (*shown, *opened, *tree.write)), *hidden],
        stand_ins={**purpose.stand_ins, **stand_ins},
        replaced={**purpose.replaced, **copies, **filters.replaced},
        originals=filters.originals,
        hosts=[*purpose.hosts, *installs_from, *extra_hosts, *(["*"] if purpose.online else [])],
        more_hosts=public if purpose.installs and settings.hosts is None else tuple,
        ports=settings.ports,
    )
    caches = PrivateCaches(workspace, env, manifests, left_alone=[*writable.paths, *opened, *hidden])
    return caches.added_to(policy), tree, caches, filters


class Writable:
    """The places that a process can write, where an earlier one may have left a link to anywhere."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        self._named = tuple(f"{path}/" for path in paths)
        outermost = (path for path in paths if not str(path).startswith(self._named))
        self._real = tuple(f"{os.path.realpath(path)}/" for path in outermost)

    def holds(self, path: Path) -> bool:
        return f"{path}/".startswith(self._named) or self._really_holds(path)

    def leads_out(self, path: Path) -> bool:
        return str(path).startswith(self._named) and not self._really_holds(path)

    def _really_holds(self, path: Path) -> bool:
        return f"{os.path.realpath(path)}/".startswith(self._real)
