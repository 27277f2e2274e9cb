"""The package registries: those that the user has configured, and the public ones."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from busdev_sandbox import SandboxError, host_rule
from busdev_toolchains import toolchains

_URL = re.compile(r"https?://[^\s\"',|\]]*(?:\][^\s\"',|\]]*(?<=\d))?", re.IGNORECASE)


class Registries(NamedTuple):
    urls: list[str]
    # Those that are on this disk.
    folders: list[Path]


def configured(ecosystems: Collection[str], env: Mapping[str, str], project_folders: Sequence[Path]) -> Registries:
    """From variables, and from the user's and the project's settings files."""
    values: list[str] = []
    folders: list[Path] = []
    for name in filter(toolchains().__contains__, ecosystems):
        toolchain = toolchains()[name]
        sources = toolchain.REGISTRY_SOURCES
        values += [value for variable, value in env.items() if re.fullmatch(sources.variables, variable, re.IGNORECASE)]
        in_project = [folder / file for folder in project_folders for file in sources.in_project]
        for file in (*toolchain.registry_settings(env), *in_project):
            values += _values(text := text_of(file), sources.keys)
            values += toolchain.registry_urls(file, text)
            folders += toolchain.registry_folders(file, text)
    folders += [Path(path) for path in re.findall(r"file://(/[^\s\"',|]+)", " ".join(values))]
    urls = []
    for url in dict.fromkeys(_URL.findall(" ".join(values))):
        with suppress(SandboxError):  # The tool itself says what is wrong with it.
            if not host_rule(url).is_pattern:
                urls.append(url)
    return Registries(urls, folders)


def public_registries(ecosystems: Collection[str], env: Mapping[str, str]) -> list[str]:
    """As the installed tools name them. They are read, and nothing is run."""
    known = toolchains()
    return list(dict.fromkeys(host for name in ecosystems if name in known for host in known[name].public_hosts(env)))


def settings_files(env: Mapping[str, str]) -> list[Path]:
    return [file for each in toolchains().values() for file in each.registry_settings(env)]


def without_other_logins(env: Mapping[str, str], urls: Sequence[str]) -> dict[Path, bytes]:
    """Stand-ins for settings files, with the logins for `urls` alone."""
    hosts = {host_rule(url).host for url in urls}
    stand_ins: dict[Path, bytes] = {}
    for toolchain in toolchains().values():
        stand_ins.update(toolchain.without_other_logins(env, hosts))
    return stand_ins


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
