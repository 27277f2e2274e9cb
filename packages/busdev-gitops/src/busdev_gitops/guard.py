"""The remote guard: settings that make a push or a network fetch fail. It stops accidents; it is no sandbox."""

from collections.abc import Iterator, Mapping

from busdev_gitops.environment import config_entries, with_entries
from busdev_gitops.nesting import deepest_first
from busdev_gitops.repository import Repository

# The entry that opens a guard; its value is the number of entries after it that belong to the guard.
_MARKER = "busdev.guard"
# No such transport is allowed, and git's refusal quotes this name.
_NOWHERE = "url.bus-dev-forbids-remotes://"
# Each by name too, because a user's setting for one protocol would win over the general one.
_PROTOCOLS = (
    ("protocol.allow", "never"),
    *((f"protocol.{name}.allow", "never") for name in ("git", "http", "https", "ssh")),
    ("protocol.file.allow", "user"),
)


def guard_remotes(env: Mapping[str, str], repo: Repository | None) -> dict[str, str]:
    """Return `env` with the guard added, for the network and for the local remotes of `repo` and its submodules."""
    local = [entry for _, each in deepest_first(repo) for entry in _local_remotes(each)] if repo else []
    guard = [*_PROTOCOLS, *dict.fromkeys(local)]
    return with_entries(env, [*config_entries(env), (_MARKER, str(len(guard))), *guard])


def lift_guard(env: Mapping[str, str]) -> dict[str, str]:
    """Return `env` without what `guard_remotes` added."""
    kept = []
    skip = 0
    for key, value in config_entries(env):
        if skip:
            skip -= 1
        elif key == _MARKER and value.isdecimal():
            skip = int(value)
        else:
            kept.append((key, value))
    return with_entries(env, kept)


def _local_remotes(repo: Repository) -> Iterator[tuple[str, str]]:
    for key, url in repo.settings().like(r"remote\..*\.(push)?url"):
        path = url.removeprefix("file://")
        # These rules match prefixes, so "." would catch every relative path.
        if "://" in path or path in ("", "."):
            continue
        # Git applies pushInsteadOf to `url` only, and insteadOf to `pushurl` as well.
        yield f"{_NOWHERE}.{'insteadOf' if key.endswith('.pushurl') else 'pushInsteadOf'}", url
        if (folder := (repo.root / path).resolve()).exists():
            yield f"{_NOWHERE}.pushInsteadOf", str(folder)
            yield f"{_NOWHERE}.pushInsteadOf", f"file://{folder}"
