"""Which of the user's logins for Bun and NuGet a confined process sees."""

import tomllib
from xml.etree import ElementTree

import pytest

from busdev_toolchains import toolchains

BUN = """# old-secret
[install]
registry = { url = "https://mirror.test", token = "for-installing" }
[install.scopes]
"@a" = "https://me:secret@other.test/"
"@b" = { token = "secret" }
"""
NUGET = """<?xml version="1.0" encoding="utf-8"?>
<configuration>
  <!-- old-secret -->
  <packageSources>
    <add key="Our Feed" value="https://mirror.test/index.json"/><add key="other" value="https://other.test/"/>
  </packageSources>
  <packageSourceCredentials>
    <Our_x0020_Feed><add key="ClearTextPassword" value="for-installing"/></Our_x0020_Feed>
    <other><add key="ClearTextPassword" value="secret"/></other>
  </packageSourceCredentials>
  <apikeys><add key="https://mirror.test" value="secret"/></apikeys>
  <config><add key="http_proxy.password" value="secret"/></config>
</configuration>"""


@pytest.mark.parametrize("hosts", [[], ["mirror.test"]])
@pytest.mark.parametrize(
    ("name", "file", "text", "parse"),
    [
        ("bun", ".bunfig.toml", BUN, tomllib.loads),
        ("dotnet", ".nuget/NuGet/NuGet.Config", NUGET, ElementTree.fromstring),
    ],
    ids=["bun", "dotnet"],
)
def test_only_the_login_for_a_registry_in_use_is_shown(project, hosts, name, file, text, parse):
    project.write({file: f"\ufeff{text}"})

    (shown,) = toolchains()[name].without_other_logins({"HOME": str(project.root)}, hosts).values()

    parse(shown.decode())
    assert b"secret" not in shown
    assert b"https://mirror.test" in shown and b"https://other.test/" in shown
    assert (b"for-installing" in shown) is bool(hosts)
