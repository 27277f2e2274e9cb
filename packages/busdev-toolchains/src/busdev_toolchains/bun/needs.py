"""Bun. Its `node_modules` is copied as that of Node.js is."""

from pathlib import Path

from busdev_toolchains.checkouts import CheckoutNeeds


class _Needs(CheckoutNeeds):
    MANIFESTS = ("bun.lock", "bun.lockb", "bunfig.toml")

    def is_needed(self, path: Path) -> bool:
        return path.name in ("bun.lock", "bun.lockb")


checkout = _Needs()
