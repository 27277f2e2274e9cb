"""What stays visible of the hidden home: the toolchains."""

from __future__ import annotations

import os
import pwd
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import busdev_toolchains

# Those that PATH does not lead to by itself.
_TOOLCHAINS = (
    *(
        ".asdf",
        ".bun/bin",
        ".cargo/bin",
        ".cargo/env",
        ".gitconfig",
        ".local/lib",
        ".local/pipx",
        ".nvm",
    ),
    *(".pyenv", ".rbenv", ".rustup", ".sdkman", ".tool-versions", ".volta", "sdk"),
)
_IN_DATA = ("fnm", "mise", "pipx", "pnpm", "pypoetry/venv", "uv/python", "uv/tools")
_IN_CONFIG = ("git/attributes", "git/config", "git/ignore", "mise", "pypoetry/config.toml")
_TOOLCHAIN_VARIABLES = (
    *("CONDA_PREFIX", "GOROOT", "JAVA_HOME", "NODE_PATH", "NVM_DIR", "PYENV_ROOT", "PYTHONPATH", "RUSTUP_HOME"),
    *("VIRTUAL_ENV", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR"),
    "SSL_CERT_FILE",
)
# Tools look for these in every folder above the project.
_ABOVE = (".cargo/config.toml", ".editorconfig", ".nvmrc", ".python-version", ".tool-versions", "rust-toolchain.toml")
_INTERPRETER = re.compile(r"/bin/(python|pypy)[\d.t]*$")
# Their programs do not lead into a home, and listing them would take longer than all the rest.
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")


def home_of(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or "/nonexistent")


def folder_of(env: Mapping[str, str], variable: str, default: str) -> Path:
    return Path(env.get(variable) or home_of(env) / default)


def expanded(name: str, root: Path, env: Mapping[str, str]) -> Path:
    """A path from the settings."""
    first, _, rest = name.partition("/")
    return Path(os.path.normpath(home_of(env) / rest if first == "~" else root / name))


def homes(env: Mapping[str, str]) -> list[Path]:
    found = [home_of(env), *(Path(env[name]) for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME") if env.get(name))]
    # ssh looks here, whatever HOME says.
    with suppress(KeyError):
        found.append(Path(pwd.getpwuid(os.getuid()).pw_dir))
    # A system account's home may be / or /bin.
    return [path for path in found if str(path) not in ("/", *_SYSTEM_FOLDERS)]


def private(env: Mapping[str, str]) -> list[Path]:
    """These tokens stay hidden even if the user opens the folder of models that they lie in."""
    tokens = (folder_of(env, "XDG_CACHE_HOME", ".cache") / "huggingface" / name for name in ("token", "stored_tokens"))
    return [*homes(env), *tokens]


def toolchains(env: Mapping[str, str], root: Path, is_writable: Callable[[Path], bool]) -> list[Path]:
    """What is on PATH, with the installations that it belongs to, and bus-dev's own."""
    home = home_of(env)
    data, config = folder_of(env, "XDG_DATA_HOME", ".local/share"), folder_of(env, "XDG_CONFIG_HOME", ".config")
    found = [*(home / name for name in _TOOLCHAINS), *(data / name for name in _IN_DATA)]
    found += [config / name for name in _IN_CONFIG]
    found += [path for each in busdev_toolchains.toolchains().values() for path in each.home_files(env)]
    found += [folder / name for folder in root.parents for name in _ABOVE]
    found += busdev_toolchains.manager_files(env, root)
    found += [Path(path) for name in _TOOLCHAIN_VARIABLES for path in env.get(name, "").split(os.pathsep)]
    # The first entry is the folder that we were started from.
    found += map(Path, (sys.prefix, sys.base_prefix, *sys.path[1:]))
    for folder in (*map(Path, env.get("PATH", "").split(os.pathsep)), root / ".venv/bin", Path(sys.executable).parent):
        if folder.is_absolute() and str(folder) not in _SYSTEM_FOLDERS:
            found += [folder, _installation(folder), *_behind_links(folder, trusted=not is_writable(folder))]
            found += _programs_in(folder) if folder == home else ()
    return [path for path in dict.fromkeys(found) if path.is_absolute()]


def needed_by(program: Path, is_writable: Callable[[Path], bool]) -> list[Path]:
    """A program that is not on PATH, with the installation that it belongs to."""
    if is_writable(program):
        return []
    found = [program]
    for path in (program, program.resolve()):
        if (installation := _installation(path.parent)) != path.parent:
            found.append(installation)
    return found


def _programs_in(home: Path) -> Iterator[Path]:
    """A home that is on PATH stays hidden, so its programs are shown one by one."""
    for path in home.glob("[!.]*"):
        if path.is_file() and not path.is_symlink() and os.access(path, os.X_OK):
            yield path


def _behind_links(folder: Path, *, trusted: bool) -> Iterator[Path]:
    """Where an agent could have made the link, only a virtual environment's interpreter is followed."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_symlink():
                continue
            real = os.path.realpath(entry)
            if trusted or (_INTERPRETER.search(real) and os.access(real, os.X_OK)):
                # It may lead there through another link, which is hidden.
                if (first := os.path.join(folder, os.readlink(entry))) != real:  # noqa: PTH115, PTH118 - quicker
                    yield Path(first)
                if not real.startswith("/usr/"):
                    yield from (Path(entry), _installation(Path(real).parent))


def _installation(folder: Path) -> Path:
    """The folder that holds all that the programs in `folder` need."""
    if "node_modules" in folder.parts:
        return Path(*folder.parts[: folder.parts.index("node_modules") + 1])
    prefix = folder.parent
    is_prefix = folder.name in ("bin", "shims") and any(
        os.path.lexists(prefix / one) for one in ("lib", "libexec", "pkg")
    )
    # These two hold more than programs.
    return prefix if is_prefix and prefix.name != ".local" and not os.path.lexists(prefix / ".git") else folder
