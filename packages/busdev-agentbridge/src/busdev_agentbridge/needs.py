"""What a runtime needs of the machine, for a caller that confines it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_URL = r"(https?://[^\s\"',]+)"
_URL_SETTING = re.compile(rf"^(?:(?!#).)*?base_?url[\"']?\s*[:=]\s*[\"']?{_URL}", re.IGNORECASE)


class Needs(NamedTuple):
    """The folders that it writes, the settings that it only reads, and the hosts or URLs of its model."""

    state: Sequence[Path] = ()
    settings: Sequence[Path] = ()
    hosts: Sequence[str] = ()
    # It asks for these too, and works without them.
    side_hosts: Sequence[str] = ()
    # It installs parts of itself from the package registries of these: "node" or "python".
    ecosystems: Sequence[str] = ()


def base_urls(env: Mapping[str, str], prefixes: str, *files: Path) -> Iterator[str]:
    """Yield the URLs of models that the user has set: in variables that start with one of `prefixes`, or in files."""
    yield from (value for name, value in env.items() if re.fullmatch(rf"({prefixes})\w*_BASE_URL", name) and value)
    for file in files:
        with suppress(OSError):
            for part in re.split(r"[\n,]", file.read_text(encoding="utf-8-sig", errors="replace")):
                yield from _URL_SETTING.findall(part)
