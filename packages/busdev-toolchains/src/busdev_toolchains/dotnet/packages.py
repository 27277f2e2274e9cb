"""Where NuGet's packages come from, and the caches that keep them."""

import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from busdev_toolchains.machine import data_home, folder_of, host_of, named_folders, text_of
from busdev_toolchains.protocol import Downloads, RegistrySources

REGISTRY_SOURCES = RegistrySources(
    "RestoreSources",
    ("nuget.config", "NuGet.config", "NuGet.Config"),
    logins=r"NuGetPackageSourceCredentials_\w+",
)
_SOURCES = re.compile(r"<packageSources>.*?</packageSources>", re.DOTALL)


def home_files(env: Mapping[str, str]) -> list[Path]:
    return named_folders(env, "DOTNET_ROOT")


def sandbox_variables(env: Mapping[str, str], proxy_port: str, online: bool) -> dict[str, str]:
    """Each restore asks the registry for advisories. Offline that is a warning, which many projects make an error."""
    return {} if online else {"NuGetAudit": "false"}


def cache_folders(env: Mapping[str, str]) -> list[Path]:
    return [_packages(env), Path(env.get("NUGET_HTTP_CACHE_PATH") or data_home(env) / "NuGet/http-cache")]


def downloads(env: Mapping[str, str], folders: Sequence[Path]) -> Iterator[Downloads]:
    yield Downloads(_packages(env), ["*/*"])


def registry_settings(env: Mapping[str, str]) -> list[Path]:
    return [_home(env) / ".nuget/NuGet/NuGet.Config"]


def registry_folders(file: Path, text: str) -> list[Path]:
    return [Path(source) for source in registry_urls(file, text) if source.startswith("/")]


def registry_urls(file: Path, text: str) -> list[str]:
    sources = "".join(_SOURCES.findall(re.sub(r"(?s)<!--.*?-->", "", text)))
    return re.findall(r"""\bvalue\s*=\s*["']([^"']+)""", sources)


def without_other_logins(env: Mapping[str, str], hosts: Iterable[str]) -> dict[Path, bytes]:
    return {file: _with_logins_for(set(hosts), text_of(file)) for file in registry_settings(env) if file.is_file()}


def public_hosts(env: Mapping[str, str]) -> list[str]:
    program = shutil.which("dotnet", path=env.get("PATH", ""))
    roots = [*([Path(program).resolve().parent] if program else []), *named_folders(env, "DOTNET_ROOT")]
    libraries = [file for root in roots for file in sorted(root.glob("sdk/*/NuGet.Configuration.dll"))]
    # Its strings are UTF-16.
    text = text_of(libraries[-1]).replace("\0", "") if libraries else ""
    return re.findall(r"https://([a-z0-9.-]+)/v3/index\.json", text)[:1]


def _with_logins_for(hosts: set[str], text: str) -> bytes:
    """Leave out comments, the keys that publish, certificates, the proxy, and the logins of other sources."""
    from xml.etree import ElementTree

    try:
        settings = ElementTree.fromstring(text.strip())
    except ElementTree.ParseError:
        return b"<configuration/>"
    settings[:] = [section for section in settings if section.tag.lower() not in ("apikeys", "clientcertificates")]
    sources = settings.findall("packageSources/add")
    used = {source.get("key", "") for source in sources if host_of(source.get("value", "")) in hosts}
    for logins in settings.findall("packageSourceCredentials"):
        # A login's tag is its source's name, in which a space is `_x0020_`.
        logins[:] = [login for login in logins if login.tag.replace("_x0020_", " ") in used]
    for options in settings.findall("config"):
        options[:] = [option for option in options if "proxy" not in option.get("key", "").lower()]
    return ElementTree.tostring(settings, encoding="unicode").encode()


def _home(env: Mapping[str, str]) -> Path:
    return folder_of(env, "DOTNET_CLI_HOME", "")


def _packages(env: Mapping[str, str]) -> Path:
    return folder_of(env, "NUGET_PACKAGES", _home(env) / ".nuget/packages")
