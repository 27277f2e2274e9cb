"""What a step may do to a working tree, and which of its changes go past that."""

from __future__ import annotations

import glob
import posixpath
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

import busdev_gitops as gitops

# An agent that could edit these would choose its own checks and limits.
ALL_BUT_OUR_RULES = (".", ":(exclude).bus/dev", ":(exclude).bus/dev.yml")
# They are watched even where Git ignores them. Other ignored files there, such as a script's log, are not rules.
_RULE_FILES = (
    ".bus/dev.yml",
    *(f".bus/dev/{name}" for name in ("*.sh", "*.bat", "*.ps1", "*.txt", "*.yml", "flows/*.yml")),
)


def rule_globs(scope: str) -> list[str]:
    """The settings and definitions of the module in the folder `scope`."""
    return [posixpath.join(glob.escape(scope), pattern) for pattern in _RULE_FILES]


@dataclass(frozen=True)
class Contract:
    """Paths are git pathspecs, from the module's folder."""

    may_change: tuple[str, ...] = ()
    may_add: tuple[str, ...] = ()
    # Whether it may delete the paths that it may change.
    may_delete: bool = True
    may_delete_untracked: tuple[str, ...] = ()
    must_exist: tuple[str, ...] = ()
    # Whether it may stage the paths that it may change, as `git mv` does.
    may_stage: bool = False
    commits: Literal["forbid", "warn", "allow"] = "forbid"
    keeps_checked_items: bool = False


@dataclass(frozen=True)
class Breach:
    """Paths are from the root of the working tree."""

    added: list[str]
    damaged: list[str]
    staged: list[str]
    moves: list[gitops.HeadMove]

    def __bool__(self) -> bool:
        return bool(self.added or self.damaged or self.staged or self.moves)


def _folders(path: str) -> list[str]:
    return [path[:end] for end, character in enumerate(path) if character == "/"]


def breach_of(
    contract: Contract,
    difference: gitops.Difference,
    scope: str,
    *,
    vouched: Collection[str] = (),
    tampered: Collection[str] = (),
) -> Breach:
    """`vouched` changes stand and `tampered` ones do not, whatever the contract says of their paths."""

    def within(paths: Iterable[str], pathspecs: tuple[str, ...]) -> set[str]:
        inside = {path.removeprefix(f"{scope}/") if scope else path: path for path in paths}
        return {inside[path] for path in gitops.matching(list(inside), pathspecs)} if pathspecs else set()

    files = difference.files
    allowed = within(
        (file.path for file in files if contract.may_delete or file.kind != "deleted"), contract.may_change
    )
    allowed |= within((file.path for file in files if file.kind == "added"), contract.may_add)
    untracked_gone = (file.path for file in files if file.kind == "deleted" and not file.tracked)
    allowed |= within(untracked_gone, contract.may_delete_untracked)
    allowed = allowed.union(vouched).difference(tampered)

    moves = [move for move in difference.moves if move.kind != "committed" or contract.commits == "forbid"]
    if any(move.kind != "committed" for move in moves):
        # A reset or a forced checkout takes the user's uncommitted work with it.
        allowed -= {file.path for file in files if file.uncommitted}
    # Where a file and a folder changed places, what was there can come back only if what replaced it goes.
    gone = {file.path for file in files if file.kind == "deleted" and file.path not in allowed}
    emptied = {folder for path in gone for folder in _folders(path)}
    allowed -= {path for path in allowed if path in emptied or not gone.isdisjoint(_folders(path))}
    may_stage = within(difference.staged, contract.may_change) if contract.may_stage else set()
    # The index of a commit that stands must go on matching it.
    staged = [] if contract.may_stage and difference.moves else sorted(set(difference.staged) - may_stage)
    # An ignored file may be a secret.
    staged = sorted({*staged, *(() if difference.moves else set(difference.uncovered) & set(difference.staged))})
    outside = [file for file in files if file.path not in allowed]
    return Breach(
        added=[file.path for file in outside if file.kind == "added"],
        damaged=[file.path for file in outside if file.kind != "added"],
        staged=staged,
        moves=moves,
    )
