"""The package registries that the user has configured."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from busdev_runner.confinement.home import folder_of, home_of
from busdev_sandbox import SandboxError, host_rule

_URL = re.compile(r"https?://[^\s\"',|\]]*(?:\][^\s\"',|\]]*(?<=\d))?", re.IGNORECASE)
_CARGO_FOLDER = re.compile(r"^\s*(?:directory|local-registry)\s*=\s*[\"']([^\"']+)", re.MULTILINE)
_LOGIN = re.compile(r"\s*(?://([^/:]+)\S*:)?_(?:auth|authToken|password)\s*=", re.IGNORECASE)


class Sources(NamedTuple):
    """Where an ecosystem's tools are told of a registry."""

    variables: str
    in_project: tuple[str, ...]
    # What names one in those files: a key, or a table and its key.
    keys: str


SOURCES = {
    "python": Sources(
        r"(PIP|UV)_(EXTRA_|DEFAULT_)?(INDEX(_URL)?|FIND_LINKS)",
        ("pyproject.toml", "uv.toml", "requirements.txt"),
        r"(--)?(extra[-_])?index[-_]url|-i|(--)?find[-_]links|(tool\.(uv\.index|poetry\.source|pdm\.source)|index) url",
    ),
    "node": Sources(
        r"(npm_config|yarn|corepack_npm)_(.*:)?(npm_)?registry(_server)?",
        (".npmrc", ".yarnrc", ".yarnrc.yml"),
        r"(@\S+:)?registry|npmRegistryServer",
    ),
    "go": Sources("GOPROXY|GOSUMDB", (), "GOPROXY|GOSUMDB"),
    "rust": Sources(r"CARGO_REGISTRIES_\w+_INDEX", (".cargo/config.toml",), r"index|registry|registries \S+"),
}


class Registries(NamedTuple):
    urls: list[str]
    # Those that are on this disk.
    folders: list[Path]


def configured(ecosystems: Collection[str], env: Mapping[str, str], project_folders: Sequence[Path]) -> Registries:
    """From variables, and from the user's and the project's settings files."""
    values: list[str] = []
    folders: list[Path] = []
    for name in filter(SOURCES.__contains__, ecosystems):
        sources = SOURCES[name]
        values += [value for variable, value in env.items() if re.fullmatch(sources.variables, variable, re.IGNORECASE)]
        for file in (*_users_files(env)[name], *(at / one for at in project_folders for one in sources.in_project)):
            values += _values(text := text_of(file), sources.keys)
            folders += [file.parent.parent / path for path in _CARGO_FOLDER.findall(text)] if name == "rust" else []
    folders += [Path(path) for path in re.findall(r"file://(/[^\s\"',|]+)", " ".join(values))]
    urls = []
    for url in dict.fromkeys(_URL.findall(" ".join(values))):
        with suppress(SandboxError):  # The tool itself says what is wrong with it.
            if not host_rule(url).is_pattern:
                urls.append(url)
    return Registries(urls, folders)


def settings_files(env: Mapping[str, str]) -> list[Path]:
    return [file for files in _users_files(env).values() for file in files]


def without_other_logins(env: Mapping[str, str], urls: Sequence[str]) -> dict[Path, bytes]:
    """npm's settings with the logins for `urls` alone. Public installs need none, and it could publish."""
    hosts, file = {host_rule(url).host for url in urls}, _npmrc(env)
    lines = text_of(file).splitlines()
    kept = [line for line in lines if not (login := _LOGIN.match(line)) or (login[1] in hosts if login[1] else hosts)]
    return {file: "".join(f"{line}\n" for line in kept).encode()} if kept != lines else {}


def _npmrc(env: Mapping[str, str]) -> Path:
    return Path(env.get("npm_config_userconfig") or folder_of(env, "NPM_CONFIG_USERCONFIG", ".npmrc"))


def _users_files(env: Mapping[str, str]) -> dict[str, list[Path]]:
    home, config = home_of(env), folder_of(env, "XDG_CONFIG_HOME", ".config")
    cargo, system = folder_of(env, "CARGO_HOME", ".cargo"), Path("/etc")
    pip = [folder_of(env, "PIP_CONFIG_FILE", ".pip/pip.conf"), config / "pip/pip.conf"]
    return {
        "python": [
            *pip,
            config / "uv/uv.toml",
            system / "pip.conf",
            system / "xdg/pip/pip.conf",
            system / "uv/uv.toml",
        ],
        "node": [_npmrc(env), home / ".yarnrc", home / ".yarnrc.yml", config / "pnpm/rc", system / "npmrc"],
        "go": [Path(env.get("GOENV") or config / "go/env")],
        "rust": [cargo / "config.toml", cargo / "config"],
    }


def _values(text: str, keys: str) -> Iterator[str]:
    """INI, TOML, YAML and requirements files all have `key value` lines, whose lists go on in further lines."""
    table = key = ""
    for line in (re.sub(r"(^|\s)[#;].*", "", line).strip() for line in text.splitlines()):
        if heading := re.fullmatch(r"\[+([^\]]+)\]+", line):
            table, key = heading[1].strip(), ""
        elif line and not _URL.match(line.lstrip("\"'")):
            key = re.split(r"[\s=]", line)[0].removesuffix(":").strip("\"'")
        if any(re.fullmatch(keys, each, re.IGNORECASE) for each in (key, f"{table} {key}")):
            yield line


def text_of(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""
