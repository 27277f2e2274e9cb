"""Which files are autorun files: those that Git, an agent, an editor or a shell obeys without being asked to."""

import os
import re
import shlex
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from busdev_gitops.hooks.sources import expand_home
from busdev_gitops.settings import Settings

_FORMATS = r"\.(ya?ml|toml|jsonc?)"
# In any folder. A folder that is named here stands for all that is in it.
_OWN_NAMES = (
    r"\.envrc(\.local)?",
    r"\.?mise(\..+)?\.toml",
    r"\.husky",
    r"\.huskyrc(\.\w+)?",
    r"\.githooks",
    r"\.pre-commit-config\.ya?ml",
    r"prek\.toml",
    rf"\.?lefthook(-local)?{_FORMATS}",
    r"\.lefthook(-local)?",
    r"\.overcommit\.yml",
    r"\.simple-git-hooks\.\w+",
    r"\.mcp\.json",
    r"\.codex",
    r"opencode\.jsonc?",
)
# These folders also hold files that run nothing.
_NAMES_INSIDE = {
    ".claude": r"settings.*\.json|hooks",
    ".config": rf"lefthook(-local)?{_FORMATS}",
    ".cursor": r"(cli|hooks|mcp)\.json|hooks",
    ".gemini": r"settings\.json|\.env|hooks",
    ".github": r"hooks",
    ".mise": r"config.*\.toml|conf\.d",
    ".opencode": r"opencode\.jsonc?|plugins?|tools?",
    ".qwen": r"settings\.json|\.env|hooks",
    ".vscode": r"(mcp|settings|tasks)\.json",
    "mise": r"config.*\.toml|conf\.d",
}
# Some file systems ignore the case of letters.
_OWN_NAME = re.compile("|".join(_OWN_NAMES), re.IGNORECASE)
_NAME_INSIDE = {folder: re.compile(names, re.IGNORECASE) for folder, names in _NAMES_INSIDE.items()}
_ANY_NAME = re.compile(f"(^|/)({'|'.join([*_OWN_NAMES, *map(re.escape, _NAMES_INSIDE)])})", re.IGNORECASE)
_COMMAND_KEY = re.compile(
    r"core\.(fsmonitor|sshcommand|editor|pager|askpass)|diff\.external"
    r"|(filter|diff|merge|hook|gpg|credential)\.(.*\.)?(clean|smudge|process|textconv|command|driver|program|helper)"
)
_INCLUDE_KEY = re.compile(r"include(if\..*)?\.path")
_SCRIPT = re.compile(r".*\.(awk|bash|[cm]?js|jq|lua|php|pl|py|rb|sed|sh|ts)")


def is_autorun(parent: str, name: str, *, is_link: bool) -> bool:
    """Tell it for the entry `name` of a folder called `parent`."""
    if _OWN_NAME.fullmatch(name) or (is_link and name.lower() in _NAME_INSIDE):
        return True
    inside = _NAME_INSIDE.get(parent.lower())
    return bool(inside and inside.fullmatch(name))


def may_be_autorun(path: str, named: tuple[str, ...]) -> bool:
    """A quick test for a long list of paths, which lets through all that `autorun_root` would find."""
    return path.startswith(named) or bool(_ANY_NAME.search(path))


def autorun_root(path: str, named: Collection[str], *, is_link: bool = False) -> str | None:
    """Return the autorun file or folder that `path` is, or lies in. `named` has those that settings name."""
    parts = path.split("/")
    for depth, (parent, name) in enumerate(zip(["", *parts], parts, strict=False), 1):
        root = "/".join(parts[:depth])
        if root in named or is_autorun(parent, name, is_link=is_link and root == path):
            return root
    return None


def served_folder(root: str) -> str:
    """Return the folder for which an autorun file holds: "" or a path that ends in a slash."""
    parts = root.split("/")[:-1]
    if parts and parts[-1].lower() in _NAME_INSIDE:
        parts.pop()
    return "".join(f"{part}/" for part in parts)


def named_by_settings(settings: Settings, root: Path, common_dir: Path, env: Mapping[str, str]) -> Iterator[Path]:
    """Yield the hooks, scripts and further settings that Git's settings lead to."""
    hooks = common_dir / "hooks"
    for key, value, file in settings:
        if not value:
            continue
        if key == "core.hookspath":
            hooks = root / expand_home(value, env)
        elif _INCLUDE_KEY.fullmatch(key):
            yield (file.parent if file else root) / expand_home(value, env)
        elif _COMMAND_KEY.fullmatch(key):
            yield from _programs(value, root)
    yield hooks
    with suppress(OSError):
        yield from (path for path in hooks.iterdir() if path.is_symlink())


def _programs(command: str, root: Path) -> Iterator[Path]:
    """The words of a command that name a program or a script. Git runs it in `root`."""
    command = re.sub(r"\$\(git rev-parse --show-toplevel\)|\$\{?PWD\}?", ".", command.removeprefix("!"))
    with suppress(ValueError):
        words = shlex.split(command)
        for number, (before, word) in enumerate(zip(["", *words], words, strict=False)):
            if before == "-m":
                yield root / word.replace(".", "/")
                yield root / f"{word.replace('.', '/')}.py"
            elif before == "-c":
                yield from _programs(word, root)
            elif _SCRIPT.fullmatch(word) or (number == 0 and "/" in word) or os.path.isfile(root / word):  # noqa: PTH113
                yield root / word
