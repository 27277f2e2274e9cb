"""Where gems come from, and where they are kept."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from busdev_toolchains.machine import (
    HOST,
    config_home,
    data_home,
    folder_of,
    home_of,
    hosts_in,
    named_folders,
    prefixes,
    text_of,
)
from busdev_toolchains.protocol import RegistrySources

REGISTRY_SOURCES = RegistrySources(
    r"BUNDLE_MIRROR__.*", ("Gemfile", "gems.rb", ".bundle/config"), r"source(\(.*)?|BUNDLE_MIRROR__.*"
)
# Bundler keeps a login under the name of its host, with `__` for each dot and `___` for each dash.
_LOGIN = re.compile(
    r"""["']?BUNDLE_(?!(?:BUILD|GEM|LOCAL|MIRROR|PATH)__)(?:HTTPS?://)?(\w+__\w+)[^\s]*:\s""", re.IGNORECASE
)
# A folder of gems may hold the key that publishes them too.
_INSTALLED = ("bin", "bundler", "extensions", "gems", "jruby", "plugins", "ruby", "specifications", "truffleruby")
_LIBRARIES = ("lib/ruby/*", "lib/ruby/site_ruby/*", "share/rubygems", "share/rubygems-integration/*/gems/bundler-*/lib")


def home_files(env: Mapping[str, str]) -> list[Path]:
    home = home_of(env)
    folders = [home / ".gem", data_home(env) / "gem", *named_folders(env, "GEM_HOME", "BUNDLE_PATH")]
    folders += map(Path, filter(None, env.get("GEM_PATH", "").split(os.pathsep)))
    for path in re.findall(r"""^BUNDLE_PATH: ["']?([^"'\r\n]+)""", text_of(_bundler_settings(env)), re.MULTILINE):
        folders.append(home / path[2:] if path.startswith("~/") else Path(path))
    installed = [folder / name for folder in folders for name in _INSTALLED]
    rubies = [home / name for name in (".rubies", ".rvm/gems", ".rvm/rubies", ".ruby-version")]
    return [*installed, *rubies, home / ".rspec", config_home(env) / "rspec"]


def cache_folders(env: Mapping[str, str]) -> list[Path]:
    return [folder_of(env, "BUNDLE_USER_CACHE", _bundler_home(env) / "cache")]


def registry_settings(env: Mapping[str, str]) -> list[Path]:
    return [_bundler_settings(env)]


def without_other_logins(env: Mapping[str, str], hosts: Iterable[str]) -> dict[Path, bytes]:
    file = _bundler_settings(env)
    text = text_of(file)
    kept = with_logins_for(hosts, text)
    return {file: kept.encode()} if kept != text else {}


def with_logins_for(hosts: Iterable[str], settings: str) -> str:
    """Return Bundler's settings without the logins for other hosts."""
    keys = {host.upper().replace(".", "__").replace("-", "___") for host in hosts}
    lines = settings.splitlines(keepends=True)
    return "".join(line for line in lines if not (login := _LOGIN.match(line)) or login[1].upper() in keys)


def public_hosts(env: Mapping[str, str]) -> Iterator[str]:
    """Bundler asks another host for the index of the default source."""
    for library in (path for prefix in prefixes(env, "ruby") for name in _LIBRARIES for path in prefix.glob(name)):
        yield from hosts_in(library / "rubygems/defaults.rb", rb'DEFAULT_HOST = "https://' + HOST)
        yield from hosts_in(library / "bundler/fetcher/base.rb", rb'uri\.host = "' + HOST)


def _bundler_home(env: Mapping[str, str]) -> Path:
    return folder_of(env, "BUNDLE_USER_HOME", ".bundle")


def _bundler_settings(env: Mapping[str, str]) -> Path:
    return folder_of(env, "BUNDLE_USER_CONFIG", _bundler_home(env) / "config")
