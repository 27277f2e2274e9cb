"""Hooks that are laid out as husky 9 does it: ignored starters in `.husky/_`, and tracked scripts above them."""

_STARTER = '#!/usr/bin/env sh\n. "$(dirname "$0")/h"\n'
_SHARED = """\
script="$(dirname "$(dirname "$0")")/$(basename "$0")"
test -f "$script" || exit 0
PATH="node_modules/.bin:$PATH" exec sh -e "$script" "$@"
"""
_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "post-checkout", "post-merge", "pre-push")


def install_husky(repo, scripts):
    """Commit the scripts, which are given by the name of their hook, and switch the hooks on."""
    repo.commit({f".husky/{name}": text for name, text in scripts.items()}, "Add the hooks")
    repo.write({".husky/_/.gitignore": "*", ".husky/_/h": _SHARED})
    for name in _HOOKS:
        repo.write({f".husky/_/{name}": _STARTER})
        (repo / f".husky/_/{name}").chmod(0o755)
    repo.git("config", "core.hooksPath", ".husky/_")
    return repo
