"""The variables through which git is pointed at a repository or given settings."""

import re
from collections.abc import Iterable, Mapping

from busdev_gitops.errors import GitError

# What git sets for a hook or an alias. Left in, they would aim every command at the hook's repository.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_DIR",
        "GIT_GLOB_PATHSPECS",
        "GIT_GRAFT_FILE",
        "GIT_ICASE_PATHSPECS",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_LITERAL_PATHSPECS",
        "GIT_NOGLOB_PATHSPECS",
        "GIT_NO_REPLACE_OBJECTS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_QUARANTINE_PATH",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)
_CONFIG_VARIABLE = re.compile(r"GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+)")


def clean_environment(env: Mapping[str, str]) -> dict[str, str]:
    """Drop the variables that tie git to one repository, as a hook inherits them."""
    return {name: value for name, value in env.items() if name not in _REPOSITORY_VARIABLES}


def config_entries(env: Mapping[str, str]) -> list[tuple[str, str]]:
    """Return the keys and values that `GIT_CONFIG_COUNT` announces, in order."""
    count = env.get("GIT_CONFIG_COUNT") or "0"
    try:
        return [(env[f"GIT_CONFIG_KEY_{n}"], env[f"GIT_CONFIG_VALUE_{n}"]) for n in range(int(count))]
    except (KeyError, ValueError):
        raise GitError(
            f'GIT_CONFIG_COUNT is "{count}", which is not the number of GIT_CONFIG_KEY_n and GIT_CONFIG_VALUE_n pairs',
            "correct or unset GIT_CONFIG_COUNT",
            usage=True,
        ) from None


def with_entries(env: Mapping[str, str], entries: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return `env` with exactly these `GIT_CONFIG_COUNT` entries."""
    result = {name: value for name, value in env.items() if not _CONFIG_VARIABLE.fullmatch(name)}
    for n, (key, value) in enumerate(entries):
        result |= {f"GIT_CONFIG_KEY_{n}": key, f"GIT_CONFIG_VALUE_{n}": value, "GIT_CONFIG_COUNT": str(n + 1)}
    return result


def with_config(env: Mapping[str, str], key: str, value: str) -> dict[str, str]:
    """Return `env` with one more git setting, after those that it has."""
    return with_entries(env, [*config_entries(env), (key, value)])


def config_values(env: Mapping[str, str], key: str) -> list[str]:
    """Return the values that `env` gives to a git setting."""
    return [value for name, value in config_entries(env) if name == key]
