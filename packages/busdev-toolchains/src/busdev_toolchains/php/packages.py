"""Where Composer's packages come from, and the cache that keeps them."""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from busdev_toolchains.data import table, tables
from busdev_toolchains.machine import HOST, cache_home, config_home, home_of, hosts_in, named_folders, prefixes, text_of
from busdev_toolchains.protocol import Downloads, RegistrySources

REGISTRY_SOURCES = RegistrySources(in_project=("composer.json",))
_LOGINS = (
    "bearer",
    "bitbucket-oauth",
    "custom-headers",
    "forgejo-token",
    "github-oauth",
    "gitlab-oauth",
    "gitlab-token",
    "http-basic",
)
_REGISTRY = rb"'type' => 'composer',\s*'url' => 'https://" + HOST


def home_files(env: Mapping[str, str]) -> list[Path]:
    """Not Composer's whole folder, which has the user's logins."""
    installs = [home_of(env) / name for name in (".phpbrew/php", ".phpenv")]
    return [*(folder / "vendor" for folder in _homes(env)), *installs, *named_folders(env, "PHPRC")]


def cache_folders(env: Mapping[str, str]) -> list[Path]:
    return [*(folder / "cache" for folder in _homes(env)), *named_folders(env, "COMPOSER_CACHE_DIR")]


def downloads(env: Mapping[str, str], folders: Sequence[Path]) -> Iterator[Downloads]:
    for cache in (cache_home(env) / "composer", *cache_folders(env)):
        yield Downloads(cache, ["files/*/*/*"])


def registry_settings(env: Mapping[str, str]) -> list[Path]:
    return [folder / "config.json" for folder in _homes(env)]


def registry_urls(file: Path, text: str) -> list[str]:
    """Other URLs in the file, such as those for funding and of Git repositories, lead to sites that take uploads."""
    try:
        listed = table(json.loads(text)).get("repositories")
    except (ValueError, RecursionError):
        return []
    entries = tables(listed) or tables(list(table(listed).values()))
    return [str(entry.get("url", "")) for entry in entries if entry.get("type") == "composer"]


def without_other_logins(env: Mapping[str, str], hosts: Iterable[str]) -> dict[Path, bytes]:
    """Settings that cannot be read may hold a login too, and so are left empty."""
    hosts = set(hosts)
    stand_ins = {}
    for file in filter(Path.is_file, registry_settings(env)):
        try:
            settings = json.loads(text_of(file))
            config = settings.get("config") or {}
            for kind in filter(config.get, _LOGINS):
                config[kind] = {host: login for host, login in config[kind].items() if host in hosts}
        except (ValueError, AttributeError):
            settings = {}
        stand_ins[file] = json.dumps(settings).encode()
    return stand_ins


def public_hosts(env: Mapping[str, str]) -> Iterator[str]:
    """The registry holds no archives. They come from a forge's API, which also takes uploads and so stays closed."""
    program = shutil.which("composer", path=env.get("PATH", ""))
    if not program:
        return
    # Composer is one archive of plain sources, or a system's package.
    sources = prefixes(env, "composer")[0] / "share/php/Composer"
    for file in (Path(program), sources / "Config.php"):
        yield from hosts_in(file, _REGISTRY)


def _homes(env: Mapping[str, str]) -> list[Path]:
    return named_folders(env, "COMPOSER_HOME") or [config_home(env) / "composer", home_of(env) / ".composer"]
