"""Each ecosystem's public registry, as its installed tools name it. They are read, and nothing is run."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from busdev_toolchains import toolchains


def public_registries(ecosystems: Collection[str], env: Mapping[str, str]) -> list[str]:
    known = toolchains()
    return list(dict.fromkeys(host for name in ecosystems if name in known for host in known[name].public_hosts(env)))
