"""What a step may do to a working tree, and which of its changes go past that."""

from __future__ import annotations

import glob
import posixpath
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from busdev_gitops.pathspecs import matching
from busdev_gitops.snapshots.difference import Difference, HeadMove
from busdev_gitops.snapshots.snapshot import Snapshot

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


class Ruling(NamedTuple):
    """Changes that stand and changes that do not, whatever the contract says of their paths."""

    allowed: Collection[str] = ()
    forbidden: Collection[str] = ()
    # What to add to the hint when a forbidden change is reported.
    advice: str = ""


class Remark(NamedTuple):
    """Something that a rule has to say. One that is `fatal` fails the step."""

    text: str
    hint: str | None = None
    fatal: bool = False


class Rule:
    """A condition that pathspecs cannot express. A subclass overrides the methods that it needs."""

    def begin(self, folder: Path) -> Rule:
        """Called before the step. Gives the rule to use for that step, which may have noted how things were."""
        return self

    def judge(self, before: Snapshot, after: Snapshot, difference: Difference) -> Ruling:
        """Called after the step, before anything is put back."""
        return Ruling()

    def finish(self, difference: Difference | None) -> Iterable[Remark]:
        """Called last. It may repair files, and then says so. Outside a repository there is no difference."""
        return ()


@dataclass(frozen=True)
class Contract:
    """Paths are git pathspecs, from the module's folder."""

    may_change: Sequence[str] = ()
    may_add: Sequence[str] = ()
    # Whether it may delete the paths that it may change.
    may_delete: bool = True
    may_delete_untracked: Sequence[str] = ()
    must_exist: Sequence[str] = ()
    # Whether it may stage the paths that it may change, as `git mv` does.
    may_stage: bool = False
    commits: Literal["forbid", "warn", "allow"] = "forbid"
    rules: Sequence[Rule] = ()

    def __post_init__(self) -> None:
        for paths in (self.may_change, self.may_add, self.may_delete_untracked, self.must_exist):
            if isinstance(paths, str):  # It would be read as one path for each letter.
                raise TypeError(f"a contract takes a list of paths, such as [{paths!r}]")


@dataclass(frozen=True)
class Breach:
    """Paths are from the root of the working tree."""

    added: list[str]
    damaged: list[str]
    staged: list[str]
    moves: list[HeadMove]
    # What the rules add to the hint.
    advice: str = ""

    def __bool__(self) -> bool:
        return bool(self.added or self.damaged or self.staged or self.moves)


def breach_of(
    contract: Contract, before: Snapshot, after: Snapshot, difference: Difference, *, exempt: Collection[str] = ()
) -> Breach:
    """The part of `difference` that goes past the contract. Changes to the `exempt` paths always stand."""
    scope = before.scope
    rulings = [rule.judge(before, after, difference) for rule in contract.rules]
    forbidden = {path for ruling in rulings for path in ruling.forbidden}.difference(exempt)

    def within(paths: Iterable[str], pathspecs: Sequence[str]) -> set[str]:
        inside = {path.removeprefix(f"{scope}/") if scope else path: path for path in paths}
        return {inside[path] for path in matching(list(inside), pathspecs)} if pathspecs else set()

    files = difference.files
    allowed = within(
        (file.path for file in files if contract.may_delete or file.kind != "deleted"), contract.may_change
    )
    allowed |= within((file.path for file in files if file.kind == "added"), contract.may_add)
    untracked_gone = (file.path for file in files if file.kind == "deleted" and not file.tracked)
    allowed |= within(untracked_gone, contract.may_delete_untracked)
    allowed = allowed.union(exempt, *(ruling.allowed for ruling in rulings)) - forbidden

    moves = [move for move in difference.moves if move.kind != "committed" or contract.commits == "forbid"]
    if any(move.kind != "committed" for move in moves):
        # A reset or a forced checkout takes the user's uncommitted work with it.
        allowed -= {file.path for file in files if file.uncommitted}
    allowed -= difference.in_the_way_of([file.path for file in files if file.path not in allowed])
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
        advice="".join(f"; {one.advice}" for one in rulings if one.advice and forbidden.intersection(one.forbidden)),
    )
