"""Where packages come from, and the caches that keep them."""

import glob
import re
import sys
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from busdev_toolchains.machine import (
    HOST,
    cache_home,
    config_home,
    data_home,
    folder_of,
    hosts,
    hosts_in,
    named_folders,
    prefixes,
)
from busdev_toolchains.protocol import Downloads, RegistrySources
from busdev_toolchains.python import uv_packages
from busdev_toolchains.python.virtualenvs import of_pipenv, path_mark

REGISTRY_SOURCES = RegistrySources(
    r"(PIP|UV)_(EXTRA_|DEFAULT_)?(INDEX(_URL)?|FIND_LINKS)",
    ("pyproject.toml", "uv.toml", "requirements.txt"),
    r"(--)?(extra[-_])?index[-_]url|-i|(--)?find[-_]links|(tool\.(uv\.index|poetry\.source|pdm\.source)|index) url",
    r"UV_INDEX_\w+_(USERNAME|PASSWORD)|POETRY_HTTP_BASIC_\w+",
)
_PIP_INDEX = "pip/_internal/models/index.py"
_UV_GIT = ("git-v*/db/*", "git-v*/checkouts/*/*")


def cache_folders(env: Mapping[str, str]) -> list[Path]:
    # `uvx` writes among the tools, even to run one that it does not install.
    named = named_folders(env, "PIP_CACHE_DIR", "POETRY_CACHE_DIR", "UV_CACHE_DIR")
    return [_uv_tools(env), _hatch_environments(env), data_home(env) / "virtualenvs", *named]


def downloads(env: Mapping[str, str], folders: Sequence[Path]) -> Iterator[Downloads]:
    poetry = folder_of(env, "POETRY_CACHE_DIR", cache_home(env) / "pypoetry")
    yield Downloads(poetry / "virtualenvs", ["*-py*"], ["envs.toml"])
    yield Downloads(_hatch_environments(env) / "virtual", [f"*/{path_mark(folder)}/*" for folder in folders])
    names = [glob.escape(found.name) for folder in folders for found in of_pipenv(env, folder)]
    yield Downloads(data_home(env) / "virtualenvs", names)


def shared_downloads(env: Mapping[str, str], folders: Sequence[Path]) -> Iterator[Downloads]:
    """`uvx` is used in projects of any language."""
    uv = folder_of(env, "UV_CACHE_DIR", cache_home(env) / "uv")
    with suppress(OSError):  # uv may be cleaning it.
        entries, archives = uv_packages.needed(uv, folders)
        yield Downloads(uv, [*_UV_GIT, *entries], mirrored=archives)
    yield Downloads(_uv_tools(env), ["*"])


def registry_settings(env: Mapping[str, str]) -> list[Path]:
    config = config_home(env)
    users = [folder_of(env, "PIP_CONFIG_FILE", ".pip/pip.conf"), config / "pip/pip.conf", config / "uv/uv.toml"]
    return [*users, *(Path("/etc", name) for name in ("pip.conf", "xdg/pip/pip.conf", "uv/uv.toml"))]


def public_hosts(env: Mapping[str, str]) -> Iterator[str]:
    """pip knows the index and the host of its files, which uv and Poetry use too."""
    pattern = rb'\bPyPI = PackageIndex\(\s*"https://' + HOST + rb'/",\s*file_storage_domain="' + HOST
    for prefix in (*prefixes(env, "python3", "pip"), Path(sys.base_prefix), Path(sys.prefix)):
        for file in prefix.glob(f"lib/python3*/*-packages/{_PIP_INDEX}"):
            yield from hosts_in(file, pattern)
        for wheel in (*prefix.glob("lib/python3*/ensurepip/_bundled/pip-*"), *prefix.glob("share/python-wheels/pip-*")):
            with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(wheel) as archive:
                yield from hosts(re.search(pattern, archive.read(_PIP_INDEX)))


def _hatch_environments(env: Mapping[str, str]) -> Path:
    return folder_of(env, "HATCH_DATA_DIR", data_home(env) / "hatch") / "env"


def _uv_tools(env: Mapping[str, str]) -> Path:
    return folder_of(env, "UV_TOOL_DIR", data_home(env) / "uv/tools")
