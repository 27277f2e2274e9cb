"""How a JVM reaches a registry."""

import re
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from busdev_toolchains.machine import HOST

# In the name of a property.
SECRET = re.compile(r"pass|pwd|secret|token|key|credential|auth|login|signing|hook|://[^/\s]*@", re.IGNORECASE)
_OF_THE_TOOLS = re.compile(r"(?:org\.gradle\.(?!project\.)|kotlin\.|android\.|maven\.|project\.).*")
# A switch, a version, a URL or a path.
_PLAIN_VALUE = re.compile(r"true|false|\d{1,2}(?:\.\d+)*|https?\\?://[\w.:/-]+|(?:/[\w .@-]+){2,}/?")


def is_harmless(name: str, value: str) -> bool:
    """Tell whether a property of the user's may be shown. Any other may be a login, whatever its name."""
    is_plain = _PLAIN_VALUE.fullmatch(value) or _OF_THE_TOOLS.fullmatch(name)
    return bool(is_plain) and not SECRET.search(f"{name} {value}")


def proxy_options(port: str) -> str:
    """The JVM ignores the proxy variables. By default it asks no proxy for the loopback."""
    return " ".join(f"-D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={port}" for scheme in ("http", "https"))


def with_options(env: Mapping[str, str], variable: str, options: str) -> dict[str, str]:
    """Of two values for a property, the later holds."""
    return {variable: f"{env.get(variable, '')} {options}".strip()}


def proxy_for_every_jvm(env: Mapping[str, str], port: str) -> dict[str, str]:
    """Each JVM then prints a line about it, so this is only for a process that may use the network."""
    options = proxy_options(port)
    if env.get("JAVA_TOOL_OPTIONS", "").endswith(options):
        return {}
    return with_options(env, "JAVA_TOOL_OPTIONS", options)


def hosts_in_jars(jars: Iterable[Path], member: str, before: bytes = b"") -> list[str]:
    """Return the hosts of the URLs in one file of each archive."""
    found = []
    for jar in jars:
        with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(jar) as archive:
            found += re.findall(before + rb"https://" + HOST, archive.read(member))
    return [host.decode() for host in dict.fromkeys(found)]
