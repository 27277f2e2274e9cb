"""Where packages come from, and the caches that keep them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from busdev_toolchains.gradle import PROJECT_FILES
from busdev_toolchains.jvm import network
from busdev_toolchains.jvm.wrappers import download_urls
from busdev_toolchains.machine import folder_of, home_of, prefixes, text_of
from busdev_toolchains.protocol import Downloads, RegistrySources

REGISTRY_SOURCES = RegistrySources(in_project=(*PROJECT_FILES, "gradle/wrapper/gradle-wrapper.properties"))
# A string, a comment, the start of a block with its name, or the end of one.
_TOKEN = re.compile(r"""["']([^"'\n]*)["']|//[^\n]*|/\*.*?\*/|(\b[\w.]+\s*)?(\{)|(\})""", re.DOTALL)
_PROPERTY = re.compile(r"^[ \t]*([^#!\s=:][^\s=:]*)[ \t]*[=: ]((?:.*\\\n)*.*)", re.MULTILINE)
_DEFAULTS = "org/gradle/api/internal/artifacts/repositories/DefaultBaseRepositoryFactory.class"
_PORTAL = "org/gradle/api/internal/artifacts/BaseRepositoryFactory.class"


def home_files(env: Mapping[str, str]) -> list[Path]:
    return [_user_home(env) / "jdks"]


def sandbox_variables(env: Mapping[str, str], proxy_port: str, online: bool) -> dict[str, str]:
    """A daemon would keep the cache locked, and a build in another sandbox cannot ask it to let go."""
    return network.with_options(env, "GRADLE_OPTS", f"{network.proxy_options(proxy_port)} -Dorg.gradle.daemon=false")


def cache_folders(env: Mapping[str, str]) -> list[Path]:
    """Gradle writes beside these too. In the hidden home it can, and that is dropped."""
    folder = _user_home(env)
    return [folder / "caches", folder / "wrapper"] if folder.is_relative_to(home_of(env)) else [folder]


def downloads(env: Mapping[str, str], folders: Sequence[Path]) -> Iterator[Downloads]:
    yield Downloads(_user_home(env) / "caches/modules-2", parent_variable="GRADLE_RO_DEP_CACHE")
    yield Downloads(_user_home(env) / "wrapper", ["dists/*/*/*"], ["dists/*/*/*.lck"])


def registry_settings(env: Mapping[str, str]) -> list[Path]:
    """Init scripts name mirrors. One that may hold a login stays hidden."""
    folder = _user_home(env)
    scripts = sorted([*folder.glob("init.gradle*"), *folder.glob("init.d/*.gradle*")])
    return [folder / "gradle.properties", *(file for file in scripts if not network.SECRET.search(text_of(file)))]


def registry_urls(file: Path, text: str) -> Iterator[str]:
    """Of a script, the URLs in `repositories` blocks, but for those that it publishes to."""
    if file.suffix == ".properties":
        yield from download_urls(text)
        return
    blocks: list[str] = []
    for string, name, opening, closing in _TOKEN.findall(text):
        if opening:
            blocks.append(name)
        elif closing:
            del blocks[-1:]
        elif re.match(r"(?:https?|file)://", string):
            around = " ".join(blocks)
            if "repositories" in around and not re.search("publishing|uploadArchives", around, re.IGNORECASE):
                yield string


def without_other_logins(env: Mapping[str, str], hosts: Iterable[str]) -> dict[Path, bytes]:
    """Nothing ties a property to a registry, so no login is kept. Names stay, as a script fails without them."""
    file = _user_home(env) / "gradle.properties"
    if not file.is_file():
        return {}
    lines = []
    for name, value in _PROPERTY.findall(text_of(file)):
        value = value.lstrip("=: \t")
        if network.is_harmless(name, value):
            lines.append(f"{name}={value}\n")
        # An empty one would replace a default, or the sandbox's proxy.
        elif not name.startswith("systemProp."):
            lines.append(f"{name}=\n")
    return {file: "".join(lines).encode()}


def public_hosts(env: Mapping[str, str]) -> list[str]:
    """Those of `mavenCentral()`, `google()` and the plugin portal, which sends on to another host of its domain."""
    homes = [*prefixes(env, "gradle"), *_user_home(env).glob("wrapper/dists/*/*/gradle-*")]
    pattern = "lib/plugins/gradle-dependency-management-*.jar"
    jars = [jar for home in homes for place in (home, home / "libexec") for jar in place.glob(pattern)]
    domains = [f"*.{host.partition('.')[2]}" for host in network.hosts_in_jars(jars, _PORTAL)]
    return [*network.hosts_in_jars(jars, _DEFAULTS), *domains]


def _user_home(env: Mapping[str, str]) -> Path:
    return folder_of(env, "GRADLE_USER_HOME", ".gradle")
