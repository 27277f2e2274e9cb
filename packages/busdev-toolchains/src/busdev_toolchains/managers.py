"""Version managers. Their shims are on PATH, and the tools that those start are elsewhere. Nothing is run."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from busdev_toolchains.data import toml_or_nothing, toml_text
from busdev_toolchains.machine import config_home, folder_of, home_of, named_folders, text_of

_MISE_TRUSTED = "MISE_TRUSTED_CONFIG_PATHS"
_VARIABLES = (
    "ASDF_CONFIG_FILE",
    "ASDF_DATA_DIR",
    "ASDF_DIR",
    "MISE_CONFIG_DIR",
    "MISE_DATA_DIR",
    "MISE_GLOBAL_CONFIG_FILE",
    "MISE_INSTALLS_DIR",
    "VOLTA_HOME",
)
# A shim looks for these in every folder above its own.
_VERSION_FILES = (".go-version", ".java-version", ".node-version", ".ruby-version")
# What a shim needs of mise's settings. The other tables, such as `env`, may hold secrets.
_MISE_TABLES = ("alias", "plugins", "settings", "tool_alias", "tools")
_MISE_KEYS = ("age.txt", "github_tokens.toml")
# From the folder that mise trusts them by.
_MISE_SETTINGS = (
    "mise.toml",
    ".mise.toml",
    "mise.*.toml",
    ".mise.*.toml",
    ".config/mise*.toml",
    ".config/mise/config*.toml",
    ".config/mise/conf.d/*.toml",
    ".mise/config*.toml",
    "mise/config*.toml",
)


def manager_files(env: Mapping[str, str], root: Path) -> Iterator[Path]:
    """Yield what shims that are started in `root` read outside it, besides the managers' usual folders."""
    yield from named_folders(env, *_VARIABLES)
    yield home_of(env) / ".asdfrc"
    yield from (_mise_state(env) / name for name in ("trusted-configs", "ignored-configs"))
    yield from (folder / name for folder in root.parents for name in _VERSION_FILES)
    for folder in map(Path, os.get_exec_path(env)):
        if folder.name == "shims":
            yield from (folder.parent / name for name in ("installs", "plugins", "version", "versions"))


def manager_stand_ins(env: Mapping[str, str], root: Path) -> dict[Path, bytes]:
    """Return what a confined process sees of mise's settings for the user, and of those in the folders above `root`."""
    config = _mise_config(env)
    files = [folder / name for folder in root.parents for name in ("mise.toml", ".mise.toml")]
    files += [*config.glob("*.toml"), *config.glob("conf.d/*.toml"), *named_folders(env, "MISE_GLOBAL_CONFIG_FILE")]
    stand_ins = {file: _without_secrets(text_of(file)).encode() for file in files}
    stand_ins |= {config / name: b"" for name in _MISE_KEYS}
    return {file: content for file, content in stand_ins.items() if file.is_absolute() and file.is_file()}


def trust_variables(env: Mapping[str, str], source: Path, checkout: Path) -> dict[str, str]:
    """Return the variables that make mise trust in `checkout` the settings that the user trusts in `source`.

    mise goes by path. After `mise trust`, only the files that `source` has are named, and none that an agent adds.
    """
    listed = _mise_trusted_paths(env)
    trusted = _linked_from(_mise_state(env) / "trusted-configs")
    files = [file for folder in trusted if folder.is_relative_to(source) for file in _mise_settings(folder)]
    twins = [checkout / path.relative_to(source) for path in (*files, *listed) if path.is_relative_to(source)]
    # A folder of this list is trusted with all that is below it.
    if any(map(source.is_relative_to, listed)) and not any(map(checkout.is_relative_to, listed)):
        twins.append(checkout)
    if not twins:
        return {}
    return {_MISE_TRUSTED: os.pathsep.join(dict.fromkeys(map(str, [*listed, *twins])))}


def _without_secrets(text: str) -> str:
    settings = toml_or_nothing(text)
    return toml_text({name: settings[name] for name in _MISE_TABLES if name in settings})


def _mise_config(env: Mapping[str, str]) -> Path:
    return folder_of(env, "MISE_CONFIG_DIR", config_home(env) / "mise")


def _mise_state(env: Mapping[str, str]) -> Path:
    return folder_of(env, "MISE_STATE_DIR", folder_of(env, "XDG_STATE_HOME", ".local/state") / "mise")


def _mise_settings(folder: Path) -> list[Path]:
    return sorted(file for pattern in _MISE_SETTINGS for file in folder.glob(pattern))


def _linked_from(folder: Path) -> list[Path]:
    return sorted(link.readlink() for link in folder.glob("*") if link.is_symlink())


def _mise_trusted_paths(env: Mapping[str, str]) -> list[Path]:
    """The variable replaces the setting, so ours has to repeat it."""
    names = env.get(_MISE_TRUSTED, "").split(os.pathsep)
    usual = _mise_config(env) / "config.toml"
    if not any(names) and (text := text_of(folder_of(env, "MISE_GLOBAL_CONFIG_FILE", usual))):
        import tomllib

        with suppress(ValueError, LookupError, TypeError):  # mise says what is wrong with its settings.
            value = tomllib.loads(text)["settings"]["trusted_config_paths"]
            names = list(map(str, value)) if isinstance(value, list) else []
    paths = (home_of(env) / name[2:] if name.startswith("~/") else Path(name) for name in names)
    return [path.resolve() for path in paths if path.is_absolute()]
