"""What each git command may do."""

from collections.abc import Iterable, Mapping

REPEATABLE = frozenset(
    {"cat-file", "check-attr", "config", "diff", "diff-index", "diff-tree", "for-each-ref", "hash-object", "log"}
    | {"ls-files", "ls-tree", "merge-base", "read-tree", "rev-parse", "status", "symbolic-ref", "update-index"}
    | {"diff-files", "write-tree"}
)
# These fire no hook, and may be asked where the hooks are.
PLAIN = frozenset({"config", "rev-parse", "var", "--version"})
# Reading, and bookkeeping of ours that is nothing for a hook to hear of.
HOOKLESS = REPEATABLE | {"check-ignore", "checkout-index", "clone", "commit-tree", "fetch", "merge-file"}
HOOKLESS |= {"merge-tree", "rev-list", "stripspace"}
# In a partial clone, these would fetch a missing object by themselves.
OFFLINE = HOOKLESS - {"clone", "fetch"}
# These look into the repositories inside the working tree, and so obey their settings.
RECURSING = frozenset({"add", "commit", "diff", "diff-index", "status"})
_KEEPS_STATUS = (REPEATABLE | PLAIN | {"check-ignore", "commit-tree", "rev-list", "worktree"}) - {"symbolic-ref"}


def verb_of(args: Iterable[str]) -> str:
    """Find the command among git's arguments."""
    return next((arg for arg in args if arg not in ("-c", "--no-optional-locks") and "=" not in arg), "")


def may_write(verb: str, env: Mapping[str, str]) -> bool:
    """Tell whether a command may change what `git status` says of the working tree in which it runs."""
    if verb in ("read-tree", "update-index"):
        return "GIT_INDEX_FILE" not in env
    return verb not in _KEEPS_STATUS
