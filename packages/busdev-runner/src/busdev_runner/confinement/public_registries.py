"""Each ecosystem's public registry, as its installed toolchain names it. They are read, and nothing is run."""

from __future__ import annotations

import mmap
import re
import shutil
import sys
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from busdev_runner.confinement.home import folder_of

_HOST = rb"([a-z0-9-]+(?:\.[a-z0-9-]+)+)"
_PIP_INDEX = "pip/_internal/models/index.py"
# As npm, Debian and older versions lay it out.
_NPM_DEFAULTS = (
    "node_modules/@npmcli/config/lib/definitions/definitions.js",
    "../@npmcli/config/lib/definitions/definitions.js",
    "lib/utils/config/definitions.js",
)


def public_registries(ecosystems: Collection[str], env: Mapping[str, str]) -> list[str]:
    readers = {"python": _python, "node": _node, "go": _go, "rust": _rust}
    return list(dict.fromkeys(host for name in ecosystems if name in readers for host in readers[name](env)))


def _python(env: Mapping[str, str]) -> Iterator[str]:
    """pip knows the index and the host of its files, which uv and Poetry use too."""
    pattern = rb'\bPyPI = PackageIndex\(\s*"https://' + _HOST + rb'/",\s*file_storage_domain="' + _HOST
    for prefix in (*_prefixes(env, "python3", "pip"), Path(sys.base_prefix), Path(sys.prefix)):
        for file in prefix.glob(f"lib/python3*/*-packages/{_PIP_INDEX}"):
            yield from _hosts_in(file, pattern)
        for wheel in (*prefix.glob("lib/python3*/ensurepip/_bundled/pip-*"), *prefix.glob("share/python-wheels/pip-*")):
            with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(wheel) as archive:
                yield from _hosts(re.search(pattern, archive.read(_PIP_INDEX)))


def _node(env: Mapping[str, str]) -> Iterator[str]:
    for folder in (*_prefixes(env, "npm"), *(prefix / "lib/node_modules/npm" for prefix in _prefixes(env, "node"))):
        for name in _NPM_DEFAULTS:
            yield from _hosts_in(folder / name, rb"\('registry', \{\s*default: 'https://" + _HOST)
    for folder in _prefixes(env, "yarn"):
        yield from _hosts_in(folder / "lib/cli.js", rb"YARN_REGISTRY = 'https://" + _HOST)


def _go(env: Mapping[str, str]) -> Iterator[str]:
    for root in (*_prefixes(env, "go"), folder_of(env, "GOROOT", "go")):
        for pattern in (rb"\nGOPROXY=https://", rb"\nGOSUMDB="):
            yield from _hosts_in(root / "go.env", pattern + _HOST)


def _rust(env: Mapping[str, str]) -> Iterator[str]:
    """Cargo knows the index, which sends it on to another host of the same domain."""
    rustup = folder_of(env, "RUSTUP_HOME", ".rustup")
    for prefix in (*_prefixes(env, "cargo"), *rustup.glob("toolchains/*")):
        for host in _hosts_in(prefix / "bin/cargo", rb"sparse\+https://index\." + _HOST):
            yield f"*.{host}"
            return


def _prefixes(env: Mapping[str, str], *programs: str) -> list[Path]:
    """The folder above that of each program."""
    found = (shutil.which(program, path=env.get("PATH", "")) for program in programs)
    return [Path(path).resolve().parent.parent for path in found if path]


def _hosts_in(file: Path, pattern: bytes) -> list[str]:
    try:
        with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return _hosts(re.search(pattern, content))
    except (OSError, ValueError):
        return []


def _hosts(found: re.Match[bytes] | None) -> list[str]:
    return [host.decode() for host in found.groups()] if found else []
