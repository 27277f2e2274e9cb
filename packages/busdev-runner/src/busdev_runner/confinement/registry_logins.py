"""The variables with which package managers log in to a registry to install. Those that only publish are not here."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import busdev_gitops as gitops
from busdev_runner.confinement import registries
from busdev_runner.workspace import Workspace
from busdev_toolchains import toolchains

# Of package managers that belong to no toolchain.
_LOGINS = r"BUN_CONFIG_TOKEN|DENO_AUTH_TOKENS|BUNDLE_\w+__\w+|COMPOSER_AUTH"
_REFERENCE = re.compile(r"\$\{(\w+)")
_IN_PROJECT = (".npmrc", ".yarnrc", ".yarnrc.yml", "requirements.txt", "Pipfile", "pdm.toml")


class Variables(NamedTuple):
    # Named by any settings file of a package manager.
    named: set[str]
    # Named by one that no agent can have written.
    trusted: set[str]


def is_login(name: str) -> bool:
    patterns = [_LOGINS, *(each.REGISTRY_SOURCES.logins for each in toolchains().values())]
    return any(re.fullmatch(pattern, name, re.IGNORECASE) for pattern in patterns)


def is_address(name: str) -> bool:
    """Whether the variable holds a registry's URL, which may have a login in it."""
    return any(re.fullmatch(each.REGISTRY_SOURCES.variables, name, re.IGNORECASE) for each in toolchains().values())


def variables(workspace: Workspace, env: Mapping[str, str]) -> Variables:
    """The variables that the user's and the project's settings files refer to."""
    trusted = registries.settings_files(env)
    own_folders = [workspace.root]
    if repo := workspace.repository:
        own_folders.append(repo.root)
        # An agent can have edited the files in its own tree, so only another checkout's are believed.
        if (source := gitops.prepared_from(repo)) != repo:
            trusted += _project_files([source.root, source.root / workspace.scope])
    trusted_names = _named_in(trusted)
    return Variables(trusted_names | _named_in(_project_files(own_folders)), trusted_names)


def _project_files(folders: Iterable[Path]) -> list[Path]:
    return [folder / name for folder in dict.fromkeys(folders) for name in _IN_PROJECT]


def _named_in(files: Iterable[Path]) -> set[str]:
    lines = (line for file in files for line in registries.text_of(file).splitlines())
    return {name for line in lines if not line.lstrip().startswith(("#", ";")) for name in _REFERENCE.findall(line)}
