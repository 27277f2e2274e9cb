"""Git's pathspecs, matched against names alone: git itself sees neither deleted files nor into submodules."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from busdev_gitops.errors import GitError

_MAGIC = re.compile(r":\((?P<long>[^)]*)\)|:(?P<short>[!^/]*):?")
_SHORT = {"!": "exclude", "^": "exclude", "/": "top"}
_KNOWN = {"exclude", "glob", "icase", "literal", "top"}
_WILDCARD = re.compile(r"(?<![^/])\*\*(?:/|\Z)|\*+|\[[!^]?+\]?+[^\]]*\]|\\.|.", re.DOTALL)


def matching(paths: Iterable[str | Path], pathspecs: Iterable[str]) -> list[str]:
    """Return the paths that the pathspecs select; a folder selects all that is below it, and no pathspec nothing."""
    return list(filter(selector(pathspecs), map(str, paths)))


def selector(pathspecs: Iterable[str]) -> Callable[[str], bool]:
    """Compile pathspecs into a test of one path."""
    included: list[str] = []
    excluded: list[str] = []
    for pathspec in pathspecs:
        magic, pattern = _split(pathspec)
        (excluded if "exclude" in magic else included).append(_translate(pathspec, pattern, magic))
    if not included and not excluded:
        return lambda _: False
    expression = re.compile(f"(?!{'|'.join(excluded) or '(?!)'})(?:{'|'.join(included)})", re.DOTALL)
    return lambda path: expression.match(path) is not None


def folders_of(path: str) -> Iterator[str]:
    """Yield the folders above `path`, innermost first, each with its slash."""
    while path := path.rpartition("/")[0]:
        yield f"{path}/"


def behind_symlink(root: Path, path: str) -> bool:
    """Tell whether a folder on the way from `root` to `path` is a symlink."""
    return any(os.path.islink(f"{root}/{folder[:-1]}") for folder in folders_of(path))  # noqa: PTH114 (Path is slow)


def _split(pathspec: str) -> tuple[set[str], str]:
    found = _MAGIC.match(pathspec)
    if not found:
        return set(), pathspec
    magic = {_SHORT[sign] for sign in found["short"] or ""} | set(filter(None, (found["long"] or "").split(",")))
    if unknown := sorted(magic - _KNOWN):
        raise GitError(
            f'the pathspec "{pathspec}" has the unknown magic "{unknown[0]}"',
            f"use one of {', '.join(sorted(_KNOWN))}",
            usage=True,
        )
    return magic, pathspec[found.end() :]


def _translate(pathspec: str, pattern: str, magic: set[str]) -> str:
    name = "/".join(part for part in pattern.split("/") if part not in ("", "."))
    if not name:
        return ""
    body = re.escape(name)
    if "literal" not in magic:
        body += "|" + "".join(_wildcard(token, "glob" in magic) for token in _WILDCARD.findall(name))
    expression = f"(?{'i' if 'icase' in magic else ''}:{body})" + ("/" if pattern.endswith("/") else r"(?:/|\Z)")
    try:
        re.compile(expression)
    except re.error as error:
        raise GitError(f'the pathspec "{pathspec}" is not valid: {error.msg}', usage=True) from None
    return expression


def _wildcard(token: str, glob: bool) -> str:
    one = "[^/]" if glob else "."
    if token == "**/":
        return "(?:.*/)?" if glob else ".*/"
    if token.startswith("*"):
        return f"{one}*"
    if token == "?":
        return one
    if token.startswith("[") and len(token) > 1:
        negated = token[1] in "!^"
        members = re.escape(token[1 + negated : -1]).replace(r"\-", "-")
        return f"(?={one})[{'^' * negated}{members}]"
    return re.escape(token[-1])
