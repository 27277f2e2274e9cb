"""What a contract leaves writable in a working tree and in its git directories."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import busdev_gitops as gitops
from busdev_gitops import Contract, Repository
from busdev_gitops.snapshots import backups
from busdev_runner.confinement.autorun import AutorunWatch
from busdev_runner.confinement.rules import RULES, RuleCopies
from busdev_runner.workspace import Workspace
from busdev_toolchains import toolchains

# Whoever writes one of these chooses what the user's git, or bus-dev, runs next.
_CONTROLS = (
    "hooks",
    "config",
    "config.worktree",
    "info",
    "commondir",
    "gitdir",
    "worktrees",
    "modules",
    "objects/info",
)
_HISTORY = ("HEAD", "refs", "reftable", "packed-refs", "logs")
# A file that does not exist cannot be made read-only, and with these git would read other settings.
_REDIRECTS = ("commondir", "config.worktree")
# Git takes rules from these files in `info`.
_INFO_RULES = ("attributes", "exclude", "grafts", "sparse-checkout")
# Too large to search for links, or read-only.
_UNSEARCHED = ("objects", "lfs", "hooks", "modules", "worktrees", "bus-dev", "busdev")
# Records in a git directory that a later bus-dev would believe.
_RECORDS = ("busdev-journal-", "bus-dev-prepared")
_SETTINGS = re.compile(r"\.env(rc|\..*)?|.*\.env")
_BUILT = re.compile(r".*\.(a|class|d|dylib|exe|log|node|o|obj|out|pid|so|test|tmp)")
_MOST_IGNORED_FILES = 300
_OUTSIDE = re.compile(r"(?<![\w./])(?:\.\./)+[\w.-]+(?:/[\w.-]+)*")


@dataclass
class Tree:
    write: list[Path] = field(default_factory=list)
    read: list[Path] = field(default_factory=list)
    # They must not exist afterwards either.
    absent: list[Path] = field(default_factory=list)
    # Read-only because the contract allows no change there.
    closed: list[Path] = field(default_factory=list)
    # The git directories that are writable.
    git_dirs: list[Path] = field(default_factory=list)
    # One for each working tree, by its root.
    watches: dict[Path, AutorunWatch] = field(default_factory=dict)
    # The `.bus` folders of the module and of those around it, and what a check sees in place of their files.
    rule_folders: list[Path] = field(default_factory=list)
    rule_copies: RuleCopies | None = None
    # Rules that are writable for a hook, and so have to be watched.
    _thawed: list[str] = field(default_factory=list)

    def add(self, workspace: Workspace, contract: Contract, *, keep_all_ignored: bool, copied: bool) -> None:
        """The root is always writable: editors save by renaming, and a bus-dev inside joins the lock there.

        `copied` tells that the module's ignored files were copied for this process, so `undo` can bring them back.
        """
        root, repo = workspace.root, workspace.repository
        self.write.append(repo.root if repo else root)
        self.read += [root / rule for rule in RULES]
        if repo is None:
            return
        ignored = sorted(gitops.ignored(repo))
        # These are the step's to write, even if Git ignores them.
        own = [workspace.plan_path, *(root / name for name in contract.may_change)]
        if copied:
            own += _ordinary_files(workspace, contract, ignored)
        self.read += _ignored_files(repo.root, ignored, keep_all_ignored, set(own))
        if closed := _closed_entries(workspace, contract):
            self.closed += closed
            self.read += [path for path in closed if f"{path.relative_to(repo.root)}/" not in ignored]
            folders = (repo.root / path for path in ignored if path.endswith("/"))
            self.write += [folder for folder in folders if not set(closed).isdisjoint(folder.parents)]
        self._add_git(repo, contract)

    def close_rules(self, workspace: Workspace) -> None:
        """For a check. Nothing is compared after one, so it must have no way to replace `.bus` either.

        An agent's `.bus` cannot be a mount of its own: task files are renamed into place from there.
        """
        top = workspace.repository.root if workspace.repository else workspace.root
        for folder in (path for path in (workspace.root, *workspace.root.parents) if path.is_relative_to(top)):
            self.write.append(folder)  # A mount cannot be renamed.
            if (folder / ".bus").exists():
                self.read.append(folder / ".bus")
                self.rule_folders.append(folder / ".bus")
            else:
                self.absent += [folder / rule for rule in RULES]

    def watch_autorun(self, workspace: Workspace, name: str, contract: Contract, *, is_agent: bool) -> None:
        """Formatters open every tracked file for writing, so for a check or a hook those are only put back."""
        if workspace.repository and workspace.repo.root not in self.watches:
            watch = AutorunWatch(workspace, name, stages=contract.may_stage, also=self._thawed)
            self.watches[workspace.repo.root] = watch
            self.read += watch.lock(tracked=is_agent)

    def fit_to_hook(self, workspace: Workspace, private_index: Path | None) -> None:
        """No contract is checked after a hook, so it gets no branch but those beside its own."""
        repo = workspace.repo
        # Hook managers put the user's unstaged changes away meanwhile, and formatters open what is staged.
        dirty = [repo.root / path for path in gitops.status(repo).dirty]
        holders = {place for path in dirty for place in (path, *path.parents) if repo.root in place.parents}
        # Git replaces a file that it restores, which a mounted copy would not allow. So the rules are put back instead.
        rules = [folder.parent / rule for folder in self.rule_folders for rule in RULES]
        self._thawed = [str(path.relative_to(repo.root)) for path in rules]
        holders.update(rules, self.rule_folders)
        self.read = [path for path in self.read if path not in holders or path.name == ".git"]
        if private_index:
            self.write.append(private_index.parent)
            self.git_dirs.append(private_index.parent)
        common = repo.common_dir
        self.read += [common / "refs" / name for name in ("heads", "remotes", "tags")]
        self.read.append(common / "packed-refs")
        if branch := repo.branch():
            self.write.append((common / "refs/heads" / branch).parent)
        # lefthook keeps the user's unstaged changes there meanwhile.
        self.write.append(common / "info")
        rules = [common / "info" / name for name in _INFO_RULES]
        self.read += rules
        self.absent += [path for path in rules if not os.path.lexists(path)]

    def git_tricks(self) -> set[Path]:
        """What would mislead git or bus-dev outside the sandbox: a link to read or write through, or a record."""
        found: set[Path] = set()
        for git_dir in self.git_dirs:
            for folder, folders, files in os.walk(git_dir):
                found.update(filter(Path.is_symlink, (Path(folder, name) for name in (*folders, *files))))
                if folder == str(git_dir):
                    found.update(git_dir / name for name in files if name.startswith(_RECORDS))
                    folders[:] = [name for name in folders if not name.startswith(_UNSEARCHED)]
        return found

    def _add_git(self, repo: Repository, contract: Contract) -> None:
        own, common = repo.git_dir, repo.common_dir
        alternates = common / "objects/info/alternates"
        self.read += [common / "objects" / line for line in _text(alternates).splitlines()]
        if repo.root / ".git" != own:
            self.read.append(repo.root / ".git")
        commits = contract.commits != "forbid"
        if not (commits or contract.may_stage):
            self.read += [common, own]
        else:
            # Staging in a linked worktree needs nothing of the user's but the objects.
            folders = list(dict.fromkeys([own, common] if commits else [own]))
            self.write += folders if common in folders else [own, common / "objects", common / "lfs"]
            self.read += [common, common / "objects/info"]
            self.git_dirs += folders
            with suppress(OSError):
                (common / "hooks").mkdir(exist_ok=True)
            for folder in folders:
                self.read += [folder / name for name in (*_CONTROLS, *(() if commits else _HISTORY))]
                self.read += [*folder.glob("bus-dev*"), *folder.glob("busdev*")]
                self.absent += [folder / name for name in _REDIRECTS if not os.path.lexists(folder / name)]
            if commits and own != common:
                self.read += [common / "HEAD", common / "index"]
        for submodule in gitops.submodules(repo) if (repo.root / ".gitmodules").exists() else ():
            # Its `.git` file is an agent's to write, and could name any repository.
            if any(map(submodule.common_dir.is_relative_to, (repo.root, own, common))):
                self._add_git(submodule, contract)


def _closed_entries(workspace: Workspace, contract: Contract) -> list[Path]:
    """The entries of the module's folder in which the contract allows no change."""
    from busdev_runner.project.task_repository import task_folders

    pathspecs = [*contract.may_change, *contract.may_add, *contract.may_delete_untracked]
    tops = {os.path.normpath(spec).partition("/")[0] for spec in pathspecs if not spec.startswith(":(exclude)")}
    if any(top in (".", "..") or re.search(r"^:|[*?[]", top) for top in tops):
        return []
    # Commands write task files, and their journal, whatever the contract says.
    tops |= {".git", ".bus", *(folder.partition("/")[0] for folder in task_folders(workspace))}
    entries = [path for path in workspace.root.iterdir() if not path.is_symlink()]
    # A file that may change can be a link to another.
    tops |= {path.name for path in entries for top in tops if (workspace.root / top).resolve().is_relative_to(path)}
    return [path for path in entries if path.name not in tops and not gitops.is_tool_cache(path.name)]


def _ordinary_files(workspace: Workspace, contract: Contract, ignored: list[str]) -> list[Path]:
    """The module's ignored files that the contract opens, less secrets, settings, databases, rules and our own."""
    names = []
    for entry in ignored:
        path = workspace.repo.root / entry
        is_precious = backups.is_secret(entry) or backups.is_database(entry) or _SETTINGS.fullmatch(path.name)
        is_for_tools = gitops.is_for_agents(entry.rstrip("/")) or ".bus" in entry.split("/")
        if path.is_relative_to(workspace.root) and not (is_precious or is_for_tools):
            names.append(str(path.relative_to(workspace.root)))
    return [workspace.root / name for name in gitops.matching(names, contract.may_change)]


def _ignored_files(root: Path, ignored: list[str], keep_all: bool, writable: set[Path]) -> list[Path]:
    """Those that stay read-only. What a build makes again is left out."""
    files = [root / path for path in ignored if not path.endswith("/") and not gitops.is_tool_cache(path)]
    kept = [path for path in files if _SETTINGS.fullmatch(path.name)]
    # A change to these would be in no diff, and the next agent would obey it.
    kept += [root / path for path in ignored if gitops.is_for_agents(path.rstrip("/"))]
    if keep_all:
        kept += [path for path in files if not _BUILT.fullmatch(path.name) and not os.access(path, os.X_OK)]
    # A rule for a link would show its target, wherever that is.
    return [path for path in dict.fromkeys(kept) if path not in writable and not path.is_symlink()][
        :_MOST_IGNORED_FILES
    ]


def git_settings(repo: Repository) -> list[Path]:
    """The files that git takes its settings from, and the folder of hooks if a setting names one."""
    paths = set()
    for key, value, file in repo.settings():
        if file:
            paths.add(file)
        if value and key in ("core.excludesfile", "core.attributesfile", "core.hookspath"):
            paths.add(repo.root / (repo.env.get("HOME", "") + value[1:] if value.startswith("~/") else value))
    return sorted(paths)


def neighbours(root: Path, manifests: Mapping[str, list[str]]) -> Iterator[Path]:
    """The projects beside this one that its manifests name, as in `replace other => ../other`."""
    # A Go workspace is no package, but names some.
    patterns = ["go.work", *(pattern for each in toolchains().values() for pattern in each.PROJECT_FILES)]
    for name in (name for names in manifests.values() for name in names if any(map(Path(name).match, patterns))):
        for relative in set(_OUTSIDE.findall(_text(root / name))):
            folder = Path(os.path.normpath((root / name).parent / relative))
            is_beside = not (folder.is_relative_to(root) or root.is_relative_to(folder))
            if is_beside and any(any(folder.glob(pattern)) for pattern in patterns):
                yield folder


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
