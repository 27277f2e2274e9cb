"""Local Git for tools that supervise agents: snapshots, commits, worktrees and a remote guard."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from busdev_gitops.commits.conventions import in_history_style
    from busdev_gitops.commits.history import names_on_branches, recent_subjects
    from busdev_gitops.commits.making import Commit, commit, commit_order, commit_paths, merge_message, staging_only
    from busdev_gitops.commits.merging import merge_into_files, unresolved
    from busdev_gitops.commits.messages import message_from_rules
    from busdev_gitops.commits.secrets import ignored_here, secrets_in_commits
    from busdev_gitops.disk.temporary import remove_temporary
    from busdev_gitops.environment import clean_environment, config_entries, config_values, with_config, with_entries
    from busdev_gitops.errors import BranchMovedError, ConflictError, GitError, HookRefusedError
    from busdev_gitops.guard import guard_remotes, lift_guard
    from busdev_gitops.hooks.runner import Hook, HookLaunch, HookRunner
    from busdev_gitops.index import index_fingerprint
    from busdev_gitops.landing.applying import apply_commits
    from busdev_gitops.landing.branches import checkout_of, commit_to_land, move_branch
    from busdev_gitops.landing.catching_up import (
        as_one_commit,
        copies_in,
        copy_submodule_work,
        linear_commit,
        merge_commit,
        move_worktree,
        own_commits,
        renamed_to,
        start_after_merges,
        start_after_move,
        start_of_work,
        would_conflict,
    )
    from busdev_gitops.landing.checkouts import finish_interrupted
    from busdev_gitops.locating import locate, surely_accepted
    from busdev_gitops.nesting import declared_submodules, submodules
    from busdev_gitops.pathspecs import matching
    from busdev_gitops.places import Places
    from busdev_gitops.repository import Repository, discover
    from busdev_gitops.snapshots.absorbing import absorb_moves
    from busdev_gitops.snapshots.capture import take_snapshot
    from busdev_gitops.snapshots.contracts import (
        ALL_BUT_OUR_RULES,
        Breach,
        Contract,
        Remark,
        Rule,
        Ruling,
        breach_of,
        rule_globs,
    )
    from busdev_gitops.snapshots.controls import Control, changed_controls
    from busdev_gitops.snapshots.difference import Change, Difference, HeadMove, compare
    from busdev_gitops.snapshots.patches import make_patch
    from busdev_gitops.snapshots.refs import LostRef
    from busdev_gitops.snapshots.restoring import recover_commits, restore, restore_index
    from busdev_gitops.snapshots.scanning import Finding, added_secrets, remaining_secrets, staged_secrets
    from busdev_gitops.snapshots.sharing import SharedStore
    from busdev_gitops.snapshots.snapshot import Snapshot, load_snapshot
    from busdev_gitops.working_tree.autorun import AutorunGuard, Planted
    from busdev_gitops.working_tree.commit_files import CommitFiles, freeze
    from busdev_gitops.working_tree.diffs import describe_staged
    from busdev_gitops.working_tree.dirty import ignored, uncommitted
    from busdev_gitops.working_tree.fingerprints import tree_fingerprint
    from busdev_gitops.working_tree.ignored_files import is_tool_cache, left_behind
    from busdev_gitops.working_tree.instruction_files import is_for_agents
    from busdev_gitops.working_tree.since import Changes, changes_since, describe_since
    from busdev_gitops.working_tree.sparse import left_out_briefly, outside_cone, read_outside_cone
    from busdev_gitops.working_tree.status import Status, refuse_conflicts, stage, status
    from busdev_gitops.working_tree.unseen import note_untouched, save_files, unseen_files, written_unseen
    from busdev_gitops.worktrees.clean import clean_checkout, remove_abandoned_checkouts
    from busdev_gitops.worktrees.linked import (
        add_worktree,
        discard_worktree,
        find_worktree,
        is_merged,
        keep_submodule_commits,
        remove_worktree,
        repair_worktrees,
        save_patch,
        worktree_roots,
    )
    from busdev_gitops.worktrees.manifests import Manifest, changed_manifests, find_manifests, note_set_up
    from busdev_gitops.worktrees.preparing import checkout_environment, discard_changes, prepare_checkout
    from busdev_gitops.worktrees.record import is_prepared, prepared_from
    from busdev_gitops.worktrees.shared_hooks import keeping_hooks
    from busdev_gitops.worktrees.surrounding_files import Surroundings, surroundings

__all__ = [
    "ALL_BUT_OUR_RULES",
    "AutorunGuard",
    "BranchMovedError",
    "Breach",
    "Change",
    "Changes",
    "Commit",
    "CommitFiles",
    "ConflictError",
    "Contract",
    "Control",
    "Difference",
    "Finding",
    "GitError",
    "HeadMove",
    "Hook",
    "HookLaunch",
    "HookRefusedError",
    "HookRunner",
    "LostRef",
    "Manifest",
    "Places",
    "Planted",
    "Remark",
    "Repository",
    "Rule",
    "Ruling",
    "SharedStore",
    "Snapshot",
    "Status",
    "Surroundings",
    "absorb_moves",
    "add_worktree",
    "added_secrets",
    "apply_commits",
    "as_one_commit",
    "breach_of",
    "changed_controls",
    "changed_manifests",
    "changes_since",
    "checkout_environment",
    "checkout_of",
    "clean_checkout",
    "clean_environment",
    "commit",
    "commit_order",
    "commit_paths",
    "commit_to_land",
    "compare",
    "config_entries",
    "config_values",
    "copies_in",
    "copy_submodule_work",
    "declared_submodules",
    "describe_since",
    "describe_staged",
    "discard_changes",
    "discard_worktree",
    "discover",
    "find_manifests",
    "find_worktree",
    "finish_interrupted",
    "freeze",
    "guard_remotes",
    "ignored",
    "ignored_here",
    "in_history_style",
    "index_fingerprint",
    "is_for_agents",
    "is_merged",
    "is_prepared",
    "is_tool_cache",
    "keep_submodule_commits",
    "keeping_hooks",
    "left_behind",
    "left_out_briefly",
    "lift_guard",
    "linear_commit",
    "load_snapshot",
    "locate",
    "make_patch",
    "matching",
    "merge_commit",
    "merge_into_files",
    "merge_message",
    "message_from_rules",
    "move_branch",
    "move_worktree",
    "names_on_branches",
    "note_set_up",
    "note_untouched",
    "outside_cone",
    "own_commits",
    "prepare_checkout",
    "prepared_from",
    "read_outside_cone",
    "recent_subjects",
    "recover_commits",
    "refuse_conflicts",
    "remaining_secrets",
    "remove_abandoned_checkouts",
    "remove_temporary",
    "remove_worktree",
    "renamed_to",
    "repair_worktrees",
    "restore",
    "restore_index",
    "rule_globs",
    "save_files",
    "save_patch",
    "secrets_in_commits",
    "stage",
    "staged_secrets",
    "staging_only",
    "start_after_merges",
    "start_after_move",
    "start_of_work",
    "status",
    "submodules",
    "surely_accepted",
    "surroundings",
    "take_snapshot",
    "tree_fingerprint",
    "uncommitted",
    "unresolved",
    "unseen_files",
    "with_config",
    "with_entries",
    "worktree_roots",
    "would_conflict",
    "written_unseen",
]
# Each is loaded when it is first used, so that a command imports only what it needs.
_HOMES = {
    "snapshots.absorbing": ("absorb_moves",),
    "working_tree.autorun": ("AutorunGuard", "Planted"),
    "landing.branches": ("checkout_of", "commit_to_land", "move_branch"),
    "snapshots.capture": ("take_snapshot",),
    "landing.checkouts": ("finish_interrupted",),
    "worktrees.clean": (
        "clean_checkout",
        "remove_abandoned_checkouts",
    ),
    "places": ("Places",),
    "working_tree.commit_files": ("CommitFiles", "freeze"),
    "commits.making": ("Commit", "commit", "commit_order", "commit_paths", "merge_message", "staging_only"),
    "snapshots.contracts": (
        "ALL_BUT_OUR_RULES",
        "Breach",
        "Contract",
        "Remark",
        "Rule",
        "Ruling",
        "breach_of",
        "rule_globs",
    ),
    "snapshots.controls": ("Control", "changed_controls"),
    "commits.conventions": ("in_history_style",),
    "snapshots.difference": ("Change", "Difference", "HeadMove", "compare"),
    "working_tree.diffs": ("describe_staged",),
    "environment": ("clean_environment", "config_entries", "config_values", "with_config", "with_entries"),
    "errors": ("BranchMovedError", "ConflictError", "GitError", "HookRefusedError"),
    "working_tree.fingerprints": ("tree_fingerprint",),
    "guard": ("guard_remotes", "lift_guard"),
    "commits.history": ("names_on_branches", "recent_subjects"),
    "hooks.runner": ("Hook", "HookLaunch", "HookRunner"),
    "working_tree.instruction_files": ("is_for_agents",),
    "working_tree.ignored_files": ("is_tool_cache", "left_behind"),
    "index": ("index_fingerprint",),
    "landing.applying": ("apply_commits",),
    "locating": ("locate", "surely_accepted"),
    "worktrees.manifests": ("Manifest", "changed_manifests", "find_manifests", "note_set_up"),
    "landing.catching_up": (
        "as_one_commit",
        "copies_in",
        "copy_submodule_work",
        "linear_commit",
        "merge_commit",
        "move_worktree",
        "own_commits",
        "renamed_to",
        "start_after_merges",
        "start_after_move",
        "start_of_work",
        "would_conflict",
    ),
    "commits.merging": ("merge_into_files", "unresolved"),
    "commits.messages": ("message_from_rules",),
    "nesting": ("declared_submodules", "submodules"),
    "snapshots.patches": ("make_patch",),
    "pathspecs": ("matching",),
    "worktrees.record": ("is_prepared", "prepared_from"),
    "worktrees.preparing": ("checkout_environment", "discard_changes", "prepare_checkout"),
    "snapshots.refs": ("LostRef",),
    "repository": ("Repository", "discover"),
    "snapshots.restoring": ("recover_commits", "restore", "restore_index"),
    "commits.secrets": ("ignored_here", "secrets_in_commits"),
    "snapshots.scanning": ("Finding", "added_secrets", "remaining_secrets", "staged_secrets"),
    "worktrees.shared_hooks": ("keeping_hooks",),
    "snapshots.sharing": ("SharedStore",),
    "working_tree.since": ("Changes", "changes_since", "describe_since"),
    "working_tree.sparse": ("left_out_briefly", "outside_cone", "read_outside_cone"),
    "snapshots.snapshot": ("Snapshot", "load_snapshot"),
    "working_tree.dirty": ("ignored", "uncommitted"),
    "worktrees.surrounding_files": ("Surroundings", "surroundings"),
    "disk.temporary": ("remove_temporary",),
    "working_tree.unseen": ("note_untouched", "save_files", "unseen_files", "written_unseen"),
    "working_tree.status": ("Status", "refuse_conflicts", "stage", "status"),
    "worktrees.linked": (
        "add_worktree",
        "discard_worktree",
        "find_worktree",
        "is_merged",
        "keep_submodule_commits",
        "remove_worktree",
        "save_patch",
        "repair_worktrees",
        "worktree_roots",
    ),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"{__name__}.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
