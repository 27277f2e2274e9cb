"""Words for the login that a runtime is set up to use. They name where a secret is, and never hold one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from ..needs import Login, Needs


def using(login: Login) -> Needs:
    return Needs(found_logins=[login])


def key_in(env: Mapping[str, str], names: Iterable[str]) -> Login | None:
    """The first of these variables that is set."""
    return next((Login(f"a key or token in {name}") for name in names if env.get(name)), None)


def stored_in(path: Path, kind: str) -> Login | None:
    return Login(f"{kind}, in {path}") if path.is_file() else None


def not_found(remedy: str) -> Login:
    return Login("none was found, unless it is in a keyring", remedy)
