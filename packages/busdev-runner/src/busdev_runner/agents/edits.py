"""Which files an agent that asks first may edit. The comparison afterwards is what enforces a contract."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

import busdev_gitops as gitops
from busdev_gitops import Contract
from busdev_runner.step import StepContext


def may_edit(step: StepContext, contracts: Sequence[tuple[Path, Contract]], path: Path) -> bool:
    """`contracts` has each contract with its folder; `path` is a real path."""
    workspace = step.workspace
    if holding := [(folder, contract) for folder, contract in contracts if folder in path.parents]:
        folder, contract = max(holding, key=lambda pair: len(pair[0].parts))
        return _allows(step, folder, contract, path.relative_to(folder).as_posix())
    if any(Path(folder.value).resolve() in path.parents for folder in step.settings().allowed_dirs()):
        return True
    repo = workspace.repository
    # The rest of the repository, and the main checkout, may well be in the temporary folder.
    if repo and not {repo.root, repo.main_root}.isdisjoint(path.parents):
        return False
    return any(Path(temp).resolve() in path.parents for temp in ("/tmp", workspace.env.get("TMPDIR") or "/tmp"))


def _allows(step: StepContext, folder: Path, contract: Contract, name: str) -> bool:
    from busdev_runner.tasks.store import open_store

    workspace, exists = step.workspace, os.path.lexists(folder / name)
    if ".git" in name.split("/"):
        return False
    if folder == workspace.root and workspace.repository and open_store(workspace).kind_of(name):
        return False
    if gitops.matching([name], contract.may_change) or (not exists and gitops.matching([name], contract.may_add)):
        return True
    # The question does not always tell a deletion from another edit.
    if exists and workspace.repository and gitops.matching([name], contract.may_delete_untracked):
        return not workspace.repo.git("ls-files", "--", f":(literal){folder / name}", check=False)
    return False
