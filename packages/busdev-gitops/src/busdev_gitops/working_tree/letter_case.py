"""Renames that change only letter case. Where the file system ignores case, both names find the one file."""

from collections import Counter
from collections.abc import Collection

from busdev_gitops.repository import Repository, literal, split_paths


def ignores_case(repo: Repository) -> bool:
    """Tell whether Git has found that the file system ignores letter case."""
    return repo.settings().is_on("core.ignorecase")


def former_spellings(repo: Repository, paths: Collection[str]) -> set[str]:
    """Return those of `paths` that the index now has under another of `paths`, which differs only in case."""
    spellings = Counter(path.casefold() for path in set(paths))
    alike = {path for path in paths if spellings[path.casefold()] > 1}
    if not alike or not ignores_case(repo):
        return set()
    staged = set(split_paths(repo.git("ls-files", "-z", "--", *map(literal, alike))))
    kept = {path.casefold() for path in staged}
    return {path for path in alike - staged if path.casefold() in kept}
