from .cache import uncached as uncached
from .commits.conventions import in_history_style as in_history_style
from .commits.history import names_on_branches as names_on_branches, recent_subjects as recent_subjects
from .commits.making import (
    Commit as Commit,
    commit as commit,
    commit_order as commit_order,
    commit_paths as commit_paths,
    merge_message as merge_message,
    staging_only as staging_only,
)
from .commits.merging import merge_into_files as merge_into_files, unresolved as unresolved
from .commits.messages import message_from_rules as message_from_rules
from .commits.secrets import ignored_here as ignored_here, secrets_in_commits as secrets_in_commits
from .disk.copying import remove_path as remove_path
from .disk.temporary import remove_temporary as remove_temporary
from .environment import (
    clean_environment as clean_environment,
    config_entries as config_entries,
    config_values as config_values,
    with_config as with_config,
    with_entries as with_entries,
)
from .errors import (
    BranchMovedError as BranchMovedError,
    ConflictError as ConflictError,
    GitError as GitError,
    HookRefusedError as HookRefusedError,
)
from .guard import guard_remotes as guard_remotes, lift_guard as lift_guard
from .hooks.runner import Hook as Hook, HookLaunch as HookLaunch, HookRunner as HookRunner
from .index import index_fingerprint as index_fingerprint
from .landing.applying import HandedOver as HandedOver
from .landing.branches import (
    apply_commits as apply_commits,
    checkout_of as checkout_of,
    commit_to_land as commit_to_land,
    move_branch as move_branch,
)
from .landing.catching_up import (
    as_one_commit as as_one_commit,
    copies_in as copies_in,
    copy_submodule_work as copy_submodule_work,
    linear_commit as linear_commit,
    merge_commit as merge_commit,
    merged_tree as merged_tree,
    move_worktree as move_worktree,
    own_commits as own_commits,
    renamed_to as renamed_to,
    start_after_merges as start_after_merges,
    start_after_move as start_after_move,
    start_of_work as start_of_work,
    was_squashed as was_squashed,
    would_conflict as would_conflict,
)
from .landing.checkouts import finish_interrupted as finish_interrupted
from .landing.handing_over import commit_of_files as commit_of_files
from .locating import locate as locate, surely_accepted as surely_accepted
from .nesting import declared_submodules as declared_submodules, submodules as submodules
from .pathspecs import matching as matching
from .places import LINKED as LINKED, Places as Places, git_dir_of as git_dir_of, listed_worktrees as listed_worktrees
from .repository import Repository as Repository, discover as discover
from .snapshots.absorbing import absorb_moves as absorb_moves
from .snapshots.capture import take_snapshot as take_snapshot
from .snapshots.contracts import (
    ALL_BUT_OUR_RULES as ALL_BUT_OUR_RULES,
    Breach as Breach,
    Contract as Contract,
    Remark as Remark,
    Rule as Rule,
    Ruling as Ruling,
    breach_of as breach_of,
    rule_globs as rule_globs,
)
from .snapshots.controls import Control as Control, changed_controls as changed_controls
from .snapshots.difference import Change as Change, Difference as Difference, HeadMove as HeadMove, compare as compare
from .snapshots.patches import make_patch as make_patch
from .snapshots.refs import LostRef as LostRef
from .snapshots.restoring import recover_commits as recover_commits, restore as restore, restore_index as restore_index
from .snapshots.scanning import (
    Finding as Finding,
    added_secrets as added_secrets,
    remaining_secrets as remaining_secrets,
    staged_secrets as staged_secrets,
)
from .snapshots.sharing import SharedStore as SharedStore
from .snapshots.snapshot import Snapshot as Snapshot, load_snapshot as load_snapshot
from .working_tree.autorun import AutorunGuard as AutorunGuard, Planted as Planted
from .working_tree.commit_files import CommitFiles as CommitFiles, freeze as freeze
from .working_tree.diffs import PLAIN_DIFF as PLAIN_DIFF, describe_staged as describe_staged
from .working_tree.dirty import ignored as ignored, uncommitted as uncommitted
from .working_tree.filters import find_filters as find_filters, refilter_staged as refilter_staged
from .working_tree.fingerprints import tree_fingerprint as tree_fingerprint
from .working_tree.ignored_files import is_tool_cache as is_tool_cache, left_behind as left_behind
from .working_tree.instruction_files import is_for_agents as is_for_agents
from .working_tree.listings import cached_listings as cached_listings
from .working_tree.since import Changes as Changes, changes_since as changes_since, describe_since as describe_since
from .working_tree.sparse import (
    left_out_briefly as left_out_briefly,
    outside_cone as outside_cone,
    read_outside_cone as read_outside_cone,
)
from .working_tree.status import (
    Status as Status,
    refuse_conflicts as refuse_conflicts,
    stage as stage,
    status as status,
)
from .working_tree.unseen import (
    note_untouched as note_untouched,
    save_files as save_files,
    unseen_files as unseen_files,
    written_unseen as written_unseen,
)
from .worktrees.clean import clean_checkout as clean_checkout, remove_abandoned_checkouts as remove_abandoned_checkouts
from .worktrees.linked import (
    add_worktree as add_worktree,
    discard_worktree as discard_worktree,
    find_worktree as find_worktree,
    is_merged as is_merged,
    keep_submodule_commits as keep_submodule_commits,
    remove_worktree as remove_worktree,
    repair_worktrees as repair_worktrees,
    save_patch as save_patch,
    worktree_roots as worktree_roots,
)
from .worktrees.manifests import (
    Manifest as Manifest,
    changed_manifests as changed_manifests,
    find_manifests as find_manifests,
    manifest_digests as manifest_digests,
    note_set_up as note_set_up,
)
from .worktrees.preparing import (
    checkout_environment as checkout_environment,
    discard_changes as discard_changes,
    prepare_checkout as prepare_checkout,
)
from .worktrees.record import SET_UP as SET_UP, is_prepared as is_prepared, prepared_from as prepared_from
from .worktrees.shared_hooks import keeping_hooks as keeping_hooks
from .worktrees.surrounding_files import Surroundings as Surroundings, surroundings as surroundings
