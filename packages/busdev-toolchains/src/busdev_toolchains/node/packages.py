"""Where packages come from, and the caches that keep them."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from busdev_toolchains.machine import (
    HOST,
    cache_home,
    config_home,
    data_home,
    folder_of,
    found_in,
    home_of,
    hosts_in,
    named_folders,
    prefixes,
    text_of,
)
from busdev_toolchains.protocol import Downloads, RegistrySources

REGISTRY_SOURCES = RegistrySources(
    r"(npm_config|yarn|corepack_npm)_(.*:)?(npm_)?registry(_server)?",
    (".npmrc", ".yarnrc", ".yarnrc.yml"),
    r"(@\S+:)?registry|npmRegistryServer",
    r"NPM_(AUTH_)?TOKEN|NODE_AUTH_TOKEN|P?NPM_CONFIG_.*_(AUTH|AUTHTOKEN|PASSWORD)|YARN_NPM_AUTH_(TOKEN|IDENT)"
    r"|COREPACK_NPM_(TOKEN|PASSWORD)",
)
_LOGIN = re.compile(r"\s*(?://([^/:]+)\S*:)?_(?:auth|authToken|password)\s*=", re.IGNORECASE)
# As npm, Debian and older versions lay it out.
_NPM_DEFAULTS = (
    "node_modules/@npmcli/config/lib/definitions/definitions.js",
    "../@npmcli/config/lib/definitions/definitions.js",
    "lib/utils/config/definitions.js",
)


def cache_folders(env: Mapping[str, str]) -> list[Path]:
    named = named_folders(env, "COREPACK_HOME", "NPM_CONFIG_CACHE", "YARN_CACHE_FOLDER", "npm_config_cache")
    return [home_of(env) / ".npm", home_of(env) / ".yarn/berry", data_home(env) / "pnpm/store", *named]


def downloads(env: Mapping[str, str], folders: Sequence[Path]) -> Iterator[Downloads]:
    npm = folder_of(env, "npm_config_cache", folder_of(env, "NPM_CONFIG_CACHE", ".npm"))
    yield Downloads(npm / "_cacache", list(_npm_archives(folders)))
    yield Downloads(npm / "_npx", ["*"])
    # Yarn looks a module up by its archive's real path, which a link would change.
    archives = found_in(r"berry/cache/([\w@][\w.@+-]*\.zip)", folders, ".pnp.cjs", ".pnp.data.json")
    yield Downloads(home_of(env) / ".yarn/berry/cache", copied=archives)


def shared_downloads(env: Mapping[str, str], folders: Sequence[Path]) -> Iterator[Downloads]:
    corepack = folder_of(env, "COREPACK_HOME", cache_home(env) / "node/corepack")
    yield Downloads(corepack, ["v*/*/*"], ["lastKnownGood.json"])


def registry_settings(env: Mapping[str, str]) -> list[Path]:
    home = home_of(env)
    return [_npmrc(env), home / ".yarnrc", home / ".yarnrc.yml", config_home(env) / "pnpm/rc", Path("/etc/npmrc")]


def without_other_logins(env: Mapping[str, str], hosts: Iterable[str]) -> dict[Path, bytes]:
    """npm's settings with the logins for `hosts` alone. Public installs need none, and it could publish."""
    file = _npmrc(env)
    hosts = set(hosts)
    lines = text_of(file).splitlines()
    kept = [line for line in lines if not (login := _LOGIN.match(line)) or (login[1] in hosts if login[1] else hosts)]
    return {file: "".join(f"{line}\n" for line in kept).encode()} if kept != lines else {}


def _npmrc(env: Mapping[str, str]) -> Path:
    return Path(env.get("npm_config_userconfig") or folder_of(env, "NPM_CONFIG_USERCONFIG", ".npmrc"))


def public_hosts(env: Mapping[str, str]) -> Iterator[str]:
    for folder in (*prefixes(env, "npm"), *(prefix / "lib/node_modules/npm" for prefix in prefixes(env, "node"))):
        for name in _NPM_DEFAULTS:
            yield from hosts_in(folder / name, rb"\('registry', \{\s*default: 'https://" + HOST)
    for folder in prefixes(env, "yarn"):
        yield from hosts_in(folder / "lib/cli.js", rb"YARN_REGISTRY = 'https://" + HOST)
    # Corepack downloads Yarn 1 from Yarn's registry, and later versions from a host of their own.
    bundled = (prefix / "lib/node_modules/corepack" for prefix in prefixes(env, "node"))
    for folder in (*prefixes(env, "corepack", "yarn"), *bundled):
        for path in (rb"/yarn/-/yarn-", rb"/\{\}/packages/yarnpkg-cli/"):
            yield from hosts_in(folder / "dist/lib/corepack.cjs", rb'url: "https://' + HOST + path)


def _npm_archives(folders: Sequence[Path]) -> Iterator[str]:
    """npm's cache is too large to list, but `npm ci` finds an archive by the digest in the lock file."""
    for encoded in found_in(r'"sha512-([\w+/]{86}==)"', folders, "package-lock.json", "npm-shrinkwrap.json"):
        with suppress(ValueError):
            digest = base64.b64decode(encoded).hex()
            yield f"content-v2/sha512/{digest[:2]}/{digest[2:4]}/{digest[4:]}"
