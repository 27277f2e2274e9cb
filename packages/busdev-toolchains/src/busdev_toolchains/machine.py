"""Where the user's tools keep things, and what their files say. Nothing is run."""

import mmap
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

HOST = rb"([a-z0-9-]+(?:\.[a-z0-9-]+)+)"
# From the folder above the shims: asdf and mise, asdf's Go, pyenv and its kin, Volta, and snaps.
_BEHIND_SHIMS = ("installs/*/*", "installs/*/*/go", "versions/*", "tools/image/*/*", "*/current")


def home_of(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or "/nonexistent")


def folder_of(env: Mapping[str, str], variable: str, default: str | Path) -> Path:
    """Return the folder that a variable names, or else `default`, which may be relative to the home folder."""
    return Path(env.get(variable) or home_of(env) / default)


def named_folders(env: Mapping[str, str], *variables: str) -> list[Path]:
    return [Path(env[name]) for name in variables if env.get(name)]


def cache_home(env: Mapping[str, str]) -> Path:
    return folder_of(env, "XDG_CACHE_HOME", ".cache")


def config_home(env: Mapping[str, str]) -> Path:
    return folder_of(env, "XDG_CONFIG_HOME", ".config")


def data_home(env: Mapping[str, str]) -> Path:
    return folder_of(env, "XDG_DATA_HOME", ".local/share")


def text_of(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def found_in(pattern: str, folders: Sequence[Path], *names: str) -> list[str]:
    texts = (text_of(folder / name) for folder in folders for name in names)
    return list(dict.fromkeys(match for text in texts for match in re.findall(pattern, text)))


def prefixes(env: Mapping[str, str], *programs: str) -> list[Path]:
    """The folder above that of each program. For a version manager's shim, that of every version that it may start."""
    found = (path for program in programs for path in _installed(env, program))
    return list(dict.fromkeys(path.resolve().parent.parent for path in found))


def _installed(env: Mapping[str, str], program: str) -> Iterator[Path]:
    for folder in filter(None, env.get("PATH", "").split(os.pathsep)):
        if not (found := shutil.which(program, path=folder)):
            continue
        yield Path(found)
        manager = Path(folder).parent
        behind = [path for place in _BEHIND_SHIMS for path in sorted(manager.glob(f"{place}/bin/{program}"))]
        yield from behind
        # A shim can also pass on to the next on PATH.
        if not behind and Path(folder).name != "shims":
            return


def host_of(url: str) -> str:
    found = re.match(r"\w+://(?:[^/]*@)?([^/:]+)", url.strip())
    return found[1].lower() if found else ""


def hosts_in(file: Path, pattern: bytes) -> list[str]:
    try:
        with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return hosts(re.search(pattern, content))
    except (OSError, ValueError):
        return []


def hosts(found: re.Match[bytes] | None) -> list[str]:
    return [host.decode() for host in found.groups()] if found else []
