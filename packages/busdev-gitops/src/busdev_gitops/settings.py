"""Git's settings for a repository. Git is asked again only when one of the files that hold them has changed."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

QUERY = ("config", "-z", "--list", "--show-origin")
_MOST_KEPT = 64
_FALSE = ("false", "no", "off", "0", "")
# Beside the variables that begin with GIT_CONFIG, these decide which files Git reads.
_CHOOSING = ("HOME", "XDG_CONFIG_HOME", "PATH", "GIT_DIR")


class Setting(NamedTuple):
    """The key is in lower case but for its middle part. The value is None for a key that stands alone."""

    key: str
    value: str | None
    # None for one from the environment.
    file: Path | None


class Settings(tuple[Setting, ...]):
    """In Git's order, in which a later one wins."""

    def like(self, pattern: str) -> list[tuple[str, str]]:
        """Return the key and value of each whose whole key matches a regular expression."""
        return [(key, value or "") for key, value, _ in self if re.fullmatch(pattern, key)]

    def text(self, key: str) -> str:
        """Return the value of a key that is given in lower case, or "" if it has none."""
        return next((value or "" for name, value, _ in reversed(self) if name == key), "")

    def is_on(self, key: str) -> bool:
        """Tell whether a key that is given in lower case is set to anything but false."""
        value = next((value for name, value, _ in reversed(self) if name == key), "")
        return value is None or value.lower() not in _FALSE


class _Kept(NamedTuple):
    settings: Settings
    contents: dict[Path, bytes | None]


_kept: dict[object, _Kept] = {}


def read_settings(
    root: Path, git_dir: Path, common_dir: Path, env: Mapping[str, str], ask: Callable[[], bytes]
) -> Settings:
    """`ask` gives Git's answer to `QUERY`."""
    variables = sorted(item for item in env.items() if item[0].startswith("GIT_CONFIG") or item[0] in _CHOOSING)
    own = tuple(filter(Path.exists, [git_dir / "config.worktree"]))
    # Worktrees with no settings of their own share the answer.
    key = (common_dir, *own, *variables)
    kept = _kept.get(key)
    if kept and all(_content(file) == content for file, content in kept.contents.items()):
        return kept.settings
    # Before Git reads them, so that a change in between shows next time.
    contents = {file: _content(file) for file in (common_dir / "config", *own, *_users_files(env))}
    settings = _parse(ask(), root)
    contents = {file: _content(file) for _, _, file in settings if file} | contents
    # What is included can depend on the branch and on the worktree.
    if settings and not settings.like(r"include.*"):
        if len(_kept) >= _MOST_KEPT:
            _kept.clear()
        _kept[key] = _Kept(settings, contents)
    return settings


def _parse(listing: bytes, root: Path) -> Settings:
    words = os.fsdecode(listing).split("\0")
    settings = []
    for origin, entry in zip(words[::2], words[1::2], strict=False):
        key, has_value, value = entry.partition("\n")
        file = root / origin.removeprefix("file:") if origin.startswith("file:") else None
        settings.append(Setting(key, value if has_value else None, file))
    return Settings(settings)


def _users_files(env: Mapping[str, str]) -> list[Path]:
    """These may gain their first setting at any time."""
    home = env.get("HOME", "")
    return [
        Path(env.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig"),
        Path(env.get("GIT_CONFIG_GLOBAL") or f"{home}/.gitconfig"),
        Path(env.get("XDG_CONFIG_HOME") or f"{home}/.config", "git/config"),
    ]


def _content(file: Path) -> bytes | None:
    try:
        return file.read_bytes() if file.is_file() else None
    except OSError:
        return None
