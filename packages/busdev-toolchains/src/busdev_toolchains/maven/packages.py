"""Where packages come from, and the caches that keep them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from busdev_toolchains.jvm import network
from busdev_toolchains.jvm.wrappers import download_urls
from busdev_toolchains.machine import folder_of, home_of, host_of, prefixes, text_of
from busdev_toolchains.protocol import Downloads, RegistrySources

REGISTRY_SOURCES = RegistrySources(
    "MVNW_REPOURL",
    ("pom.xml", ".mvn/settings.xml", ".mvn/wrapper/maven-wrapper.properties"),
    logins="MVNW_(USERNAME|PASSWORD)",
)
_NOT_FOR_INSTALLING = re.compile(r"<!--.*?-->|<distributionManagement>.*?</distributionManagement>", re.DOTALL)
_REGISTRY = re.compile(r"<(repository|pluginRepository|mirror)>(.*?)</\1>", re.DOTALL)


def home_files(env: Mapping[str, str]) -> list[Path]:
    """The list of JDKs, and where IntelliJ installs them."""
    return [home_of(env) / ".m2/toolchains.xml", home_of(env) / ".jdks"]


def sandbox_variables(env: Mapping[str, str], proxy_port: str, online: bool) -> dict[str, str]:
    """From Maven 3.9 the proxy's properties count only on request."""
    options = f"{network.proxy_options(proxy_port)} -Daether.connector.http.useSystemProperties=true"
    variables = network.with_options(env, "MAVEN_OPTS", options)
    return variables | network.proxy_for_every_jvm(env, proxy_port) if online else variables


def cache_folders(env: Mapping[str, str]) -> list[Path]:
    return [_repository(env), _wrappers(env)]


def downloads(env: Mapping[str, str], folders: Sequence[Path]) -> Iterator[Downloads]:
    # Maven takes a file with no record of its origin for one that was installed by hand, and so uses it offline.
    rewritten = ["**/maven-metadata*", "**/resolver-status.properties", "**/*-SNAPSHOT*"]
    yield Downloads(_repository(env), ["**/*-*.*"], rewritten)
    yield Downloads(_wrappers(env), ["dists/*/*"])


def registry_settings(env: Mapping[str, str]) -> list[Path]:
    return [_settings(env)]


def registry_urls(file: Path, text: str) -> list[str]:
    if file.suffix == ".properties":
        return download_urls(text)
    return [url for _, url in _registries(text)]


def without_other_logins(env: Mapping[str, str], hosts: Iterable[str]) -> dict[Path, bytes]:
    """A login is kept if the same file gives its id to a registry at one of `hosts`."""
    file = _settings(env)
    if not file.is_file():
        return {}
    from busdev_toolchains.maven.settings import with_logins_for

    hosts = set(hosts)
    text = text_of(file)
    ids = {name for name, url in _registries(text) if host_of(url) in hosts}
    stand_ins = {file: with_logins_for(text, ids)}
    key = file.with_name("settings-security.xml")
    if b"<password>{" in stand_ins[file]:
        stand_ins[key] = text_of(key).encode()
    return stand_ins


def public_hosts(env: Mapping[str, str]) -> list[str]:
    """The POM from which every other inherits names the central repository."""
    homes = [*prefixes(env, "mvn"), *_wrappers(env).glob("dists/*/*"), *_wrappers(env).glob("dists/*/*/apache-maven-*")]
    # Homebrew's `mvn` is a script that starts the one in libexec.
    jars = (jar for home in homes for lib in ("lib", "libexec/lib") for jar in home.glob(f"{lib}/maven-model-builder*"))
    return network.hosts_in_jars(jars, "org/apache/maven/model/pom-4.0.0.xml", b"<url>")


def _registries(text: str) -> Iterator[tuple[str, str]]:
    """Yield the id and the URL of each."""
    for _, entry in _REGISTRY.findall(_NOT_FOR_INSTALLING.sub("", text)):
        yield _value("id", entry), _value("url", entry)


def _value(tag: str, text: str) -> str:
    found = re.search(rf"<{tag}>([^<]*)</{tag}>", text)
    return found[1].strip() if found else ""


def _settings(env: Mapping[str, str]) -> Path:
    return home_of(env) / ".m2/settings.xml"


def _repository(env: Mapping[str, str]) -> Path:
    named = _value("localRepository", _NOT_FOR_INSTALLING.sub("", text_of(_settings(env))))
    named = re.sub(r"\$\{(?:user\.home|env\.HOME)\}", lambda _: str(home_of(env)), named)
    return Path(named) if named else home_of(env) / ".m2/repository"


def _wrappers(env: Mapping[str, str]) -> Path:
    return folder_of(env, "MAVEN_USER_HOME", ".m2") / "wrapper"
