"""The proxy and the certificates through which a runtime reaches its model."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ..needs import Needs
from .files import path_of

_PROXY = re.compile(r"(https?|all|no)_proxy", re.IGNORECASE)
_CERTIFICATES = ("AWS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE")


def is_proxy_variable(name: str) -> bool:
    return bool(_PROXY.fullmatch(name))


def network_needs(env: Mapping[str, str], from_settings: Mapping[str, str], *own_certificates: str) -> Needs:
    """`from_settings` are the variables that the runtime's settings set."""
    proxy: dict[str, str] = {}
    for name, value in from_settings.items():
        if is_proxy_variable(name):
            proxy |= {name.lower(): value, name.upper(): value}
    variables = {**env, **from_settings}
    files = [path_of(variables.get(name, ""), env) for name in (*_CERTIFICATES, *own_certificates)]
    return Needs(settings=[file for file in files if file.is_absolute() and file.is_file()], proxy=proxy)
