"""Caches what Git says of a working tree, inside a block that only reads the tree. Each thread has its own cache."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

_T = TypeVar("_T")


class _Cache(threading.local):
    def __init__(self) -> None:
        self.by_root: dict[Path, dict[Hashable, Any]] = {}
        self.is_off = False


_cache = _Cache()


@contextmanager
def caching(root: Path) -> Iterator[None]:
    """Cache for this working tree until the outermost such block ends."""
    is_outermost = root not in _cache.by_root
    _cache.by_root.setdefault(root, {})
    try:
        yield
    finally:
        if is_outermost:
            _cache.by_root.pop(root, None)


@contextmanager
def uncached() -> Iterator[None]:
    """Empty the cache, and cache nothing in this block. While a program runs, it or a person may change any tree."""
    was_off = _cache.is_off
    _cache.is_off = True
    for values in _cache.by_root.values():
        values.clear()
    try:
        yield
    finally:
        _cache.is_off = was_off


def invalidate(root: Path) -> None:
    """Empty the cache of this working tree, and of those that it is a submodule of."""
    for cached_root, values in _cache.by_root.items():
        if root.is_relative_to(cached_root):
            values.clear()


def cached(root: Path, key: Hashable, compute: Callable[[], _T]) -> _T:
    """Return the cached value, or else compute it. The caller must not change it."""
    values = {} if _cache.is_off else _cache.by_root.get(root, {})
    if key not in values:
        values[key] = compute()
    return cast("_T", values[key])
